#include "exec/Worker.h"

#include "exec/Policy.h"
#include "spec/Region.h"

namespace approx::runtime {
namespace {

/// Where the queries are consecutive rows of plain arrays, a card widens those itself.
void lendRegions(Batch &batch, const Queries &queries, bool mayLend) {
  const Query &first = *queries.front();
  for (size_t i = 0; mayLend && i < queries.size(); ++i)
    mayLend = queries[i]->region == first.region &&
              queries[i]->index == first.index + static_cast<int64_t>(i);
  const BoxArrays box =
      mayLend ? boxAsGiven(*first.region, first.index, std::ssize(queries)) : BoxArrays{};
  batch.lend(Field::Center, box.center);
  batch.lend(Field::Radius, box.radius);
}

void writeRegionOf(const Query &query, const BoundsRecord &record) {
  const Outline outline = record.center().empty() ? outlineOf(*query.region, query.index)
                                                  : writeRegion(*query.region, query.index,
                                                                record.center(), record.radius());
  record.setReal(Field::ClipLow, outline.clip.low);
  record.setReal(Field::ClipHigh, outline.clip.high);
  record.setReal(Field::Ball, outline.ball);
  record.setInteger(Field::Norm, normArgument(query.region->norm));
}

void writeOptions(const Pass &pass, int64_t forms, const BoundsRecord &record) {
  const Method &method = kMethods[pass.effort.method];
  const bool isBackward = method.propagation == Propagation::Backward;
  const Switches switches = method.switches(
      forms, pass.parts.count(), isBackward ? pass.parts.firstZonotopeHasSymbols : pass.hasSymbols);
  record.setInteger(Field::Forms, forms);
  record.setInteger(Field::Parallel, switches.parallel);
  record.setInteger(Field::Symbols, switches.symbols);
  record.setInteger(Field::Parts, switches.parts);
  record.setInteger(Field::HiddenParts, switches.hiddenParts);
  record.setInteger(Field::Steps, pass.effort.steps);
}

void write(const Pass &pass, const Query &query, int64_t first, int64_t forms, bool takesLabel,
           const BoundsRecord &record) {
  if (pass.program != ProgramId::Allowance)
    writeRegionOf(query, record);
  if (pass.program == ProgramId::Enclose) {
    record.setInteger(Field::Exact, hasExactCenter(*query.region));
    record.setReal(Field::Notable, kNotableAtPoint);
  }
  if (pass.program == ProgramId::Directions) {
    record.setInteger(Field::Directions, query.directions());
    std::ranges::copy(query.generators, record[Field::Generators].begin());
    std::ranges::copy(query.residual, record[Field::Residual].begin());
  }
  if (pass.program != ProgramId::Ibp)
    writeOptions(pass, forms, record);
  if (takesLabel) {
    std::ranges::fill(record[Field::Label], 0);
    record[Field::Label][query.label] = 1;
    return;
  }
  for (int64_t form = 0; form < forms; ++form)
    query.writeForm(first + form, record.form(form));
  if (!boundsDerivatives(pass.effort.method))
    return;
  const size_t half = record[Field::DerivativesLower].size();
  std::ranges::copy(query.derivatives.first(half), record[Field::DerivativesLower].begin());
  std::ranges::copy(query.derivatives.last(half), record[Field::DerivativesUpper].begin());
  // An earlier program's image may have no bound, and then this one's has none.
  for (size_t i = 0; i < record.center().size(); ++i)
    if (!std::isfinite(record.center()[i]) || !std::isfinite(record.radius()[i])) {
      record.center()[i] = 0;
      record.radius()[i] = HUGE_VAL;
    }
}

void read(const Pass &pass, Query &query, int64_t first, int64_t forms, bool takesLabel,
          const BoundsRecord &record) {
  query.absorbOutputs(record.lower(), record.upper());
  if (pass.program == ProgramId::Enclose)
    query.boundRowsByOutputs();
  else if (takesLabel)
    query.absorbRivals(record[Field::RivalsLower], record[Field::RivalsUpper]);
  else if (forms > 0)
    query.absorbForms(first, record[Field::Bounds].first(forms));
  if (pass.keepsSlopes && forms > 0) {
    const int64_t inputs = std::ssize(record[Field::Slopes]) / pass.formsPerRun;
    query.keepSlopes(first, inputs, record[Field::Slopes].first(forms * inputs));
  }
  if (pass.program != ProgramId::Slopes)
    return;
  query.slopes.clear();
  for (const Field field : {Field::FoundLower, Field::FoundUpper})
    query.slopes.insert(query.slopes.end(), record[field].begin(), record[field].end());
}

void bind(Batch &batch, Field lower, Field upper, HiddenBounds *bounds) {
  batch.bind(lower, bounds ? &bounds->lower : nullptr);
  batch.bind(upper, bounds ? &bounds->upper : nullptr);
}

/// Call it with the bytes of rows that a finished query needed. A CPU is faster on a few megabytes
/// at a time, which stay in its cache. Far fewer are not worth sharing out.
void suitCache(Parts &parts, const Device &device, int64_t bytes) {
  constexpr int64_t kBytesInCache = int64_t{4} << 20;
  constexpr int64_t kMostPartsForCache = 16;
  const int64_t whole = parts.count() * bytes;
  if (device.isCpu())
    parts.needed = std::max(parts.needed, std::min(whole / kBytesInCache, kMostPartsForCache));
  parts.forThreads = whole >= kBytesInCache / 2 ? device.leastParts() : 1;
}

} // namespace

Queries Worker::bound(Pass pass, Queries queries) {
  // An overflow can come late in a large run, and waste it.
  constexpr int64_t kWorkForPart = int64_t{1} << 22;
  if (device().isCpu() && kMethods[pass.effort.method].propagation == Propagation::Backward)
    pass.parts.needed = std::max(pass.parts.needed,
                                 std::min(batchFor(pass).program.work / kWorkForPart, kCheapParts));
  Queries unfit;
  for (int64_t first = 0; !queries.empty(); first += pass.formsPerRun) {
    Queries unfinished;
    do
      queries = runOnce(pass, queries, first, unfinished);
    while (!queries.empty() && makeRoom(pass));
    unfit.insert(unfit.end(), queries.begin(), queries.end());
    queries = std::move(unfinished);
  }
  return unfit;
}

Queries Worker::runOnce(const Pass &pass, const Queries &queries, int64_t first,
                        Queries &unfinished) {
  BoundsBatch &batch = batchFor(pass);
  const bool takesLabel = batch.signature.boundsMargins();
  const auto formsOf = [&](const Query &query) {
    return takesLabel ? query.forms() : std::min(pass.formsPerRun, query.forms() - first);
  };
  batch.setRows(Field::Objective, pass.formsPerRun);
  batch.setRows(Field::Slopes, pass.keepsSlopes ? pass.formsPerRun : 0);
  if (pass.program == ProgramId::Directions)
    batch.setRows(Field::Generators,
                  std::ranges::max(queries, {}, &Query::directions)->directions());
  if (queries.size() > 1 && std::ranges::any_of(queries, [](const Query *query) {
        return query->known || query->hidden;
      }))
    throw std::logic_error("hidden bounds are of one region, and a batch would share them");
  bind(batch, Field::KnownLower, Field::KnownUpper, queries.front()->known);
  bind(batch, Field::HiddenLower, Field::HiddenUpper, queries.front()->hidden);
  lendRegions(batch, queries, !device().isCpu() && boundsOutputs(pass.effort.method));
  batch.reset(std::ssize(queries));
  for (int64_t i = 0; i < batch.size(); ++i)
    write(pass, *queries[i], first, formsOf(*queries[i]), takesLabel, batch[i]);
  executor.run(index, batch, pass.until);

  // The programs of derivatives are cut for the cache beforehand.
  const int32_t method = pass.effort.method;
  if (const approx_outcome &used = batch.outcome(0);
      used.progress == APPROX_FINISHED && boundsOutputs(method) &&
      kMethods[method].propagation == Propagation::Backward)
    suitCache(pass.parts, device(), used.workspace - batch.program.least_workspace);

  Queries overflowed;
  for (int64_t i = 0; i < batch.size(); ++i) {
    Query &query = *queries[i];
    const int64_t progress = batch.outcome(i).progress;
    if (progress == APPROX_FINISHED) {
      const int64_t forms = formsOf(query);
      read(pass, query, first, forms, takesLabel, batch[i]);
      if (forms > 0 && first + forms < query.forms())
        unfinished.push_back(&query);
      else
        query.ran = pass.effort;
    } else if (progress == APPROX_WORKSPACE_FULL) {
      overflowed.push_back(&query);
    } else if (progress == APPROX_STOPPED) {
      query.status = executor.status();
    } else {
      throw brokenModule("made events while it bounded a region");
    }
  }
  return overflowed;
}

// Past this size, a method without symbols would be faster than one that keeps them all.
bool Worker::growForSymbols() {
  constexpr int64_t kMostBytesOfSymbols = int64_t{1} << 30;
  return workspace() < kMostBytesOfSymbols && growWorkspace();
}

bool Worker::makeRoom(Pass &pass) {
  const Propagation propagation = kMethods[pass.effort.method].propagation;
  if (propagation == Propagation::Zonotope || pass.program == ProgramId::Enclose)
    return growForSymbols();
  if (propagation == Propagation::Forward && pass.hasSymbols) {
    pass.hasSymbols = growForSymbols();
    return true;
  }
  constexpr int64_t kMostParts = 1 << 14;
  Parts &parts = pass.parts;
  // Parts do not shrink a zonotope. They go first, since dropping symbols changes the answer.
  if (parts.count() >= kCheapParts && parts.firstZonotopeHasSymbols &&
      propagation == Propagation::Backward) {
    parts.firstZonotopeHasSymbols = growForSymbols();
    parts.needed = parts.firstZonotopeHasSymbols ? parts.needed : 1;
    return true;
  }
  if (parts.count() >= kCheapParts && growWorkspace())
    return true;
  // If nothing helped, smaller queries should not pay for it.
  const bool canSplit = parts.count() < kMostParts;
  parts.needed = canSplit ? 2 * parts.count() : kCheapParts;
  return canSplit;
}

Worker::BoundsBatch &Worker::batchFor(const Pass &pass) {
  const std::pair key(pass.program, pass.effort.precision);
  if (const auto found = batches.find(key); found != batches.end())
    return found->second;
  const auto precision = static_cast<approx_precision>(pass.effort.precision);
  return batches.try_emplace(key, programOf(executor.verifier, pass.program, precision))
      .first->second;
}

} // namespace approx::runtime
