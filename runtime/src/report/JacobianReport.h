// The page about one query: its Lipschitz constant against eps, and its Jacobian's signs.
#pragma once

#include "Verifier.h"
#include "report/Page.h"

#include <chrono>
#include <optional>

namespace approx::runtime {

class JacobianReport {
public:
  /// With no `report` it does nothing. The timeout counts from here.
  JacobianReport(approx_verifier &verifier, const approx_report *report,
                 const approx_options &options);

  /// Analyses the first of the call's queries again, and delivers the page.
  void draw(approx_lipschitz_request request, int64_t queries);

private:
  void drawCurves(html::Page &page, const approx_lipschitz_request &asked);
  void drawSigns(html::Page &page, const approx_lipschitz_request &request);
  approx_options optionsLeft() const;

  approx_verifier &verifier;
  const approx_options &options;
  std::optional<html::Page> page;
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
};

} // namespace approx::runtime
