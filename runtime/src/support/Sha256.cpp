#include "support/Sha256.h"

#include <sha2.h>

#include <array>

namespace approx::runtime {

std::string sha256(std::string_view bytes) {
  std::array<char, SHA256_DIGEST_STRING_LENGTH> text{};
  return SHA256Data(reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size(), text.data());
}

} // namespace approx::runtime
