#include "analyses/jacobian/JacobianBounder.h"

#include "exec/Policy.h"
#include "spec/Region.h"
#include "support/Rows.h"
#include "support/Text.h"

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

std::vector<double> directionOf(const JacobianQuery &query) {
  std::vector<double> direction(query.direction->columns);
  copyRow(*query.direction, query.about.index, direction);
  return direction;
}

/// Takes in a product that has become a row of the Jacobian.
void absorbRow(const Product &product) {
  JacobianQuery &query = *product.of;
  if (query.direction)
    query.bounds.tighten(product.index, 0, product.box.times(0, directionOf(query)));
  else
    for (int64_t input = 0; input < product.box.columns; ++input)
      query.bounds.tighten(product.index, input, product.box.at(0, input));
}

void absorbSum(const Product &product) {
  double &sum = product.of->sums[product.index];
  sum = std::min(sum, product.box.upper[0]);
}

void absorbColumn(const Product &product, Intervals &matrix) {
  for (int64_t row = 0; row < matrix.rows; ++row)
    matrix.tighten(row, product.index, product.box.at(0, row));
}

/// Encloses each of a query's rows, as a form of outputs that lie in a box.
Intervals rowsOver(const JacobianQuery &query, const Intervals &outputs) {
  const Query &about = query.about;
  if (about.rows.empty())
    return outputs;
  Intervals rows(1, std::ssize(about.rows));
  for (int64_t row = 0; row < rows.columns; ++row)
    rows.tighten(0, row,
                 about.isAboutMargins()
                     ? outputs.at(0, about.label) - outputs.at(0, about.rows[row])
                     : outputs.times(0, query.coefficients(row, outputs.columns)));
  return rows;
}

/// Fast-Lip takes so little memory that it serves when nothing else fits.
bool canRun(approx_method method, const JacobianQuery &query) {
  return query.hasSlopes &&
         (query.status == APPROX_ENDING_DONE ||
          (query.status == APPROX_ENDING_MEMORY && method == APPROX_METHOD_FAST_LIP));
}

int64_t rowCount(const JacobianQuery &query) { return query.bounds.rows; }

} // namespace

void JacobianBounder::bound(const JacobianQueries &queries, bool byIntervals) {
  begin(queries, byIntervals);
  for (const approx_method method : plan.methods)
    run(method, queries);
}

void JacobianBounder::begin(const JacobianQueries &queries, bool byIntervals) {
  const approx_module &module = plan.verifier.module;
  for (JacobianQuery *query : queries) {
    const std::vector<int64_t> &rows = query->about.rows;
    query->bounds = {rows.empty() ? module.output_size : std::ssize(rows),
                     query->direction ? 1 : module.input_size};
    query->sums.assign(query->bounds.rows, HUGE_VAL);
    query->allowances.assign(query->bounds.rows, plan.allowance ? HUGE_VAL : 0);
    query->hasSlopes = false;
    query->status = APPROX_ENDING_DONE;
    query->ran.clear();
  }
  findSlopes(queries, byIntervals);
  JacobianQueries unfit = queries;
  std::erase_if(unfit, [](auto *query) { return query->status != APPROX_ENDING_MEMORY; });
  findSlopes(unfit, true);
  if (plan.allowance)
    allowForJumps(queries);
  run(APPROX_METHOD_FAST_LIP, queries);
}

void JacobianBounder::findSlopes(const JacobianQueries &queries, bool byIntervals) {
  std::vector<Query> runs(queries.size());
  for (size_t i = 0; i < runs.size(); ++i) {
    runs[i].region = queries[i]->about.region;
    runs[i].index = queries[i]->about.index;
  }
  runPass(plan.slopes, byIntervals ? APPROX_METHOD_FAST_LIP : APPROX_METHOD_LINEAR,
          addressesOf(runs), queries);
  for (size_t i = 0; i < runs.size(); ++i) {
    queries[i]->slopes = std::move(runs[i].slopes);
    queries[i]->hasSlopes = runs[i].ran.method != 0;
  }
}

