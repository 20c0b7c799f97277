#include "formats/Headings.h"

#include "support/Rows.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <unordered_map>
#include <utility>

namespace approx::runtime {
namespace {

using Words = std::vector<std::string>;

bool isLetter(char c) { return (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) >= 0x80; }

/// Runs of letters and runs of digits, so "Speed_2 (m/s)" gives speed, 2, m and s.
Words wordsOf(std::string_view text) {
  Words words;
  char last = ' ';
  for (const char c : lowercase(text)) {
    if ((isDigit(c) && !isDigit(last)) || (isLetter(c) && !isLetter(last)))
      words.emplace_back();
    if (isDigit(c) || isLetter(c))
      words.back() += c;
    last = c;
  }
  return words;
}

std::string keyOf(std::span<const std::string> words) {
  std::string key;
  for (const std::string &word : words)
    key += concat(word, '\0');
  return key;
}

/// What a column's name says about its place.
struct Place {
  int64_t tensor = -1; ///< -1 if it names none.
  Shape index;         ///< The numbers after the tensor's name.

  bool isNamed() const { return tensor >= 0; }
  bool operator<(const Place &other) const {
    return std::tie(tensor, index) < std::tie(other.tensor, other.index);
  }
};

class Matcher {
public:
  explicit Matcher(const std::vector<Tensor> &tensors) : tensors(tensors) {
    for (int64_t tensor = 0; tensor < std::ssize(tensors); ++tensor) {
      const std::string &name = tensors[tensor].name;
      for (const std::string &key : {name, keyOf(wordsOf(name))})
        if (const auto [found, isNew] = tensorNamed.try_emplace(key, tensor); !isNew)
          found->second = -1;
      tensorAt.insert(tensorAt.end(), elementCount(tensors[tensor].shape), tensor);
    }
  }

  int64_t countNames(const Caption &caption) const {
    return std::ranges::count_if(caption.cells,
                                 [&](auto &cell) { return placeOf(cell).isNamed(); });
  }

  /// Throws if a line that is no heading has names in another order than the model.
  void checkOrderOfMentions(const Caption &caption) const {
    std::optional<Place> last;
    for (const std::string &cell : caption.cells) {
      const Place place = placeOf(cell);
      if (!place.isNamed())
        continue;
      if (last && place < *last && (place.tensor != last->tensor || !place.index.empty()))
        throw badInput("a line above the numbers names ", excerpt(cell),
                       " later than the model has it, but does not have one name for each column. "
                       "Head the columns with just their names, or remove that line");
      last = place;
    }
  }

  /// For each of the model's values, its column. Empty if no column is named.
  Shape orderOf(std::span<const std::string> heading) const {
    std::vector<Place> places(heading.size());
    std::ranges::transform(heading, places.begin(), [&](auto &cell) { return placeOf(cell); });
    if (std::ranges::none_of(places, &Place::isNamed))
      return {};
    Shape order(heading.size());
    std::iota(order.begin(), order.end(), 0);
    const int64_t stray = firstOutOfPlace(places, order);
    if (stray < 0)
      return order;
    std::ranges::stable_sort(order, [&](int64_t a, int64_t b) { return places[a] < places[b]; });
    if (std::ranges::all_of(places, &Place::isNamed) && firstOutOfPlace(places, order) < 0 &&
        std::ranges::all_of(places, [&](const Place &place) { return isWithinTensor(place); }))
      return order;
    throw badInput("the column ", excerpt(heading[stray]), " is not where the model has ",
                   excerpt(tensors[places[stray].tensor].name),
                   ", and the other names do not settle the order. Give every column the name "
                   "that `info` shows, or put them in that order. If that line is no heading, "
                   "remove it");
  }

private:
  /// The longest name among the cell's words counts.
  Place placeOf(const std::string &cell) const {
    constexpr size_t kMostWords = 32;
    if (const auto exact = tensorNamed.find(cell); exact != tensorNamed.end())
      return {exact->second, {}};
    const Words words = wordsOf(cell);
    const size_t count = std::min(words.size(), kMostWords);
    for (size_t length = count; length > 0; --length)
      for (size_t first = 0; first + length <= count; ++first) {
        const auto found = tensorNamed.find(keyOf(std::span(words).subspan(first, length)));
        if (found == tensorNamed.end())
          continue;
        Place place{found->second, {}};
        for (size_t at = first + length; at < count && isDigit(words[at].front()); ++at)
          place.index.push_back(std::strtoll(words[at].c_str(), nullptr, 10));
        return place;
      }
    return {};
  }

