// Every activation's image, band and lines, in both precisions, against MPFR.
#include "Real.h"
#include "ScalarCode.h"

#include "approx/Activations/Elementary.h"
#include "approx/Activations/Relaxation.h"

#include <gtest/gtest.h>

#include <numbers>
#include <random>
#include <set>

namespace approx::test {
namespace {

using Reference = std::function<Real(const Real &)>;

struct Case {
  std::string name;
  std::vector<double> parameters;
  /// As ONNX defines it. A NaN outside the domain.
  Reference exact;
  /// How far a band or line may be from the best, as a share of the best band's width.
  double looseness = 0.03;

  std::unique_ptr<Activation> make() const {
    return activations().find(net::ActivationAttr::get(&context(), name, parameters));
  }
};

void PrintTo(const Case &tested, std::ostream *out) {
  *out << tested.name << testing::PrintToString(tested.parameters);
}

template <typename Function>
Reference mpfr(Function function) {
  return [=](const Real &x) { return Real::of(function, x); };
}

Real clipped(const Real &x, double low, double high) {
  return Real::of(mpfr_min, Real::of(mpfr_max, x, Real(low)), Real(high));
}

Case leaky(double alpha) {
  return {"leaky_relu", {alpha}, [=](const Real &x) { return x <= 0 ? alpha * x : x; }};
}

Case clip(double low, double high) {
  return {"clip", {low, high}, [=](const Real &x) { return clipped(x, low, high); }};
}

Reference exponentialUnit(double alpha, double gamma) {
  return [=](const Real &x) { return gamma * (x <= 0 ? alpha * Real::of(mpfr_expm1, x) : x); };
}

Reference power(double exponent) {
  return [=](const Real &x) { return Real::of(mpfr_pow, x, Real(exponent)); };
}

Real gelu(const Real &x) {
  return x / 2 * Real::of(mpfr_erfc, (0 - x) / Real::of(mpfr_sqrt, Real(2)));
}

Real geluTanh(const Real &x) {
  const Real inner = Real::of(mpfr_sqrt, 2 / Real::pi()) * (x + 44715 * x * x * x / 1000000);
  return x * logistic(2 * inner);
}

Case geluCubic(double a, double b) {
  const auto exact = [=](const Real &x) { return x * logistic(2 * (a * x + b * x * x * x)); };
  return {"gelu_cubic", {a, b}, exact, 0.25};
}

std::vector<Case> cases() {
  std::vector<Case> all{
      {"relu", {}, [](const Real &x) { return clipped(x, 0, INFINITY); }},
      leaky(0.125),
      leaky(0.01),
      leaky(-0.3),
      leaky(2.5),
      leaky(1),
      clip(0, 6),
      clip(-0.1, 0.7),
      clip(-INFINITY, 1.1),
      clip(0.3, INFINITY),
      clip(2, 1),
      {"abs", {}, mpfr(mpfr_abs)},
      {"sigmoid", {}, logistic},
      {"tanh", {}, mpfr(mpfr_tanh)},
      {"erf", {}, mpfr(mpfr_erf)},
      {"atan", {}, mpfr(mpfr_atan)},
      {"acosh", {}, mpfr(mpfr_acosh)},
      {"asin", {}, mpfr(mpfr_asin)},
      {"exp", {}, mpfr(mpfr_exp)},
      {"log", {}, mpfr(mpfr_log)},
      {"sqrt", {}, mpfr(mpfr_sqrt)},
      {"root", {3}, [](const Real &x) { return Real::of(mpfr_pow, x, 1 / Real(3)); }},
      {"reciprocal", {}, power(-1)},
      {"square", {}, power(2)},
      {"softplus", {}, softRamp},
      {"softsign", {}, [](const Real &x) { return x / (1 + Real::of(mpfr_abs, x)); }},
      {"selu", {1.6732632, 1.050701}, exponentialUnit(1.6732632, 1.050701)},
      {"hardswish", {}, [](const Real &x) { return x * clipped(x + 3, 0, 6) / 6; }},
      // With two arcs above it, the upper line keeps the chord's slope.
      {"gelu", {}, gelu, 0.25},
      {"gelu_tanh", {}, geluTanh, 0.25},
      geluCubic(0.7978845834732056, 0.035677406936883926),
      geluCubic(1, 0.01),
      {"silu", {}, [](const Real &x) { return x * logistic(x); }, 0.25},
      // The mean value theorem is of second order too, but with a larger constant.
      {"sin", {}, mpfr(mpfr_sin), 12},
      {"cos", {}, mpfr(mpfr_cos), 12}};
  for (const double alpha : {1.0, 0.3, -0.5, 0.0})
    all.push_back({"elu", {alpha}, exponentialUnit(alpha, 1)});
  for (const double exponent : {0.0, 1.0, 3.0, 4.0, -2.0, -3.0, 1.5, 0.1, -0.5, -1.25})
    all.push_back({"pow", {exponent}, power(exponent)});
  return all;
}

Reference narrowing(int digits, int largestExponent) {
  return [=](const Real &real) {
    const double x = real.nearest();
    const int place = std::max(x == 0 ? 0 : std::ilogb(x), 1 - largestExponent) - (digits - 1);
    const double y = std::ldexp(std::nearbyint(std::ldexp(x, -place)), place);
    return Real(std::abs(y) < std::ldexp(2, largestExponent) ? y : NAN);
  };
}

Case truncation(double least, double most) {
  return {"truncate", {least, most}, [=](const Real &x) {
            const double whole = std::trunc(x.nearest());
            return Real(whole >= least && whole <= most ? whole : NAN);
          }};
}

/// These have no tight lines and no derivative where they jump, so only some tests apply.
std::vector<Case> casesWithJumps() {
  return {{"to_bfloat16", {}, narrowing(8, 127)},
          {"to_float16", {}, narrowing(11, 15)},
          {"perhaps_to_float16", {}, narrowing(11, 15)},
          {"to_float32", {}, narrowing(24, 127)},
          {"floor", {}, mpfr(mpfr_rint_floor)},
          {"round", {}, mpfr(mpfr_rint)},
          {"sign", {}, [](const Real &x) { return Real(x <= 0 ? (0 <= x ? 0 : -1) : 1); }},
          {"step", {}, [](const Real &x) { return Real(x <= 0 ? 0 : 1); }},
          truncation(-0x1p31, 0x1p31 - 1),
          {"threshold_softplus", {17}, [](const Real &x) { return x <= 17 ? softRamp(x) : x; }}};
}

/// The columns that `everything` gives. Each slope is followed by its intercept or offsets.
enum Output {
  kImage = 0,
  kBand = 2,
  kBelow = 5,
  kOtherBelow = 7,
  kAbove = 9,
  kOtherAbove = 11,
  kUnstable = 13,
  kSlopes = 14
};

Exprs everything(const Activation &f, Interval x) {
  const Interval image = imageOf(f, x);
  const Band band = bandAround(f, x);
  const auto [below, above] = linesAround(f, x);
  Exprs all{image.lower, image.upper, band.slope, band.offset.lower, band.offset.upper};
  for (const Line &line : {below.usual, below.other, above.usual, above.other})
    all.append({line.slope, line.intercept});
  all.push_back(select(isUnstable(f, x), x.lower.like(1), 0));
  const Interval slopes = slopesOf(f, x);
  all.append({slopes.lower, slopes.upper});
  return all;
}

double rounded(int width, double x) { return width == 32 ? static_cast<float>(x) : x; }

struct Result {
  double lower;
  double upper;
  std::vector<double> outputs;
};

using Ranges = std::vector<std::pair<double, double>>;

std::vector<Result> relax(const Activation &f, int width, const Ranges &ranges) {
  std::vector<Column> ends(2);
  for (const auto &[lower, upper] : ranges) {
    ends[0].push_back(rounded(width, lower));
    ends[1].push_back(rounded(width, upper));
  }
  ScalarCode code(width, 2, [&](const Exprs &x) { return everything(f, {x[0], x[1]}); });
  const std::vector<Column> columns = code.run(ends);
  std::vector<Result> results;
  for (size_t i = 0; i < ranges.size(); ++i) {
    results.push_back({ends[0][i], ends[1][i], {}});
    for (const Column &column : columns)
      results.back().outputs.push_back(column[i]);
  }
  return results;
}

/// Kinks, extremes and inflections of the cases, and where functions saturate.
const double kLandmarks[] = {0,
                             -0.1,
                             0.3,
                             0.7,
                             1.1,
                             6,
                             -3,
                             -1.5,
                             3,
                             -0.7517915246935645,
                             -0.7524614220710163,
                             -1.278464542761074,
                             std::numbers::sqrt2,
                             -1.418504008790828,
                             2.399357280515468,
                             std::numbers::pi / 2,
                             -std::numbers::pi,
                             17,
                             -87,
                             88.7,
                             -708,
                             709.7};

Ranges moderateRanges(int count) {
  std::mt19937_64 random(count);
  std::uniform_real_distribution<double> uniform(-1, 1);
  Ranges ranges;
  while (std::ssize(ranges) < count) {
    const double centre = 4 * uniform(random);
    const double radius = std::exp2(3 * uniform(random) - 0.5);
    ranges.emplace_back(centre - radius, centre + radius);
  }
  return ranges;
}

Ranges hardRanges(int width) {
  std::mt19937_64 random(width);
  std::uniform_real_distribution<double> uniform(-1, 1);
  const double largest = width == 32 ? FLT_MAX : DBL_MAX;
  const double smallest = width == 32 ? FLT_TRUE_MIN : DBL_TRUE_MIN;
  Ranges ranges = moderateRanges(30);
  const double ends[] = {-largest,     -1e30, -100, -1,  -smallest, 0,
                         3 * smallest, 1e-30, 2,    1e9, largest};
  for (const double lower : ends) {
    for (const double upper : ends)
      if (lower <= upper)
        ranges.emplace_back(lower, upper);
    for (const double unknown : {-kInfinity, kInfinity, std::nan("")})
      ranges.insert(ranges.end(), {{lower, unknown}, {unknown, lower}, {unknown, unknown}});
  }
  for (const double at : kLandmarks)
    for (const double radius : {0.0, width == 32 ? 2e-7 : 4e-16, 1e-4, 0.5})
      ranges.emplace_back(at - radius * std::abs(uniform(random)), at + radius);
  for (int draw = 0; draw < 40; ++draw) {
    const double centre = uniform(random) * std::exp2(30 * uniform(random));
    const double radius = std::abs(centre) * std::exp2(20 * uniform(random) - 15);
    ranges.emplace_back(centre - radius, centre + radius);
  }
  return ranges;
}

/// The ends, points evenly between them, and the landmarks that lie there, in order.
std::vector<double> samples(double lower, double upper, int parts) {
  std::set<double> points;
  for (int part = 0; part <= parts; ++part)
    points.insert(std::lerp(lower, upper, static_cast<double>(part) / parts));
  for (const double at : kLandmarks)
    if (lower < at && at < upper)
      points.insert(at);
  return {points.begin(), points.end()};
}

/// A line that is claimed to be on one side of the graph: above it if `sign` is 1.
struct Claim {
  const char *name;
  double sign;
  double slope;
  double intercept;

