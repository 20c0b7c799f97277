// The pieces of JSON records and of tables that subcommands share.
#pragma once

#include "Session.h"

#include <array>
#include <numeric>
#include <span>

namespace approx::verifier {

/// Of a column of numbers in a table.
constexpr size_t kNumberWidth = 13;

/// As a share of the outputs' size. Engines err by a hundredth of this on small networks.
constexpr double kThinMargin = 1e-3;

/// Reads back as the same number. One that is not finite is null.
void writeJson(Writer &out, double value);
void writeJson(Writer &out, const std::string &text);

template <typename Items, typename WriteItem>
void writeJsonList(Writer &out, const Items &items, const WriteItem &writeItem) {
  bool isFirst = true;
  out.write('[');
  for (const auto &item : items) {
    if (!isFirst)
      out.write(',');
    writeItem(item);
    isFirst = false;
  }
  out.write(']');
}

template <typename Items>
void writeJsonList(Writer &out, const Items &items) {
  writeJsonList(out, items, [&](const auto &item) { writeJson(out, item); });
}

/// A record is `beginRecord`, then each field as `,"name":value`, then `endRecord`.
void beginRecord(Writer &out, const approx_result &result);
void endRecord(Writer &out, const approx_result &result);

/// Writes the fields "lower" and "upper".
void writeBounds(Writer &out, const double *lower, const double *upper, int64_t count);

/// Writes the field "precision" of a record.
void writePrecision(Writer &out, int32_t precision);

/// Writes a field that is an output's index, or null if it is negative.
void writeIndex(Writer &out, std::string_view field, int64_t index);

/// Writes the fields "label" and "verified".
void writeLabel(Writer &out, int64_t label, bool verified);

/// Writes the field "witness": an input, or null.
void writeWitness(Session &session, const double *witness);

/// Writes the field "boxes" and, unless the query is done, how far its search got.
void writeSearch(Writer &out, const approx_result &result, const approx_search_progress &search);

/// Its speed, its worst bound and the share that it has proved.
std::string describeSearch(const approx_search_progress &search);

/// For a table: the method that ran, and any limit that cut it short.
std::string methodNote(const approx_result &result);

/// Counts how queries ended.
class Endings {
public:
  void add(const approx_result &result) { ++counts.at(result.ending); }
  int64_t total() const { return std::reduce(counts.begin(), counts.end()); }
  bool isComplete() const;

  /// A sentence for each way in which some queries fell short, in a search if they `wereSearched`.
  std::string explain(bool wereSearched = false) const;

private:
  std::array<int64_t, APPROX_ENDING_MEMORY + 1> counts{};
};

/// The fields that say which question was answered: the version, the models and the options.
void writeProvenance(const Session &session);

/// The last fields of the closing record.
void endTotals(Session &session, const Endings &endings, std::span<const std::string> names);

inline const char *nameOf(approx_ending ending) { return kEndingNames[ending]; }

enum class Rounding { Down, Nearest, Up };

/// As printf's "%.*f", or "%.*g" if `significant`, but rounded in the given direction.
std::string decimal(double value, int digits, Rounding rounding, bool significant = false);

/// The least float64 that is not below a decimal or a fraction, of which `nearest` is the nearest.
double parsedUp(const std::string &text, double nearest);
double parsedDown(const std::string &text, double nearest);

/// Safe to print, and filled with spaces to a column's width.
std::string padded(std::string_view text, size_t width);

/// The width of the column that would hold these.
size_t columnWidth(std::span<const std::string> texts);

} // namespace approx::verifier