void JacobianBounder::multiply(const Program &program, approx_method method, Products products) {
  std::vector<approx_region> boxes(products.size());
  Queries runs;
  JacobianQueries owners;
  for (Product &product : products) {
    product.forms.region =
        &(boxes[runs.size()] = regionBetween(product.box.lower, product.box.upper));
    product.forms.derivatives = product.of->slopes;
    runs.push_back(&product.forms);
    owners.push_back(product.of);
  }
  runPass(program, method, runs, owners);
  for (auto &[of, index, box, forms] : products) {
    box.columns = program.outputs;
    box.lower = std::move(forms.rows.empty() ? forms.lower : forms.outputLower);
    box.upper = std::move(forms.rows.empty() ? forms.upper : forms.outputUpper);
  }
}

void JacobianBounder::runPass(const Program &program, approx_method method, const Queries &runs,
                              const JacobianQueries &owners) {
  int64_t forms = 0;
  for (Query *run : runs) {
    run->begin(program.outputs);
    forms = std::max(forms, run->forms());
  }
  // Going backwards, each input can have two rows. About a hundred at a time stay in a CPU's cache.
  const bool goesBackward =
      program.id == ProgramId::Cotangent || program.id == ProgramId::CotangentSum;
  const int64_t least = worker.device().isCpu() && goesBackward
                            ? std::clamp<int64_t>(plan.cotangent.outputs / 48, 1, 16)
                            : 1;
  const Pass pass{{method, APPROX_PRECISION_F64, 0},
                  program.id,
                  parts.try_emplace(program.id, worker.device(), least).first->second,
                  forms > 0 ? std::min(forms, formsThatFit(program.outputs)) : 0};
  for (Query *unfit : worker.bound(pass, runs))
    unfit->status = APPROX_ENDING_MEMORY;
  for (size_t i = 0; i < runs.size(); ++i)
    if (runs[i]->status != APPROX_ENDING_DONE)
      owners[i]->status = runs[i]->status;
}

void JacobianBounder::allowForJumps(const JacobianQueries &queries) {
  const auto one = [](const JacobianQuery &) { return 1; };
  inBatches(APPROX_METHOD_FAST_LIP, queries, one, [&](Products products) {
    multiply(plan.allowance, APPROX_METHOD_FAST_LIP, products);
    for (const Product &product : products) {
      JacobianQuery &query = *product.of;
      const auto isZero = [](double end) { return end == 0; };
      const bool isContinuous = std::ranges::all_of(product.box.lower, isZero) &&
                                std::ranges::all_of(product.box.upper, isZero);
      const Intervals rows = isContinuous ? Intervals() : rowsOver(query, product.box);
      for (int64_t row = 0; row < query.bounds.rows; ++row)
        query.allowances[row] = isContinuous ? 0 : rows.at(0, row).magnitude();
    }
  });
}

