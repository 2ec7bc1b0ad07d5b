#include "client/cli/report/chart.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

using Axis = v1::Chart::Axis;
using Series = v1::Chart::Series;

constexpr int kMaxTicks = 8;
constexpr size_t kMaxCharactersOfLabel = 31;
constexpr size_t kMaxCharactersOfTitle = 35;
// In the pixels of the view box.
constexpr double kTop = 10;
constexpr double kWidthOfCharacter = 6.2;
constexpr double kHeightOfLabel = 20;
constexpr double kHeightOfInterval = 8;

// It cuts out the middle, because the answers to one item differ only at their ends.
std::string Abridged(const std::string& text, size_t max_characters) {
  std::vector<size_t> starts;
  for (size_t i = 0; i < text.size(); ++i) {
    if (StartsCharacter(text[i])) starts.push_back(i);
  }
  if (starts.size() <= max_characters) return text;
  const size_t half = (max_characters - 1) / 2;
  return absl::StrCat(text.substr(0, starts[half]), "\u2026",
                      text.substr(starts[starts.size() - half]));
}

double WidthOfLabels(const Axis& axis) {
  size_t longest = 0;
  for (const std::string& label : axis.labels())
    longest = std::max(longest, CountCharacters(Abridged(label, kMaxCharactersOfLabel)));
  return kWidthOfCharacter * static_cast<double>(longest);
}

// Beside each label of a vertical axis there may be several estimates, one over another.
double HeightOfLabels(const v1::Chart& chart) {
  if (chart.y().labels().empty()) return 0;
  const auto dots = std::ranges::count(chart.series(), Series::MARK_DOTS, &Series::mark);
  return std::max(kHeightOfLabel * chart.y().labels_size(),
                  kHeightOfInterval * static_cast<double>(dots));
}

// Where the axes lie in the view box. The margins grow to hold their labels.
struct Layout {
  explicit Layout(const v1::Chart& chart)
      : width(chart.is_wide() ? 1000 : 480),
        left(std::max(84.0, 30 + WidthOfLabels(chart.y()))),
        right(width - 28),
        bottom(std::max(208.0, kTop + HeightOfLabels(chart))),
        height(bottom + 42),
        slants_labels(WidthOfLabels(chart.x()) * chart.x().labels_size() > right - left) {
    if (!slants_labels) return;
    const double reach = WidthOfLabels(chart.x()) / std::numbers::sqrt2;
    left = std::max(left, reach);
    height += reach;
  }

  double width;
  double left;
  double right;
  double bottom;
  double height;
  // Whether the labels of the horizontal axis would overlap if they were level.
  bool slants_labels;
};

// Maps the values along one axis to pixels.
class Scale {
 public:
  Scale(const v1::Chart& chart, const Layout& layout, bool is_x)
      : axis_(is_x ? chart.x() : chart.y()),
        from_(is_x ? layout.left : layout.bottom),
        to_(is_x ? layout.right : kTop) {
    for (const Series& series : chart.series()) {
      for (const double value : is_x ? series.x() : series.y()) {
        low_ = std::min(low_, Linear(value));
        high_ = std::max(high_, Linear(value));
      }
    }
    if (low_ > high_) low_ = high_ = 0;
    Widen(0.04 * (high_ - low_));
    if (axis_.limits_size() == 2) {
      low_ = Linear(axis_.limits(0));
      high_ = Linear(axis_.limits(1));
    }
    // A single value still needs an axis of some length.
    const double size = std::max({std::abs(low_), std::abs(high_), 1e-300});
    if (high_ - low_ <= 1e-12 * size) Widen(std::max(1.0, 1e-6 * size));
  }

  double Pixel(double value) const {
    return std::lerp(from_, to_, std::clamp((Linear(value) - low_) / (high_ - low_), 0.0, 1.0));
  }

  // The pixel and the text of each.
  std::vector<std::pair<double, std::string>> Ticks() const {
    std::vector<std::pair<double, std::string>> ticks;
    for (int i = 0; const std::string& label : axis_.labels())
      ticks.emplace_back(Pixel(i++), Abridged(label, kMaxCharactersOfLabel));
    const double step = StepOfTicks();
    for (int i = 0; axis_.labels().empty() && i < kMaxTicks; ++i) {
      const double place = (std::ceil(low_ / step) + i) * step;
      if (place > high_) break;
      const double value = is_log() ? std::pow(10, place) : place;
      ticks.emplace_back(Pixel(value), axis_.scale() == Axis::SCALE_PERCENT
                                           ? absl::StrFormat("%g%%", 100 * value)
                                           : absl::StrFormat("%.10g", value));
    }
    return ticks;
  }

 private:
  bool is_log() const { return axis_.scale() == Axis::SCALE_LOG; }
  double Linear(double value) const { return is_log() ? std::log10(value) : value; }

  void Widen(double margin) {
    low_ -= margin;
    high_ += margin;
  }

