// One HTML page that needs no other file and runs no script.
#pragma once

#include "approx/report.h"
#include "support/Text.h"

namespace approx::runtime::html {

/// Safe to put in a page. A string becomes one only by being escaped.
class Markup {
public:
  Markup() = default;
  Markup(std::string_view text);
  Markup(const std::string &text) : Markup(std::string_view(text)) {}
  Markup(const char *text) : Markup(std::string_view(text)) {}

  /// For the project's own tags, with no user's text in them.
  static Markup trusted(std::string source);

  Markup &operator+=(const Markup &more);
  friend Markup operator+(Markup first, const Markup &second) { return first += second; }
  const std::string &source() const { return html; }

private:
  std::string html;
};

/// `<tag class="classes">content</tag>`. The style sheet colours the classes "proved", "violated"
/// and "undecided", and knows "note", "row" (side by side), "sheet" (five to a line) and "number".
Markup element(std::string_view tag, const Markup &content, std::string_view classes = {});

using Cells = std::vector<Markup>;
Markup table(const Cells &headings, const std::vector<Cells> &rows);

class Page {
public:
  /// The title is followed by the models' names. Throws if `report` cannot be written to.
  Page(const approx_report &report, const approx_module &module, std::string_view title);

  std::string outputName(int64_t output) const;

  void add(const Markup &part) { body += part + "\n"; }
  void heading(const Markup &text) { add(element("h2", text)); }
  void paragraph(const Markup &text) { add(element("p", text)); }

  /// Hands the page to the caller of the C API.
  void deliver() const;

private:
  const approx_report &report;
  Markup title;
  Markup body;
};

} // namespace approx::runtime::html
