// The options that were given, and their values as numbers, sizes and choices.
#pragma once

#include "support/Error.h"
#include "support/Names.h"

#include <map>
#include <optional>

namespace approx::verifier {

using namespace runtime;

class Arguments {
public:
  void set(const std::string &option, std::string value) { values[option] = std::move(value); }
  bool has(const std::string &option) const { return values.contains(option); }
  const std::map<std::string, std::string> &all() const { return values; }

  /// Throws if the option is missing.
  const std::string &text(const std::string &option) const;

  /// Throws unless it lies from `least` to `most`.
  std::optional<double> number(const std::string &option, double least, double most) const;
  std::optional<int64_t> wholeNumber(const std::string &option, int64_t least, int64_t most) const;

  /// Like 64M or 1.5GiB.
  std::optional<int64_t> bytes(const std::string &option) const;

  /// Like 3/10: the fourth of ten parts. Both are 0 if the option is missing.
  std::pair<int32_t, int32_t> part(const std::string &option) const;

  /// The index of the value among `choices`. The first is the default.
  int choice(const std::string &option, const std::vector<std::string> &choices) const;
  template <size_t Count>
  int choice(const std::string &option, const std::array<const char *, Count> &names) const {
    return choice(option, std::vector<std::string>(names.begin(), names.end()));
  }

  /// Which of these options was given. Throws unless exactly one was.
  std::string oneOf(const std::vector<std::string> &options) const;

  /// Like "--from a.npy", to begin a message with.
  std::string cite(const std::string &option) const;

private:
  std::map<std::string, std::string> values;
};

} // namespace approx::verifier
