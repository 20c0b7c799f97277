#include "formats/File.h"

#include "support/Pages.h"
#include "support/Sha256.h"

#include <codecvt>
#include <fcntl.h>
#include <locale>
#include <sha2.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

namespace approx::runtime {
namespace {

Bytes owning(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  return {*owner, owner};
}

/// zlib passes bytes that are not gzip through unchanged.
Bytes readStream(gzFile stream, Allowance &allowance) {
  constexpr int kChunk = 256 * kKilobyte;
  std::string bytes;
  for (int got = kChunk; got == kChunk;) {
    allowance.spend(int64_t{2} * kChunk); // A string that grows is briefly held twice.
    const size_t size = bytes.size();
    bytes.resize(size + kChunk);
    got = gzread(stream, &bytes[size], kChunk);
    bytes.resize(size + std::max(got, 0));
  }
  int code = Z_OK;
  gzerror(stream, &code);
  if (code == Z_ERRNO)
    throw badInput("cannot read it: ", systemReason());
  if (code != Z_OK)
    throw badInput("its gzip data is damaged or cut short. Copy or compress it again");
  return owning(std::move(bytes));
}

std::string fromUtf16(std::string_view bytes) {
  try {
    using Utf16 = std::codecvt_utf16<char32_t, 0x10ffff, std::consume_header>;
    return std::wstring_convert<std::codecvt_utf8<char32_t>, char32_t>().to_bytes(
        std::wstring_convert<Utf16, char32_t>().from_bytes(bytes.begin(), bytes.end()));
  } catch (const std::range_error &) {
    throw badInput("its UTF-16 text is damaged. Save it again as UTF-8");
  }
}

} // namespace

Bytes readFile(const std::string &path, Allowance &allowance) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0)
    throw badInput("cannot open it: ", systemReason(), ". Check the path");
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzdopen(descriptor, "rb"), gzclose);
  if (!stream) {
    close(descriptor);
    throw std::bad_alloc();
  }
  // Mapping a large array is several times as fast as copying it.
  struct stat status{};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && gzdirect(stream.get())) {
    allowance.spend(status.st_size);
    if (const std::shared_ptr<char> pages = mapFile(descriptor, status.st_size))
      return {{pages.get(), static_cast<size_t>(status.st_size)}, pages};
  }
  return readStream(stream.get(), allowance);
}

std::optional<std::string> sha256OfFile(const std::string &path) {
  struct stat status{};
  char text[SHA256_DIGEST_STRING_LENGTH];
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) ||
      !SHA256File(path.c_str(), text))
    return std::nullopt;
  return text;
}

std::string sha256OfSource(const char *path, std::string_view text) {
  const std::optional<std::string> hash = path ? sha256OfFile(path) : std::nullopt;
  return hash ? *hash : sha256(text);
}

Lines::Lines(std::string_view bytes, Allowance &allowance) : text{bytes, nullptr} {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    allowance.spend(8 * std::ssize(bytes));
    text = owning(fromUtf16(bytes));
  }
  if (text.view.starts_with("\ufeff"))
    text.view.remove_prefix(3);
  if (text.view.ends_with('\x1a')) // How DOS marks the end of a file.
    text.view.remove_suffix(1);
  if (text.view.find('\0') != std::string_view::npos)
    throw badInput("is not text, .npy, PNG or JPEG. Save it as UTF-8 text or with numpy.save");
}

bool Lines::next(std::string_view &line) {
  if (at >= text.view.size())
    return false;
  const size_t end = std::min(text.view.find_first_of("\r\n", at), text.view.size());
  line = text.view.substr(at, end - at);
  at = end + (text.view.substr(end).starts_with("\r\n") ? 2 : 1);
  ++count;
  return true;
}

} // namespace approx::runtime
