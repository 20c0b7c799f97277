// Every file that a subcommand writes is opened here, so that none replaces a file of the run's.
#pragma once

#include "Session.h"

namespace approx::verifier {

/// The file that `option` names, or null if that was not given. Throws if it is a file that any
/// other option names, this program, a file of its model, or where it prints.
std::unique_ptr<OutputFile> openOutput(const Session &session, const std::string &option);

} // namespace approx::verifier
