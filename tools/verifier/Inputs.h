// Reads the arrays that options name, and checks them against the model.
#pragma once

#include "Session.h"
#include "formats/File.h"
#include "formats/Items.h"

namespace approx::verifier {

/// The arrays that it returns live as long as it does. Errors cite the option and its file.
class Inputs {
public:
  explicit Inputs(const Session &session) : session(session) {}

  /// [queries][inputs]
  approx_array points(const std::string &option);

  /// The same, but the analysis must check the values.
  approx_array perInput(const std::string &option);

  /// [queries or 1][inputs or 1], from any shape that `broadcast` takes. Likewise unchecked.
  approx_array spread(const std::string &option, int64_t queries, bool isOneForQuery = false);

  /// [queries or 1][count], or with `queries` any shape that `broadcast` takes.
  approx_array coordinates(const std::string &option, int64_t count,
                           std::optional<int64_t> queries = {});

  /// [rows][outputs]
  approx_array objective(const std::string &option);

  /// The starts and the ends, from an array [queries, 2, input].
  std::pair<approx_array, approx_array> pairs(const std::string &option);

  /// [queries or 1][outputs], or a single number if `oneForAll` allows it.
  approx_array perOutput(const std::string &option, int64_t queries, bool oneForAll);

  /// [queries or 1][1]
  approx_array labels(const std::string &option, int64_t queries);

  /// The bytes of the file that the option names.
  std::string_view file(const std::string &option);

  /// From --names, or "y[0]", "y[1]" and so on.
  const std::vector<std::string> &outputNames();

private:
  Array &read(const std::string &option, const Shape &imageShape);

  /// These put a table's columns in the model's order.
  Array &readInputs(const std::string &option, const Shape &item);
  Array &readOutputs(const std::string &option, const Shape &item);

  approx_array uncheckedRowsOf(const std::string &option, const Array &array,
                               const std::vector<Shape> &itemShapes) const;
  approx_array rowsOf(const std::string &option, const Array &array,
                      const std::vector<Shape> &itemShapes) const;

  const Session &session;
  std::vector<Array> arrays;
  std::vector<Bytes> files;
  std::vector<std::string> names; ///< Empty until they are asked for.
};

} // namespace approx::verifier
