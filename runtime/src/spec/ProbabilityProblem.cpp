#include "spec/ProbabilityProblem.h"

#include "numeric/Environment.h"
#include "numeric/HalfSpace.h"
#include "support/Rows.h"

namespace approx::runtime {
namespace {

/// Sums of products of three such numbers are far from overflow.
constexpr double kLargest = 1e100;

bool isGiven(const approx_array &array) { return array.columns != 0; }

Coordinate between(double lower, double upper, double error = 0) {
  if (lower == upper)
    return {lower, 0, error};
  return {lower / 2 + upper / 2, std::max(upper / 2 - lower / 2, DBL_MIN), error};
}

void checkSizes(const approx_array &array, std::string_view name) {
  for (int64_t row = 0; row < array.rows; ++row)
    for (int64_t column = 0; column < array.columns; ++column)
      if (std::abs(valueAt(array, row, column)) > kLargest)
        throw badInput(name, ": holds ", valueAt(array, row, column), ", and the most is ",
                       kLargest);
}

double reachFor(const approx_probability_request &request, int64_t axes) {
  constexpr double kLeastTail = 1e-16;
  const bool isStricter = request.required > 0 && request.required < 1;
  const double tail = std::min(request.width, isStricter ? 1 - request.required : 1) / 16;
  double reach = 2;
  while (2 * static_cast<double>(axes) * normalTail(reach).upper > std::max(tail, kLeastTail))
    ++reach;
  return reach;
}

} // namespace

int64_t queriesOf(const approx_probability_request &request) {
  for (const approx_array *array : {&request.origin, &request.lower, &request.upper,
                                    &request.center, &request.eps, &request.sigma})
    if (isGiven(*array) && array->rows != 1)
      return array->rows;
  return 1;
}

ProbabilityProblem::ProbabilityProblem(const approx_probability_request &request,
                                       const approx_module &module)
    : Events(request, module), request(request), queries(queriesOf(request)),
      coordinates(isGiven(request.directions) ? request.directions.rows : module.input_size) {
  const DefaultEnvironment environment;
  checkArrays();
  checkQueries(queries);
  if (!(request.width >= 0))
    throw badInput("the width is ", request.width, ", and must be at least 0");
  if (!(request.required >= 0) || request.required > 1)
    throw badInput("the required probability is ", request.required, ", and must be from 0 to 1");
  if (request.required == 1 && isNormal())
    throw badInput(
        "a Gaussian's far tails are never decided, so no probability of 1 can be proved. "
        "Require a little less, such as 0.999999");
  if (request.required > 0 && request.sampling != 0)
    throw badInput("a requirement asks for a proof, and sampling gives none. Use the method auto");
  if (isGiven(request.directions)) {
    directions.resize(coordinates * module.input_size);
    copyRows(request.directions, 0, directions);
  }
  if (spec && !isGiven(request.lower) && !isGiven(request.eps) && !isNormal())
    for (const auto &[lower, upper] : spec->boxOfInputs(module.input_size))
      ofSpec.push_back(between(lower.value, upper.value, std::max(lower.error, upper.error)));
  for (int64_t query = 0; query < queries; ++query) {
    int64_t axes = 0;
    for (int64_t k = 0; k < coordinates; ++k)
      axes += coordinateOf(query, k).scale != 0;
    mostAxes = std::max(mostAxes, axes);
  }
  reach = isNormal() ? reachFor(request, std::max<int64_t>(mostAxes, 1)) : 0;
}

void ProbabilityProblem::checkArrays() const {
  const bool hasDirections = isGiven(request.directions);
  const int spreads = isGiven(request.lower) + isGiven(request.eps) + isNormal();
  const bool isCentred = isGiven(request.eps) || isNormal();
  if (spreads > 1 || (spreads == 0 && (!spec || hasDirections)) ||
      isGiven(request.lower) != isGiven(request.upper) ||
      (isGiven(request.center) ? !isCentred : isCentred && !hasDirections))
    throw badInput("give lower and upper, or center and eps, or center and sigma");
  if (hasDirections != isGiven(request.origin))
    throw badInput("give origin and directions together");
  if (hasDirections && (coordinates < 1 || coordinates > APPROX_MOST_DIRECTIONS))
    throw badInput("directions: there are ", coordinates, ", and there must be from 1 to ",
                   APPROX_MOST_DIRECTIONS);
  const auto check = [&](const approx_array &array, int64_t columns, const char *name) {
    if (!isGiven(array))
      return;
    checkRows(array, columns, name);
    checkSizes(array, name);
    if (&array != &request.directions)
      checkRowCount(array, queries, name);
  };
  check(request.directions, module.input_size, "directions");
  check(request.origin, module.input_size, "origin");
  check(request.lower, coordinates, "lower");
  check(request.upper, coordinates, "upper");
  check(request.center, coordinates, "center");
  for (const auto &[spread, name] : {std::pair(request.eps, "eps"), {request.sigma, "sigma"}}) {
    check(spread, spread.columns == 1 ? 1 : coordinates, name);
    if (isGiven(spread))
      checkDistances(spread, 0, spread.rows, name);
  }
}

Coordinate ProbabilityProblem::coordinateOf(int64_t query, int64_t k) const {
  if (!ofSpec.empty())
    return ofSpec[k];
  if (!isGiven(request.lower))
    return {isGiven(request.center) ? valueAt(request.center, query, k) : 0,
            valueAt(isNormal() ? request.sigma : request.eps, query, k)};
  const double lower = valueAt(request.lower, query, k);
  const double upper = valueAt(request.upper, query, k);
  if (lower > upper)
    throw badInput("lower: element ", k, " of query ", query, " is ", lower,
                   ", which is above its upper end, ", upper, ". Swap them");
  return between(lower, upper);
}

RandomInput ProbabilityProblem::inputOf(int64_t query) const {
  const DefaultEnvironment environment;
  std::vector<Coordinate> each;
  each.reserve(coordinates);
  for (int64_t k = 0; k < coordinates; ++k)
    each.push_back(coordinateOf(query, k));
  std::vector<double> origin(directions.empty() ? 0 : module.input_size);
  if (!origin.empty())
    copyRow(request.origin, query, origin);
  return {std::move(each), std::move(origin), directions, reach};
}

bool ProbabilityProblem::leavesBox(const RandomInput &input) const {
  if (!spec || !spec->constrainsInputs() || !ofSpec.empty())
    return false;
  const DefaultEnvironment environment;
  Parallelotope all;
  input.cover(input.whole(), all);
  return !spec->allowsInputs([&](int64_t i, double weight) {
    const double half = all.radius[i] - input.residual[i];
    const double distance = isNormal() && half > 0 ? kLargest : half;
    return Number{all.center[i] - std::copysign(distance, weight), input.residual[i]} +
           Number{0, roundedTo(all.center[i]).error};
  });
}

approx_truth ProbabilityProblem::verdictOn(std::span<const double> lower,
                                           std::span<const double> upper) const {
  if (request.required > 0 && std::ranges::min(lower) >= request.required)
    return APPROX_HOLDS;
  return request.required > 0 && std::ranges::min(upper) < request.required ? APPROX_FAILS
                                                                            : APPROX_UNKNOWN;
}

} // namespace approx::runtime
