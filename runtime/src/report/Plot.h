// Charts as inline SVG.
#pragma once

#include "report/Page.h"

#include <functional>
#include <span>

namespace approx::runtime::html {

struct Axis {
  double low = 0;
  double high = 1;
  std::string label;
  bool isLogarithmic = false;

  /// A little wider than those values that it can show.
  static Axis around(std::span<const double> values, std::string label, bool isLogarithmic = false);
};

class Plot {
public:
  Plot(Axis x, Axis y, int width = 920, int height = 260);

  /// In the next colour, and in the legend if it has a name. A value that is not finite breaks it.
  void curve(std::span<const double> xs, std::span<const double> ys, std::string_view name = {});

  /// Tints the plot's whole height in the colour of a class of the style sheet.
  void shade(double from, double to, std::string_view classes);

  /// Fills a grid of cells, which share out the plot evenly, in the colours of their classes.
  void cells(int side, const std::function<std::string_view(int column, int row)> &classOf);

  /// A dashed line across.
  void level(double y);

  Markup markup() const;

private:
  double left(double value) const;
  double top(double value) const;
  Markup axes() const;

  Axis x;
  Axis y;
  int width;
  int height;
  int curves = 0;
  std::string shapes;
  Markup legend;
};

/// Stretches of [0, 1] along a thin bar, each in the colour of its class.
class Bar {
public:
  explicit Bar(int width) : width(width) {}

  /// Later ones cover earlier ones, and none is too thin to see.
  void fill(double from, double to, std::string_view classes);
  Markup markup() const;

private:
  int width;
  std::string shapes;
};

} // namespace approx::runtime::html
