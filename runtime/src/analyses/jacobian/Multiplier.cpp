#include "analyses/jacobian/Multiplier.h"

#include "analyses/bounds/Plan.h"
#include "spec/Region.h"
#include "support/Error.h"

#include <numeric>

namespace approx::runtime {
namespace {

/// A box with no bound has an image with none.
void writeBox(const Intervals &box, std::span<double> record) {
  approx_region region{};
  region.lower = {box.lower.data(), APPROX_FLOAT64, 1, box.columns, 0};
  region.upper = {box.upper.data(), APPROX_FLOAT64, 1, box.columns, 0};
  writeRegion(region, 0, box.columns, record);
  for (int64_t i = 0; i < box.columns; ++i)
    if (!std::isfinite(record[i]) || !std::isfinite(record[box.columns + i])) {
      record[i] = 0;
      record[box.columns + i] = HUGE_VAL;
    }
}

/// Going backwards, each input can have two rows. About a hundred at a time stay in a CPU's cache.
int64_t partsForCache(const JacobianPlan &plan, const Stage &stage, const Device &device) {
  const bool isCpu = std::string_view(device.name()) == "cpu";
  const bool goesBackward = &stage == &plan.cotangent || &stage == &plan.cotangentSum;
  return isCpu && goesBackward ? std::clamp<int64_t>(plan.cotangent.outputs / 48, 1, 16) : 1;
}

} // namespace

void Multiplier::findSlopes(const JacobianQueries &queries, bool byIntervals) {
  const int64_t inputs = plan.verifier.module.input_size;
  const auto write = [&](size_t i, std::span<double> record) {
    writeRegion(*queries[i]->about.region, queries[i]->about.index, inputs, record);
    record[2 * inputs + APPROX_BOUNDS_ROWS] = 0;
  };
  const auto read = [&](size_t i, std::span<const double> results) {
    queries[i]->slopes.assign(results.begin(), results.end());
    queries[i]->hasSlopes = true;
  };
  const approx_method method = byIntervals ? APPROX_METHOD_FAST_LIP : APPROX_METHOD_LINEAR;
  runUntilFit({plan.slopes, inputs, method, 0, write, read}, queries);
}

void Multiplier::multiply(const Stage &stage, approx_method method, std::span<Product> products) {
  JacobianQueries owners;
  int64_t mostForms = 0;
  for (Product &product : products) {
    owners.push_back(product.of);
    product.forms.begin(stage.outputs);
    mostForms = std::max(mostForms, product.forms.forms());
  }
  const int64_t formsPerRun = std::min(mostForms, formsThatFit(stage.outputs));
  std::vector images(products.size(), Intervals(1, stage.outputs));
  int64_t first = 0;
  const auto formsOf = [&](size_t i) {
    return std::clamp<int64_t>(products[i].forms.forms() - first, 0, formsPerRun);
  };
  const auto write = [&](size_t i, std::span<double> record) {
    writeBox(products[i].box, record);
    record[2 * stage.inputs + APPROX_BOUNDS_ROWS] = static_cast<double>(formsOf(i));
    std::ranges::copy(owners[i]->slopes, record.begin() + 2 * stage.inputs + APPROX_BOUNDS_OPTIONS);
    for (int64_t form = 0; form < formsOf(i); ++form)
      products[i].forms.writeForm(
          first + form,
          record.subspan(stage.program->argument_size + form * stage.outputs, stage.outputs));
  };
  const auto read = [&](size_t i, std::span<const double> results) {
    for (int64_t output = 0; output < stage.outputs; ++output)
      images[i].tighten(0, output, {results[output], results[stage.outputs + output]});
    if (formsOf(i) > 0)
      products[i].forms.absorb(results, stage.outputs, first, formsOf(i));
  };
  parts.try_emplace(stage.program, supervisor.device,
                    partsForCache(plan, stage, supervisor.device));
  const Run run{*stage.program, stage.inputs, method, formsPerRun * stage.outputs, write, read};
  // A run that begins after a stop sets every owner's status.
  for (bool isLast = false; !isLast; first += formsPerRun) {
    isLast = first + formsPerRun >= mostForms || supervisor.isStopped();
    runUntilFit(run, owners);
  }
  for (size_t i = 0; i < products.size(); ++i)
    products[i].box = std::move(images[i]);
}

bool Multiplier::admit(const Stage &stage) {
  return !stage.program || supervisor.device.admit(worker, *stage.program);
}

void Multiplier::runUntilFit(const Run &run, const JacobianQueries &owners) {
  Batch &batch = batches.try_emplace(&run.program, run.program).first->second;
  Parts &cut = parts.try_emplace(&run.program, supervisor.device).first->second;
  const bool substitutes = run.method != APPROX_METHOD_FAST_LIP;
  std::vector<size_t> left(owners.size());
  std::iota(left.begin(), left.end(), 0);
  while (!left.empty()) {
    batch.reset(std::ssize(left), 0, run.extraArguments);
    for (int64_t i = 0; i < batch.size(); ++i) {
      run.write(left[i], batch.arguments(i));
      const std::span options = batch.arguments(i).subspan(2 * run.inputs);
      options[APPROX_BOUNDS_PARALLEL] = substitutes && run.method != APPROX_METHOD_LINEAR;
      options[APPROX_BOUNDS_SYMBOLS] = substitutes && cut.firstSweepHasSymbols;
      options[APPROX_BOUNDS_PARTS] = substitutes ? static_cast<double>(cut.count()) : 0;
      options[APPROX_BOUNDS_STEPS] = 0;
    }
    supervisor.runBatch(worker, batch);

    std::vector<size_t> unfit;
    for (int64_t i = 0; i < batch.size(); ++i) {
      const int64_t progress = batch.outcome(i).progress;
      if (progress == APPROX_FINISHED)
        run.read(left[i], batch.results(i));
      else if (progress == APPROX_WORKSPACE_FULL)
        unfit.push_back(left[i]);
      else if (progress == APPROX_STOPPED)
        owners[left[i]]->status = supervisor.status();
      else
        throw brokenModule("made events while it bounded a Jacobian");
    }
    left = std::move(unfit);
    if (!left.empty() &&
        !cut.makeRoom(supervisor.device, worker, substitutes && run.inputs <= APPROX_FEW_INPUTS))
      break;
  }
  for (const size_t slot : left)
    owners[slot]->status = APPROX_ENDING_MEMORY;
}

} // namespace approx::runtime
