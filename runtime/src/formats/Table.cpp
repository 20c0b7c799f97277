// Numbers as people type them and as spreadsheets save them.
#include "formats/Array.h"

#include <algorithm>
#include <fast_float/fast_float.h>

namespace approx::runtime {
namespace {

using Cells = std::vector<std::string_view>;
constexpr size_t kNowhere = std::string_view::npos;

/// Undoes what word processors do to signs and spaces, and drops the brackets of a pasted list.
std::string plain(std::string_view line) {
  constexpr std::pair<std::string_view, char> kStandIns[] = {
      {"\u2212", '-'}, {"\u2013", '-'}, {"\u00a0", ' '}, {"\u202f", ' '},
      {"\ufeff", ' '}, {"[", ' '},      {"]", ' '}};
  std::string text(line);
  for (const auto &[fancy, simple] : kStandIns)
    for (size_t at = text.find(fancy); at != kNowhere; at = text.find(fancy, at))
      text.replace(at, fancy.size(), 1, simple);
  return text;
}

/// A space stands for any run of blanks. A comma is last because it may be a decimal mark.
char separatorOf(std::string_view line) {
  line = trimmed(line);
  for (const char separator : {';', '\t', '|', ','})
    if (line.find(separator) != kNowhere)
      return separator;
  return ' ';
}

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
    return trimmed(cell.substr(1, cell.size() - 2));
  return cell;
}

/// Empty cells at the end are left out.
Cells split(std::string_view line, char separator) {
  Cells cells;
  bool quoted = false;
  for (size_t start = 0, at = 0; at <= line.size(); ++at) {
    const char c = at < line.size() ? line[at] : '\n';
    quoted ^= c == '"';
    if (c != '\n' && (quoted || (c != separator && (separator != ' ' || c != '\t'))))
      continue;
    if (separator != ' ' || at > start)
      cells.push_back(unquoted(line.substr(start, at - start)));
    start = at + 1;
  }
  while (!cells.empty() && cells.back().empty())
    cells.pop_back();
  return cells;
}

/// How many cells a row has, with the empty ones. Tabs may surround its only number.
int64_t widthOf(std::string_view line, char separator) {
  return 1 + std::ranges::count(line, separator == ' ' ? '\t' : separator);
}

/// An unsigned decimal with no exponent, as a whole number of 10^-places, if that is below 2^53.
std::optional<int64_t> scaledToWhole(std::string_view decimal, size_t places) {
  constexpr size_t kMostDigits = 15;
  const size_t point = std::min(decimal.find('.'), decimal.size());
  std::string digits =
      concat(decimal.substr(0, point), decimal.substr(std::min(point + 1, decimal.size())));
  const bool isLikeDate = point > 1 && decimal.front() == '0';
  if (digits.empty() || isLikeDate || !std::ranges::all_of(digits, isDigit))
    return std::nullopt;
  digits.resize(point + places, '0');
  digits.erase(0, std::min(digits.find_first_not_of('0'), digits.size() - 1));
  return digits.size() <= kMostDigits ? std::optional<int64_t>(std::stoll(digits)) : std::nullopt;
}

std::optional<double> parseCell(std::string_view cell, char decimalMark) {
  if (cell.starts_with('+') && !cell.starts_with("+-"))
    cell.remove_prefix(1);
  double value = 0;
  const auto [end, error] = fast_float::from_chars_advanced(
      cell.begin(), cell.end(), value, fast_float::parse_options(fast_float::general, decimalMark));
  if (error != std::errc::invalid_argument && end == cell.end()) {
    // A threshold of 0 is taken as exact, so no other decimal may become it.
    const bool vanished = value == 0 && cell.find_first_of("123456789") < cell.find_first_of("eE");
    return vanished ? std::copysign(std::numeric_limits<double>::denorm_min(), value) : value;
  }
  if (const std::optional<Fraction> fraction = parseFraction(cell))
    return fraction->numerator / static_cast<double>(fraction->denominator);
  const std::string word = lowercase(cell);
  if (word == "true" || word == "false")
    return word == "true";
  return std::nullopt;
}

/// Takes what is not ASCII for a letter, but for the blocks of punctuation and symbols.
bool startsWithLetter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  return std::isalpha(lead) || (lead > 0xc2 && lead != 0xe2 && lead != 0xef);
}

/// Whether the cell could be a mistyped number, such as ~3 or O.5, or a mark for a missing one.
bool isSmudged(std::string_view cell) {
  constexpr size_t kLongestMark = 2;
  const std::string word = lowercase(cell);
  if (word == "null" || word == "none" || word == "missing" || word == "\u2014")
    return true;
  if (word.find('.') != kNowhere && word.find_first_not_of("0123456789.+-oli") == kNowhere)
    return true;
  if (cell >= "\uff0b" && cell < "\uff1a") // It starts with a full-width sign or digit.
    return true;
  for (size_t at = 0; at < cell.size() && !startsWithLetter(cell.substr(at)); ++at)
    if (isDigit(cell[at]) || (at + 1 == cell.size() && at < kLongestMark))
      return true;
  return false;
}

