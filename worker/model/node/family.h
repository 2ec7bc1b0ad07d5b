// A Family describes one name of the model language, such as `gamma` or `mixture`: its parameters,
// its settings, the data that it accepts, and how to make its Node. Combinators have one too.
//
// Each file in families/ and combinators/ returns its Family to combinators/registry.cc. The
// parser, the checks and Model::Build look a family up there, by the name in a spec.
#ifndef EMFOLD_WORKER_MODEL_NODE_FAMILY_H_
#define EMFOLD_WORKER_MODEL_NODE_FAMILY_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/data/shard.h"
#include "worker/model/node/node.h"
#include "worker/model/node/parameter.h"
#include "worker/model/node/setting_names.h"

namespace emfold {

// An input that another node conditions on.
struct CovariateInput {
  // A position in Model::inputs.
  int input;
  int lag;
  // Whether an earlier node describes its column.
  bool is_described;
};

// What a node's constructor is given. Model::Build implements it.
class NodeConfig {
 public:
  virtual ~NodeConfig() = default;

  // The spec of the first copy. The other copies have the same shape.
  virtual const v1::ModelSpec& spec() const = 0;

  virtual int copies() const = 0;

  // Makes one bank from `count` children of the same shape. With C copies of the parent, child
  // `first + k` of copy c becomes copy k C + c.
  virtual const Node* Children(int first, int count) = 0;

  // For a leaf of a noise component: the covariates of its column in the real components.
  virtual std::vector<CovariateInput> CovariatesOfColumn() const = 0;
};

// One column as a linear function of others, plus normal noise:
//   column = mean + the sum of slope * (other column - centre) + noise.
// Columns are positions among a node's own.
struct LinearEquation {
  struct Term {
    int column;
    double slope;
    double centre;
  };

  int column;
  double mean;
  double variance;
  std::vector<Term> terms;
};

struct Family {
  enum class Kind : uint8_t {
    // It describes one column. Given several, it is expanded to a record with a field for each.
    kScalar,
    // It describes several columns jointly.
    kVector,
    // Its children describe different columns of the same row.
    kProduct,
    // Its children are alternatives for each row or step, and describe the same columns.
    kChoice,
    // It builds on one child, as `optional` and `sequence` do.
    kWrapper,
  };

  // What a wrapper yields, with some probability, in place of its child's cells.
  enum class Gate : uint8_t { kNone, kMissing, kZero };

  // Whether each of its rows is a sequence, whose steps its columns or its children describe.
  enum class Steps : uint8_t {
    kNone,
    kInOrder,
    // It sees only how often each label occurs, through BoundInput::bags.
    kCounted,
  };

  absl::string_view name;
  Kind kind;
  // In the order in which they lie in a copy's parameters.
  std::vector<ParameterInfo> (*parameters)(const v1::ModelSpec& spec);
  std::unique_ptr<Node> (*make)(NodeConfig& config);
  // The settings that it takes, from setting_names.h. A row of setting_table.cc with an `applies`
  // rule need not be listed.
  std::vector<absl::string_view> settings;
  int least_columns = 1;
  Gate gate = Gate::kNone;
  // Anything else that an expanded spec must satisfy.
  absl::Status (*check)(const v1::ModelSpec& spec) = nullptr;
  Steps steps = Steps::kNone;
  // Whether it decides by itself how many steps a sequence has, as a set's members do.
  bool describes_length = false;
  bool reads_labels = false;
  bool reads_angles = false;
  // Whether its numbers have probabilities, not densities.
  bool is_discrete = false;
  // Whether a missing cell is filled with its mean rounded, which is its mode.
  bool imputes_mode = false;
  // Whether Score gives a lower bound on the log-density.
  bool scores_a_bound = false;
  // The cost of a pass, relative to that of a Gaussian with as many statistics. It is a rough
  // figure.
  double relative_cost = 1;
  // Whether a number lies in the support for some values of the parameters. Null if every number
  // does. For a combinator: whether the number is possible whatever its children are.
  bool (*admits)(double cell, const v1::ModelSpec& spec) = nullptr;
  // For a normal family: its distribution, as one equation for each column that it describes. Each
  // equation may use the columns of earlier ones. For a t family they describe the normal
  // distribution given a hidden scale of 1.
  std::vector<LinearEquation> (*equations)(const v1::ModelSpec& spec,
                                           const double* parameters) = nullptr;
  // Functions of a cell, such as its log, that are computed once and cached with the column for
  // Block::Derived. An angle is converted to radians first.
  std::vector<CellFunction> derived;
  // Ends the sentence "it needs ...", for a cell that has density zero.
  absl::string_view support;
  // What to try when the parameters are too many.
  absl::string_view advice_on_size;

  bool has_children() const { return kind != Kind::kScalar && kind != Kind::kVector; }
  bool has_steps() const { return steps != Steps::kNone; }
  // Whether `settings` names it.
  bool takes(absl::string_view setting) const;
  bool takes_count() const;
  // Whether a second child, length=, may describe how many steps there are.
  bool takes_length() const { return takes(kLengthSetting); }
};

template <typename NodeType>
std::unique_ptr<Node> Make(NodeConfig& config) {
  return std::make_unique<NodeType>(config);
}

// The name of the column that the model of a sequence's length reads.
inline constexpr const char* kLengthColumn = "length";

// The text of an option, or null if the node does not give it. It takes no default from the table
// of settings, and is quick enough to call for each cell.
const std::string* FindOption(const v1::ModelSpec& spec, const char* name);

// The number of components, states or topics of a node, whether or not it has been expanded. A
// noise component is among them.
int ComponentCount(const v1::ModelSpec& spec);

// Parses a whole number. Returns 0 if the text is not one, or is negative.
int CountOf(absl::string_view text);

// The trials of a binomial, or 1 for a node that gives none. It is 0 under trials=COL.
int TrialsOf(const v1::ModelSpec& spec);
// The length of a full circle, for a family of angles. Without it they are radians.
std::optional<double> PeriodOf(const v1::ModelSpec& spec);
// 1 for a node with no period.
double RadiansPerUnit(const v1::ModelSpec& spec);
// Whether a family of counts is conditional on a count above 0.
bool IsZeroTruncated(const v1::ModelSpec& spec);

bool SameOptions(const v1::ModelSpec& left, const v1::ModelSpec& right);

// Whether two nodes differ only in their parameters, and so can share a bank.
bool SameShape(const v1::ModelSpec& left, const v1::ModelSpec& right);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_FAMILY_H_