void JacobianBounder::run(approx_method method, const JacobianQueries &queries) {
  if (method == APPROX_METHOD_RECURJAC_F1 && plan.hasHead())
    goForwardFromHead(queries);
  else if (method == APPROX_METHOD_RECURJAC_F0 || method == APPROX_METHOD_RECURJAC_F1)
    goForward(APPROX_METHOD_RECURJAC, queries);
  else if (method == APPROX_METHOD_FAST_LIP && hasTooManyRows())
    goForward(method, queries);
  else
    goBackward(method, queries);
  for (JacobianQuery *query : queries)
    if (std::string &ran = query->ran; canRun(method, *query)) {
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
         (!plan.hasHead() || worker.admit(plan.tangentHead)) && worker.admit(plan.tangent);
}

void JacobianBounder::goBackward(approx_method method, const JacobianQueries &queries) {
  inBatches(method, queries, rowCount, [&](Products products) {
    for (Product &product : products) {
      product.box = exactly(product.of->coefficients(product.index, plan.cotangent.inputs));
      if (product.of->direction && method != APPROX_METHOD_FAST_LIP) {
        product.forms.objective = product.of->direction;
        product.forms.rows = {product.of->about.index};
      }
    }
    const bool sums = plan.wanted == Wanted::Sum && method != APPROX_METHOD_FAST_LIP;
    multiply(sums ? plan.cotangentSum : plan.cotangent, method, products);
    for (const Product &product : products) {
      (sums ? absorbSum : absorbRow)(product);
      if (const Query &along = product.forms; !along.rows.empty())
        product.of->bounds.tighten(product.index, 0, {along.lower[0], along.upper[0]});
    }
  });
}

void JacobianBounder::goForward(approx_method method, const JacobianQueries &queries) {
  const auto columns = [](const JacobianQuery &query) { return query.bounds.columns; };
  inBatches(method, queries, columns, [&](Products products) {
    for (Product &product : products)
      product.box = product.of->direction ? exactly(directionOf(*product.of))
                                          : unitVector(plan.cotangent.outputs, product.index);
    if (plan.hasHead())
      multiply(plan.tangentHead, APPROX_METHOD_FAST_LIP, products);
    if (method == APPROX_METHOD_FAST_LIP)
      finishByIntervals(products);
    else
      finishForward(products);
    for (const Product &product : products)
      absorbColumn(product, product.of->bounds);
  });
}

void JacobianBounder::goForwardFromHead(const JacobianQueries &queries) {
  const int64_t neck = plan.tangent.inputs;
  std::map<const JacobianQuery *, Intervals> tails;
  for (const JacobianQuery *query : queries)
    tails[query] = {query->bounds.rows, neck};
  const auto neurons = [&](const JacobianQuery &) { return neck; };
  inBatches(APPROX_METHOD_RECURJAC_F1, queries, neurons, [&](Products products) {
    for (Product &product : products)
      product.box = unitVector(neck, product.index);
    finishForward(products);
    for (const Product &product : products)
      absorbColumn(product, tails[product.of]);
  });
  inBatches(APPROX_METHOD_RECURJAC_F1, queries, rowCount, [&](Products products) {
    for (Product &product : products) {
      const Intervals &tail = tails[product.of];
      product.box = {1, neck};
      for (int64_t neuron = 0; neuron < neck; ++neuron)
        product.box.tighten(0, neuron, tail.at(product.index, neuron));
    }
    multiply(plan.cotangentHead, APPROX_METHOD_FAST_LIP, products);
    std::ranges::for_each(products, absorbRow);
  });
}

void JacobianBounder::finishForward(Products products) {
  for (Product &product : products)
    product.forms = product.of->about;
  multiply(plan.tangent, APPROX_METHOD_RECURJAC, products);
  for (Product &product : products)
    if (Query &rows = product.forms; !rows.rows.empty()) {
      product.box.columns = std::ssize(rows.rows);
      product.box.lower = std::move(rows.lower);
      product.box.upper = std::move(rows.upper);
    }
}

void JacobianBounder::finishByIntervals(Products products) {
  multiply(plan.tangent, APPROX_METHOD_FAST_LIP, products);
  for (Product &product : products)
    product.box = rowsOver(*product.of, product.box);
}

void JacobianBounder::inBatches(approx_method method, const JacobianQueries &queries,
                                const std::function<int64_t(const JacobianQuery &)> &count,
                                const std::function<void(Products)> &work) const {
  std::vector<Product> products;
  for (JacobianQuery *query : queries)
    for (int64_t index = 0; index < count(*query) && canRun(method, *query); ++index) {
      products.push_back({query, index, {}, {}});
      if (std::ssize(products) == worker.device().batchSize()) {
        work(products);
        products.clear();
      }
    }
  if (!products.empty())
    work(products);
}

} // namespace approx::runtime