/// Whether the cell is, or was surely meant to be, a value.
bool looksLikeValue(std::string_view cell) {
  const size_t body = cell.find_first_not_of("+-.,($'");
  const std::string word = lowercase(cell);
  return (body != kNowhere && isDigit(cell[body])) || parseCell(cell, '.') || word == "na" ||
         word.ends_with("n/a") || (word.starts_with('#') && word.ends_with('!'));
}

/// A title or a row of column names. A title may have numbers among its words.
bool isHeading(const Cells &cells, char separator) {
  if (separator == ' ')
    return !looksLikeValue(cells.front());
  return std::ranges::none_of(cells, looksLikeValue);
}

bool isComment(std::string_view line) {
  line = trimmed(line);
  return line == "#" || line.starts_with("# ") || line.starts_with("##") || line.starts_with("```");
}

/// Like 1,234, which is a thousand and more in some countries and little over one in others.
bool mayBeThousands(std::string_view cell) {
  cell.remove_prefix(cell.starts_with('-') || cell.starts_with('+'));
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.front() != '0' && cell.size() == comma + 4;
}

class TableReader {
public:
  explicit TableReader(Allowance &allowance) : allowance(allowance) {}

  void addLine(std::string_view raw, int64_t number) {
    const std::string text = plain(raw);
    if (isComment(text)) {
      if (rows == 0) // numpy.savetxt writes its header as one.
        keepPreface(raw.substr(raw.find_first_of("#`") + 1), /*isComment=*/true);
      return;
    }
    line = number;
    if (rows == 0)
      separator = separatorOf(text);
    const Cells cells = split(text, separator);
    if (cells.empty())
      return;
    if (rows > 0 || !isHeading(cells, separator))
      return addRow(cells, widthOf(text, separator));
    keepPreface(raw, /*isComment=*/false);
    allowance.spend(2 * int64_t{sizeof(Heading)} + 256);
    const auto isDoubtful = [](std::string_view cell) {
      return looksLikeValue(cell) || isSmudged(cell);
    };
    endsInRemark = separator == ' ' && cells.size() == 2 && parseCell(cells.back(), '.');
    headings.push_back(
        {concat("line ", line, ": ", excerpt(trimmed(text))), std::ssize(cells), separator,
         std::ranges::any_of(cells, looksLikeValue) || std::ranges::all_of(cells, isDoubtful)});
  }

  Array finish() {
    if (rows == 0)
      throw badInput("holds no numbers. Give a table with one row for each query");
    if (!commaCell.empty() && (sawPoint || !sawDecimalComma))
      throw badInput(commaCell, " could have a decimal comma or a thousands separator. Save the "
                                "table with decimal points and no thousands separators");
    if (firstRowCounts && rows > 1 && (sawPoint || sawDecimalComma))
      throw badInput("line ", firstLine,
                     " counts 0, 1, 2 and so on, so it could be column names "
                     "or a query. Remove it, or write 0.0 if it is a query");
    Array array({rows, columns}, std::move(values));
    for (const Heading &heading : headings) {
      if (heading.cells != indent + columns || (columns > 1 && heading.separator != separator))
        continue;
      array.heading = heading.place;
      if (heading.isDoubtful)
        throw headingOrRow(array.heading);
    }
    if (columns == 1 && endsInRemark)
      throw headingOrRow(headings.back().place);
    describeColumns(array);
    return array;
  }

private:
  /// A line that was skipped above the numbers.
  struct Heading {
    std::string place;
    int64_t cells;
    char separator;
    bool isDoubtful;
  };

  void keepPreface(std::string_view text, bool isComment) {
    allowance.spend(64 + 32 * std::ssize(text)); // Each of its cells may become a string.
    preface.emplace_back(text, isComment);
  }

  void describeColumns(Array &array) const {
    array.isTable = true;
    array.fullWidth = leastWidth;
    if (!headings.empty() && headings.back().separator != ' ')
      array.fullWidth = std::max(leastWidth, headings.back().cells);
    if (array.fullWidth > columns)
      array.emptyColumn = indent > 0 ? 1 : columns + 1;
    for (const auto &[text, isComment] : preface)
      array.captions.push_back(captionOf(text, isComment));
  }

  Caption captionOf(std::string_view text, bool isComment) const {
    const char own = separatorOf(text);
    Cells names = split(text, own);
    if (own == ' ') // Units in brackets belong to the name before them.
      std::erase_if(names, [](std::string_view name) { return name.find_first_of("([") == 0; });
    const int64_t count = std::ssize(names);
    // Columns at the right may have no name, or a name and no numbers.
    if (count > 1 && own != ' ' && own == separator && count <= leastWidth)
      names.resize(count > columns ? indent + columns : columns);
    const bool fits = std::ssize(names) == columns || std::ssize(names) == indent + columns;
    return {{fits ? names.end() - columns : names.begin(), names.end()},
            fits,
            isComment || own != separator};
  }

