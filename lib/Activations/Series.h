// The elementary functions at a point, by range reduction and series. A NaN stays one.
//
// Each error bound is in units of u, the unit roundoff, times the result. It holds in f32 and
// f64, apart from an absolute error of `Precision::underflow()`. Series.cpp derives them.
#pragma once

#include "approx/Support/Expr.h"

namespace approx::series {

constexpr double kExpError = 3;
Expr exp(Expr x);

constexpr double kExpm1Error = 7;
Expr expm1(Expr x);

constexpr double kLogError = 8;
Expr log(Expr x);

constexpr double kTanhError = 10;
Expr tanh(Expr x);

constexpr double kSigmoidError = 6;
Expr sigmoid(Expr x);

constexpr double kSoftplusError = 16;
Expr softplus(Expr x);

constexpr double kErfError = 24;
Expr erf(Expr x);
Expr erfc(Expr x);

constexpr double kAtanError = 8;
Expr atan(Expr x);

/// Reducing the argument adds an absolute error. Beyond |x| = `kSineReach`, its products round
/// too, which adds at most `kFarSineError` |x|. Beyond 2^44 the result is a NaN.
constexpr double kSineError = 8;
constexpr double kSineReductionError = 0x1p-76;
constexpr double kSineReach = 0x1p26;
constexpr double kFarSineError = 0x1p-50;
/// sin(x + halfTurns * pi), where `halfTurns` is 0 or 1/2.
Expr sin(Expr x, double halfTurns);

/// The nearest integer, for |x| below 2^22 in f32 and 2^51 in f64.
Expr nearestInteger(Expr x);

} // namespace approx::series
