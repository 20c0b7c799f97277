#include "Outputs.h"

#include "formats/File.h"
#include "support/Overwrite.h"

namespace approx::verifier {
namespace {

/// A verifier does not know where its model lies, so it goes by the contents.
bool isOfModel(const std::string &path, const Description &model) {
  // An earlier run's array can be large, and is no model.
  const std::optional<std::string> hash =
      path.ends_with(".npy") ? std::nullopt : sha256OfFile(path);
  return hash && (std::ranges::count(model.sha256, *hash) > 0 ||
                  std::ranges::count(model.externalData, *hash, &ExternalData::sha256) > 0);
}

/// What writing to the option's file would replace, or nothing.
std::string lossOf(const Session &session, const std::string &option) {
  const std::string &path = session.arguments.text(option);
  for (const auto &[other, value] : session.arguments.all())
    if (other != option && isSameFile(path, value))
      return concat("the file of ", session.arguments.cite(other));
  if (isSameFile(path, "/proc/self/exe"))
    return "this verifier";
  if (isOfModel(path, session.description))
    return "a file of this verifier's model";
  if (path != "/dev/stdout" && (isSameFile(path, "/dev/stdout") || isSameFile(path, "/dev/stderr")))
    return "the file that this run prints to";
  return "";
}

} // namespace

std::unique_ptr<OutputFile> openOutput(const Session &session, const std::string &option) {
  const Arguments &arguments = session.arguments;
  if (!arguments.has(option))
    return nullptr;
  if (arguments.text(option).empty())
    throw badInput(option, " needs the name of a file");
  if (const std::string loss = lossOf(session, option); !loss.empty())
    throw badInput(arguments.cite(option), ": would overwrite ", loss, ". Give another name");
  return std::make_unique<OutputFile>(arguments.text(option));
}

} // namespace approx::verifier
