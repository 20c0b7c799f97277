// A subcommand is one file that describes its options and runs.
#pragma once

#include "Arguments.h"

namespace approx::verifier {

class Session;

enum ExitStatus { kRan = 0, kNotProved = 1, kBadInput = 2, kMachineFailure = 3 };

struct Option {
  std::string name;
  std::string value; ///< Its name in the help. Empty for a flag; in brackets if it is optional.
  std::string help;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options; ///< Beside the common ones.
  ExitStatus (*run)(Session &session);
  std::vector<std::string> unused{}; ///< The common options that it refuses.
};

Command infoCommand();
Command evalCommand();
Command segmentCommand();
Command probabilityCommand();
Command boundsCommand();
Command jacobianCommand();
Command lipschitzCommand();
Command radiusCommand();
Command verifyCommand();

/// Fills in `arguments` and returns the chosen command, or null if it has filled in `help`
/// with the answer to --help, --version or --notices.
const Command *parseCommandLine(int argc, char **argv, const std::vector<Command> &commands,
                                Arguments &arguments, std::string &help);

} // namespace approx::verifier
