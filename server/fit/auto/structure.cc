#include "server/fit/auto/structure.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/fit/auto/family_fit.h"
#include "worker/model/node/setting_names.h"

namespace emfold {
namespace {

// The same covariance in its usual words, for a block of this size.
Covariance Simplified(Covariance covariance, int size, bool is_alone) {
  if (size < 2) {
    const bool is_equal = covariance.factors == 0 && covariance.form[0] == 'E' && !is_alone;
    return {.form = is_equal ? "EII" : "VVI", .has_heavy_tails = covariance.has_heavy_tails};
  }
  if (is_alone) {
    std::ranges::replace(covariance.form, 'E', 'V');
    covariance.ties_loadings = covariance.ties_noise = false;
  }
  return covariance;
}

bool AreIndependentNormals(const Covariance& covariance) {
  return covariance.factors == 0 && covariance.form == "VVI" && !covariance.has_heavy_tails;
}

void WriteCovariance(const Covariance& covariance, bool is_alone, v1::ModelSpec& block) {
  const bool is_t = covariance.has_heavy_tails;
  if (block.columns_size() == 1) {
    block.set_family(is_t ? "student_t" : "gaussian");
    if (covariance.form[0] == 'E') block.add_tie(is_t ? "scale" : "variance");
  } else if (covariance.factors > 0) {
    block.set_family("mvn");
    (*block.mutable_options())[kFactorsSetting] = absl::StrCat(covariance.factors);
    if (covariance.ties_loadings) block.add_tie("loadings");
    if (covariance.ties_noise) block.add_tie("noise");
  } else {
    block.set_family(is_t ? "multivariate_t" : "mvn");
    if (covariance.form != "VVV") (*block.mutable_options())[kFormSetting] = covariance.form;
  }
  if (is_t && !is_alone) block.add_tie("df");
}

OwnParameters FindOwnOfBlock(const Covariance& covariance, int size) {
  const auto unless = [](bool is_shared, int parameters) { return is_shared ? 0 : parameters; };
  if (const int q = covariance.factors; q > 0) {
    return {.count = size + unless(covariance.ties_noise, size) +
                     unless(covariance.ties_loadings, (size * q) - (q * (q - 1) / 2)),
            .order = 1 + unless(covariance.ties_loadings, q)};
  }
  const std::string& form = covariance.form;
  return {.count = size + unless(form[0] != 'V', 1) + unless(form[1] != 'V', size - 1) +
                   unless(form[2] != 'V', size * (size - 1) / 2),
          .order = form[2] == 'V' ? size : 1};
}

}  // namespace

bool IsInBlock(const AutoColumn& column, ColumnFamily family) {
  return column.may_join_block && family == ColumnFamily();
}

int BlockSize(const ComponentModel& model, std::span<const AutoColumn> columns) {
  int size = 0;
  for (size_t j = 0; j < columns.size(); ++j)
    size += IsInBlock(columns[j], model.families[j]) ? 1 : 0;
  return size;
}

v1::ModelSpec WriteComponent(const ComponentModel& model, std::span<const AutoColumn> columns,
                             bool is_alone) {
  const Covariance covariance = Simplified(model.covariance, BlockSize(model, columns), is_alone);
  v1::ModelSpec block;
  std::vector<FamilyOfColumn> others;
  for (size_t j = 0; j < columns.size(); ++j) {
    if (IsInBlock(columns[j], model.families[j]) && !AreIndependentNormals(covariance)) {
      block.add_columns()->set_name(columns[j].name);
    } else {
      others.push_back({.column = &columns[j], .family = model.families[j]});
    }
  }
  v1::ModelSpec record;
  record.set_family("record");
  if (!block.columns().empty()) {
    WriteCovariance(covariance, is_alone, block);
    *record.add_children() = std::move(block);
  }
  for (v1::ModelSpec& field : WriteFields(others)) *record.add_children() = std::move(field);
  if (record.children_size() == 1) return std::move(*record.mutable_children(0));
  return record;
}

OwnParameters FindOwnParameters(const ComponentModel& model, std::span<const AutoColumn> columns) {
  OwnParameters own;
  if (const int size = BlockSize(model, columns); size > 0)
    own = FindOwnOfBlock(Simplified(model.covariance, size, /*is_alone=*/false), size);
  for (size_t j = 0; j < columns.size(); ++j) {
    if (!IsInBlock(columns[j], model.families[j]))
      own.count += CountParameters(model.families[j], columns[j]);
  }
  return own;
}

}  // namespace emfold
