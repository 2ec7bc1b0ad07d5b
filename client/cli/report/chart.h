// Small line and bar charts, as inline SVG.
#ifndef EMFOLD_CLIENT_CLI_REPORT_CHART_H_
#define EMFOLD_CLIENT_CLI_REPORT_CHART_H_

#include <cstdint>
#include <string>
#include <vector>

#include "client/cli/report/html.h"

namespace emfold {

class Chart {
 public:
  struct Point {
    double x;
    double y;
  };

  struct Axis {
    enum class Marks : uint8_t { kNumbers, kWholeNumbers, kPercentages, kPowersOfTen };

    std::string title;
    double low;
    double high;
    Marks marks = Marks::kNumbers;
  };

  // An axis over one coordinate of some points, with a little room at each end.
  static Axis Around(const std::vector<Point>& points, double Point::* coordinate,
                     std::string title, Axis::Marks marks = Axis::Marks::kNumbers);

  Chart(Axis x, Axis y);

  // What lies beyond the axes is drawn at their ends.
  void AddLine(const std::vector<Point>& points, const std::string& colour, double thickness = 1.5);
  void AddBar(Point corner, Point opposite, const std::string& colour);
  void AddDot(Point point, const std::string& colour, double radius = 2.5);

  Html Draw() const;

 private:
  Point InPixels(Point point) const;

  Axis x_;
  Axis y_;
  Html shapes_;
};

Html Figure(const Html& caption, const Html& content);
// Side by side, as many as fit.
Html Figures(const Html& figures);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_REPORT_CHART_H_
