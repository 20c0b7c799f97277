#include "Formats/Writer.h"

#include "Support/Error.h"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace approx::runtime {

void Writer::fail() const { throw machineFailure("cannot write ", name, ": ", systemReason()); }

void Writer::flush() {
  for (std::string_view rest = buffer; !rest.empty();) {
    const ssize_t written = ::write(descriptor, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) { // Some parents hand over a pipe that does not block.
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      fail();
    }
  }
  buffer.clear();
}

OutputFile::OutputFile(const std::string &path) : Writer(-1, printable(path)), target(path) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Replace the file that a link leads to, not the link.
    if (char resolved[PATH_MAX]; realpath(path.c_str(), resolved))
      target = resolved;
    temporary = concat(target, ".part", arc4random());
    descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                      exists ? old.st_mode & 0777 : 0666);
  }
  if (descriptor < 0)
    fail();
}

OutputFile::~OutputFile() {
  if (descriptor >= 0)
    close(descriptor);
  if (!temporary.empty())
    unlink(temporary.c_str());
}

void OutputFile::commit() {
  flush();
  if (temporary.empty())
    return;
  if (fsync(descriptor) != 0 || close(std::exchange(descriptor, -1)) != 0 ||
      std::rename(temporary.c_str(), target.c_str()) != 0)
    fail();
  temporary.clear();
}

} // namespace approx::runtime
