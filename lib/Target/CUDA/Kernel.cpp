#include "Kernel.h"

#include "approx/Target/Common/BufferPlan.h"

using namespace mlir;

namespace approx::cuda {

void Kernel::begin(StringRef suffix, Blocks blocks, Serves serves) {
  parts.push_back({suffix.empty() ? name : name + "_" + suffix.str(), blocks, serves, ""});
  declared.clear();
  depth = 1;
}

void Kernel::addLine(StringRef line) {
  depth -= line.starts_with("}");
  parts.back().body.append(size_t{2} * depth, ' ').append(line).push_back('\n');
  depth += line.ends_with("{");
}

std::string Kernel::bind(TableEntry::Kind kind, int64_t value) {
  table.push_back({kind, value});
  return text("step.table[{0}]", table.size() - 1);
}

std::string Kernel::bind(TableEntry::Kind kind, Value buffer) {
  return bind(kind, signature.placeOf(buffer));
}

std::string Kernel::number(int64_t value) {
  return text("int({0})", bind(TableEntry::Kind::Number, value));
}

std::string Kernel::shape(Shape shape) {
  const std::string sites = number(shape.sites);
  return text("Shape{{{0}, {1}}", sites, number(shape.channels));
}

std::string Kernel::constant(int64_t offset, StringRef type) {
  return text("launch.constant<{0}>({1})", type, bind(TableEntry::Kind::Number, offset));
}

std::string Kernel::weights(ElementsAttr values, Type element, int64_t padded) {
  table.push_back({TableEntry::Kind::Table, signature.placeOf(values), element, padded});
  return text("launch.constant<{0}>(step.table[{1}])", spell(element), table.size() - 1);
}

std::string Kernel::order(ElementsAttr order, Shape shape, int64_t padded) {
  return constant(constants.order(order, shape, padded), "int");
}

std::string Kernel::edges(net::TermAttr term, int64_t sites) {
  return "Edges{" + constant(constants.edges(term, sites), "int") + "}";
}

std::string Kernel::liveSlots(Value buffer) {
  return text("launch.constant<i64>({0})", bind(TableEntry::Kind::LiveSlots, buffer));
}

std::string Kernel::offsetOf(Operation *access) {
  return bind(TableEntry::Kind::FieldOffset, signature.placeOfOffset(access));
}

std::string Kernel::buffer(const kernel::Field &field) {
  return text("launch.{0}[{1}]", field.isResult ? "results" : "arguments", field.index);
}

std::string Kernel::numbers(const kernel::Field &field) {
  return text("query.field<{0}>({1})", field.isInteger ? "i64" : "double", buffer(field));
}

std::string Kernel::use(Value buffer) { return declare(buffer, true); }

std::string Kernel::declare(Value buffer, bool isPlaced) {
  buffer = BufferPlan::ownerOf(buffer);
  auto [entry, isNew] = declared.try_emplace(buffer);
  if (!isNew)
    return entry->second;
  const Grid grid = kernel::gridOf(buffer);
  const bool isPlane = isa<kernel::PlaneType>(buffer.getType());
  const std::string &variable = entry->second =
      text("{0}{1}", isPlane ? "plane" : "rows", declared.size() - 1);
  const std::string offset = bind(TableEntry::Kind::Offset, buffer);
  if (isPlane) {
    line("{0} *const {1} = query.fixed<{0}>({2});", spell(grid.element), variable, offset);
  } else {
    const bool isListed = kernel::hasListed(buffer);
    const std::string size = shape(grid);
    line("Rows<{0}, {1}, {2}> {3}(query, {4}, {5}{6}{7});", spell(grid.element), isListed,
         kernel::hasFresh(buffer), variable, size, offset,
         isListed ? ", " + bind(TableEntry::Kind::Slot, buffer) : "", isPlaced ? "" : ", false");
  }
  return variable;
}

} // namespace approx::cuda
