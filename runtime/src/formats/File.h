// Reading files. Messages leave the file's name for the caller to add.
#pragma once

#include "formats/Allowance.h"

#include <memory>
#include <optional>

namespace approx::runtime {

/// Bytes that stay in place for as long as `owner` lives.
struct Bytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

/// Reads a file or a pipe, and unpacks it if it is gzip.
Bytes readFile(const std::string &path, Allowance &allowance);

/// As `sha256sum` prints it. A pipe cannot be read again, so it has none.
std::optional<std::string> sha256OfFile(const std::string &path);

/// Of the file that `text` was read from or, if that is a pipe or `path` is null, of the text.
std::string sha256OfSource(const char *path, std::string_view text);

/// The lines of UTF-8 or UTF-16 text, as UTF-8, whichever way they end.
class Lines {
public:
  Lines(std::string_view bytes, Allowance &allowance);

  /// False at the end.
  bool next(std::string_view &line);

  /// Of the last line given, from 1.
  int64_t number() const { return count; }

private:
  Bytes text;
  size_t at = 0;
  int64_t count = 0;
};

} // namespace approx::runtime
