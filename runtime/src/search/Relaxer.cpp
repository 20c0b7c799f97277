#include "search/Relaxer.h"

#include "spec/Region.h"
#include "support/Stopwatch.h"

#include <utility>

namespace approx::runtime::verify {

namespace {

/// A program tightens only the neurons that its rows reach. Hidden bounds serve every case, so they
/// are found beside a last row that reads all the property's outputs, and whose bound is not used.
void markOutputs(const vnnlib::Property &property, std::span<double> row) {
  for (const vnnlib::Constraint &constraint : property.constraints)
    for (const vnnlib::Term &term : property.outputTerms(constraint))
      row[term.index] = 1;
}

} // namespace

void Relaxer::addBox(const Box &box, bool needsF64) {
  Item &item = queries.size() < items.size() ? items[queries.size()] : items.emplace_back();
  item.box = &box;
  item.combinations.clear();
  item.region = regionBetween(box.lower, box.upper);
  if (!box.isBounded()) {
    item.centered = box;
    for (size_t i = 0; i < box.size(); ++i) {
      const Number around = std::isfinite(box.width(i)) ? centered(box.at(i)) : Number{0, HUGE_VAL};
      item.centered.lower[i] = around.value;
      item.centered.upper[i] = around.error;
    }
    item.region = regionBetween(item.centered.lower, item.centered.upper);
    std::swap(item.region.lower, item.region.center);
    std::swap(item.region.upper, item.region.eps);
  }
  Query &query = *queries.emplace_back(&item.query);
  query.region = &item.region;
  query.objective = &item.objective;
  query.rows.clear();
  query.onlyLower = true;
  query.known = query.hidden = nullptr;
  query.precision = needsF64 || plan.precision == APPROX_PRECISION_F64 ? APPROX_PRECISION_F64
                                                                       : APPROX_PRECISION_F32;
}

int32_t Relaxer::addRow(const Combination &combination) {
  Item &item = items[queries.size() - 1];
  item.query.rows.push_back(std::ssize(item.combinations));
  item.combinations.push_back(combination);
  return static_cast<int32_t>(item.combinations.size() - 1);
}

void Relaxer::run(approx_method method, int steps) {
  if (problem.hasOutputFactors) {
    const int64_t size = plan.verifier.module.output_size;
    for (size_t slot = 0; slot < queries.size(); ++slot)
      items[slot].outputRanges = {std::vector(size, -HUGE_VAL), std::vector(size, HUGE_VAL)};
    runRows(method, steps);
    for (size_t slot = 0; slot < queries.size(); ++slot)
      items[slot].outputRanges = outputs(slot);
  }
  runRows(method, steps);
}

LayerBounds Relaxer::runKeepingLayers(int steps, HiddenBounds *known) {
  const Stopwatch watch;
  const Program crown = plan.program(APPROX_METHOD_CROWN, APPROX_PRECISION_F64);
  auto found = std::make_shared<HiddenBounds>(sizeOf(*crown.code, Field::HiddenLower));
  queries.front()->known = known;
  queries.front()->hidden = found.get();
  addRow({}); // See `markOutputs`.
  run(steps > 0 ? APPROX_METHOD_ALPHA_CROWN : APPROX_METHOD_CROWN, steps);
  items.front().combinations.pop_back();
  if (query(0).status != APPROX_ENDING_DONE)
    return {};
  return {std::move(found), outputs(0), watch.seconds()};
}

void Relaxer::runRows(approx_method method, int steps) {
  const int64_t outputs = plan.verifier.module.output_size;
  for (size_t slot = 0; slot < queries.size(); ++slot) {
    Item &item = items[slot];
    item.coefficients.resize(item.combinations.size() * outputs);
    for (size_t row = 0; row < item.combinations.size(); ++row)
      combinations.writeForm(item.combinations[row], *item.box, item.outputRanges,
                             std::span(item.coefficients).subspan(row * outputs, outputs));
    if (item.query.hidden)
      markOutputs(problem.property, std::span(item.coefficients).last(outputs));
    // A query bounds rows from below, so it is given their negatives.
    for (double &coefficient : item.coefficients)
      coefficient = 0 - coefficient;
    item.objective = {item.coefficients.data(), APPROX_FLOAT64, std::ssize(item.combinations),
                      outputs, 0};
    item.query.begin(outputs);
  }
  bounder.run(method, queries, steps);
}

const Box &Relaxer::outputs(size_t slot) {
  lastOutputs.lower = query(slot).outputLower;
  lastOutputs.upper = query(slot).outputUpper;
  return lastOutputs;
}

std::span<const AffineBound> Relaxer::affineBounds(size_t slot) {
  const Item &item = items[slot];
  outputs(slot);
  lastAffineBounds.resize(std::max(lastAffineBounds.size(), item.combinations.size()));
  for (size_t row = 0; row < item.combinations.size(); ++row)
    fillAffineBound(item, row, lastAffineBounds[row]);
  return std::span(lastAffineBounds).first(item.combinations.size());
}

void Relaxer::fillAffineBound(const Item &item, size_t row, AffineBound &affine) {
  const Query &query = item.query;
  const bool hasForm = readsOutputs(problem, item.combinations[row]);
  const size_t inputs = hasForm && !query.slopes.empty() ? item.box->size() : 0;
  combinations.complete(item.combinations[row], *item.box, item.outputRanges, lastOutputs,
                        hasForm ? -query.lower[row] : 0,
                        std::span(query.slopes).subspan(row * inputs, inputs), affine);
}

} // namespace approx::runtime::verify
