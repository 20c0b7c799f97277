// Draws what a network does along a segment. It evaluates points, and proves nothing.
#pragma once

#include "analyses/segment/Answer.h"
#include "exec/Programs.h"
#include "report/Picture.h"
#include "report/Plot.h"
#include "spec/SegmentProblem.h"

#include <chrono>

namespace approx::runtime {

class Illustrator {
public:
  /// The timeout counts from here. A run that was cut short is still drawn, if that is quick.
  Illustrator(const approx_verifier &analysed, const SegmentProblem &problem,
              const approx_options &options);

  /// These outputs along t, over a tint where some event fails.
  html::Markup plot(const Answer &answer, std::span<const int64_t> outputs, const html::Page &page);

  /// Evenly spaced images, and one from each violation that those miss. Empty if there are none.
  html::Markup strip(const Answer &answer);

private:
  using Clock = std::chrono::steady_clock;
  using Visit = std::function<void(std::span<const double>)>;

  /// Whether the time for drawing, which goes a little past a stop, is over.
  bool isOverdue();

  /// With no program, it visits the points themselves. False if time ran out first.
  bool evaluate(const Program &program, int64_t query, std::span<const double> ts,
                const Visit &visit);

  approx_verifier verifier; ///< Of the whole network, even if labels look through its end.
  const SegmentProblem &problem;
  const approx_options &options;
  Clock::time_point began = Clock::now();
  Clock::time_point deadline = Clock::time_point::max();
  const Program eval;
  std::optional<html::ImageLayout> layout;
  Program painter; ///< None if the inputs are the images.
};

/// Where in t an event is proved, violated or undecided.
html::Markup barOf(const Verdict &verdict, int width);

} // namespace approx::runtime
