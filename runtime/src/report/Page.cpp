#include "report/Page.h"

#include "support/Error.h"
#include "support/Json.h"

namespace approx::runtime::html {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #fff;
  max-width: 960px; margin: 24px auto; padding: 0 16px; overflow-wrap: anywhere }
h1 { font-size: 22px } h2 { font-size: 18px; margin: 32px 0 8px } h3 { font-size: 15px }
table { border-collapse: collapse; margin: 12px 0; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: 3px 14px 3px 0; border-bottom: 1px solid #e3e7ec }
summary { cursor: pointer }
svg { display: block; max-width: 100%; height: auto; font-size: 12px }
svg text { fill: #465262 }
figure { margin: 0; font-size: 12px; text-align: center }
img { display: block; width: 72px; image-rendering: pixelated; border: 3px solid }
.note { color: #5b6777; font-size: 13px } .number { white-space: nowrap }
.row { display: flex; flex-wrap: wrap; gap: 6px 8px; margin: 8px 0 }
.proved { color: #13795b } .violated { color: #c8321e } .undecided { color: #a06c00 }
.matched { color: #1f62b4 } .unmatched { color: #77828f }
.grid { stroke: #e3e7ec } .curve { fill: none; stroke-width: 1.6; stroke-linejoin: round }
.dashed { stroke-dasharray: 5 4 }
.cells { fill: currentColor; opacity: 0.6 } .cells.undecided { fill: #f2c230; opacity: 0.9 }
.sheet { display: grid; grid-template-columns: repeat(5, auto); gap: 4px; align-content: start }
</style>
)";

} // namespace

Markup::Markup(std::string_view text) {
  for (const char letter : text)
    if (std::string_view("<>&\"'").find(letter) != std::string_view::npos)
      html += concat("&#", static_cast<int>(letter), ';');
    else
      html += letter;
}

Markup Markup::trusted(std::string source) {
  Markup markup;
  markup.html = std::move(source);
  return markup;
}

Markup &Markup::operator+=(const Markup &more) {
  html += more.html;
  return *this;
}

Markup element(std::string_view tag, const Markup &content, std::string_view classes) {
  const std::string attribute = classes.empty() ? "" : concat(" class=\"", classes, '"');
  return Markup::trusted(concat('<', tag, attribute, '>', content.source(), "</", tag, '>'));
}

Markup table(const Cells &headings, const std::vector<Cells> &rows) {
  const auto row = [](std::string_view tag, const Cells &cells) {
    Markup all;
    for (const Markup &cell : cells)
      all += element(tag, cell);
    return element("tr", all) + "\n";
  };
  Markup all = row("th", headings);
  for (const Cells &cells : rows)
    all += row("td", cells);
  return element("table", all);
}

Page::Page(const approx_report &report, const approx_module &module, std::string_view title)
    : report(report), title(title) {
  if (!report.write)
    throw badInput("the report's callback is null");
  const char *separator = ": ";
  for (const std::string &model : parseDescription(module.description).models) {
    this->title += separator + printable(model);
    separator = " \u2192 ";
  }
}

std::string Page::outputName(int64_t output) const {
  return report.names && report.names[output] ? printable(report.names[output])
                                              : concat("y[", output, ']');
}

void Page::deliver() const {
  const std::string page =
      concat(kHead, element("title", title).source(), "</head>\n",
             element("body", element("h1", title) + "\n" + body).source(), "</html>\n");
  if (report.write(report.context, page.c_str(), std::ssize(page)) != 0)
    throw Error(APPROX_ABORTED, "the report's callback asked to stop");
}

} // namespace approx::runtime::html
