#include "Inputs.h"

#include "formats/Broadcast.h"
#include "formats/Headings.h"
#include "support/Rows.h"

namespace approx::verifier {
namespace {

template <typename Action>
auto citing(const Arguments &arguments, const std::string &option, const Action &action) {
  const std::string source = arguments.cite(option);
  try {
    return action();
  } catch (const Error &error) {
    throw Error(error.status, concat(source, ": ", error.what()));
  }
}

/// One value under a heading must not serve for several: the heading may be the first of them.
void checkHeading(const Arguments &arguments, const std::string &option, const Array &array,
                  int64_t wanted) {
  if (!array.heading.empty() && wanted > 1 && elementCount(array.shape) == 1)
    citing(arguments, option, [&] { throw headingOrRow(array.heading); });
}

std::vector<std::string> readNames(const std::string &path, Allowance allowance) {
  const Bytes bytes = readFile(path, allowance);
  Lines lines(bytes.view, allowance);
  std::vector<std::string> names;
  for (std::string_view line; lines.next(line);) {
    allowance.spend(128 + std::ssize(line));
    if (!trimmed(line).empty())
      names.emplace_back(trimmed(line));
  }
  return names;
}

} // namespace

Array &Inputs::read(const std::string &option, const Shape &imageShape) {
  return arrays.emplace_back(citing(session.arguments, option, [&] {
    Array array = readArray(session.arguments.text(option), imageShape, session.allowance());
    checkHasNoEmptyColumn(array, elementCount(imageShape));
    return array;
  }));
}

Array &Inputs::readInputs(const std::string &option, const Shape &item) {
  Array &array = read(option, item);
  citing(session.arguments, option,
         [&] { matchColumns(array, session.description.inputs, "x", session.allowance()); });
  return array;
}

Array &Inputs::readOutputs(const std::string &option, const Shape &item) {
  Array &array = read(option, item);
  std::vector<Tensor> tensors = session.description.outputs;
  if (session.arguments.has("--names") && !array.captions.empty())
    tensors = scalarsNamed(outputNames());
  citing(session.arguments, option,
         [&] { matchColumns(array, tensors, "y", session.allowance()); });
  return array;
}

approx_array Inputs::uncheckedRowsOf(const std::string &option, const Array &array,
                                     const std::vector<Shape> &itemShapes) const {
  return citing(session.arguments, option, [&] { return asRows(array, itemShapes); });
}

approx_array Inputs::rowsOf(const std::string &option, const Array &array,
                            const std::vector<Shape> &itemShapes) const {
  const approx_array rows = uncheckedRowsOf(option, array, itemShapes);
  checkRows(rows, rows.columns, session.arguments.cite(option));
  return rows;
}

approx_array Inputs::perInput(const std::string &option) {
  const int64_t size = session.module.input_size;
  const Shape shape = itemShape(session.description.inputs, size);
  const Array &array = readInputs(option, shape);
  checkHeading(session.arguments, option, array, size);
  return uncheckedRowsOf(option, array, {shape, {size}});
}

approx_array Inputs::spread(const std::string &option, int64_t queries, bool isOneForQuery) {
  const int64_t size = session.module.input_size;
  const Shape shape = itemShape(session.description.inputs, size);
  Array &array = readInputs(option, shape);
  checkHeading(session.arguments, option, array, size);
  return citing(session.arguments, option, [&] {
    return broadcast(array, {shape, queries, isOneForQuery}, session.allowance());
  });
}

approx_array Inputs::coordinates(const std::string &option, int64_t count,
                                 std::optional<int64_t> queries) {
  Array &array = read(option, {count});
  checkHeading(session.arguments, option, array, count);
  try {
    return queries ? broadcast(array, {{count}, *queries}, session.allowance())
                   : asRows(array, {{count}});
  } catch (const Error &error) {
    throw Error(error.status,
                concat(session.arguments.cite(option), ": ", error.what(),
                       ". It describes z, which has a coordinate for each of --directions' ",
                       counted(count, "row", "rows")));
  }
}

approx_array Inputs::points(const std::string &option) {
  const approx_array rows = perInput(option);
  checkRows(rows, rows.columns, session.arguments.cite(option));
  return rows;
}

approx_array Inputs::objective(const std::string &option) {
  const int64_t size = session.module.output_size;
  const Shape shape = itemShape(session.description.outputs, size);
  return rowsOf(option, readOutputs(option, shape), {shape, {size}});
}

std::pair<approx_array, approx_array> Inputs::pairs(const std::string &option) {
  const int64_t size = session.module.input_size;
  Shape shape = itemShape(session.description.inputs, size);
  shape.insert(shape.begin(), 2);
  return splitPairs(rowsOf(option, readInputs(option, shape), {shape, {2, size}, {2 * size}}));
}

approx_array Inputs::perOutput(const std::string &option, int64_t queries, bool oneForAll) {
  const int64_t size = session.module.output_size;
  const Shape shape = itemShape(session.description.outputs, size);
  const Array &array = readOutputs(option, shape);
  checkHeading(session.arguments, option, array, size * queries);
  if (oneForAll)
    citing(session.arguments, option, [&] { checkIsNoColumnOfQueries(array, shape, queries); });
  const approx_array rows = oneForAll && elementCount(array.shape) == 1
                                ? rowsOf(option, array, {{1}})
                                : rowsOf(option, array, {shape, {size}});
  checkRowCount(rows, queries, session.arguments.cite(option));
  return rows;
}

approx_array Inputs::labels(const std::string &option, int64_t queries) {
  Array &array = read(option, {1});
  checkHeading(session.arguments, option, array, queries);
  array.shape = squeezed(array.shape); // A row of labels is as good as a column.
  const approx_array rows = rowsOf(option, array, {{1}});
  checkRowCount(rows, queries, session.arguments.cite(option));
  checkLabels(rows, session.module.output_size, session.arguments.cite(option));
  return rows;
}

std::string_view Inputs::file(const std::string &option) {
  Allowance allowance = session.allowance();
  files.push_back(citing(session.arguments, option,
                         [&] { return readFile(session.arguments.text(option), allowance); }));
  return files.back().view;
}

const std::vector<std::string> &Inputs::outputNames() {
  const int64_t outputs = session.module.output_size;
  if (!names.empty())
    return names;
  if (!session.arguments.has("--names")) {
    for (int64_t output = 0; output < outputs; ++output)
      names.push_back(concat("y[", output, ']'));
    return names;
  }
  citing(session.arguments, "--names", [&] {
    names = readNames(session.arguments.text("--names"), session.allowance());
    if (std::ssize(names) != outputs)
      throw badInput("has ", counted(std::ssize(names), "name", "names"), ", and the model has ",
                     counted(outputs, "output", "outputs"),
                     ". Give one name on each line, with no heading");
  });
  return names;
}

} // namespace approx::verifier
