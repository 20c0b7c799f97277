// Files for a test, in a folder that is removed afterwards.
#pragma once

#include "formats/Array.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

namespace approx::mock {

class Scratch {
public:
  Scratch() {
    if (!mkdtemp(folder.data()))
      throw std::runtime_error("cannot make a folder");
  }
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  std::string path(const std::string &name) const { return folder + "/" + name; }

  std::string write(const std::string &name, std::string_view bytes) const {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  std::string read(const std::string &name) const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

private:
  std::string folder = std::filesystem::temp_directory_path() / "approx-XXXXXX";
};

template <typename Value>
std::string bytesOf(const std::vector<Value> &values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * sizeof(Value)};
}

inline std::string npyOf(const runtime::Shape &shape, const std::vector<double> &values) {
  return runtime::npyHeader(shape) + bytesOf(values);
}

} // namespace approx::mock
