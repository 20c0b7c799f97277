#include "Cache.h"

#include "approx/Target/CPU/Machine.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace approx {
namespace {

/// The network is hashed once imported, since a model's weights may be in other files.
std::string keyOf(mlir::ModuleOp network, const CompileOptions &options) {
  sys::fs::file_status compiler;
  const std::error_code error = sys::fs::status("/proc/self/exe", compiler);
  std::string text;
  raw_string_ostream stream(text);
  stream << error.value() << ' ' << compiler.getSize() << ' '
         << compiler.getLastModificationTime().time_since_epoch().count() << ' '
         << cantFail(cpu::Machine::named("")).instructionSet << ' ' << join(options.analyses, ",");
  network.print(stream);
  return toHex(BLAKE3::hash(arrayRefFromStringRef(text)), true);
}

} // namespace

ExitStatus compileIntoCache(CompileOptions &options) {
  SmallString<128> path;
  if (!sys::path::cache_directory(path) || !sys::path::is_absolute(path))
    return complain(kMachineFailed, "there is no cache folder. Set XDG_CACHE_HOME to a full path");
  sys::path::append(path, "approx", "verifiers");
  if (const std::error_code error = sys::fs::create_directories(path, true, sys::fs::owner_all))
    return complain(kMachineFailed, "cannot make " + path + ": " + error.message() +
                                        ". Set XDG_CACHE_HOME to another folder");
  options.output = path.str(); // Until the network has been read.
  return compile(options, [&](mlir::ModuleOp network) {
    sys::path::append(path, keyOf(network, options));
    options.output = path.str();
    return !sys::fs::can_execute(path);
  });
}

} // namespace approx
