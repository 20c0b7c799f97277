// The few parts of the standard library that the runtime's shared headers use. A freestanding build
// reads this in the place of <algorithm>, <array>, <cfloat>, <cmath> and <cstdint>.
#pragma once

#include <float.h>
#include <stddef.h>
#include <stdint.h>

#define HUGE_VAL __builtin_huge_val()

// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {

template <typename Item, size_t count>
struct array {
  constexpr size_t size() const { return count; }
  constexpr const Item &operator[](size_t index) const { return items[index]; }

  Item items[count];
};

template <typename Item, typename... Rest>
array(Item, Rest...) -> array<Item, 1 + sizeof...(Rest)>;

template <typename Item, size_t count>
constexpr size_t size(const Item (&)[count]) {
  return count;
}

template <typename Item, size_t count>
constexpr ptrdiff_t ssize(const Item (&)[count]) {
  return count;
}

template <typename Number>
constexpr Number min(Number a, Number b) {
  return b < a ? b : a;
}

template <typename Number>
constexpr Number max(Number a, Number b) {
  return a < b ? b : a;
}

inline double abs(double value) { return __builtin_fabs(value); }
inline bool isfinite(double value) { return __builtin_isfinite(value); }

// Only functions that freestanding code does not call use these, so they are not defined.
double fma(double, double, double);
double nextafter(double, double);
double max(const double (&)[3]);

} // namespace std
// NOLINTEND(bugprone-std-namespace-modification)
