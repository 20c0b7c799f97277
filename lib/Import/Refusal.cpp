#include "Refusal.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Unicode.h>

namespace approx::importer {

std::string printable(llvm::StringRef name) {
  if (llvm::sys::unicode::columnWidthUTF8(name) >= 0)
    return name.str();
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::printEscapedString(name, stream);
  return text;
}

std::string quote(llvm::StringRef name) { return '"' + printable(name) + '"'; }

std::string shellWord(llvm::StringRef word) {
  const auto isPlain = [](char c) {
    return llvm::isAlnum(c) || llvm::StringRef("_-+=/.,:").contains(c);
  };
  if (llvm::all_of(word, isPlain))
    return word.str();
  const std::string text = printable(word);
  llvm::SmallVector<llvm::StringRef> pieces;
  llvm::StringRef(text).split(pieces, '\'');
  return '\'' + llvm::join(pieces, "'\\''") + '\'';
}

std::string describe(llvm::ArrayRef<int64_t> numbers) {
  return llvm::formatv("[{0}]", llvm::make_range(numbers.begin(), numbers.end()));
}

} // namespace approx::importer
