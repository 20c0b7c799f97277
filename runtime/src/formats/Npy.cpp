// NumPy's .npy format, versions 1 to 3: a Python dictionary as text, then the raw elements.
#include "formats/Array.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace approx::runtime {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

Error damaged(std::string_view what) {
  return badInput("is a damaged .npy file: ", what, ". Save or copy it again");
}

template <typename Stored>
double load(const char *bytes) {
  Stored value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

double loadBool(const char *bytes) { return *bytes != 0; }

double loadHalf(const char *bytes) {
  const auto bits = static_cast<int>(load<uint16_t>(bytes));
  const int exponent = bits >> 10 & 31;
  const int fraction = bits & 1023;
  double size = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
  if (exponent == 31)
    size = fraction == 0 ? HUGE_VAL : NAN;
  return bits >> 15 ? -size : size;
}

struct Element {
  std::string_view code;
  size_t size;
  double (*load)(const char *);
};

constexpr Element kElements[] = {
    {"b1", 1, loadBool},           {"i1", 1, load<int8_t>},   {"u1", 1, load<uint8_t>},
    {"i2", 2, load<int16_t>},      {"u2", 2, load<uint16_t>}, {"i4", 4, load<int32_t>},
    {"u4", 4, load<uint32_t>},     {"i8", 8, load<int64_t>},  {"u8", 8, load<uint64_t>},
    {"f2", 2, loadHalf},           {"f4", 4, load<float>},    {"f8", 8, load<double>},
    {"f16", 16, load<long double>}};

struct Header {
  Element element;
  bool bigEndian;
  bool columnMajor;
  Shape shape;
};

/// The dictionary's text from the start of this key's value.
std::string_view valueOf(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos)
    throw damaged(concat("its header has no ", key));
  return trimmed(dictionary.substr(colon + 1));
}

Shape parseShape(std::string_view text) {
  const size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos)
    throw damaged("its shape is not a tuple");
  Shape shape;
  for (text = trimmed(text.substr(1, close - 1)); !text.empty();) {
    int64_t size = -1;
    const char *end = std::from_chars(text.begin(), text.end(), size).ptr;
    if (size < 0 || shape.size() == 64)
      throw damaged("its shape is not a tuple of sizes");
    shape.push_back(size);
    // Python 2 wrote an L after a long integer.
    text.remove_prefix(std::min(text.find_first_not_of("L, ", end - text.begin()), text.size()));
  }
  return shape;
}

Header parseHeader(std::string_view dictionary) {
  std::string_view type = valueOf(dictionary, "descr");
  const bool isPlain = type.starts_with('\'') || type.starts_with('"');
  type = isPlain ? type.substr(1, type.find(type.front(), 1) - 1) : "records";
  const bool hasOrder = type.find_first_of("<>|=") == 0;
  const auto *element = std::ranges::find(kElements, type.substr(hasOrder), &Element::code);
  if (element == std::end(kElements))
    throw badInput("holds elements of type ", excerpt(type),
                   ", which are not real numbers. Save it with .astype(float)");
  const std::string_view order = valueOf(dictionary, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False"))
    throw damaged("its fortran_order is neither True nor False");
  return {*element, type.starts_with('>'), order.starts_with("True"),
          parseShape(valueOf(dictionary, "shape"))};
}

/// Where the element at a row-major position lies in column-major order.
int64_t columnMajorPosition(int64_t position, const Shape &shape) {
  int64_t result = 0;
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    result = result * shape[axis] + position % shape[axis];
  return result;
}

std::vector<double> convert(const char *data, const Header &header, int64_t count) {
  std::vector<double> values(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t position = header.columnMajor ? columnMajorPosition(i, header.shape) : i;
    const char *stored = data + position * header.element.size;
    char swapped[16];
    if (header.bigEndian)
      std::reverse_copy(stored, stored + header.element.size, swapped);
    values[i] = header.element.load(header.bigEndian ? swapped : stored);
  }
  return values;
}

} // namespace

bool isNpy(std::string_view bytes) { return bytes.starts_with(kMagic); }

Array parseNpy(const Bytes &bytes, Allowance &allowance) {
  const std::string_view file = bytes.view;
  if (file.size() < 12)
    throw damaged("it ends within its header");
  if (file[6] < 1 || file[6] > 3)
    throw damaged("its version is not 1, 2 or 3");
  const size_t start = file[6] == 1 ? 10 : 12;
  const auto length =
      static_cast<size_t>((start == 10 ? load<uint16_t> : load<uint32_t>)(&file[8]));
  if (length > file.size() - start)
    throw damaged("it ends within its header");

  const Header header = parseHeader(file.substr(start, length));
  const std::string_view data = file.substr(start + length);
  const int64_t count = elementCount(header.shape);
  if (data.size() != count * header.element.size)
    throw damaged(concat("its shape ", spell(header.shape), " takes ", count * header.element.size,
                         " bytes, and it has ", data.size()));

  const std::string_view code = header.element.code;
  const bool isAligned = reinterpret_cast<uintptr_t>(data.data()) % header.element.size == 0;
  if ((code == "f4" || code == "f8") && isAligned && !header.bigEndian && !header.columnMajor) {
    Array inPlace;
    inPlace.shape = header.shape;
    inPlace.type = code == "f4" ? APPROX_FLOAT32 : APPROX_FLOAT64_EXACT;
    inPlace.data = data.begin();
    inPlace.owner = bytes.owner;
    return inPlace;
  }
  allowance.spend(count * int64_t{sizeof(double)});
  Array converted(header.shape, convert(data.begin(), header, count));
  if (header.element.size < 8 || code == "f8") // A longer integer or float may have been rounded.
    converted.type = APPROX_FLOAT64_EXACT;
  return converted;
}

std::string npyHeader(const Shape &shape) {
  std::string dictionary = "{'descr': '<f8', 'fortran_order': False, 'shape': (";
  for (const int64_t size : shape)
    dictionary += concat(size, ", ");
  dictionary += "), }";
  // The data starts at a multiple of 64 bytes.
  dictionary.append(63 - (10 + dictionary.size()) % 64, ' ').push_back('\n');
  return concat(kMagic, '\1', '\0', static_cast<char>(dictionary.size() % 256),
                static_cast<char>(dictionary.size() / 256), dictionary);
}

} // namespace approx::runtime