  static Error emptyCell(int64_t line, int64_t column, std::string_view orElse = "") {
    return badInput("line ", line, ", column ", column + 1, " is empty. Fill it in", orElse);
  }

  void addRow(const Cells &cells, int64_t width) {
    if (rows++ == 0) {
      firstLine = line;
      leastWidth = width;
      indent = std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
      columns = std::ssize(cells) - indent;
      firstRowCounts = columns > 2;
      for (int64_t column = 0; column < columns; ++column)
        firstRowCounts &= cells[indent + column] == concat(column);
    }
    if (std::ssize(cells) < indent + columns && width >= indent + columns)
      throw emptyCell(line, std::ssize(cells));
    if (std::ssize(cells) > indent + columns && leastWidth >= std::ssize(cells))
      throw emptyCell(firstLine, indent + columns);
    leastWidth = std::min(leastWidth, width);
    if (std::ssize(cells) != indent + columns)
      throw badInput("line ", line, " has ", counted(std::ssize(cells), "cell", "cells"),
                     " and line ", firstLine, " has ", indent + columns,
                     ". Give every row the same columns, with nothing else below the first");
    allowance.spend(2 * columns * int64_t{sizeof(double)});
    for (int64_t column = 0; column < std::ssize(cells); ++column) {
      if (column >= indent)
        values.push_back(valueOf(cells[column], column));
      else if (!cells[column].empty())
        throw emptyCell(firstLine, column, ", or save the table with no index column");
    }
  }

  double valueOf(std::string_view cell, int64_t column) {
    const auto place = [&] {
      return concat("line ", line, ", column ", column + 1, ": ", excerpt(cell));
    };
    if (cell.empty())
      throw emptyCell(line, column);
    const bool hasComma = cell.find(',') != kNowhere;
    const std::optional<double> value = parseCell(cell, hasComma ? ',' : '.');
    if (!value)
      throw badInput(place(), " is not a number. Write a plain one, such as -1.5 or 2e-3");
    if (hasComma && commaCell.empty())
      commaCell = place();
    sawDecimalComma |= hasComma && !mayBeThousands(cell);
    sawPoint |= cell.find('.') != kNowhere;
    return *value;
  }

  Allowance &allowance;
  std::vector<Heading> headings;
  /// The lines above the numbers, and whether each is a comment.
  std::vector<std::pair<std::string, bool>> preface;
  std::vector<double> values;
  int64_t leastWidth = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t indent = 0; ///< Empty columns on the left.
  int64_t line = 0;
  int64_t firstLine = 0;
  char separator = ' ';
  std::string commaCell; ///< The first cell with a comma in it, and its place.
  bool sawDecimalComma = false;
  bool endsInRemark = false; ///< Whether the last heading is like "about 2".
  bool sawPoint = false;
  bool firstRowCounts = false; ///< As the column names that pandas writes by default do.
};

} // namespace

Error headingOrRow(const std::string &line) {
  return badInput(
      line, " could be a heading, or a row that is not all numbers. Correct it, or remove it");
}

Array parseTable(std::string_view bytes, Allowance &allowance) {
  Lines lines(bytes, allowance);
  TableReader reader(allowance);
  for (std::string_view line; lines.next(line);)
    reader.addLine(line, lines.number());
  return reader.finish();
}

std::optional<double> parseNumber(std::string_view text) {
  return parseCell(trimmed(plain(text)), '.');
}

std::optional<Fraction> parseFraction(std::string_view text) {
  const size_t slash = text.find('/');
  if (slash == kNowhere)
    return std::nullopt;
  const std::string signedTop(trimmed(plain(text.substr(0, slash))));
  const std::string bottom(trimmed(plain(text.substr(slash + 1))));
  const std::string top = signedTop.substr(signedTop.find_first_of("+-") == 0);
  const auto placesOf = [](const std::string &decimal) {
    return decimal.size() - std::min(decimal.find('.'), decimal.size() - 1) - 1;
  };
  if (top.empty() || bottom.empty())
    return std::nullopt;
  const size_t places = std::max(placesOf(top), placesOf(bottom));
  const std::optional<int64_t> numerator = scaledToWhole(top, places);
  const std::optional<int64_t> denominator = scaledToWhole(bottom, places);
  if (!numerator || !denominator || *denominator == 0)
    return std::nullopt;
  return Fraction{static_cast<double>(signedTop.front() == '-' ? -*numerator : *numerator),
                  *denominator};
}

std::optional<Array> parseList(std::string_view text) {
  std::string list = plain(text);
  std::ranges::replace(list, '\n', ' ');
  std::vector<double> values;
  for (const std::string_view cell : split(list, list.find(',') != kNowhere ? ',' : ' ')) {
    const std::optional<double> value = parseCell(cell, '.');
    if (!value)
      return std::nullopt;
    values.push_back(*value);
  }
  Shape shape{1, std::ssize(values)};
  Array array(shape, std::move(values));
  array.fullWidth = widthOf(list, ',');
  array.emptyColumn = array.fullWidth > shape.back() ? shape.back() + 1 : 0;
  return array;
}

} // namespace approx::runtime