  // 1, 2 or 5 times a power of ten.
  double StepOfTicks() const {
    const double least = (high_ - low_) / (kMaxTicks - 1);
    const double power = std::pow(10, std::floor(std::log10(least)));
    double step = 10 * power;
    for (const double factor : {5, 2, 1}) step = factor * power >= least ? factor * power : step;
    return is_log() || axis_.scale() == Axis::SCALE_WHOLE ? std::max(step, 1.0) : step;
  }

  const Axis& axis_;
  double from_;
  double to_;
  // The ends of the axis, as Linear gives them.
  double low_ = std::numeric_limits<double>::infinity();
  double high_ = -std::numeric_limits<double>::infinity();
};

std::string Pixels(double value) { return absl::StrFormat("%.1f", value); }

Html Text(const std::string& text, double x, double y, const char* anchor) {
  return Html::Tag("text", text, {{"x", Pixels(x)}, {"y", Pixels(y)}, {"text-anchor", anchor}});
}

Html Rule(const std::string& path, const char* colour) {
  return Html::Tag("path", {}, {{"d", path}, {"stroke", colour}});
}

Html DrawSeries(const Series& series, const std::string& colour, const Scale& x, const Scale& y) {
  const bool is_ring = series.mark() == Series::MARK_RINGS;
  const bool is_faint = series.mark() == Series::MARK_FAINT_DOTS;
  const bool is_filled = is_faint || series.mark() == Series::MARK_DOTS;
  std::string corners;
  std::string segments;
  Html circles;
  for (int i = 0; i < std::min(series.x_size(), series.y_size()); ++i) {
    const std::string across = Pixels(x.Pixel(series.x(i)));
    const std::string down = Pixels(y.Pixel(series.y(i)));
    absl::StrAppend(&corners, across, ",", down, " ");
    absl::StrAppend(&segments, i % 2 == 0 ? "M" : "L", across, " ", down);
    if (is_ring || is_filled)
      circles +=
          Html::Tag("circle", {}, {{"cx", across}, {"cy", down}, {"r", is_ring ? "6" : "2"}});
  }
  if (series.mark() == Series::MARK_AREA)
    return Html::Tag("polygon", {}, {{"points", corners}, {"fill", colour}, {"opacity", "0.4"}});
  if (series.mark() == Series::MARK_SEGMENTS)
    return Html::Tag("path", {}, {{"d", segments}, {"stroke", colour}, {"stroke-width", "1.5"}});
  if (is_faint) return Html::Tag("g", circles, {{"fill", colour}, {"fill-opacity", "0.3"}});
  return Html::Tag(
      "g", circles.empty() ? Html::Tag("polyline", {}, {{"points", corners}}) : circles,
      {{"fill", is_filled ? colour : "none"}, {"stroke", colour}, {"stroke-width", "1.5"}});
}

}  // namespace

Html DrawChart(const v1::Chart& chart) {
  const Layout layout(chart);
  const Scale x(chart, layout, /*is_x=*/true);
  const Scale y(chart, layout, /*is_x=*/false);
  Html shapes;
  for (const auto& [pixel, text] : y.Ticks()) {
    shapes += Rule(absl::StrFormat("M%g %.1fH%g", layout.left, pixel, layout.right), "#e6e6e6");
    shapes += Text(text, layout.left - 6, pixel + 4, "end");
  }
  for (const auto& [pixel, text] : x.Ticks()) {
    shapes += Rule(absl::StrFormat("M%.1f %gv4", pixel, layout.bottom), "#777");
    if (layout.slants_labels) {
      const std::string slant =
          absl::StrFormat("translate(%.1f %g) rotate(-45)", pixel + 3, layout.bottom + 13);
      shapes += Html::Tag("g", Text(text, 0, 0, "end"), {{"transform", slant}});
    } else {
      shapes += Text(text, pixel, layout.bottom + 17, "middle");
    }
  }
  shapes += Rule(absl::StrFormat("M%g %gH%g", layout.left, layout.bottom, layout.right), "#777");
  shapes += Text(Abridged(chart.x().title(), kMaxCharactersOfTitle),
                 (layout.left + layout.right) / 2, layout.height - 6, "middle");
  shapes += Html::Tag("g",
                      Text(Abridged(chart.y().title(), kMaxCharactersOfTitle),
                           -(kTop + layout.bottom) / 2, 12, "middle"),
                      {{"transform", "rotate(-90)"}});
  Html legend;
  for (const Series& series : chart.series()) {
    const std::string colour = series.has_colour() ? ColourOf(series.colour()) : "#111";
    shapes += DrawSeries(series, colour, x, y);
    if (!series.name().empty()) legend += Legend(colour, series.name());
  }
  const std::string description = absl::StrCat(chart.y().title(), " against ", chart.x().title());
  return Html::Tag("svg", shapes,
                   {{"viewBox", absl::StrFormat("0 0 %g %g", layout.width, layout.height)},
                    {"role", "img"},
                    {"aria-label", description}}) +
         legend;
}

}  // namespace emfold
