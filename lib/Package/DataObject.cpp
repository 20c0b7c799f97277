// The object file that holds a module's weights. LLVM would hold three copies of them to write it.
#include "approx/Package/Package.h"

#include <llvm/BinaryFormat/ELF.h>

using namespace llvm;
using namespace llvm::ELF;

namespace approx {
namespace {

enum Section : uint16_t { kNull, kData, kSymbols, kNames, kStackNote, kSections };

/// All but the names and the data, which follow it.
struct Headers {
  Elf64_Ehdr file;
  Elf64_Shdr sections[kSections];
  Elf64_Sym symbols[2];
};

} // namespace

std::string dataSymbol(StringRef name) { return (name + ".data").str(); }

Object dataObject(const StoredConstants &constants, ValueOf valueOf, StringRef description,
                  const cpu::Machine &machine, StringRef name) {
  constexpr uint64_t kAlignment = 64;
  std::string names(1, '\0');
  const auto named = [&](StringRef text) {
    names.append(text).push_back('\0');
    return static_cast<Elf64_Word>(names.size() - text.size() - 1);
  };
  Headers headers{};
  const auto place = [&](Section index, StringRef title, Elf64_Word type, uint64_t offset,
                         uint64_t size) -> Elf64_Shdr & {
    return headers.sections[index] = {named(title), type, 0, 0, offset, size, 0, 0, 1, 0};
  };
  const uint64_t size = constants.size + description.size() + 1;
  headers.symbols[1] = {named(dataSymbol(name)), 0, STV_HIDDEN, kData, 0, size};
  headers.symbols[1].setBindingAndType(STB_GLOBAL, STT_OBJECT);
  Elf64_Shdr &symbols =
      place(kSymbols, ".symtab", SHT_SYMTAB, offsetof(Headers, symbols), sizeof headers.symbols);
  symbols.sh_link = kNames;
  symbols.sh_info = 1; // The first that is not local.
  symbols.sh_addralign = alignof(Elf64_Sym);
  symbols.sh_entsize = sizeof(Elf64_Sym);
  place(kStackNote, ".note.GNU-stack", SHT_PROGBITS, 0, 0); // The stack need not be executable.
  Elf64_Shdr &data = place(kData, ".rodata", SHT_PROGBITS, 0, size);
  place(kNames, ".strtab", SHT_STRTAB, sizeof headers, 0);
  headers.sections[kNames].sh_size = names.size();
  data.sh_flags = SHF_ALLOC;
  data.sh_addralign = kAlignment;
  data.sh_offset = alignTo(sizeof headers + names.size(), kAlignment);

  Elf64_Ehdr &file = headers.file;
  copy(StringRef(ElfMagic), file.e_ident);
  file.e_ident[EI_CLASS] = ELFCLASS64;
  file.e_ident[EI_DATA] = ELFDATA2LSB;
  file.e_version = file.e_ident[EI_VERSION] = EV_CURRENT;
  file.e_type = ET_REL;
  file.e_machine = machine.architecture == cpu::Architecture::AArch64 ? EM_AARCH64 : EM_X86_64;
  file.e_shoff = offsetof(Headers, sections);
  file.e_ehsize = sizeof file;
  file.e_shentsize = sizeof(Elf64_Shdr);
  file.e_shnum = kSections;
  file.e_shstrndx = kNames;

  Object object(data.sh_offset + size);
  std::memcpy(object.data(), &headers, sizeof headers);
  copy(names, &object[sizeof headers]);
  constants.writeTo(&object[data.sh_offset], valueOf);
  copy(description, &object[data.sh_offset + constants.size]);
  return object;
}

} // namespace approx
