#include "Drivers/Jacobian/JacobianBounder.h"

#include "Drivers/Bounds/Plan.h"
#include "Support/Directed.h"
#include "Support/Rows.h"
#include "Support/Text.h"

namespace approx::runtime {
namespace {

Intervals exactly(std::vector<double> vector) {
  Intervals box(1, std::ssize(vector));
  box.lower = vector;
  box.upper = std::move(vector);
  return box;
}

Intervals unitVector(int64_t size, int64_t index) {
  std::vector<double> vector(size);
  vector[index] = 1;
  return exactly(std::move(vector));
}

std::vector<double> directionOf(const JacobianQuestion &question) {
  std::vector<double> direction(question.direction->columns);
  copyRow(*question.direction, question.about.query, direction);
  return direction;
}

/// Takes in a product that has become a row of the Jacobian.
void absorbRow(const Product &product) {
  JacobianQuestion &question = *product.of;
  if (question.direction)
    question.bounds.tighten(product.index, 0, product.box.times(0, directionOf(question)));
  else
    for (int64_t input = 0; input < product.box.columns; ++input)
      question.bounds.tighten(product.index, input, product.box.at(0, input));
}

void absorbSum(const Product &product) {
  double &sum = product.of->sums[product.index];
  sum = std::min(sum, product.box.upper[0]);
}

void absorbColumn(const Product &product, Intervals &matrix) {
  for (int64_t row = 0; row < matrix.rows; ++row)
    matrix.tighten(row, product.index, product.box.at(0, row));
}

/// Encloses each of a question's rows, as a form of outputs that lie in a box.
Intervals rowsOver(const JacobianQuestion &question, const Intervals &outputs) {
  const Question &about = question.about;
  if (about.rows.empty())
    return outputs;
  Intervals rows(1, std::ssize(about.rows));
  for (int64_t row = 0; row < rows.columns; ++row)
    if (about.isAboutMargins()) {
      const Interval label = outputs.at(0, about.label);
      const Interval rival = outputs.at(0, about.rows[row]);
      rows.tighten(0, row,
                   {stepDown(label.lower - rival.upper), stepUp(label.upper - rival.lower)});
    } else {
      rows.tighten(0, row, outputs.times(0, question.coefficients(row, outputs.columns)));
    }
  return rows;
}

/// Fast-Lip takes so little memory that it serves when nothing else fits.
bool canRun(approx_method method, const JacobianQuestion &question) {
  return question.hasSlopes &&
         (question.ending == APPROX_ENDING_DONE ||
          (question.ending == APPROX_ENDING_MEMORY && method == APPROX_METHOD_FAST_LIP));
}

int64_t rowCount(const JacobianQuestion &question) { return question.bounds.rows; }

} // namespace

void JacobianBounder::bound(const JacobianQuestions &questions, bool byIntervals) {
  begin(questions, byIntervals);
  for (const approx_method method : plan.methods)
    run(method, questions);
}

void JacobianBounder::begin(const JacobianQuestions &questions, bool byIntervals) {
  const approx_module &module = plan.verifier.module;
  for (JacobianQuestion *question : questions) {
    const std::vector<int64_t> &rows = question->about.rows;
    question->bounds = {rows.empty() ? module.output_size : std::ssize(rows),
                        question->direction ? 1 : module.input_size};
    question->sums.assign(question->bounds.rows, HUGE_VAL);
    question->allowances.assign(question->bounds.rows, plan.allowance.program ? HUGE_VAL : 0);
    question->hasSlopes = false;
    question->ending = APPROX_ENDING_DONE;
    question->ran.clear();
  }
  multiplier.findSlopes(questions, byIntervals);
  JacobianQuestions unfit = questions;
  std::erase_if(unfit, [](auto *question) { return question->ending != APPROX_ENDING_MEMORY; });
  multiplier.findSlopes(unfit, true);
  if (plan.allowance.program)
    allowForJumps(questions);
  run(APPROX_METHOD_FAST_LIP, questions);
}

void JacobianBounder::allowForJumps(const JacobianQuestions &questions) {
  const Stage &stage = plan.allowance;
  const auto one = [](const JacobianQuestion &) { return 1; };
  inBatches(APPROX_METHOD_FAST_LIP, questions, one, [&](Products products) {
    for (Product &product : products)
      product.box = exactly(std::vector<double>(stage.inputs));
    multiplier.multiply(stage, APPROX_METHOD_FAST_LIP, products);
    for (const Product &product : products) {
      JacobianQuestion &question = *product.of;
      const auto isZero = [](double end) { return end == 0; };
      const bool isContinuous = std::ranges::all_of(product.box.lower, isZero) &&
                                std::ranges::all_of(product.box.upper, isZero);
      const Intervals rows = isContinuous ? Intervals() : rowsOver(question, product.box);
      for (int64_t row = 0; row < question.bounds.rows; ++row)
        question.allowances[row] = isContinuous ? 0 : rows.at(0, row).magnitude();
    }
  });
}

void JacobianBounder::run(approx_method method, const JacobianQuestions &questions) {
  if (method == APPROX_METHOD_RECURJAC_F1 && plan.hasHead())
    goForwardFromHead(questions);
  else if (method == APPROX_METHOD_RECURJAC_F0 || method == APPROX_METHOD_RECURJAC_F1)
    goForward(APPROX_METHOD_RECURJAC, questions);
  else if (method == APPROX_METHOD_FAST_LIP && hasTooManyRows())
    goForward(method, questions);
  else
    goBackward(method, questions);
  for (JacobianQuestion *question : questions)
    if (std::string &ran = question->ran; canRun(method, *question)) {
      const bool isFirst = ran.empty() || ran == methodName(APPROX_METHOD_FAST_LIP);
      ran = isFirst ? methodName(method) : concat(ran, '+', methodName(method));
    }
}

// Going backward takes a run for each row, and each run reads a number for each output.
bool JacobianBounder::hasTooManyRows() {
  constexpr int64_t kManyRows = 1 << 14;
  constexpr int64_t kRowsPerColumn = 16;
  const int64_t columns = plan.wanted == Wanted::Product ? 1 : plan.cotangent.outputs;
  return plan.rows > std::max(kManyRows, kRowsPerColumn * columns) &&
         multiplier.admit(plan.tangentHead) && multiplier.admit(plan.tangent);
}

void JacobianBounder::goBackward(approx_method method, const JacobianQuestions &questions) {
  inBatches(method, questions, rowCount, [&](Products products) {
    for (Product &product : products) {
      product.box = exactly(product.of->coefficients(product.index, plan.cotangent.inputs));
      if (product.of->direction && method != APPROX_METHOD_FAST_LIP) {
        product.forms.objective = product.of->direction;
        product.forms.rows = {product.of->about.query};
      }
    }
    const bool sums = plan.wanted == Wanted::Sum && method != APPROX_METHOD_FAST_LIP;
    multiplier.multiply(sums ? plan.cotangentSum : plan.cotangent, method, products);
    for (const Product &product : products) {
      (sums ? absorbSum : absorbRow)(product);
      if (const Question &along = product.forms; !along.rows.empty())
        product.of->bounds.tighten(product.index, 0, {along.lower[0], along.upper[0]});
    }
  });
}

void JacobianBounder::goForward(approx_method method, const JacobianQuestions &questions) {
  const auto columns = [](const JacobianQuestion &question) { return question.bounds.columns; };
  inBatches(method, questions, columns, [&](Products products) {
    for (Product &product : products)
      product.box = product.of->direction ? exactly(directionOf(*product.of))
                                          : unitVector(plan.cotangent.outputs, product.index);
    if (plan.hasHead())
      multiplier.multiply(plan.tangentHead, APPROX_METHOD_FAST_LIP, products);
    if (method == APPROX_METHOD_FAST_LIP)
      finishByIntervals(products);
    else
      finishForward(products);
    for (const Product &product : products)
      absorbColumn(product, product.of->bounds);
  });
}

void JacobianBounder::goForwardFromHead(const JacobianQuestions &questions) {
  const int64_t neck = plan.tangent.inputs;
  std::map<const JacobianQuestion *, Intervals> tails;
  for (const JacobianQuestion *question : questions)
    tails[question] = {question->bounds.rows, neck};
  const auto neurons = [&](const JacobianQuestion &) { return neck; };
  inBatches(APPROX_METHOD_RECURJAC_F1, questions, neurons, [&](Products products) {
    for (Product &product : products)
      product.box = unitVector(neck, product.index);
    finishForward(products);
    for (const Product &product : products)
      absorbColumn(product, tails[product.of]);
  });
  inBatches(APPROX_METHOD_RECURJAC_F1, questions, rowCount, [&](Products products) {
    for (Product &product : products) {
      const Intervals &tail = tails[product.of];
      product.box = {1, neck};
      for (int64_t neuron = 0; neuron < neck; ++neuron)
        product.box.tighten(0, neuron, tail.at(product.index, neuron));
    }
    multiplier.multiply(plan.cotangentHead, APPROX_METHOD_FAST_LIP, products);
    std::ranges::for_each(products, absorbRow);
  });
}

void JacobianBounder::finishForward(Products products) {
  for (Product &product : products)
    product.forms = product.of->about;
  multiplier.multiply(plan.tangent, APPROX_METHOD_RECURJAC, products);
  for (Product &product : products)
    if (Question &rows = product.forms; !rows.rows.empty()) {
      product.box.columns = std::ssize(rows.rows);
      product.box.lower = std::move(rows.lower);
      product.box.upper = std::move(rows.upper);
    }
}

void JacobianBounder::finishByIntervals(Products products) {
  multiplier.multiply(plan.tangent, APPROX_METHOD_FAST_LIP, products);
  for (Product &product : products)
    product.box = rowsOver(*product.of, product.box);
}

void JacobianBounder::inBatches(approx_method method, const JacobianQuestions &questions,
                                const std::function<int64_t(const JacobianQuestion &)> &count,
                                const std::function<void(Products)> &work) const {
  std::vector<Product> products;
  for (JacobianQuestion *question : questions)
    for (int64_t index = 0; index < count(*question) && canRun(method, *question); ++index) {
      products.push_back({question, index, {}, {}});
      if (std::ssize(products) == supervisor.device.batchSize()) {
        work(products);
        products.clear();
      }
    }
  if (!products.empty())
    work(products);
}

} // namespace approx::runtime
