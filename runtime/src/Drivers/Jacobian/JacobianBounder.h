// Answers questions about Jacobians on one lane. Each method is a way to order the products.
#pragma once

#include "Drivers/Jacobian/Multiplier.h"

namespace approx::runtime {

class JacobianBounder {
public:
  JacobianBounder(const JacobianPlan &plan, Supervisor &supervisor, int lane)
      : plan(plan), supervisor(supervisor), multiplier(plan, supervisor, lane) {}

  /// `begin`, then each of the plan's methods.
  void bound(const JacobianQuestions &questions, bool byIntervals = false);

  /// Forgets all bounds, finds the slopes, and runs Fast-Lip. With `byIntervals` the slopes come
  /// from interval arithmetic, which suits a single point and a region with no bounds.
  void begin(const JacobianQuestions &questions, bool byIntervals);

  /// Tightens the bounds, or sets the ending to why it could not.
  void run(approx_method method, const JacobianQuestions &questions);

private:
  using Products = std::span<Product>;

  void allowForJumps(const JacobianQuestions &questions);
  /// Whether Fast-Lip is to go forward.
  bool hasTooManyRows();
  void goBackward(approx_method method, const JacobianQuestions &questions);
  void goForward(approx_method method, const JacobianQuestions &questions);
  void goForwardFromHead(const JacobianQuestions &questions);

  /// Multiplies by "tangent". Each product's box becomes bounds on its question's rows.
  void finishForward(Products products);
  void finishByIntervals(Products products);

  /// Hands `work` a product for each index below `count` of each question, a batch at a time.
  void inBatches(approx_method method, const JacobianQuestions &questions,
                 const std::function<int64_t(const JacobianQuestion &)> &count,
                 const std::function<void(Products)> &work) const;

  const JacobianPlan &plan;
  Supervisor &supervisor;
  Multiplier multiplier;
};

/// For a result. It lives as long as the question's field.
inline const char *methodsThatRan(const std::string &ran) {
  return ran.empty() ? "none" : ran.c_str();
}

} // namespace approx::runtime
