// Answers queries about Jacobians on one worker. Each method is a way to order the products.
#pragma once

#include "analyses/jacobian/JacobianPlan.h"
#include "exec/Worker.h"
#include "spec/JacobianQuery.h"

namespace approx::runtime {

/// A box of vectors, on its way through the Jacobians that a query's slopes allow.
struct Product {
  JacobianQuery *of;
  int64_t index; ///< The row or the column that it stands for.
  Intervals box; ///< One row. Each program replaces it by its image.
  Query forms;   ///< Its rows, if it has any, are bounded as forms of that image.
};

class JacobianBounder {
public:
  JacobianBounder(const JacobianPlan &plan, Worker &worker) : plan(plan), worker(worker) {}

  /// `begin`, then each of the plan's methods.
  void bound(const JacobianQueries &queries, bool byIntervals = false);

  /// Forgets all bounds, finds the slopes, and runs Fast-Lip. With `byIntervals` the slopes come
  /// from interval arithmetic, which suits a single point and a region with no bounds.
  void begin(const JacobianQueries &queries, bool byIntervals);

  /// Tightens the bounds, or sets the status to why it could not.
  void run(approx_method method, const JacobianQueries &queries);

private:
  using Products = std::span<Product>;

  /// With `byIntervals`, nothing is back-substituted.
  void findSlopes(const JacobianQueries &queries, bool byIntervals);

  /// What cannot be done leaves infinite bounds, and sets its query's status.
  void multiply(const Program &program, approx_method method, Products products);

  /// Bounds each of `runs`, and passes any failure on to its owner.
  void runPass(const Program &program, approx_method method, const Queries &runs,
               const JacobianQueries &owners);

  void allowForJumps(const JacobianQueries &queries);
  /// Whether Fast-Lip is to go forward.
  bool hasTooManyRows();
  void goBackward(approx_method method, const JacobianQueries &queries);
  void goForward(approx_method method, const JacobianQueries &queries);
  void goForwardFromHead(const JacobianQueries &queries);

  /// Multiplies by ProgramId::Tangent. Each product's box becomes bounds on its query's rows.
  void finishForward(Products products);
  void finishByIntervals(Products products);

  /// Hands `work` a product for each index below `count` of each query, a batch at a time.
  void inBatches(approx_method method, const JacobianQueries &queries,
                 const std::function<int64_t(const JacobianQuery &)> &count,
                 const std::function<void(Products)> &work) const;

  const JacobianPlan &plan;
  Worker &worker;
  std::map<ProgramId, Parts> parts;
};

/// For a result. It lives as long as the query's field.
inline const char *methodsThatRan(const std::string &ran) {
  return ran.empty() ? "none" : ran.c_str();
}

} // namespace approx::runtime
