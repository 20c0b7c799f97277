// The extension module approxnn._native. For each analysis, one function reads its request and one
// writes a result's fields, under the names that approxnn/_verifier.py and _results.py use.
#include "Columns.h"
#include "Request.h"
#include "exec/Shard.h"
#include "spec/ProbabilityProblem.h"
#include "spec/Region.h"
#include "spec/SegmentProblem.h"
#include "support/Error.h"
#include "support/Names.h"

#include <nanobind/stl/string.h>

#include <chrono>
#include <cstring>

using namespace approx::runtime;

namespace approx::python {
namespace {

approx_array readEval(Request &in) { return in.perInput("inputs"); }

void write(Columns &out, const approx_eval_batch &batch, const Model &model) {
  out.reals("output", batch.outputs, model.outputShape);
}

void readEvent(Request &in, auto &request) {
  in.requireOne({"above", "label", "attributes", "spec"});
  in.allowOnlyIf(in.has("attributes"), "threshold", "attributes");
  request.threshold = in.perOutput(in.has("above") ? "above" : "threshold", true);
  request.labels = in.labels();
  request.attributes = in.perOutput("attributes");
  request.event = in.has("above")        ? APPROX_EVENT_ABOVE
                  : in.has("attributes") ? APPROX_EVENT_ATTRIBUTES
                  : in.has("spec")       ? APPROX_EVENT_SPEC
                  : in.isText("label")   ? APPROX_EVENT_PREDICTED
                                         : APPROX_EVENT_LABEL;
  if (in.has("spec")) {
    const auto text = in.value<nb::bytes>("spec");
    request.spec = text.c_str();
    request.spec_size = static_cast<int64_t>(text.size());
  }
}

approx_segment_request readSegment(Request &in) {
  approx_segment_request request{};
  in.requireOne({"start", "segments", "path"});
  in.requireOne({"end", "segments", "path"});
  request.from = in.perInput("start");
  request.to = in.perInput("end");
  if (in.has("segments"))
    std::tie(request.from, request.to) = in.pairs("segments");
  request.path = in.perInput("path");

  readEvent(in, request);
  request.alpha = in.value<double>("alpha");
  request.beta = in.value<double>("beta");
  request.method = in.choice("method", kSegmentMethodNames);
  const bool isSampled = request.method == APPROX_SEGMENT_SAMPLING;
  in.allowOnlyIf(isSampled || request.method <= APPROX_SEGMENT_EXACT, "width",
                 "the methods auto, exact and sampling");
  for (const char *name : {"confidence", "seed"})
    in.allowOnlyIf(isSampled, name, "the method sampling");
  request.width = in.has("width") ? in.value<double>("width") : defaultWidth(request.method);
  request.confidence = in.value<double>("confidence");
  request.seed = in.value<uint64_t>("seed");
  request.report = in.report();
  return request;
}

void write(Columns &out, const approx_segment_result &result, const Model & /*model*/) {
  out.reals("lower", result.lower, {&result.events, 1});
  out.reals("upper", result.upper, {&result.events, 1});
  out.real("mean_lower", result.mean_lower);
  out.real("mean_upper", result.mean_upper);
  out.flag("holds", result.all.holds == APPROX_HOLDS);
  out.flag("fails", result.all.holds == APPROX_FAILS);
  std::vector<double> ofAll;
  for (const approx_span span : std::span(result.all.violations, result.all.violation_count))
    ofAll.insert(ofAll.end(), {span.begin, span.end});
  out.table("violations", ofAll, 2);
  std::vector<double> ofEach;
  for (int64_t event = 0; event < result.events; ++event)
    for (const approx_span span :
         std::span(result.each[event].violations, result.each[event].violation_count))
      ofEach.insert(ofEach.end(), {static_cast<double>(event), span.begin, span.end});
  out.table("event_violations", ofEach, 3);
  out.whole("label", result.label);
  out.whole("breakpoints", result.breakpoints);
  out.real("confidence", result.confidence);
  out.flag("leaves_box", result.leaves_box != 0);
}

approx_probability_request readProbability(Request &in) {
  approx_probability_request request{};
  request.origin = in.perInput("origin");
  request.directions = in.perInput("directions");
  const int64_t directions = in.has("directions") ? request.directions.rows : 0;
  request.lower = in.coordinates("lower", directions);
  request.upper = in.coordinates("upper", directions);
  request.center = in.coordinates("center", directions);
  request.eps = in.spread("eps", runtime::queriesOf(request), false, directions);
  request.sigma = in.spread("sigma", runtime::queriesOf(request), false, directions);
  readEvent(in, request);
  request.sampling = in.choice("method", std::array{"auto", "sampling"});
  for (const char *name : {"confidence", "seed"})
    in.allowOnlyIf(request.sampling != 0, name, "the method sampling");
  request.required = in.value<double>("require");
  request.width = in.has("width") ? in.value<double>("width") : defaultWidth(request);
  request.confidence = in.value<double>("confidence");
  request.seed = in.value<uint64_t>("seed");
  request.report = in.report();
  return request;
}

void write(Columns &out, const approx_probability_result &result, const Model & /*model*/) {
  out.reals("lower", result.lower, {&result.events, 1});
  out.reals("upper", result.upper, {&result.events, 1});
  out.real("mean_lower", result.mean_lower);
  out.real("mean_upper", result.mean_upper);
  const auto writeBoxes = [&](const char *name, const approx_proved_box *boxes, int64_t count) {
    std::vector<double> rows;
    for (const approx_proved_box &box : std::span(boxes, count)) {
      rows.insert(rows.end(), {static_cast<double>(box.event), box.mass});
      for (const double *corner : {box.lower, box.upper})
        rows.insert(rows.end(), corner, corner + result.coordinates);
    }
    out.table(name, rows, 2 + 2 * result.coordinates);
  };
  writeBoxes("violations", result.violations, result.violation_count);
  writeBoxes("matches", result.matches, result.match_count);
  out.flag("met", result.met == APPROX_HOLDS);
  out.flag("disproved", result.met == APPROX_FAILS);
  out.whole("label", result.label);
  out.whole("runs", result.runs);
  out.real("confidence", result.confidence);
  out.flag("leaves_box", result.leaves_box != 0);
}

template <typename WithObjective>
WithObjective readObjective(Request &in) {
  in.requireOne({"objective", "label"}, true);
  WithObjective request{};
  request.objective = in.objective();
  request.labels = in.labels();
  request.target = in.has("objective")  ? APPROX_TARGET_OBJECTIVE
                   : in.isText("label") ? APPROX_TARGET_PREDICTED
                   : in.has("label")    ? APPROX_TARGET_LABEL
                                        : APPROX_TARGET_OUTPUTS;
  return request;
}

approx_bounds_request readBounds(Request &in) {
  auto request = readObjective<approx_bounds_request>(in);
  request.region = in.region();
  request.effort = in.effort();
  request.tolerance = in.value<double>("tolerance");
  return request;
}

void writeSearch(Columns &out, const approx_search_progress &search) {
  out.whole("subproblems", search.subproblems);
  out.real("search_seconds", search.seconds);
  out.whole("open_boxes", search.open_subproblems);
  out.real("proved_share", search.proved_share);
  out.real("worst_bound", search.worst_bound);
}

/// The fields that only some requests have.
void writeFor(const auto &, Columns &, const auto &, const Model &) {}

void writeFor(const approx_bounds_request &request, Columns &out, const approx_bounds_batch &batch,
              const Model &model) {
  if (request.effort.method != APPROX_METHOD_COMPLETE)
    return;
  const approx_bounds_findings found = batch.findings ? *batch.findings : approx_bounds_findings{};
  if (request.target >= APPROX_TARGET_LABEL) {
    out.flag("correct", found.correct != 0);
    out.flag("attacked", found.witness != nullptr);
    out.reals("witness", found.witness, model.inputShape);
  } else {
    Shape points = model.inputShape;
    points.insert(points.begin(), batch.count);
    out.reals("lower_attained", found.lower_attained, {&batch.count, 1});
    out.reals("upper_attained", found.upper_attained, {&batch.count, 1});
    out.reals("lower_witness", found.lower_witness, points);
    out.reals("upper_witness", found.upper_witness, points);
  }
  writeSearch(out, found.search);
}

void writeFor(const approx_radius_request &request, Columns &out,
              const approx_radius_result &result, const Model & /*model*/) {
  if (request.effort.method == APPROX_METHOD_COMPLETE)
    writeSearch(out, result.search);
}

void write(Columns &out, const approx_bounds_batch &batch, const Model & /*model*/) {
  out.reals("lower", batch.lower, {&batch.count, 1});
  out.reals("upper", batch.upper, {&batch.count, 1});
  out.wholes("label", batch.labels);
  out.flags("verified", batch.verified);
  out.flag("logits", batch.logits != 0);
}

approx_jacobian_request readJacobian(Request &in) {
  auto request = readObjective<approx_jacobian_request>(in);
  request.region = in.region();
  request.direction = in.perInput("direction");
  request.method = in.method();
  request.report = in.report();
  return request;
}

void write(Columns &out, const approx_jacobian_result &result, const Model & /*model*/) {
  const int64_t shape[] = {result.rows, result.columns};
  out.reals("lower", result.lower, shape);
  out.reals("upper", result.upper, shape);
  out.whole("label", result.label);
  out.real("allowance", result.allowance);
}

approx_lipschitz_request readLipschitz(Request &in) {
  auto request = readObjective<approx_lipschitz_request>(in);
  request.global = !in.has("center") && !in.has("eps") && !in.has("lower") && !in.has("upper");
  if (request.global != 0)
    in.readClips(request.region, 1);
  else
    request.region = in.region();
  request.norm = in.norm();
  if (in.has("lower")) // A box keeps its shape in any norm.
    request.region.norm = APPROX_NORM_INF;
  request.method = in.method();
  request.report = in.report();
  return request;
}

void write(Columns &out, const approx_lipschitz_result &result, const Model &model) {
  out.real("lower", result.lower);
  out.real("upper", result.upper);
  out.real("allowance", result.allowance);
  out.reals("witness", result.witness, model.inputShape);
  out.whole("label", result.label);
}

approx_radius_request readRadius(Request &in) {
  approx_radius_request request{};
  request.center = in.perInput("center");
  request.norm = in.norm();
  in.readClips(request, request.center.rows);
  request.labels = in.labels();
  request.rival = in.isText("target") ? in.choice("target", kRivalNames) : APPROX_RIVAL_GIVEN;
  in.allowOnlyIf(request.rival == APPROX_RIVAL_RANDOM, "seed", "target=\"random\"");
  request.choice = in.value<int64_t>(in.isText("target") ? "seed" : "target");
  request.tolerance = in.value<double>("tolerance");
  request.effort = in.effort();
  request.stationary = in.value<bool>("stationary");
  return request;
}

void write(Columns &out, const approx_radius_result &result, const Model &model) {
  out.real("lower", result.lower);
  out.real("upper", result.upper);
  out.flag("verified", result.verified != 0);
  out.reals("witness", result.witness, model.inputShape);
  out.whole("label", result.label);
  out.whole("target", result.rival);
}

approx_verify_request readVerify(Request &in) {
  in.requireOne({"path", "text"});
  approx_verify_request request{};
  request.path = in.has("path") ? in.value<nb::bytes>("path").c_str() : nullptr;
  request.text = in.value<const char *>("text");
  request.no_attack = !in.value<bool>("attack");
  return request;
}

void write(Columns &out, const approx_verify_result &result, const Model &model) {
  out.text("verdict", kVerdictNames[result.verdict]);
  out.reals("witness", result.witness, model.inputShape);
  out.reals("output", result.output, model.outputShape);
  out.text("assignment", result.assignment);
  out.flag("empty_region", result.empty_region != 0);
  writeSearch(out, result.search);
  out.flag("real_witness", result.real_witness != 0);
  out.text("property_sha256", result.property_sha256);
}

/// Lets Python handle signals while a call runs. A handler that raises cancels the call.
struct SignalWatch {
  using Clock = std::chrono::steady_clock;
  /// Taking Python's lock can mean waiting for another thread.
  static constexpr std::chrono::milliseconds kInterval{50};

