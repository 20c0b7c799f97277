// The page about a random input. Its size is bounded, however many queries and outputs there are.
#pragma once

#include "analyses/probability/Map.h"
#include "report/Illustrator.h"
#include "spec/ProbabilityProblem.h"

namespace approx::runtime {

class ProbabilityReporter {
public:
  ProbabilityReporter(approx_verifier &verifier, const ProbabilityProblem &problem,
                      const approx_options &options);

  void add(const approx_probability_result &result, std::span<const probability::Map> maps);
  void deliver();

private:
  std::string eventName(const approx_probability_result &result, int64_t event) const;
  html::Markup detailsOf(const approx_probability_result &result,
                         std::span<const probability::Map> maps);
  html::Markup tableOf(std::span<const approx_proved_box> boxes, std::string_view finding,
                       const approx_probability_result &result, const RandomInput &input) const;
  const char *classOf(approx_truth truth) const;
  html::Markup nameAs(approx_truth truth) const;
  html::Markup drawingOf(const probability::Map &map, const RandomInput &input) const;
  html::Markup imagesOver(const probability::Map &map, const RandomInput &input);
  std::string axisName(const RandomInput &input, size_t axis) const;

  const ProbabilityProblem &problem;
  html::Page page;
  Illustrator illustrator;
  int64_t queries = 0;
  int64_t leftBox = 0;
  double confidence = 1;
  std::vector<html::Cells> overview;
  std::vector<html::Markup> detailed; ///< Of the first queries.
};

} // namespace approx::runtime
