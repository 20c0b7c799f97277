// Answers queries about Jacobians on one worker. Each method is a way to order the products.
#pragma once

#include "analyses/jacobian/Multiplier.h"

namespace approx::runtime {

class JacobianBounder {
public:
  JacobianBounder(const JacobianPlan &plan, Supervisor &supervisor, int worker)
      : plan(plan), supervisor(supervisor), multiplier(plan, supervisor, worker) {}

  /// `begin`, then each of the plan's methods.
  void bound(const JacobianQueries &queries, bool byIntervals = false);

  /// Forgets all bounds, finds the slopes, and runs Fast-Lip. With `byIntervals` the slopes come
  /// from interval arithmetic, which suits a single point and a region with no bounds.
  void begin(const JacobianQueries &queries, bool byIntervals);

  /// Tightens the bounds, or sets the status to why it could not.
  void run(approx_method method, const JacobianQueries &queries);

private:
  using Products = std::span<Product>;

  void allowForJumps(const JacobianQueries &queries);
  /// Whether Fast-Lip is to go forward.
  bool hasTooManyRows();
  void goBackward(approx_method method, const JacobianQueries &queries);
  void goForward(approx_method method, const JacobianQueries &queries);
  void goForwardFromHead(const JacobianQueries &queries);

  /// Multiplies by "tangent". Each product's box becomes bounds on its query's rows.
  void finishForward(Products products);
  void finishByIntervals(Products products);

  /// Hands `work` a product for each index below `count` of each query, a batch at a time.
  void inBatches(approx_method method, const JacobianQueries &queries,
                 const std::function<int64_t(const JacobianQuery &)> &count,
                 const std::function<void(Products)> &work) const;

  const JacobianPlan &plan;
  Supervisor &supervisor;
  Multiplier multiplier;
};

/// For a result. It lives as long as the query's field.
inline const char *methodsThatRan(const std::string &ran) {
  return ran.empty() ? "none" : ran.c_str();
}

} // namespace approx::runtime