  /// A column that names another tensor than its place has, or an earlier element than the last.
  int64_t firstOutOfPlace(const std::vector<Place> &places, const Shape &order) const {
    const Place *last = nullptr;
    for (size_t at = 0; at < order.size(); ++at) {
      const Place &place = places[order[at]];
      if (!place.isNamed())
        continue;
      if (place.tensor != tensorAt[at] || (last && !place.index.empty() && place < *last))
        return order[at];
      last = &place;
    }
    return -1;
  }

  /// Numbers past its size, counted from 0 or from 1, are the user's own.
  bool isWithinTensor(const Place &place) const {
    const int64_t size = elementCount(tensors[place.tensor].shape);
    return std::ranges::all_of(place.index, [&](int64_t index) { return index <= size; });
  }

  const std::vector<Tensor> &tensors;
  std::unordered_map<std::string, int64_t> tensorNamed; ///< -1 if several have the name.
  Shape tensorAt;
};

/// For a row that holds the tensors once or twice.
Shape orderUnder(const Caption &heading, const Matcher &matcher, int64_t size) {
  Shape order(heading.cells.size());
  std::iota(order.begin(), order.end(), 0);
  for (int64_t first = 0; first < std::ssize(order); first += size) {
    const Shape part = matcher.orderOf(std::span(heading.cells).subspan(first, size));
    std::ranges::transform(part, order.begin() + first, [&](int64_t at) { return first + at; });
  }
  return order;
}

/// Of the lines that fit the columns and name one, a heading outranks a remark, and then more names
/// outrank fewer: the others hold a title or units. Empty if there is none.
Shape orderOf(const Array &array, const Matcher &byName, const Matcher &byIndex, int64_t size) {
  std::pair<bool, int64_t> highest{false, 1};
  std::vector<std::pair<const Caption *, const Matcher *>> headings;
  for (const Caption &caption : array.captions) {
    const Matcher &matcher = byName.countNames(caption) > 0 ? byName : byIndex;
    const std::pair rank{!caption.isRemark, matcher.countNames(caption)};
    if (!caption.fitsColumns || rank.second == 0 || rank < highest)
      continue;
    if (std::exchange(highest, rank) < rank)
      headings.clear();
    headings.emplace_back(&caption, &matcher);
  }
  Shape order;
  for (const auto &[heading, matcher] : headings) {
    const Shape earlier = std::exchange(order, orderUnder(*heading, *matcher, size));
    if (!earlier.empty() && earlier != order)
      throw badInput("two lines above the numbers name the columns in different orders. Remove "
                     "the one that is not their heading");
  }
  return order;
}

} // namespace

std::vector<Tensor> scalarsNamed(const std::vector<std::string> &names) {
  std::vector<Tensor> tensors;
  tensors.reserve(names.size());
  for (const std::string &name : names)
    tensors.push_back({name, {}});
  return tensors;
}

void matchColumns(Array &array, const std::vector<Tensor> &tensors, const char *whole,
                  Allowance allowance) {
  if (array.captions.empty())
    return;
  int64_t size = 0;
  for (const Tensor &tensor : tensors)
    size += elementCount(tensor.shape);
  const int64_t columns = array.shape.back();
  if (size < 2 || (columns != size && columns != 2 * size))
    return;
  const std::vector<Tensor> together{{whole, {size}}};
  const Matcher byName(tensors);
  const Matcher byIndex(together);
  const Shape order = orderOf(array, byName, byIndex, size);
  if (order.empty())
    for (const Caption &caption : array.captions) {
      byName.checkOrderOfMentions(caption);
      byIndex.checkOrderOfMentions(caption);
    }
  if (std::ranges::is_sorted(order))
    return;

  const int64_t count = elementCount(array.shape);
  allowance.spend(count * int64_t{sizeof(double)});
  const approx_array given{array.data, array.type, count / columns, columns, 0};
  std::vector<double> values(count);
  for (int64_t at = 0; at < count; ++at)
    values[at] = valueAt(given, at / columns, order[at % columns]);
  array = Array(array.shape, std::move(values));
}

} // namespace approx::runtime
