#include "report/JacobianReport.h"

#include "analyses/Analyses.h"
#include "exec/Executor.h"
#include "exec/Methods.h"
#include "exec/Shard.h"
#include "numeric/Norm.h"
#include "report/Plot.h"
#include "report/SignMap.h"
#include "spec/Objective.h"
#include "spec/Region.h"
#include "support/Json.h"
#include "support/Rows.h"

#include <cmath>

namespace approx::runtime {
namespace {

using html::Markup;

/// One query's row, as an array of its own.
approx_array onlyRow(approx_array array, int64_t query) {
  if (array.columns == 0 || array.rows == 1)
    return array;
  const int64_t bytes = array.type == APPROX_FLOAT32 ? sizeof(float) : sizeof(double);
  const int64_t stride = array.stride != 0 ? array.stride : array.columns;
  array.data = static_cast<const char *>(array.data) + query * stride * bytes;
  array.rows = 1;
  return array;
}

/// Regions of one shape and centre, from far smaller than the one given to larger.
struct Family {
  Family(const approx_region &given, int64_t inputs) : center(inputs) {
    approx_region uncut = given;
    uncut.clip_lower = uncut.clip_upper = {};
    std::vector<double> shape(inputs);
    const Outline outline = writeRegion(uncut, 0, center, shape);
    if (given.norm != APPROX_NORM_INF)
      shape = {outline.ball};
    asked = std::ranges::max(shape);
    const bool hasSize = std::isnormal(asked) && asked < 1e300;
    if (!hasSize)
      std::ranges::fill(shape, 1);
    for (int step = -6; step <= 3; ++step) {
      const double scale = std::ldexp(1, hasSize ? step : 2 * step);
      sizes.push_back(scale * std::ranges::max(shape));
      for (const double radius : shape)
        radii.push_back(scale * radius);
    }
    for (int64_t i = 0; i < inputs; ++i)
      center[i] = std::clamp(center[i], clipOf(given, 0, i).low, clipOf(given, 0, i).high);
    region = {arrayOf(center),
              arrayOf(radii, std::ssize(sizes)),
              {},
              {},
              given.norm,
              given.clip,
              given.clip_lower,
              given.clip_upper};
  }
  Family(const Family &) = delete;

