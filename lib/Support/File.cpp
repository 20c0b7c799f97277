#include "approx/Support/File.h"

#include <llvm/Support/FileSystem.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace approx {
namespace {

std::error_code writeAll(raw_fd_ostream &stream, StringRef contents) {
  stream << contents;
  stream.flush();
  const std::error_code error = stream.error();
  stream.clear_error(); // Or its destructor ends the process.
  return error;
}

Error replace(StringRef path, StringRef contents, bool executable) {
  const unsigned mode = executable ? fs::all_all : fs::all_read | fs::all_write;
  Expected<fs::TempFile> draft = fs::TempFile::create(path + ".%%%%%%", mode);
  if (!draft)
    return draft.takeError();
  raw_fd_ostream stream(draft->FD, /*shouldClose=*/false);
  if (const std::error_code error = writeAll(stream, contents))
    return joinErrors(errorCodeToError(error), draft->discard());
  return draft->keep(path);
}

Error writeInPlace(StringRef path, StringRef contents) {
  std::error_code error;
  raw_fd_ostream stream(path, error);
  return errorCodeToError(error ? error : writeAll(stream, contents));
}

} // namespace

Error writeFile(StringRef path, StringRef contents, bool executable) {
  // A device or a pipe must not be replaced by a file.
  const bool inPlace = path == "-" || (fs::exists(path) && !fs::is_regular_file(path));
  if (Error error = inPlace ? writeInPlace(path, contents) : replace(path, contents, executable))
    return createStringError("cannot write " + (path == "-" ? "standard output" : path) + ": " +
                             toString(std::move(error)));
  return Error::success();
}

} // namespace approx
