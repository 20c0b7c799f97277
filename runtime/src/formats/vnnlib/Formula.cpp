#include "formats/vnnlib/Formula.h"

namespace approx::runtime::vnnlib {
namespace {

void append(Conjunction &to, const Conjunction &more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// An empty case counts too, or products of those would cost time and be charged nothing.
int64_t sizeOf(const std::vector<Conjunction> &cases) {
  int64_t size = 0;
  for (const Conjunction &one : cases)
    size += std::max<int64_t>(1, std::ssize(one));
  return size;
}

} // namespace

bool Connectives::mayMake(int64_t cases, int64_t copies) {
  if (cases > kMostCases || copied + copies > kMostCopies)
    return false;
  copied += copies;
  allowance.spend(copies * int64_t{sizeof(int32_t)});
  return true;
}

void Connectives::conjoin(Formula &all, Formula part) {
  append(all.common, part.common);
  if (part.cases.size() == 1) {
    append(all.common, part.cases.front());
    return;
  }
  if (all.cases.empty())
    return;
  if (all.cases.size() == 1 || part.cases.empty()) { // A single case is empty.
    all.cases = std::move(part.cases);
    all.isMultipliedOut = part.isMultipliedOut;
    return;
  }
  const int64_t ours = std::ssize(all.cases);
  const int64_t theirs = std::ssize(part.cases);
  if (all.isMultipliedOut || part.isMultipliedOut || ours * theirs > kMostCases ||
      !mayMake(ours * theirs, sizeOf(all.cases) * theirs + sizeOf(part.cases) * ours)) {
    const auto begin = static_cast<int32_t>(property.alternatives.size());
    all.common.push_back(~static_cast<int32_t>(property.disjunctions.size()));
    property.disjunctions.push_back({begin, static_cast<int32_t>(begin + theirs)});
    for (Conjunction &alternative : part.cases)
      property.alternatives.push_back(std::move(alternative));
    return;
  }
  allowance.spend(ours * theirs * int64_t{sizeof(Conjunction)});
  std::vector<Conjunction> product;
  product.reserve(ours * theirs);
  for (const Conjunction &first : all.cases)
    for (const Conjunction &second : part.cases)
      append(product.emplace_back(first), second);
  all.cases = std::move(product);
  all.isMultipliedOut = true;
}

bool Connectives::disjoin(Formula &any, Formula part) {
  const int64_t cases = std::ssize(part.cases);
  if (!mayMake(std::ssize(any.cases) + cases,
               std::max<int64_t>(cases - 1, 0) * std::ssize(part.common)))
    return false;
  for (Conjunction &one : part.cases) {
    append(one, part.common);
    any.cases.push_back(std::move(one));
  }
  return true;
}

} // namespace approx::runtime::vnnlib
