// Decimals of 8 or 9 digits, from about 1e-4 to 1e7. Widening a float32 bound to one loses about a
// unit in its last place, and it then prints in half the space and a fraction of the time.
#pragma once

#include <string>

namespace approx::runtime {

/// At most `value`, and of its sign. Out of range, it is `value`.
double shortenedDown(double value);

inline double shortenedUp(double value) { return -shortenedDown(-value); }

/// Appends a decimal that reads back as `value`. It is quickest for shortened values.
void appendDecimal(std::string &text, double value);

} // namespace approx::runtime
