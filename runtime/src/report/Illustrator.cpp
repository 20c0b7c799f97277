#include "report/Illustrator.h"

#include "analyses/Analyses.h"
#include "exec/Executor.h"
#include "exec/Shard.h"
#include "formats/Items.h"
#include "support/Json.h"
#include "support/Rows.h"

#include <cmath>

namespace approx::runtime {
namespace {

using html::element;
using html::Markup;

constexpr int64_t kFrames = 11;
constexpr int64_t kMostViolatingFrames = 11;

/// A large network's curves have fewer points, so that a plot takes about this many multiply-adds.
constexpr int64_t kWorkPerPlot = int64_t{1} << 31;
constexpr int64_t kInputsAtOnce = 1 << 15;

std::vector<double> evenlySpaced(int64_t count) {
  std::vector<double> ts(count);
  for (int64_t i = 0; i < count; ++i)
    ts[i] = static_cast<double>(i) / static_cast<double>(count - 1);
  return ts;
}

bool covers(const Spans &spans, double t) {
  return std::ranges::any_of(spans, [&](Span span) { return contains(span, {t, t}); });
}

/// Adds the middle of each of the longest violations that hold none of `ts`.
std::vector<double> withViolations(std::vector<double> ts, Spans violations, int64_t most) {
  std::erase_if(violations, [&](Span span) {
    return std::ranges::any_of(ts, [&](double t) { return contains(span, {t, t}); });
  });
  std::ranges::sort(violations, std::greater{}, length);
  violations.resize(std::min(std::ssize(violations), most));
  for (const Span span : violations)
    ts.push_back((span.begin + span.end) / 2);
  std::ranges::sort(ts);
  return ts;
}

Illustrator::WritePoint along(const SegmentProblem &problem, int64_t query,
                              std::span<const double> ts) {
  return [&problem, query, ts](int64_t i, std::span<double> point) {
    problem.route.writePoint(query, ts[i], point);
  };
}

std::optional<html::ImageLayout> layoutOf(const std::vector<Tensor> &tensors) {
  return tensors.size() == 1 ? html::ImageLayout::of(tensors[0].shape) : std::nullopt;
}

approx_verifier wholeOf(approx_verifier verifier) {
  verifier.prefix.clear();
  return verifier;
}

} // namespace

Illustrator::Illustrator(const approx_verifier &analysed, int64_t queries,
                         const approx_options &options)
    : verifier(wholeOf(analysed)), queries(shardOf(options, queries).size()), options(options),
      eval(programOf(verifier, ProgramId::Eval)) {
  const Description description = parseDescription(verifier.module.description);
  if (layoutOf(description.pictures)) {
    layout = layoutOf(description.pictures);
    painter = programOf(verifier, ProgramId::Picture);
  } else if (layoutOf(description.outputs)) {
    layout = layoutOf(description.outputs);
    painter = eval;
  } else {
    layout = layoutOf(description.inputs);
  }
}

bool Illustrator::isOverdue() {
  const Clock::time_point now = Clock::now();
  if (limitReached(options, began) != APPROX_ENDING_DONE ||
      (options.progress && options.progress(options.progress_context, queries, queries) != 0))
    deadline = std::min(deadline, now + kGrace);
  return now >= deadline;
}

bool Illustrator::evaluate(const Program &program, int64_t count, const WritePoint &write,
                           const Visit &visit) {
  const int64_t size = verifier.module.input_size;
  approx_options watched = options;
  watched.timeout = 0;
  watched.cancel = nullptr;
  watched.shard = watched.shards = 0;
  watched.progress = [](void *self, int64_t, int64_t) -> int {
    return static_cast<Illustrator *>(self)->isOverdue();
  };
  watched.progress_context = this;
  bool isWhole = true;
  const int64_t most = kInputsAtOnce / size + 1;
  for (int64_t first = 0; first < count; first += most) {
    if (isOverdue())
      return false;
    const int64_t some = std::min(count - first, most);
    std::vector<double> points(some * size);
    for (int64_t i = 0; i < some; ++i) {
      const std::span<double> point = std::span(points).subspan(i * size, size);
      write(first + i, point);
      if (!program)
        visit(point);
    }
    if (program)
      evaluateWith(
          program, verifier, arrayOf(points, some), watched, [&](const approx_eval_batch &batch) {
            isWhole &= batch.outputs != nullptr;
            for (int64_t i = 0; isWhole && i < batch.queries; ++i)
              visit({batch.outputs + i * program.outputs, static_cast<size_t>(program.outputs)});
          });
  }
  return isWhole;
}

std::vector<Markup> Illustrator::images(int64_t count, const WritePoint &write) {
  std::vector<std::vector<double>> found;
  const bool isWhole = evaluate(painter, count, write, [&](std::span<const double> image) {
    found.emplace_back(image.begin(), image.end());
  });
  return isWhole && layout ? html::pictures(found, *layout) : std::vector<Markup>();
}

Markup Illustrator::plot(const SegmentProblem &problem, const Answer &answer,
                         std::span<const int64_t> outputs, const html::Page &page) {
  const int64_t query = answer.result.common.query;
  const int64_t count = std::clamp<int64_t>(kWorkPerPlot / (eval.work() + 1), 17, 201);
  const std::vector<double> ts = withViolations(evenlySpaced(count), answer.anyFails, count / 4);
  std::vector<std::vector<double>> curves(outputs.size());
  std::vector<double> values;
  const bool isWhole =
      evaluate(eval, std::ssize(ts), along(problem, query, ts), [&](std::span<const double> y) {
        for (size_t i = 0; i < outputs.size(); ++i)
          values.push_back(curves[i].emplace_back(y[outputs[i]]));
      });
  if (!isWhole)
    return element("p", "A limit left no time for the curves.", "undecided");
  const size_t sampled = values.size();
  for (size_t i = 0; problem.usesThresholds() && i < outputs.size(); ++i)
    values.push_back(valueAt(problem.request.threshold, query, outputs[i]));

  html::Plot plot({0, 1, "t"}, html::Axis::around(values, "output"));
  for (const Span span : answer.anyFails)
    plot.shade(span.begin, span.end, "violated");
  for (const double threshold : std::span(values).subspan(sampled))
    plot.level(threshold);
  for (size_t i = 0; i < outputs.size(); ++i)
    plot.curve(ts, curves[i], page.outputName(outputs[i]));
  return plot.markup();
}

Markup Illustrator::strip(const SegmentProblem &problem, const Answer &answer) {
  if (!layout)
    return {};
  const std::vector<double> ts =
      withViolations(evenlySpaced(kFrames), answer.anyFails, kMostViolatingFrames);
  const std::vector<Markup> drawn =
      images(std::ssize(ts), along(problem, answer.result.common.query, ts));
  if (drawn.empty())
    return element("p", "A limit left no time for the images.", "undecided");
  const Verdict all = answer.together();
  Markup row;
  for (size_t i = 0; i < ts.size(); ++i) {
    const char *holding = covers(all.holds, ts[i]) ? "proved" : "undecided";
    const char *state = covers(all.fails, ts[i]) ? "violated" : holding;
    const Markup caption = element("div", concat("t = ", std::round(1e4 * ts[i]) / 1e4));
    row += element("figure", drawn[i] + element("figcaption", caption + state), state);
  }
  return element("div", row, "row");
}

Markup barOf(const Verdict &verdict, int width) {
  html::Bar bar(width);
  bar.fill(0, 1, "undecided");
  for (const Span span : verdict.holds)
    bar.fill(span.begin, span.end, "proved");
  for (const Span span : verdict.fails)
    bar.fill(span.begin, span.end, "violated");
  return bar.markup();
}

} // namespace approx::runtime
