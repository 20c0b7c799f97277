#include "formats/Writer.h"

#include "support/Error.h"

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace approx::runtime {
namespace {

constexpr const char *kOpenFiles = "/proc/self/fd/";

/// A file beside `path` that goes when the process does, however that ends. Fails on file systems
/// that have none, such as NFS, and where it could not be given a name later.
int openNameless(const std::string &path, mode_t mode) {
  const std::string folder = path.substr(0, path.rfind('/') + 1) + '.';
  return access(kOpenFiles, X_OK) == 0
             ? open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
             : -1;
}

} // namespace

void Writer::fail() const { throw machineFailure("cannot write ", name, ": ", systemReason()); }

void Writer::flush() {
  if (!tryFlush())
    fail();
}

bool Writer::tryFlush() noexcept {
  std::string_view rest = buffer;
  while (!rest.empty()) {
    const ssize_t written = ::write(descriptor, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(written);
    } else if (errno == EAGAIN) { // Some parents hand over a pipe that does not block.
      pollfd writable{descriptor, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      break;
    }
  }
  buffer.clear();
  return rest.empty();
}

OutputFile::OutputFile(const std::string &path) : Writer(-1, printable(path)), target(path) {
  struct stat old{};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && path == "/dev/stdout") { // The file behind it may hold a log that must stay.
    descriptor = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  } else if (exists && !S_ISREG(old.st_mode)) {
    descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    // Replace the file that a link leads to, not the link.
    if (char resolved[PATH_MAX]; realpath(path.c_str(), resolved))
      target = resolved;
    temporary = concat(target, ".part", arc4random());
    const mode_t mode = exists ? old.st_mode & 0777 : 0666;
    descriptor = openNameless(target, mode);
    isNameless = descriptor >= 0;
    if (!isNameless)
      descriptor = open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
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
  if (fsync(descriptor) != 0)
    fail();
  // A link cannot replace a file, so it takes the temporary name first.
  if (isNameless && linkat(AT_FDCWD, concat(kOpenFiles, descriptor).c_str(), AT_FDCWD,
                           temporary.c_str(), AT_SYMLINK_FOLLOW) != 0)
    fail();
  if (close(std::exchange(descriptor, -1)) != 0 ||
      std::rename(temporary.c_str(), target.c_str()) != 0)
    fail();
  temporary.clear();
}

} // namespace approx::runtime
