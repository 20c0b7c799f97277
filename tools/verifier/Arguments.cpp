#include "Arguments.h"

#include "formats/Array.h"

#include <algorithm>
#include <cmath>

namespace approx::verifier {
namespace {

/// False for NaN.
bool isWithin(double value, double least, double most) { return value >= least && value <= most; }

std::string alternatives(const std::vector<std::string> &words) {
  std::string text = words.front();
  for (size_t i = 1; i < words.size(); ++i)
    text += concat(i + 1 < words.size() ? ", " : " or ", words[i]);
  return text;
}

} // namespace

const std::string &Arguments::text(const std::string &option) const {
  if (!has(option))
    throw badInput(option, " is needed. See --help");
  return values.at(option);
}

std::string Arguments::cite(const std::string &option) const {
  const std::string &value = text(option);
  const bool isPath = !value.empty() && value.find(',') == std::string::npos;
  return concat(option, ' ', isPath ? printable(value) : excerpt(value));
}

std::optional<double> Arguments::number(const std::string &option, double least,
                                        double most) const {
  if (!has(option))
    return std::nullopt;
  const std::optional<double> value = parseNumber(text(option));
  if (!value || !isWithin(*value, least, most))
    throw badInput(cite(option), ": must be a number from ", least, " to ", most);
  return value;
}

std::optional<int64_t> Arguments::wholeNumber(const std::string &option, int64_t least,
                                              int64_t most) const {
  const auto value = number(option, static_cast<double>(least), static_cast<double>(most));
  if (!value)
    return std::nullopt;
  if (*value != std::floor(*value))
    throw badInput(cite(option), ": must be a whole number");
  return static_cast<int64_t>(*value);
}

std::optional<int64_t> Arguments::bytes(const std::string &option) const {
  if (!has(option))
    return std::nullopt;
  std::string size = lowercase(trimmed(text(option)));
  if (size.ends_with('b'))
    size.resize(size.size() - (size.ends_with("ib") ? 2 : 1));
  const size_t prefix =
      size.empty() ? std::string::npos : std::string_view("kmgt").find(size.back());
  const int power = prefix == std::string::npos ? 0 : 1 + static_cast<int>(prefix);
  if (power > 0)
    size.pop_back();
  const double value = std::ldexp(parseNumber(size).value_or(0), 10 * power);
  if (!isWithin(value, 1, 0x1p60))
    throw badInput(cite(option), ": must be a size, such as 64M or 2G");
  return static_cast<int64_t>(value);
}

std::pair<int32_t, int32_t> Arguments::part(const std::string &option) const {
  if (!has(option))
    return {0, 0};
  const std::string_view given = text(option);
  const size_t slash = std::min(given.find('/'), given.size());
  const double index = parseNumber(given.substr(0, slash)).value_or(-1);
  const double count = parseNumber(given.substr(std::min(slash + 1, given.size()))).value_or(0);
  if (!isWithin(count, 1, INT32_MAX) || !isWithin(index, 0, count - 1) ||
      std::ranges::count(given, '/') > 1 || index != std::floor(index) ||
      count != std::floor(count))
    throw badInput(cite(option), ": must be I/N, with a whole I from 0 to N - 1, such as 0/4");
  return {static_cast<int32_t>(index), static_cast<int32_t>(count)};
}

int Arguments::choice(const std::string &option, const std::vector<std::string> &choices) const {
  if (!has(option))
    return 0;
  const auto found = std::ranges::find(choices, lowercase(text(option)));
  if (found == choices.end())
    throw badInput(cite(option), ": must be ", alternatives(choices));
  return static_cast<int>(found - choices.begin());
}

std::string Arguments::oneOf(const std::vector<std::string> &options) const {
  const auto isGiven = [&](const std::string &option) { return has(option); };
  if (std::ranges::count_if(options, isGiven) != 1)
    throw badInput("give exactly one of ", alternatives(options), ". See --help");
  return *std::ranges::find_if(options, isGiven);
}

} // namespace approx::verifier
