#include "worker/kernels/lines.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "worker/kernels/lines.cc"
#include "hwy/foreach_target.h"
// Everything below is compiled once for each instruction set.
#include "worker/kernels/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace emfold::kernels::HWY_NAMESPACE {

// `vector_at(i)` gives the vector of rows from i.
template <typename Function>
HWY_INLINE void StoreLine(int rows, double* to, const Function& vector_at) {
  for (int first = 0; first < rows; first += kStripRows)
    StoreStrip(to + first, [&](int at) HWY_ATTR { return vector_at(first + at); });
}

void Add(const double* a, const double* b, int rows, double* to) {
  StoreLine(rows, to, [=](int i) HWY_ATTR { return Load(a + i) + Load(b + i); });
}

void Subtract(const double* a, const double* b, int rows, double* to) {
  StoreLine(rows, to, [=](int i) HWY_ATTR { return Load(a + i) - Load(b + i); });
}

void Multiply(const double* a, const double* b, int rows, double* to) {
  StoreLine(rows, to, [=](int i) HWY_ATTR { return Load(a + i) * Load(b + i); });
}

void Centre(const double* x, double centre, int rows, double* to) {
  StoreLine(rows, to, [=](int i) HWY_ATTR { return Load(x + i) - Splat(centre); });
}

void MultiplyByRest(const double* factors, double whole, const double* parts, int rows,
                    double* to) {
  StoreLine(rows, to,
            [=](int i) HWY_ATTR { return Load(factors + i) * (Splat(whole) - Load(parts + i)); });
}

void Weigh(const double* weights, int rows, double* line) {
  StoreLine(rows, line, [=](int i) HWY_ATTR {
    return hn::IfThenElseZero(Load(weights + i) > Zero(), Load(weights + i) * Load(line + i));
  });
}

void FindGreatest(ConstTile lines, int rows, double* to) {
  StoreLine(rows, to, [=](int i) HWY_ATTR {
    Vector greatest = Load(lines[0] + i);
    Vector found = Zero();
    for (int k = 1; k < lines.lines; ++k) {
      const Vector value = Load(lines[k] + i);
      found = hn::IfThenElse(value > greatest, Splat(k), found);
      greatest = hn::Max(greatest, value);
    }
    return found;
  });
}

}  // namespace emfold::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace emfold::kernels {

HWY_EXPORT(Add);
HWY_EXPORT(Subtract);
HWY_EXPORT(Multiply);
HWY_EXPORT(Centre);
HWY_EXPORT(MultiplyByRest);
HWY_EXPORT(Weigh);
HWY_EXPORT(FindGreatest);

void Add(const double* a, const double* b, int rows, double* to) {
  HWY_DYNAMIC_DISPATCH(Add)(a, b, rows, to);
}

void Subtract(const double* a, const double* b, int rows, double* to) {
  HWY_DYNAMIC_DISPATCH(Subtract)(a, b, rows, to);
}

void Multiply(const double* a, const double* b, int rows, double* to) {
  HWY_DYNAMIC_DISPATCH(Multiply)(a, b, rows, to);
}

void Centre(const double* x, double centre, int rows, double* to) {
  HWY_DYNAMIC_DISPATCH(Centre)(x, centre, rows, to);
}

void MultiplyByRest(const double* factors, double whole, const double* parts, int rows,
                    double* to) {
  HWY_DYNAMIC_DISPATCH(MultiplyByRest)(factors, whole, parts, rows, to);
}

void Weigh(const double* weights, int rows, double* line) {
  HWY_DYNAMIC_DISPATCH(Weigh)(weights, rows, line);
}

void FindGreatest(ConstTile lines, int rows, double* to) {
  HWY_DYNAMIC_DISPATCH(FindGreatest)(lines, rows, to);
}

}  // namespace emfold::kernels
#endif
