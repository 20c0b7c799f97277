// The page about a segment analysis. Its size is bounded, however many queries and outputs there
// are.
#pragma once

#include "numeric/Directed.h"
#include "report/Illustrator.h"

namespace approx::runtime {

class SegmentReporter {
public:
  SegmentReporter(approx_verifier &verifier, const SegmentProblem &problem,
                  const approx_options &options);

  void add(Answer answer);
  void deliver();

private:
  std::string eventName(const approx_segment_result &result, int64_t event) const;
  void addOverview();
  void addMeans();
  void addDetails(const Answer &answer);

  const SegmentProblem &problem;
  html::Page page;
  Illustrator illustrator;
  int64_t queries = 0;
  int64_t held = 0;
  int64_t failed = 0;
  int64_t leftBox = 0;
  double confidence = 1;
  std::vector<html::Cells> overview;
  std::vector<Mean> means;      ///< For each event, over the queries.
  std::vector<Answer> detailed; ///< Those with violations first, then the undecided.
};

} // namespace approx::runtime
