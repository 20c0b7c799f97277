// All use of CLI11, whose header is slow to compile.
#include "Command.h"
#include "Session.h"
#include "support/Notices.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace approx::verifier {
namespace {

CLI::Option *declare(CLI::App &app, const Option &option, Arguments &arguments) {
  const auto store = [&arguments, name = option.name](const CLI::results_t &values) {
    arguments.set(name, values.empty() ? "" : values.front());
    return true;
  };
  CLI::Option *added = app.add_option(option.name, store, option.help)->type_name(option.value);
  if (option.value.empty())
    added->expected(0)->disable_flag_override();
  else if (option.value.starts_with('['))
    added->expected(0, 1);
  return added;
}

std::string version() {
  const Description model = parseDescription(approx_compiled_module.description);
  return concat("Approx verifier ", model.version);
}

} // namespace

const Command *parseCommandLine(int argc, char **argv, const std::vector<Command> &commands,
                                Arguments &arguments, std::string &help) {
  CLI::App app("Proves facts about the neural network that was compiled into this program.");
  app.require_subcommand(0, 1);
  app.add_flag_callback(
      "--notices", [] { throw CLI::CallForVersion(kApproxNotices, 0); },
      "Print the licences of the libraries in this program");
  app.set_version_flag("--version", version, "Print the version of Approx that compiled it");
  app.footer("An array is a .npy file, a text table, a PNG or JPEG, or a list such as -1,8/255.\n"
             "Exit status: 0 it ran, 1 --require was not met, 2 bad input, 3 the machine failed.");
  for (const Command &command : commands) {
    CLI::App &subcommand = *app.add_subcommand(command.name, command.summary);
    for (const auto &options : {command.options, Session::commonOptions()})
      for (const Option &option : options)
        if (CLI::Option *added = declare(subcommand, option, arguments);
            std::ranges::count(command.unused, option.name) > 0)
          added->group(""); // Hides it from the help.
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp &) {
    help = app.help();
    return nullptr;
  } catch (const CLI::CallForVersion &request) {
    help = concat(request.what(), '\n');
    return nullptr;
  } catch (const CLI::ParseError &error) {
    throw badInput(printable(error.what()), ". See --help");
  }
  for (const Command &command : commands) {
    if (!app.got_subcommand(command.name))
      continue;
    for (const std::string &option : command.unused)
      if (arguments.has(option))
        throw badInput(option, " has no meaning with ", command.name, ". Leave it out");
    return &command;
  }
  throw badInput("a subcommand is needed\n", app.help());
}

} // namespace approx::verifier
