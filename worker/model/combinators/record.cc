#include "worker/model/combinators/record.h"

#include <vector>

#include "absl/container/inlined_vector.h"
#include "worker/model/combinators/columns.h"
#include "worker/model/node/generative.h"
#include "worker/model/node/latent.h"
#include "worker/model/node/tabulated.h"

namespace emfold {
namespace {

class Record final : public Node, public Latent, public Generative {
 public:
  explicit Record(NodeConfig& config) : drawing_order_(DrawingOrder(config.spec())) {
    for (int j = 0; j < config.spec().children_size(); ++j) {
      const Node* field = fields_.emplace_back(config.Children(j, 1));
      if (const auto* table = dynamic_cast<const Tabulated*>(field)) {
        tabulated_.push_back(table);
      } else {
        others_.push_back(field);
      }
    }
  }

  Needs needs() const override { return {.statistics = 1}; }

  // A record has no parameters of its own.
  void Prepare(const double* /*parameters*/, double* /*coefficients*/) const override {}

  void Score(const Frame& frame, Tile scores) const override {
    for (const Node* field : others_) field->Score(frame, scores);
    LabelColumns<const double> columns;
    for (const Tabulated* field : tabulated_) columns.push_back(field->LogProbabilities(frame));
    if (!columns.empty()) kernels::AddLabels(columns, frame.block.rows, scores);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    CountRows(frame, totals);
    for (const Node* field : others_) field->Accumulate(frame, weights, totals);
    LabelColumns<double> columns;
    for (const Tabulated* field : tabulated_)
      columns.push_back(field->StartCounting(frame, totals));
    if (!columns.empty()) kernels::AccumulateLabels(columns, frame.block.rows, weights);
  }

  void AccumulateAssigned(const Frame& frame, ConstTile weights, const double* totals,
                          Assigner& assigner) const override {
    CountRows(frame, totals);
    for (const Node* field : fields_)
      AccumulateAssignedIn(*field, frame, weights, totals, assigner);
  }

  void AccumulateSplit(const Frame& frame, ConstTile weights, const double* totals,
                       const Split& split) const override {
    CountRows(frame, totals);
    for (const Node* field : fields_) AccumulateSplitIn(*field, frame, weights, totals, split);
  }

  void Sample(int copy, Draw& draw) const override {
    for (const int j : drawing_order_) fields_[j]->generative().Sample(copy, draw);
  }

  void ScoreToImpute(const Frame& frame, Tile scores, Imputer& imputer) const override {
    imputer.ScoreRecord(*this, frame, scores, [&] {
      for (const Node* field : fields_) field->generative().ScoreToImpute(frame, scores, imputer);
    });
  }

  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    imputer.ImputeRecord(*this, frame, weights, [&](ConstTile of_rows) {
      for (const Node* field : fields_) field->generative().Impute(frame, of_rows, imputer);
    });
  }

 private:
  template <typename T>
  using LabelColumns = absl::InlinedVector<kernels::LabelColumn<T>, 16>;

  void CountRows(const Frame& frame, const double* totals) const {
    for (int c = 0; c < place().copies; ++c) Statistics(frame)[c][kTotalWeight] += totals[c];
  }

  std::vector<const Node*> fields_;
  // Each field is in one of these two.
  std::vector<const Tabulated*> tabulated_;
  std::vector<const Node*> others_;
  std::vector<int> drawing_order_;
};

}  // namespace

Family RecordFamily() {
  return {.name = "record",
          .kind = Family::Kind::kProduct,
          .parameters = [](const v1::ModelSpec&) { return std::vector<ParameterInfo>(); },
          .make = Make<Record>};
}

}  // namespace emfold
