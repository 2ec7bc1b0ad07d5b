// The small steps from which the summaries build their charts.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_CHART_PARTS_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_CHART_PARTS_H_

#include "emfold/v1/summary.pb.h"
#include "server/fit/summaries/estimates.h"

namespace emfold {

inline v1::Chart::Series NewSeries(v1::Chart::Series::Mark mark, int colour) {
  v1::Chart::Series series;
  series.set_mark(mark);
  series.set_colour(colour);
  return series;
}

inline void AddPoint(double x, double y, v1::Chart::Series& series) {
  series.add_x(x);
  series.add_y(y);
}

inline void SetLimits(double low, double high, v1::Chart::Axis& axis) {
  axis.add_limits(low);
  axis.add_limits(high);
}

// The estimate lies along the horizontal axis.
inline void AddDotWithInterval(const ValueWithError& estimate, double y, int colour,
                               v1::Chart& chart) {
  v1::Chart::Series& dot = *chart.add_series() = NewSeries(v1::Chart::Series::MARK_DOTS, colour);
  AddPoint(estimate.value, y, dot);
  if (!estimate.has_interval()) return;
  v1::Chart::Series& line = *chart.add_series() =
      NewSeries(v1::Chart::Series::MARK_SEGMENTS, colour);
  AddPoint(estimate.lower, y, line);
  AddPoint(estimate.upper, y, line);
}

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_CHART_PARTS_H_
