#include "report/Plot.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <map>

namespace approx::runtime::html {
namespace {

constexpr double kLeft = 64;
constexpr double kRight = 16;
constexpr double kTop = 8;
constexpr double kBottom = 40;
constexpr double kBarHeight = 12;
constexpr double kThinnest = 1.5;

/// Larger values are not drawn, so that no difference overflows.
constexpr double kLargest = 1e300;

constexpr std::array kColours{"#1f62b4", "#e07b00", "#7a4fc0", "#0a8f9c", "#c23a8c",
                              "#6b7d12", "#7a5138", "#5b6777", "#58a6e8", "#1c2430"};

std::string spelled(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.6g", value);
  return text;
}

double pixels(double value) { return std::round(10 * value) / 10; }
double scaled(const Axis &axis, double value) {
  return axis.isLogarithmic ? std::log10(value) : value;
}
bool canShow(const Axis &axis, double value) { return std::abs(scaled(axis, value)) <= kLargest; }

double shareOf(const Axis &axis, double value) {
  const double low = scaled(axis, axis.low);
  const double share = (scaled(axis, value) - low) / (scaled(axis, axis.high) - low);
  return std::isnan(share) ? 0 : std::clamp(share, 0.0, 1.0);
}

/// Round numbers: multiples of 1, 2 or 5 times a power of ten.
std::vector<double> ticksOf(const Axis &axis, int most) {
  const double low = scaled(axis, axis.low);
  const double high = scaled(axis, axis.high);
  const double rough = (high - low) / most;
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1})
    step = factor * power >= rough ? factor * power : step;
  if (axis.isLogarithmic && high - low >= 2)
    step = std::ceil(step);
  std::vector<double> ticks;
  for (int index = 0; index <= most; ++index)
    if (const double tick = (std::ceil(low / step) + index) * step; tick <= high)
      ticks.push_back(axis.isLogarithmic ? std::pow(10, tick) : tick);
  return ticks;
}

std::string line(double x1, double y1, double x2, double y2, std::string_view attributes) {
  return concat("<path d=\"M", x1, ' ', y1, 'L', x2, ' ', y2, "\" ", attributes, "/>");
}

std::string rectangle(double left, double right, double top, double height,
                      std::string_view classes, double opacity) {
  const double width = std::max(right - left, kThinnest);
  return concat("<rect x=\"", pixels((left + right - width) / 2), "\" y=\"", top, "\" width=\"",
                pixels(width), "\" height=\"", height, "\" class=\"", classes,
                "\" fill=\"currentColor\" opacity=\"", opacity, "\"/>");
}

std::string label(double x, double y, std::string_view anchor, const Markup &text, int turn = 0) {
  return concat("<text transform=\"translate(", x, ' ', y, ") rotate(", turn, ")\" text-anchor=\"",
                anchor, "\">", text.source(), "</text>");
}

Markup drawing(double width, double height, std::string_view shapes) {
  return Markup::trusted(concat("<svg role=\"img\" width=\"", width, "\" height=\"", height,
                                "\" viewBox=\"0 0 ", width, ' ', height, "\">", shapes, "</svg>"));
}

} // namespace

Axis Axis::around(std::span<const double> values, std::string label, bool isLogarithmic) {
  Axis axis{0, 1, std::move(label), isLogarithmic};
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values)
    if (canShow(axis, value)) {
      low = std::min(low, scaled(axis, value));
      high = std::max(high, scaled(axis, value));
    }
  if (low > high)
    low = high = 0;
  const double margin = low < high ? std::max((high - low) / 20, 1e-5 * std::abs(high))
                                   : std::max(1.0, std::abs(high)) / 2;
  axis.low = isLogarithmic ? std::pow(10, low - margin) : low - margin;
  axis.high = isLogarithmic ? std::pow(10, high + margin) : high + margin;
  return axis;
}

Plot::Plot(Axis x, Axis y, int width, int height)
    : x(std::move(x)), y(std::move(y)), width(width), height(height) {}

double Plot::left(double value) const {
  return pixels(kLeft + shareOf(x, value) * (width - kLeft - kRight));
}

double Plot::top(double value) const {
  return pixels(kTop + (1 - shareOf(y, value)) * (height - kTop - kBottom));
}

void Plot::curve(std::span<const double> xs, std::span<const double> ys, std::string_view name) {
  const char *colour = kColours[curves++ % kColours.size()];
  std::string path;
  bool isDrawing = false;
  for (size_t i = 0; i < xs.size(); ++i) {
    const bool isShown = canShow(x, xs[i]) && canShow(y, ys[i]);
    if (isShown)
      path += concat(isDrawing ? 'L' : 'M', left(xs[i]), ' ', top(ys[i]));
    isDrawing = isShown;
  }
  shapes += concat("<path class=\"curve\" stroke=\"", colour, "\" d=\"", path, "\"/>");
  if (!name.empty())
    legend += element(
        "span", Markup::trusted(concat("<b style=\"color:", colour, "\">\u25a0</b> ")) + name);
}

void Plot::shade(double from, double to, std::string_view classes) {
  shapes += rectangle(left(from), left(to), kTop, height - kTop - kBottom, classes, 0.14);
}

void Plot::cells(int side, const std::function<std::string_view(int, int)> &classOf) {
  std::map<std::string_view, std::string> paths;
  for (int row = 0; row < side; ++row)
    for (int first = 0, end = 1; first < side; first = end++) {
      while (end < side && classOf(end, row) == classOf(first, row))
        ++end;
      paths[classOf(first, row)] +=
          concat('M', first, ' ', side - 1 - row, 'h', end - first, "v1h", first - end, 'z');
    }
  shapes += concat("<g shape-rendering=\"crispEdges\" transform=\"translate(", kLeft, ' ', kTop,
                   ") scale(", (width - kLeft - kRight) / side, ' ',
                   (height - kTop - kBottom) / side, ")\">");
  for (const auto &[classes, path] : paths)
    shapes += concat("<path class=\"cells ", classes, "\" d=\"", path, "\"/>");
  shapes += "</g>";
}

void Plot::level(double value) {
  shapes += line(kLeft, top(value), width - kRight, top(value),
                 R"(class="dashed" stroke="currentColor")");
}

Markup Plot::axes() const {
  const double bottom = height - kBottom;
  std::string text;
  for (const double tick : ticksOf(x, width / 80))
    text += line(left(tick), kTop, left(tick), bottom, R"(class="grid")") +
            label(left(tick), bottom + 16, "middle", spelled(tick));
  for (const double tick : ticksOf(y, height / 36))
    text += line(kLeft, top(tick), width - kRight, top(tick), R"(class="grid")") +
            label(kLeft - 6, top(tick) + 4, "end", spelled(tick));
  return Markup::trusted(text + label((kLeft + width - kRight) / 2, height - 6, "middle", x.label) +
                         label(12, (kTop + bottom) / 2, "middle", y.label, -90));
}

Markup Plot::markup() const {
  return drawing(width, height, axes().source() + shapes) + element("div", legend, "row note");
}

void Bar::fill(double from, double to, std::string_view classes) {
  shapes += rectangle(from * width, to * width, 0, kBarHeight, classes, 1);
}

Markup Bar::markup() const { return drawing(width, kBarHeight, shapes); }

} // namespace approx::runtime::html
