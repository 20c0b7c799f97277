// Programs bound linear forms of the outputs from above. So a row c is the form -c for its lower
// bound, and c for its upper one. Freestanding code shares this.
#pragma once

#include "numeric/Interval.h"

namespace approx::runtime {

/// The forms of so many rows. Those of all lower bounds come first.
struct Forms {
  int64_t rowOf(int64_t form) const { return form < rows ? form : form - rows; }

  /// The form's coefficient, where its row has this weight.
  double coefficient(int64_t form, double weight) const {
    return form < rows ? 0 - weight : weight;
  }

  /// Tightens the rows' bounds by the most that a form can be.
  void absorb(int64_t form, double most, double *lower, double *upper) const {
    if (form < rows)
      raiseTo(lower[rowOf(form)], 0 - most);
    else
      cutTo(upper[rowOf(form)], most);
  }

  int64_t rows;
};

} // namespace approx::runtime