  static int poll(void *context, int64_t /*delivered*/, int64_t /*queries*/) {
    auto &watch = *static_cast<SignalWatch *>(context);
    if (!watch.raised && Clock::now() >= watch.next) {
      const nb::gil_scoped_acquire locked;
      if (PyErr_CheckSignals() != 0)
        watch.raised = nb::borrow(nb::python_error().value());
      watch.next = Clock::now() + kInterval;
    }
    return watch.raised ? 1 : 0;
  }

  Clock::time_point next = Clock::now() + kInterval;
  nb::object raised;
};

/// How many queries a request has, where results come in batches.
int64_t queriesOf(const approx_array &inputs) { return inputs.rows; }
int64_t queriesOf(const approx_bounds_request &request) { return regionQueries(request.region); }
int64_t queriesOf(const auto &) { return 0; }

/// Defines a function that returns the result's fields, and what a signal handler raised or None.
template <typename Input, typename Result>
void define(nb::module_ &module, const char *name, Input (*read)(Request &),
            approx_status (*analysis)(approx_verifier *, const Input *, const approx_options *,
                                      int (*)(void *, const Result *), void *, approx_error *)) {
  module.def(name, [read, analysis](const Model &model, nb::dict arguments) {
    Request in(model, std::move(arguments));
    const Input request = read(in);
    SignalWatch watch;
    approx_options options = in.options();
    options.progress = SignalWatch::poll;
    options.progress_context = &watch;
    Columns columns(shardOf(options, queriesOf(request)).size());
    const auto add = [&](const Result &result) {
      if constexpr (requires { result.queries; })
        columns.begin(result.common, result.queries);
      else
        columns.begin(result.common, 1);
      write(columns, result, model);
      writeFor(request, columns, result, model);
    };
    {
      const nb::gil_scoped_release unlocked;
      model.verifier.analyse(analysis, request, add, options);
    }
    if (columns.empty()) { // A shard may have no queries.
      add(Result{});
      columns.clear();
    }
    nb::dict fields = columns.release();
    if (in.page)
      fields["html"] = *in.page;
    return nb::make_tuple(fields, watch.raised ? watch.raised : nb::none());
  });
}

void raiseFor(approx_status status, const char *message) {
  const char *kind = status == APPROX_BAD_INPUT         ? "BadInput"
                     : status == APPROX_MACHINE_FAILURE ? "MachineFailure"
                                                        : "Error";
  // A long message may have been cut inside a character.
  const nb::object text = nb::steal(PyUnicode_DecodeUTF8(message, std::strlen(message), "replace"));
  PyErr_SetObject(nb::module_::import_("approxnn._errors").attr(kind).ptr(), text.ptr());
}

void translate(const std::exception_ptr &thrown, void * /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Failure &failure) {
    raiseFor(failure.status, failure.what());
  } catch (const Error &error) {
    raiseFor(error.status, error.what());
  }
}

} // namespace

NB_MODULE(_native, module) {
  nb::register_exception_translator(translate);
  nb::class_<Model>(module, "Model")
      .def("__init__",
           [](Model *model, const nb::bytes &image) {
             new (model) Model({image.c_str(), image.size()});
           })
      .def("image",
           [](const Model &model) {
             const Pages image = model.image();
             return nb::bytes(image.get(), sizeOf(image));
           })
      .def("description", [](const Model &model) { return model.module.description; })
      .def("programs", [](const Model &model) {
        nb::list names;
        for (const auto &program : std::span(model.module.programs, model.module.program_count))
          names.append(program.name);
        return names;
      });
  define(module, "eval", readEval, approx_eval_batches);
  define(module, "segment", readSegment, approx_segment);
  define(module, "probability", readProbability, approx_probability);
  define(module, "bounds", readBounds, approx_bounds_batches);
  define(module, "jacobian", readJacobian, approx_jacobian);
  define(module, "lipschitz", readLipschitz, approx_lipschitz);
  define(module, "radius", readRadius, approx_radius);
  define(module, "verify", readVerify, approx_verify);
}

} // namespace approx::python
