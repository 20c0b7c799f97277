#include "Command.h"
#include "Session.h"

#include <csignal>
#include <cstdio>
#include <unistd.h>

using namespace approx::verifier;

namespace {

ExitStatus run(int argc, char **argv, Writer &out) {
  const std::vector<Command> commands{infoCommand(),        evalCommand(),   segmentCommand(),
                                      probabilityCommand(), boundsCommand(), jacobianCommand(),
                                      lipschitzCommand(),   radiusCommand(), verifyCommand()};
  Arguments arguments;
  std::string help;
  ExitStatus status = kRan;
  if (const Command *command = parseCommandLine(argc, argv, commands, arguments, help)) {
    Session session(approx_compiled_module, arguments, out);
    status = command->run(session);
  }
  out.write(help);
  out.flush();
  return status;
}

/// Results that were finished before the failure still come out, unless that is what failed.
ExitStatus complain(Writer &out, const char *message, ExitStatus status) {
  out.tryFlush();
  std::fprintf(stderr, "error: %s\n", message);
  return status;
}

} // namespace

int main(int argc, char **argv) {
  // A closed pipe or a file-size limit is then a failed write, which is reported and tidied up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  Writer out(STDOUT_FILENO, "standard output");
  try {
    return run(argc, argv, out);
  } catch (const Error &error) {
    return complain(out, error.what(),
                    error.status == APPROX_BAD_INPUT ? kBadInput : kMachineFailure);
  } catch (const std::bad_alloc &) {
    return complain(out, "out of memory", kMachineFailure);
  } catch (const std::exception &error) {
    return complain(out, error.what(), kMachineFailure);
  }
}
