// Writes model.json. It has a writer of its own, and not a JSON library's, because a model can take
// gigabytes: the text goes out in pieces, and is never whole in memory.
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <variant>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "nlohmann/json.hpp"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/file/fitted_data_json.h"
#include "worker/model/file/model_file.h"
#include "worker/model/file/uncertainty_json.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 20U;

std::string JsonString(const std::string& text) { return nlohmann::json(text).dump(); }

std::string JsonNumber(double value) { return std::isfinite(value) ? FormatNumber(value) : "null"; }

// JSON with each member of an object on a line of its own, and each vector on one line.
class JsonWriter {
 public:
  explicit JsonWriter(absl::FunctionRef<bool(absl::string_view)> write) : write_(write) {}

  const std::string& line_start() const { return line_start_; }

  void Put(absl::string_view text) {
    while (piece_.size() + text.size() >= kPieceBytes) {
      const size_t room = kPieceBytes - piece_.size();
      piece_.append(text.data(), room);
      text.remove_prefix(room);
      Flush();
    }
    piece_.append(text.data(), text.size());
  }

  void Flush() {
    is_open_ = is_open_ && write_(piece_);
    piece_.clear();
  }

  // Each item that `put_items` puts must begin with NextItem or Key.
  void OnLines(absl::string_view brackets, absl::FunctionRef<void()> put_items) {
    Put(brackets.substr(0, 1));
    line_start_ += "  ";
    has_items_ = false;
    put_items();
    line_start_.resize(line_start_.size() - 2);
    if (std::exchange(has_items_, true)) Put(line_start_);
    Put(brackets.substr(1));
  }

  JsonWriter& NextItem() {
    if (std::exchange(has_items_, true)) Put(",");
    Put(line_start_);
    return *this;
  }

  JsonWriter& Key(const std::string& key) {
    NextItem().Put(JsonString(key) + ": ");
    return *this;
  }

  template <typename Items, typename Format>
  void OnOneLine(const Items& items, Format format) {
    Put("[");
    for (const char* separator = ""; const auto& item : items) {
      if (!is_open_) break;
      Put(std::exchange(separator, ", "));
      Put(format(item));
    }
    Put("]");
  }

 private:
  absl::FunctionRef<bool(absl::string_view)> write_;
  // False once `write_` has refused a piece.
  bool is_open_ = true;
  std::string piece_;
  std::string line_start_ = "\n";
  // Whether the innermost open brackets hold an item yet.
  bool has_items_ = false;
};

void WriteArray(std::span<const int> shape, std::span<const double> values, JsonWriter& out) {
  if (shape.empty()) {
    out.Put(JsonNumber(values[0]));
  } else if (shape.size() == 1) {
    out.OnOneLine(values, JsonNumber);
  } else {
    const size_t size = values.size() / shape[0];
    out.OnLines("[]", [&] {
      for (size_t first = 0; first < values.size(); first += size)
        WriteArray(shape.subspan(1), values.subspan(first, size), out.NextItem());
    });
  }
}

void WriteParameter(const v1::Parameter& parameter, JsonWriter& out) {
  WriteArray(std::span(parameter.shape().data(), parameter.shape_size()),
             std::span(parameter.values().data(), parameter.values_size()),
             out.Key(parameter.name()));
}

void WriteFamilyAndColumns(const v1::ModelSpec& spec, JsonWriter& out) {
  out.Key("family").Put(JsonString(spec.family()));
  if (spec.columns().empty()) return;
  out.Key("columns").OnOneLine(spec.columns(),
                               [](const auto& column) { return JsonString(column.name()); });
}

// `write_child` writes the node of the child with that number.
void WriteChildren(const v1::ModelSpec& spec, JsonWriter& out,
                   absl::FunctionRef<void(int child)> write_child) {
  const int listed = ChildrenOfColumns(spec);
  if (listed > 0) {
    out.Key(ChildrenKey(FamilyOf(spec))).OnLines("[]", [&] {
      for (int k = 0; k < listed; ++k) {
        out.NextItem();
        write_child(k);
      }
    });
  }
  if (listed == spec.children_size()) return;
  out.Key("length");
  write_child(listed);
}

// The scalars and the lists. A node's constraints follow its values, and the rest come before them.
void WriteSettings(const v1::ModelSpec& spec, bool constraints, JsonWriter& out) {
  for (const Setting& setting : AllSettings()) {
    if (setting.is_constraint != constraints) continue;
    if (setting.is_list() && !ListOf(spec, setting).empty())
      out.Key(setting.name).OnOneLine(ListOf(spec, setting), JsonString);
    if (setting.type->shape != ValueType::Shape::kScalar) continue;
    if (const std::string* text = FindScalar(spec, setting)) {
      const ScalarValue value = setting.type->read(*text).value_or(*text);
      out.Key(setting.file_key.empty() ? setting.name : std::string(setting.file_key))
          .Put(std::holds_alternative<std::string>(value) ? JsonString(*text) : ToText(value));
    }
  }
}

void WritePredictors(const v1::ModelSpec& spec, JsonWriter& out) {
  if (!spec.given().empty() && !IsRegression(spec)) {
    out.Key(kGivenSetting).OnOneLine(spec.given(), [](const v1::Predictor& predictor) {
      return JsonString(predictor.column().name());
    });
  }
  if (!HasFactors(spec)) return;
  out.Key("levels").OnLines("{}", [&] {
    for (const v1::Predictor& predictor : spec.given()) {
      if (predictor.is_factor())
        out.Key(predictor.column().name()).OnOneLine(predictor.levels(), JsonString);
    }
  });
}

