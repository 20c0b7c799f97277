#include "ReportFile.h"

namespace approx::verifier {

Option ReportFile::option() {
  return {"--report", "FILE.html", "Also write one self-contained page with plots"};
}

ReportFile::ReportFile(const Arguments &arguments, const std::vector<std::string> &names) {
  if (!arguments.has("--report"))
    return;
  if (arguments.text("--report").empty())
    throw badInput("--report needs the name of a file, such as report.html");
  file.emplace(arguments.text("--report"));
  for (const std::string &name : names)
    pointers.push_back(name.c_str());
  const auto keep = [](void *context, const char *html, int64_t size) {
    static_cast<std::string *>(context)->assign(html, size);
    return 0;
  };
  report = {keep, &page, pointers.empty() ? nullptr : pointers.data()};
}

void ReportFile::commit() {
  if (!file)
    return;
  file->write(page);
  file->commit();
}

} // namespace approx::verifier
