// One region, and the tightest bounds that any method has proved for the Jacobian over it.
#pragma once

#include "numeric/Intervals.h"
#include "spec/Query.h"

#include <string>

namespace approx::runtime {

struct JacobianQuery {
  JacobianQuery(Query about, const approx_array *direction = nullptr)
      : about(std::move(about)), direction(direction) {}

  /// A row's weights on the outputs. They may be rounded decimals.
  std::vector<double> coefficients(int64_t row, int64_t outputs) const {
    std::vector<double> form(outputs);
    if (about.rows.empty())
      form[row] = 1;
    else
      about.writeForm(std::ssize(about.rows) + row, form);
    return form;
  }

  Query about; ///< Names the region and the rows. Its own bounds are not used.
  const approx_array *direction;

  std::vector<double> slopes; ///< Bounds on the activations' derivatives.
  bool hasSlopes = false;
  Intervals bounds;         ///< [rows][inputs], or [rows][1] with a direction.
  std::vector<double> sums; ///< For each row, at least the sum of its entries' absolute values.
  /// For each row, how much more jumps can change it than its derivatives do.
  std::vector<double> allowances;
  approx_ending status = APPROX_ENDING_DONE;
  std::string ran; ///< The methods that finished.
};

using JacobianQueries = std::vector<JacobianQuery *>;

} // namespace approx::runtime
