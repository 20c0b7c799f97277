// In a file that declares float types, each number is the nearest of that type, and each operation
// of an assertion rounds. Errors here are never taken to be the same at two points.
#pragma once

#include "formats/vnnlib/Lexer.h"
#include "numeric/Format.h"

namespace approx::runtime::vnnlib {

/// The value of the type that a decimal stands for. Throws if that is infinite.
Number nearestIn(const Format &format, Number decimal, const Token &place);

/// Holds the nearest value of this type, and that of any finer one.
Number nearIn(const Format &format, Number decimal);

/// The share by which so many roundings can move a number.
double shareOfRoundings(const Format &format, int64_t roundings);

} // namespace approx::runtime::vnnlib
