// Draws what a network does along a segment, or at other inputs. It evaluates points, and proves
// nothing.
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
  Illustrator(const approx_verifier &analysed, int64_t queries, const approx_options &options);

  /// These outputs along t, over a tint where some event fails.
  html::Markup plot(const SegmentProblem &problem, const Answer &answer,
                    std::span<const int64_t> outputs, const html::Page &page);

  /// Evenly spaced images, and one from each violation that those miss. Empty if there are none.
  html::Markup strip(const SegmentProblem &problem, const Answer &answer);

  using WritePoint = std::function<void(int64_t index, std::span<double> input)>;

  bool hasImages() const { return layout.has_value(); }

  /// One for each of so many inputs, or none if time ran out first.
  std::vector<html::Markup> images(int64_t count, const WritePoint &write);

private:
  using Clock = std::chrono::steady_clock;
  using Visit = std::function<void(std::span<const double>)>;

  /// Whether the time for drawing, which goes a little past a stop, is over.
  bool isOverdue();

  /// With no program, it visits the points themselves. False if time ran out first.
  bool evaluate(const Program &program, int64_t count, const WritePoint &write, const Visit &visit);

  approx_verifier verifier; ///< Of the whole network, even if labels look through its end.
  const int64_t queries;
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
