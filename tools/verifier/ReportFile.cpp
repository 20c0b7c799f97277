#include "ReportFile.h"

#include "Outputs.h"

namespace approx::verifier {

Option ReportFile::option() {
  return {"--report", "FILE.html", "Also write one self-contained page with plots"};
}

ReportFile::ReportFile(const Session &session, const std::vector<std::string> &names)
    : file(openOutput(session, "--report")) {
  if (!file)
    return;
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
