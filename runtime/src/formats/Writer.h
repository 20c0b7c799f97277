// Buffered output in which every failed write is an error.
#pragma once

#include "support/Text.h"

namespace approx::runtime {

class Writer {
public:
  Writer(int descriptor, std::string name) : descriptor(descriptor), name(std::move(name)) {}

  template <typename... Parts>
  void write(const Parts &...parts) {
    (appendPart(buffer, parts), ...);
    if (buffer.size() >= 32 * kKilobyte)
      flush();
  }

  void flush();
  /// Leaves the reason in errno, and drops what it could not write.
  bool tryFlush() noexcept;
  bool isFlushed() const { return buffer.empty(); }

protected:
  [[noreturn]] void fail() const;

  int descriptor;

private:
  std::string name;
  std::string buffer;
};

/// Appears under its name only when committed. Until then an older file stays as it is.
class OutputFile : public Writer {
public:
  explicit OutputFile(const std::string &path);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  ~OutputFile();

  void commit();

private:
  std::string target;
  std::string temporary; ///< Empty when writing to a device or a pipe, which cannot be replaced.
  bool isNameless = false;
};

} // namespace approx::runtime