  std::vector<double> center;
  std::vector<double> radii;
  std::vector<double> sizes; ///< Each region's largest radius.
  double asked;              ///< That of the one given.
  approx_region region;
};

struct Curve {
  std::string name;
  std::vector<double> values;
};

Markup plotOf(const Family &family, const std::vector<Curve> &curves) {
  std::vector<double> all;
  html::Cells headings{"eps"};
  for (const Curve &curve : curves) {
    all.insert(all.end(), curve.values.begin(), curve.values.end());
    headings.emplace_back(curve.name);
  }
  html::Plot plot(html::Axis::around(family.sizes, "eps", true),
                  html::Axis::around(all, "Lipschitz constant", true), 920, 340);
  if (std::ranges::count(family.sizes, family.asked) > 0)
    plot.shade(family.asked / 1.02, family.asked * 1.02, "note");
  for (const Curve &curve : curves)
    plot.curve(family.sizes, curve.values, curve.name);
  std::vector<html::Cells> rows;
  for (size_t i = 0; i < family.sizes.size(); ++i) {
    rows.push_back({concat(family.sizes[i])});
    for (const Curve &curve : curves)
      rows.back().emplace_back(concat(curve.values[i]));
  }
  return plot.markup() + html::element("details", html::element("summary", "Numbers") +
                                                      html::table(headings, rows));
}

} // namespace

JacobianReport::JacobianReport(approx_verifier &verifier, const approx_report *report,
                               const approx_options &options)
    : verifier(verifier), options(options) {
  if (report)
    page.emplace(*report, verifier.module, "Derivatives");
}

void JacobianReport::draw(approx_lipschitz_request request, int64_t queries) {
  if (!page)
    return;
  html::Page &drawn = *page;
  if (const Shard shard = shardOf(options, queries); shard.size() > 0) {
    approx_region &region = request.region;
    for (approx_array *array : {&region.center, &region.eps, &region.lower, &region.upper,
                                &region.clip_lower, &region.clip_upper, &request.labels})
      *array = onlyRow(*array, shard.first);
    drawn.paragraph(request.global ? "About all inputs."
                                   : concat("About query ", shard.first, " of ",
                                            counted(queries, "query", "queries"), '.'));
    // The region that was asked about goes first, in case time runs out.
    for (const auto part : {&JacobianReport::drawSigns, &JacobianReport::drawCurves})
      if (limitReached(options, began) == APPROX_ENDING_DONE) {
        (this->*part)(drawn, request);
      } else {
        drawn.add(html::element("p", "A limit cut the work short.", "undecided"));
        break;
      }
  }
  drawn.deliver();
}

void JacobianReport::drawCurves(html::Page &page, const approx_lipschitz_request &asked) {
  approx_lipschitz_request request = asked;
  const Family family(request.region, verifier.module.input_size);
  request.region = family.region;
  std::vector<Curve> curves;
  Curve attained{"attained at a point", {}};
  bool isComplete = true;
  double allowance = 0;
  for (const int32_t method : {int32_t{APPROX_METHOD_FAST_LIP}, request.method}) {
    if (method == APPROX_METHOD_FAST_LIP && !curves.empty())
      break;
    request.method = method;
    Curve &proved = curves.emplace_back();
    proved.name = concat("proved by ", method == APPROX_METHOD_AUTO ? "auto" : methodName(method));
    attained.values.resize(family.sizes.size());
    boundConstants(verifier, request, std::ssize(family.sizes), optionsLeft(), [&](auto &result) {
      proved.values.push_back(result.upper);
      allowance = std::max(allowance, result.allowance);
      // A point of a smaller region is in the larger ones too.
      for (double &value : std::span(attained.values).subspan(result.common.query))
        value = std::max(value, result.lower);
      isComplete &= result.common.ending == APPROX_ENDING_DONE;
    });
  }
  curves.push_back(std::move(attained));
  page.heading(concat("The ", normName(request.norm), " Lipschitz constant against eps"));
  page.paragraph(
      "For each eps, the true constant lies between the attained and the proved. The "
      "regions share a centre and a shape, and a band marks the one that was asked for.");
  if (allowance > 0)
    page.paragraph(concat("Some of them may hold a jump, which can change the values by ",
                          allowance, " more."));
  page.add(plotOf(family, curves));
  if (!isComplete)
    page.add(html::element("p", "A limit cut the work short, so these are wider.", "undecided"));
}

void JacobianReport::drawSigns(html::Page &page, const approx_lipschitz_request &request) {
  constexpr int64_t kMostRows = 100;
  constexpr int64_t kMostEntries = 1 << 18;
  const approx_jacobian_request whole{
      request.region, request.target, request.objective, request.labels, {}, request.method, {}};
  const Description model = parseDescription(verifier.module.description);
  const auto name = [&](int64_t output) { return page.outputName(output); };
  page.heading("The signs of the Jacobian");
  page.paragraph("A map for each row, with a cell for each input. A colour is proved for the whole "
                 "region.");
  page.add(html::signLegend());
  boundJacobians(verifier, whole, 1, optionsLeft(), [&](const approx_jacobian_result &result) {
    const int64_t columns = result.columns;
    const int64_t shown =
        std::min(result.rows, std::clamp<int64_t>(kMostEntries / columns, 1, kMostRows));
    const Shape shape = model.inputs.size() == 1 ? model.inputs.front().shape : Shape{columns};
    Markup maps;
    for (int64_t row = 0; row < shown; ++row)
      maps += html::signMap(std::span(result.lower + row * columns, columns),
                            std::span(result.upper + row * columns, columns), shape,
                            rowName(request.target, name, result.label, row));
    page.add(html::element("div", maps, "row"));
    if (shown < result.rows)
      page.paragraph(concat("These are the first ", shown, " of ", result.rows, " rows."));
    if (result.common.ending != APPROX_ENDING_DONE)
      page.add(html::element("p", "A limit cut the work short.", "undecided"));
  });
}

approx_options JacobianReport::optionsLeft() const {
  approx_options left = withTimeLeft(options, began);
  left.shard = left.shards = 0;
  return left;
}

} // namespace approx::runtime