  /// Positive where the graph crosses the line.
  Real excess(double x, const Real &y) const { return sign * (y - Real(slope) * x - intercept); }
};

std::vector<Claim> claimsOf(const Result &result) {
  const std::vector<double> &out = result.outputs;
  return {{"image", -1, 0, out[kImage]},
          {"image", 1, 0, out[kImage + 1]},
          {"band", -1, out[kBand], out[kBand + 1]},
          {"band", 1, out[kBand], out[kBand + 2]},
          {"usual", -1, out[kBelow], out[kBelow + 1]},
          {"usual", 1, out[kAbove], out[kAbove + 1]},
          {"other", -1, out[kOtherBelow], out[kOtherBelow + 1]},
          {"other", 1, out[kOtherAbove], out[kOtherAbove + 1]}};
}

/// Whether the claim holds at the samples, and where a search from the worst of them leads.
bool holds(const Claim &claim, const Reference &f, const std::vector<double> &x,
           const std::vector<Real> &y, bool search) {
  size_t worst = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    if (!(claim.excess(x[i], y[i]) <= 0))
      return false;
    if (claim.excess(x[worst], y[worst]) <= claim.excess(x[i], y[i]))
      worst = i;
  }
  if (!search || worst == 0 || worst + 1 == x.size())
    return true;
  // Each round moves to the top of a parabola through three points, and draws them closer.
  const auto excess = [&](double at) { return claim.excess(at, f(at)); };
  double at = x[worst];
  double step = std::min(at - x[worst - 1], x[worst + 1] - at);
  for (int round = 0; round < 4; ++round, step /= 64) {
    const Real before = excess(at - step);
    const Real after = excess(at + step);
    const double move =
        (step * (after - before) / (4 * excess(at) - 2 * (before + after))).nearest();
    at = std::clamp(std::isnan(move) ? at : at + move, x[worst - 1], x[worst + 1]);
  }
  return excess(at) <= 0;
}

/// Names the first claim that is finite and false, if there is one.
std::string firstFalseClaim(const Activation &f, const Reference &exact, int width) {
  for (const Result &result : relax(f, width, hardRanges(width))) {
    const double far = width == 32 ? 1e39 : DBL_MAX;
    const double lower = std::isfinite(result.lower) ? result.lower : -far;
    const double upper = std::isfinite(result.upper) ? result.upper : far;
    const std::vector<double> x = samples(lower, upper, lower == upper ? 1 : 8);
    std::vector<Real> y;
    std::ranges::transform(x, std::back_inserter(y), exact);
    for (const Claim &claim : claimsOf(result))
      if (std::isfinite(claim.slope) && std::isfinite(claim.intercept) &&
          !holds(claim, exact, x, y, upper - lower < 20))
        return (testing::Message()
                << claim.name << " on side " << claim.sign << " over [" << result.lower << ", "
                << result.upper << "]: " << claim.slope << " x + " << claim.intercept)
            .GetString();
  }
  return "";
}

/// The graph at many points of an interval, rounded to doubles.
struct Plot {
  Plot(const Reference &f, double lower, double upper) : x(samples(lower, upper, 64)) {
    for (const double at : x)
      y.push_back(f(at).nearest());
  }

