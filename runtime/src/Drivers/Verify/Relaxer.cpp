#include "Drivers/Verify/Relaxer.h"

#include <cfloat>

namespace approx::runtime::verify {

approx_region regionOf(const Box &box) {
  approx_region region{};
  region.lower = {box.lower.data(), APPROX_FLOAT64, 1, std::ssize(box.lower), 0};
  region.upper = {box.upper.data(), APPROX_FLOAT64, 1, std::ssize(box.upper), 0};
  return region;
}

void Relaxer::addBox(const Box &box, bool needsF64) {
  Item &item = questions.size() < items.size() ? items[questions.size()] : items.emplace_back();
  item.box = &box;
  item.blends.clear();
  item.region = regionOf(box);
  Question &question = *questions.emplace_back(&item.question);
  question.region = &item.region;
  question.objective = &item.objective;
  question.rows.clear();
  question.onlyLower = true;
  question.precision = needsF64 || plan.precision == APPROX_PRECISION_F64 ? APPROX_PRECISION_F64
                                                                          : APPROX_PRECISION_F32;
}

int32_t Relaxer::addRow(const Blend &blend) {
  Item &item = items[questions.size() - 1];
  item.question.rows.push_back(std::ssize(item.blends));
  item.blends.push_back(blend);
  return static_cast<int32_t>(item.blends.size() - 1);
}

void Relaxer::run(approx_method method, int steps) {
  const int64_t outputs = plan.verifier.module.output_size;
  const vnnlib::Property &property = problem.property;
  for (size_t query = 0; query < questions.size(); ++query) {
    Item &item = items[query];
    // A question bounds rows from below, so it is given their negatives.
    item.coefficients.assign(item.blends.size() * outputs, 0);
    for (size_t row = 0; row < item.blends.size(); ++row)
      for (const auto &[constraint, weight] : item.blends[row])
        if (weight > 0)
          for (const vnnlib::Term &term : property.outputTerms(property.constraints[constraint]))
            item.coefficients[row * outputs + term.index] -= weight * term.weight.value;
    item.objective = {item.coefficients.data(), APPROX_FLOAT64, std::ssize(item.blends), outputs,
                      0};
    item.question.begin(outputs);
  }
  runner.run(method, questions, steps);
}

const Box &Relaxer::outputs(size_t query) {
  lastOutputs.lower = question(query).outputLower;
  lastOutputs.upper = question(query).outputUpper;
  return lastOutputs;
}

std::span<const Plane> Relaxer::planes(size_t query) {
  const Item &item = items[query];
  lastPlanes.resize(std::max(lastPlanes.size(), item.blends.size()));
  for (size_t row = 0; row < item.blends.size(); ++row)
    fillPlane(item, row, lastPlanes[row]);
  return std::span(lastPlanes).first(item.blends.size());
}

void Relaxer::fillPlane(const Item &item, size_t row, Plane &plane) const {
  const Box &box = *item.box;
  const Question &question = item.question;
  const vnnlib::Property &property = problem.property;
  const auto outputsIn = [&](const Share &share) {
    return share.weight > 0 && property.constraints[share.constraint].outputs > 0;
  };
  const bool readsOutputs = std::ranges::any_of(item.blends[row], outputsIn);
  plane.slopes.assign(box.size(), 0);
  if (readsOutputs && !question.slopes.empty())
    std::ranges::copy(std::span(question.slopes).subspan(row * box.size(), box.size()),
                      plane.slopes.begin());
  // The program's bound is the plane's top.
  const double bound = readsOutputs ? -question.lower[row] : 0;
  plane.constant = 0;
  plane.constant = bound - plane.top(box);
  double size = std::abs(bound);
  for (size_t i = 0; i < box.size(); ++i)
    size += 2 * std::abs(plane.slopes[i]) * box.magnitude(i);

  int64_t steps = 0;
  const auto raise = [&](double amount) {
    plane.constant += amount;
    size += std::abs(amount);
    steps += 2;
  };
  for (const auto &[index, weight] : item.blends[row]) {
    if (weight == 0)
      continue;
    const vnnlib::Constraint &constraint = property.constraints[index];
    raise(weight * constraint.constant.high());
    for (const vnnlib::Term &term : property.inputTerms(constraint)) {
      plane.slopes[term.index] += weight * term.weight.value;
      size += weight * std::abs(term.weight.value) * box.magnitude(term.index);
      raise(weight * term.weight.error * box.magnitude(term.index));
    }
    for (const vnnlib::Term &term : property.outputTerms(constraint)) {
      // How far the coefficient that the program was given can be from the real one.
      const double error =
          weight * (term.weight.error + 4 * DBL_EPSILON * std::abs(term.weight.value)) + DBL_MIN;
      raise(error * std::max(-question.outputLower[term.index], question.outputUpper[term.index]));
    }
  }
  plane.allowForRounding(size, steps);
}

} // namespace approx::runtime::verify
