// The option --report FILE.html.
#pragma once

#include "Session.h"

namespace approx::verifier {

class ReportFile {
public:
  static Option option();

  /// Fails at once if the file cannot be made. `names` must outlive it.
  ReportFile(const Session &session, const std::vector<std::string> &names);

  /// For a request of the C API. Null without --report.
  const approx_report *request() const { return file ? &report : nullptr; }

  /// After the analysis: writes the page, whole or not at all.
  void commit();

private:
  std::unique_ptr<OutputFile> file;
  std::vector<const char *> pointers;
  std::string page;
  approx_report report{};
};

} // namespace approx::verifier
