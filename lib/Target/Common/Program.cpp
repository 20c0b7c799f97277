#include "approx/Target/Common/Program.h"

#include "approx/Dialect/Weights/Weights.h"
#include "approx/Target/Common/BufferPlan.h"
#include "approx/module.h"

#include <llvm/ADT/TypeSwitch.h>
#include <llvm/Support/FormatVariadic.h>

#include <llvm/ADT/StringSet.h>

using namespace mlir;

namespace approx {
namespace {

bool isReadyForTargets(Operation &op) {
  if (auto map = dyn_cast<kernel::MapOp>(op))
    return !map.getOver();
  if (auto contract = dyn_cast<kernel::ContractOp>(op))
    return contract.getRows().empty() || contract.getLists();
  if (isa<kernel::MergeOp, kernel::RelistOp>(op))
    return op.hasOneUse();
  return isa<kernel::RankOp, kernel::PickOp, kernel::ReportOp, kernel::LoadOp, kernel::StoreOp,
             kernel::ClearOp, kernel::ZeroTalliesOp, kernel::CallOp, kernel::GatherOp>(op) ||
         kernel::holdsKernels(&op);
}

} // namespace

FailureOr<ProgramFacts> ProgramFacts::of(func::FuncOp program) {
  if (!program->hasAttrOfType<DictionaryAttr>(kernel::kArguments) || program.isExternal() ||
      program.getNumArguments() > 0)
    return program.emitError("is not a program of kernels");
  ProgramFacts facts{program.getName().str(), kernel::fieldsOf(program, kernel::kArguments),
                     kernel::fieldsOf(program, kernel::kResults)};
  if (facts.arguments.size() > APPROX_MOST_ARGUMENTS || facts.results.size() > APPROX_MOST_RESULTS)
    return program.emitError("has more fields than a call can pass");
  for (const kernel::Field &field : llvm::concat<kernel::Field>(facts.arguments, facts.results))
    if (field.size == 0)
      return program.emitError() << "has a field \"" << field.name
                                 << "\" of a type that no call has";
  Operation *unready = nullptr;
  kernel::forEachKernel(program.front(), [&](Operation *op) {
    if (!unready && !isReadyForTargets(*op))
      unready = op;
    facts.kernels += !kernel::holdsKernels(op) && !isa<kernel::CallOp>(op);
    if (auto contract = dyn_cast<kernel::ContractOp>(op))
      facts.work += kernel::multiplyAdds(contract.getTerms()) * std::ssize(contract.getAbsolute());
    if (auto report = dyn_cast<kernel::ReportOp>(op))
      facts.leastKeys += 2 * kernel::gridOf(report.getRows()).neurons();
  });
  if (unready)
    return unready->emitOpError("is not ready for a target; run --kernel-list-rows first");
  llvm::StringSet<> named;
  program.walk([&](Operation *op) {
    if (const auto field = op->getAttrOfType<StringAttr>("field"))
      named.insert(field);
    if (isa<kernel::TallyOp, kernel::TotalOp>(op))
      facts.tallies =
          std::max(facts.tallies, cast<IntegerAttr>(*op->getInherentAttr("column")).getInt() + 1);
  });
  for (const kernel::Field &field : facts.results)
    if (!field.hasRows && !named.contains(field.name))
      return program.emitError() << "never writes its result \"" << field.name << '"';
  return facts;
}

KernelSignature::KernelSignature(Operation *kernel) {
  DenseMap<Value, uintptr_t> locals;
  words.push_back(kernel::isBatched(kernel));
  if (isa<kernel::LoadOp, kernel::StoreOp>(kernel))
    words.push_back(kernel::repeatDepth(kernel) > 0);
  kernel->walk<WalkOrder::PreOrder>([&](Operation *op) {
    add(op->getName().getAsOpaquePointer());
    words.push_back(op->getNumRegions() > 0 ? op->getNumResults() : 0);
    addAttributes(op);
    for (Value value : llvm::concat<Value>(op->getOperands(), op->getResults())) {
      if (isa<kernel::CounterType>(value.getType())) {
        words.push_back(kernel::depthOfCounter(value));
      } else if (value.getType().isIntOrFloat()) {
        words.push_back(locals.try_emplace(value, locals.size()).first->second);
        add(value.getType().getAsOpaquePointer());
      } else {
        addBuffer(value);
        words.push_back(value.getDefiningOp<kernel::RelistOp>() != nullptr);
      }
    }
    for (Region &region : op->getRegions())
      for (const Value argument : region.getArguments())
        locals.try_emplace(argument, locals.size());
  });
}

int64_t KernelSignature::placeOf(Value buffer) const {
  return llvm::find(buffers, BufferPlan::ownerOf(buffer)) - buffers.begin();
}

int64_t KernelSignature::placeOf(ElementsAttr table) const {
  return llvm::find(tables, table) - tables.begin();
}

void KernelSignature::addBuffer(Value value) {
  const Value buffer = BufferPlan::ownerOf(value);
  words.push_back(placeOf(buffer));
  if (words.back() == buffers.size())
    buffers.push_back(buffer);
  add(buffer.getType().getAsOpaquePointer());
  if (isa<kernel::RowsType>(buffer.getType()))
    words.append({kernel::hasListed(buffer), kernel::hasFresh(buffer), kernel::isScanned(buffer)});
}

void KernelSignature::addTable(ElementsAttr table) {
  words.push_back(placeOf(table));
  if (words.back() == tables.size())
    tables.push_back(table);
  add(weights::isKnown(table) ? table.getAsOpaquePointer() : table.getType().getAsOpaquePointer());
}

void KernelSignature::addField(const kernel::Field &field) {
  for (const int64_t word : {field.index, field.size, 2 * int64_t{field.isInteger} + field.hasRows})
    words.push_back(word);
}

void KernelSignature::addAttributes(Operation *op) {
  if (!isa<kernel::KernelDialect>(op->getDialect()))
    return add(op->getAttrDictionary().getAsOpaquePointer());
  TypeSwitch<Operation *>(op).Case<kernel::ReadOp, kernel::WriteOp>([&](auto access) {
    accesses[op] = std::ssize(offsets);
    offsets.push_back(static_cast<int64_t>(access.getOffset()));
  });
  for (const NamedAttribute named : op->getAttrDictionary()) {
    if (named.getName() == "offset")
      continue;
    add(named.getName().getAsOpaquePointer());
    if (named.getName() == "field") {
      addField(kernel::fieldOf(op));
    } else if (named.getName() == "count") {
      addField(kernel::countOf(op));
    } else if (named.getName() == "table") {
      addTable(cast<ElementsAttr>(named.getValue()));
    } else if (named.getName() == "terms") {
      for (const auto term : cast<ArrayAttr>(named.getValue()).getAsRange<net::TermAttr>()) {
        add(term.getEdges().getAsOpaquePointer());
        add(term.getSlack().getAsOpaquePointer());
        addTable(term.getMatrices());
      }
    } else {
      add(named.getValue().getAsOpaquePointer());
    }
  }
}

std::string kernelName(Operation *kernel) {
  const StringRef kind = kernel->getName().stripDialect();
  const kernel::Loop loop(kernel);
  return loop ? llvm::formatv("{0}_{1}x{2}", kind, loop.grid().sites, loop.grid().channels).str()
              : kind.str();
}

} // namespace approx