  /// The intercept of the nearest line of that slope, above the points if `sign` is 1.
  double intercept(double sign, double slope) const {
    double highest = -kInfinity;
    for (size_t i = 0; i < x.size(); ++i)
      highest = std::max(highest, sign * (y[i] - slope * x[i]));
    return sign * highest;
  }

  /// The height at `at` of the nearest line of any slope, times `sign`.
  double envelope(double sign, double at) const {
    double highest = -kInfinity;
    for (size_t i = 0; x[i] <= at; ++i)
      for (size_t j = x.size() - 1; x[j] > at; --j)
        highest = std::max(highest, sign * std::lerp(y[i], y[j], (at - x[i]) / (x[j] - x[i])));
    return highest;
  }

  std::vector<double> x;
  std::vector<double> y;
};

class Relaxations : public testing::TestWithParam<std::tuple<Case, int>> {
protected:
  const Case &tested = std::get<0>(GetParam());
  const int width = std::get<1>(GetParam());
  const double roundoff = width == 32 ? 0x1p-24 : 0x1p-53;
  const std::unique_ptr<Activation> f = tested.make();
};

TEST_P(Relaxations, AreTrueOrNotFinite) { EXPECT_EQ(firstFalseClaim(*f, tested.exact, width), ""); }

TEST_P(Relaxations, AreTight) {
  for (const auto &[lower, upper, out] : relax(*f, width, moderateRanges(60))) {
    const Plot plot(tested.exact, lower, upper);
    if (!std::ranges::all_of(plot.y, [](double y) { return std::abs(y) < 1e4; }))
      continue;
    SCOPED_TRACE(testing::Message() << "over [" << lower << ", " << upper << "]");
    const auto [lowest, highest] = std::ranges::minmax(plot.y);
    const double rounding = 200 * roundoff * (1 + std::max({-lower, upper, -lowest, highest}));
    ASSERT_NEAR(out[kImage], lowest, 0.01 * (highest - lowest) + rounding);
    ASSERT_NEAR(out[kImage + 1], highest, 0.01 * (highest - lowest) + rounding);

    const double chord = (plot.y.back() - plot.y.front()) / (upper - lower);
    const double best = plot.intercept(1, chord) - plot.intercept(-1, chord);
    const double allowed = tested.looseness * best + rounding;
    ASSERT_LE(out[kBand + 2] - out[kBand + 1], best + allowed);
    const double middle = (lower + upper) / 2;
    ASSERT_LE(out[kAbove] * middle + out[kAbove + 1], plot.envelope(1, middle) + allowed);
    ASSERT_LE(-out[kBelow] * middle - out[kBelow + 1], plot.envelope(-1, middle) + allowed);
  }
}

TEST_P(Relaxations, ShrinkToRoundingOnTinyIntervals) {
  Ranges ranges;
  for (const double at : {-20.0, -2.0, -1e-3, 0.0, 1e-9, 0.5, std::numbers::sqrt2, 5.0, 30.0})
    for (const double share : {0.0, 4 * roundoff, std::sqrt(roundoff) / 64})
      ranges.emplace_back(at, at + share * std::abs(at));
  for (const Result &result : relax(*f, width, ranges)) {
    const Real exact = tested.exact(result.lower);
    if (!std::isfinite(exact.nearest()))
      continue;
    const double size = 1 + std::abs(result.lower) + std::abs(exact.nearest());
    const std::vector<Claim> claims = claimsOf(result);
    for (const Claim &claim : llvm::drop_begin(claims, 2))
      ASSERT_NEAR(claim.excess(result.lower, exact).nearest(), 0, 400 * roundoff * size)
          << claim.name << " over [" << result.lower << ", " << result.upper << "]";
  }
}

TEST_P(Relaxations, SlopesHoldEachOneSidedDerivative) {
  for (const Result &result : relax(*f, width, hardRanges(width))) {
    if (!(std::abs(result.lower) + std::abs(result.upper) < 50))
      continue;
    const double least = result.outputs[kSlopes];
    const double most = result.outputs[kSlopes + 1];
    for (const double x : samples(result.lower, result.upper, 4))
      for (const double step : {-0x1p-100, 0x1p-100}) {
        const double slope = ((tested.exact(Real(x) + step) - tested.exact(x)) / step).nearest();
        // Close to 0 a step may pass a kink, and at the domain's end no step is short enough.
        if (!std::isfinite(slope + tested.exact(Real(x) - step).nearest()) ||
            (x != 0 && std::abs(x) < 1e-9))
          continue;
        EXPECT_FALSE(slope < least - 1e-24 || slope > most + 1e-24)
            << slope << " at " << x << " is not in [" << least << ", " << most << "]";
      }
  }
}

TEST_P(Relaxations, SlopesAreTight) {
  for (const Result &result : relax(*f, width, moderateRanges(12))) {
    std::vector<double> slopes;
    for (const double x : samples(result.lower, result.upper, 64))
      for (const double step : {-0x1p-60, 0x1p-60})
        slopes.push_back(((tested.exact(Real(x) + step) - tested.exact(x)) / step).nearest());
    if (!std::ranges::all_of(slopes, [](double slope) { return std::abs(slope) < 1e6; }))
      continue;
    const auto [least, most] = std::ranges::minmax(slopes);
    const double slack = 0.01 * (most - least) + 1e4 * roundoff * std::max({1.0, -least, most});
    EXPECT_NEAR(result.outputs[kSlopes], least, slack) << result.lower << ", " << result.upper;
    EXPECT_NEAR(result.outputs[kSlopes + 1], most, slack) << result.lower << ", " << result.upper;
  }
}

TEST_P(Relaxations, EvaluateIsClose) {
  Column x{NAN};
  for (const auto &[lower, upper] : moderateRanges(100))
    x.insert(x.end(), {rounded(width, lower), rounded(width, upper / 1000)});
  x.insert(x.end(), {0, -3, 3});
  const Column y =
      ScalarCode(width, 1, [&](const Exprs &in) { return Exprs{evaluate(*f, in[0])}; }).run({x})[0];
  EXPECT_TRUE(std::isnan(y[0]));
  for (size_t i = 1; i < x.size(); ++i) {
    const double exact = tested.exact(x[i]).nearest();
    // In a tail like a Gaussian's, the rounding of an inner term is magnified.
    const double units = 32 + 4 * std::abs(std::log(std::abs(exact) + 1e-30));
    if (std::isfinite(exact))
      ASSERT_NEAR(y[i], exact, units * roundoff * std::abs(exact) + 1e-30) << x[i];
    else
      ASSERT_FALSE(std::isfinite(y[i])) << x[i];
  }
}

INSTANTIATE_TEST_SUITE_P(, Relaxations,
                         testing::Combine(testing::ValuesIn(cases()), testing::Values(32, 64)),
                         [](const auto &info) {
                           return std::get<0>(info.param).name + std::to_string(info.index / 2) +
                                  "_f" + std::to_string(std::get<1>(info.param));
                         });

std::unique_ptr<Activation> named(const char *name) { return Case{name, {}, {}}.make(); }

TEST(Activations, EachHasACase) {
  std::set<std::string> tested;
  for (const Case &each : llvm::concat<Case>(cases(), casesWithJumps()))
    tested.insert(each.name);
  for (const llvm::StringRef name : activations().names())
    EXPECT_TRUE(tested.contains(name.str())) << name.str();
}

TEST(Activations, RelaxationsCoverJumps) {
  for (const Case &tested : casesWithJumps())
    for (const int width : {32, 64})
      EXPECT_EQ(firstFalseClaim(*tested.make(), tested.exact, width), "") << tested.name << width;
}

TEST(Activations, EvaluateTakesTheRightSideOfAJump) {
  const Column x{0,    0x1p-25, 0x3p-25, 0x3p-134, 0.1,       -0.5,    2.5,
                 -3.5, -257,    2049,    2051,     17.000001, 65519.99};
  for (const Case &tested : casesWithJumps()) {
    const auto body = [&](const Exprs &in) { return Exprs{evaluate(*tested.make(), in[0])}; };
    const Column y = ScalarCode(64, 1, body).run({x})[0];
    for (size_t i = 0; i < x.size(); ++i)
      EXPECT_NEAR(y[i], tested.exact(x[i]).nearest(), 1e-14 * std::abs(y[i])) << tested.name;
  }
}

TEST(Activations, StepsAreLevelOnOneAndFollowTheirLineOverSeveral) {
  const auto results = relax(*named("to_float16"), 64, {{2047.75, 2049}, {0, 2047}});
  const auto imageAndBand = [&](int row) {
    return llvm::ArrayRef(results[row].outputs).take_front(5).vec();
  };
  EXPECT_EQ(imageAndBand(0), (std::vector<double>{2048, 2048, 0, 2048, 2048}));
  const std::vector<double> expected{0, 2047, 1, -0.5, 0.5};
  for (const auto [found, wanted] : llvm::zip(imageAndBand(1), expected))
    EXPECT_NEAR(found, wanted, 1e-15);
}

TEST(Activations, AnIntegerOutsideItsTypeHasNoBound) {
  const Case byte = truncation(0, 255);
  for (const int width : {32, 64}) {
    EXPECT_EQ(firstFalseClaim(*byte.make(), byte.exact, width), "");
    const auto results = relax(*byte.make(), width, {{-0.5, 255.5}, {-1, 3}, {3, 256}});
    EXPECT_EQ(results[0].outputs[kImage], 0);
    EXPECT_EQ(results[0].outputs[kImage + 1], 255);
    EXPECT_FALSE(std::isfinite(results[1].outputs[kImage]));
    EXPECT_FALSE(std::isfinite(results[2].outputs[kImage + 1]));
  }
}

TEST(Activations, ARoundingThatMayBeLeftOutCoversItsArgument) {
  const Reference same = [](const Real &x) { return x; };
  for (const int width : {32, 64})
    EXPECT_EQ(firstFalseClaim(*named("perhaps_to_float16"), same, width), "");
}

TEST(Activations, SlopesCoverBothSidesOfAJump) {
  const Result result = relax(*casesWithJumps().back().make(), 64, {{16, 17.5}})[0];
  EXPECT_GE(result.outputs[kSlopes + 1], 1);
  EXPECT_LE(result.outputs[kSlopes + 1], 1 + 1e-7);
}

TEST(Activations, AFalseFactIsCaught) {
  struct LateInflection final : Activation {
    Enclosure value(Enclosure x) const override { return tanh(x); }
    Enclosure derivative(Enclosure x) const override { return 1 - square(tanh(x)); }
    Pieces pieces() const override {
      return {{.upTo = 0.2, .trend = Trend::Rising, .bend = Bend::Convex},
              {.upTo = kInfinity, .trend = Trend::Rising, .bend = Bend::Concave}};
    }
  };
  EXPECT_NE(firstFalseClaim(LateInflection(), mpfr(mpfr_tanh), 64), "");
}

TEST(Activations, AMissingErrorTermIsCaught) {
  const Reference slightlyHigher = [](const Real &x) { return logistic(x) * (1 + 0x1p-48); };
  EXPECT_NE(firstFalseClaim(*named("sigmoid"), slightlyHigher, 64), "");
}

TEST(Activations, ReluIsExactWhereStableAndElseTakesCrownsSlopes) {
  const auto results = relax(*named("relu"), 32, {{-2, 0}, {0, 3}, {-1, 3}, {-1, 1}, {NAN, -1}});
  EXPECT_EQ(results[0].outputs,
            (std::vector<double>{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}));
  EXPECT_EQ(results[1].outputs,
            (std::vector<double>{0, 3, 1, 0, 0, 1, 0, 1, 0, 1, 0, 1, 0, 0, 0, 1}));
  const auto below = [&](int row) {
    return llvm::ArrayRef(results[row].outputs).slice(kBelow, 4).vec();
  };
  EXPECT_EQ(below(2), (std::vector<double>{1, 0, 0, 0}));
  EXPECT_EQ(below(3), (std::vector<double>{0, 0, 1, 0}));
  EXPECT_EQ(results[2].outputs[kAbove], 0.75);
  EXPECT_EQ(results[2].outputs[kUnstable], 1);
  EXPECT_EQ(results[4].outputs[kUnstable], 1);
}

TEST(Activations, SigmoidStaysInItsRangeWhenNothingIsKnown) {
  const Result result = relax(*named("sigmoid"), 32, {{NAN, NAN}})[0];
  for (const Claim &claim : claimsOf(result)) {
    EXPECT_EQ(claim.slope, 0);
    EXPECT_NEAR(claim.intercept, claim.sign > 0 ? 1 : 0, 1e-6);
  }
}

TEST(Activations, BoundedSlopesAreFoundWhenNothingIsKnown) {
  for (const char *name : {"relu", "sigmoid", "tanh", "erf", "softplus", "silu", "gelu",
                           "gelu_tanh", "hardswish", "sin"}) {
    const Result result = relax(*named(name), 64, {{NAN, NAN}})[0];
    EXPECT_GE(result.outputs[kSlopes], -1.001) << name;
    EXPECT_LE(result.outputs[kSlopes + 1], 1.501) << name;
  }
}

TEST(Activations, CodeStaysSmall) {
  const auto part = [](const char *name, int first, int count) {
    return ScalarCode(32, 2, [&](const Exprs &x) {
      return Exprs(llvm::ArrayRef(everything(*named(name), {x[0], x[1]})).slice(first, count));
    });
  };
  EXPECT_LE(part("relu", kImage, 2).count(), 8);
  EXPECT_LE(part("relu", kBelow, 8).count(), 72);
  EXPECT_EQ(part("relu", kBelow, 8).count("arith.divf"), 1);
  EXPECT_LE(part("sigmoid", kImage, 2).count(), 100);
  EXPECT_LE(part("sigmoid", kBelow, 8).count(), 2200);
}

} // namespace
} // namespace approx::test
