// Numbers as people type them and as spreadsheets save them.
#include "Formats/Array.h"

#include <algorithm>
#include <fast_float/fast_float.h>

namespace approx::runtime {
namespace {

using Cells = std::vector<std::string_view>;
constexpr size_t kNowhere = std::string_view::npos;

bool isDigit(char c) { return c >= '0' && c <= '9'; }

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
    if (isComment(text))
      return;
    line = number;
    if (rows == 0)
      separator = separatorOf(text);
    const Cells cells = split(text, separator);
    if (cells.empty())
      return;
    if (rows > 0 || !isHeading(cells, separator))
      return addRow(cells);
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

  void addRow(const Cells &cells) {
    if (rows++ == 0) {
      firstLine = line;
      indent = std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
      columns = std::ssize(cells) - indent;
      firstRowCounts = columns > 2;
      for (int64_t column = 0; column < columns; ++column)
        firstRowCounts &= cells[indent + column] == concat(column);
    }
    if (std::ssize(cells) != indent + columns)
      throw badInput("line ", line, " has ", counted(std::ssize(cells), "cell", "cells"),
                     " and line ", firstLine, " has ", indent + columns,
                     ". Give every row the same columns, with nothing else below the first");
    allowance.spend(2 * columns * int64_t{sizeof(double)});
    for (int64_t column = 0; column < std::ssize(cells); ++column) {
      if (column >= indent)
        values.push_back(valueOf(cells[column], column));
      else if (!cells[column].empty())
        throw badInput("line ", firstLine, ", column ", column + 1,
                       " is empty. Fill it in, or "
                       "save the table with no index column");
    }
  }

  double valueOf(std::string_view cell, int64_t column) {
    const auto place = [&] {
      return concat("line ", line, ", column ", column + 1, ": ", excerpt(cell));
    };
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
  std::vector<double> values;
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
  return Array(std::move(shape), std::move(values));
}

} // namespace approx::runtime