void WriteMembers(const v1::ModelSpec& spec, JsonWriter& out);

void WriteNode(const v1::ModelSpec& spec, JsonWriter& out) {
  out.OnLines("{}", [&] { WriteMembers(spec, out); });
}

void WriteMembers(const v1::ModelSpec& spec, JsonWriter& out) {
  WriteFamilyAndColumns(spec, out);
  WritePredictors(spec, out);
  WriteSettings(spec, /*constraints=*/false, out);
  for (const auto* values : {&spec.parameters(), &spec.priors()}) {
    for (const v1::Parameter& parameter : *values) {
      if (parameter.name() == "coefficients")
        out.Key("terms").OnOneLine(TermNames(spec), JsonString);
      WriteParameter(parameter, out);
    }
  }
  WriteSettings(spec, /*constraints=*/true, out);
  WriteChildren(spec, out, [&](int k) { WriteNode(spec.children(k), out); });
}

// The values of `tree`, laid out like the model `spec`.
void WriteTree(const v1::ModelSpec& spec, const v1::ModelSpec& tree, JsonWriter& out) {
  out.OnLines("{}", [&] {
    WriteFamilyAndColumns(spec, out);
    for (const v1::Parameter& parameter : tree.parameters()) WriteParameter(parameter, out);
    WriteChildren(spec, out, [&](int k) { WriteTree(spec.children(k), tree.children(k), out); });
  });
}

void WriteUncertainty(const v1::ModelSpec& spec, const v1::Uncertainty& uncertainty,
                      JsonWriter& out) {
  out.Key("method").Put(JsonString(NameOfMethod(uncertainty.method())));
  out.Key("level").Put(FormatNumber(uncertainty.level()));
  if (uncertainty.replicates() > 0)
    out.Key("replicates").Put(absl::StrCat(uncertainty.replicates()));
  WriteTree(spec, spec, out.Key("estimates"));
  WriteTree(spec, uncertainty.standard_errors(), out.Key("standard_errors"));
  WriteTree(spec, uncertainty.lower(), out.Key("lower"));
  WriteTree(spec, uncertainty.upper(), out.Key("upper"));
}

void WriteRunning(const RunningStatistics& running, JsonWriter& out) {
  out.Key("updates").Put(absl::StrCat(running.updates));
  out.Key("rows").Put(FormatNumber(running.rows));
  out.Key("effective_rows").Put(FormatNumber(running.effective_rows));
  out.Key("columns").OnLines("{}", [&] {
    for (const auto& [name, column] : running.columns) {
      const std::array moments = {column.mean, column.variance, column.resolution};
      out.Key(name).OnOneLine(std::span(moments).first(column.resolution > 0 ? 3 : 2),
                              FormatNumber);
    }
  });
  out.Key("statistics").OnLines("[]", [&] {
    for (const std::vector<double>& sums : running.nodes)
      out.NextItem().OnOneLine(sums, FormatNumber);
  });
  if (!running.checksums.empty()) out.Key("checksums").OnOneLine(running.checksums, FormatNumber);
}

void WriteHead(JsonWriter& out) {
  out.Key("format").Put(JsonString(kModelFileFormat));
  out.Key("version").Put(absl::StrCat(kModelFileVersion));
}

void WriteFittedData(const v1::FittedData& fitted_data, JsonWriter& out) {
  if (fitted_data.ByteSizeLong() == 0) return;
  out.Key("fitted_data")
      .Put(absl::StrReplaceAll(FittedDataAsJson(fitted_data).dump(2), {{"\n", out.line_start()}}));
}

void WriteModel(const v1::ModelSpec& spec, const RunningStatistics& running,
                const v1::FittedData& fitted_data, const v1::Uncertainty* uncertainty,
                JsonWriter& out) {
  out.OnLines("{}", [&] {
    WriteHead(out);
    WriteMembers(spec, out);
    WriteFittedData(fitted_data, out);
    if (uncertainty != nullptr)
      out.Key("uncertainty").OnLines("{}", [&] { WriteUncertainty(spec, *uncertainty, out); });
    if (!running.nodes.empty())
      out.Key("running").OnLines("{}", [&] { WriteRunning(running, out); });
  });
}

void WriteGroup(const ModelFile& group, JsonWriter& out) {
  out.OnLines("{}", [&] {
    out.Key("by").Put(JsonString(group.by));
    WriteModel(group.spec, group.running, group.fitted_data,
               group.uncertainty ? &*group.uncertainty : nullptr, out.Key("model"));
  });
}

}  // namespace

void WriteModelFile(const v1::ModelSpec& spec, const RunningStatistics& running,
                    const v1::FittedData& fitted_data,
                    absl::FunctionRef<bool(absl::string_view)> write,
                    const v1::Uncertainty* uncertainty) {
  JsonWriter out(write);
  WriteModel(spec, running, fitted_data, uncertainty, out);
  out.Put("\n");
  out.Flush();
}

void WriteModelFileOfGroups(const std::string& column, const v1::FittedData& fitted_data,
                            absl::FunctionRef<std::optional<ModelFile>()> next_group,
                            absl::FunctionRef<bool(absl::string_view)> write) {
  JsonWriter out(write);
  out.OnLines("{}", [&] {
    WriteHead(out);
    out.Key("by").Put(JsonString(column));
    WriteFittedData(fitted_data, out);
    out.Key("groups").OnLines("[]", [&] {
      while (const std::optional<ModelFile> group = next_group())
        WriteGroup(*group, out.NextItem());
    });
  });
  out.Put("\n");
  out.Flush();
}

}  // namespace emfold
