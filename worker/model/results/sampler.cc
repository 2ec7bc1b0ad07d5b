#include "worker/model/results/sampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/imputing/cell_window.h"
#include "worker/model/node/generative.h"

namespace emfold {
namespace {

constexpr int kDefaultLength = 100;

}  // namespace

absl::StatusOr<Sampler> Sampler::Begin(std::shared_ptr<const Distribution> distribution,
                                       const v1::SampleRequest& request) {
  if (request.rows() < 0) return BadInput("--rows must be 0 or more, not ", request.rows());
  if (request.has_length() && request.length() < 1)
    return BadInput("--length must be 1 or more, not ", request.length());
  Sampler sampler(std::move(distribution), request);
  const int depth = std::ranges::max(sampler.columns_, {}, &Column::level).level;
  if (depth > 2)
    return BadInput("sequences nest at most 2 deep, as groups of rows that hold lists");
  if (depth == 0 && request.has_length())
    return BadInput("--length is for sequences, and this model has none; leave it out");
  sampler.steps_are_rows_ = depth > (request.as_lists() ? 1 : 0);
  if (depth == 1 && sampler.steps_are_rows_)
    sampler.default_length_ = std::min(sampler.default_length_, request.rows());
  return sampler;
}

Sampler::Sampler(std::shared_ptr<const Distribution> distribution, const v1::SampleRequest& request)
    : distribution_(std::move(distribution)),
      seed_(request.seed()),
      default_length_(request.has_length() ? request.length() : kDefaultLength),
      rows_left_(request.rows()) {
  const std::vector<Input>& inputs = distribution_->model()->inputs();
  absl::flat_hash_map<std::string, int> column_of_name;
  absl::flat_hash_set<std::string> described;
  absl::flat_hash_map<std::string, int> outermost_level;
  for (const Input& input : inputs) {
    if (input.use.as_lengths) continue;
    if (!input.is_predictor) described.insert(input.use.column);
    int& level = outermost_level.try_emplace(input.use.column, input.use.level).first->second;
    level = std::min(level, input.use.level);
  }
  for (const Input& input : inputs) {
    Draw::Target target = {.column = static_cast<int>(columns_.size()),
                           .level = input.use.level,
                           .is_described = described.contains(input.use.column)};
    // A predictor that is read once for a sequence has that value at each of its steps.
    if (input.is_predictor) target.level = outermost_level.at(input.use.column);
    if (!input.use.as_lengths)
      target.column = column_of_name.try_emplace(input.use.column, target.column).first->second;
    if (target.column == std::ssize(columns_))
      columns_.push_back({.name = input.use.column, .is_hidden = input.use.as_lengths});
    Column& column = columns_[target.column];
    column.level = std::max(column.level, target.level);
    column.as_text = column.as_text || input.use.as_labels;
    column.has_words = column.has_words || HasWords(input);
    targets_.push_back(target);
  }
}

int64_t Sampler::WorkingBytes(int64_t bytes) const {
  // A cell counts as 8 bytes or more in a batch. As text in a message it takes this much.
  constexpr double kBytesForText = 64;
  double of_observation = 0;
  double of_row = 0;
  bool has_text = false;
  for (const Column& column : columns_) {
    const auto cells = [this](int levels) {
      return std::pow(default_length_, std::max(levels, 0));
    };
    of_observation += cells(column.level);
    of_row += cells(column.level - (steps_are_rows_ ? 1 : 0));
    has_text = has_text || column.as_text;
  }
  const double of_batch = std::min(of_row * static_cast<double>(rows_left_),
                                   of_row + (static_cast<double>(bytes) / sizeof(double)));
  const auto at_most = [](double cells) { return std::min<double>(cells, Draw::kMaxCells); };
  return std::llround((at_most(of_observation) * sizeof(DrawnValue)) +
                      (at_most(of_batch) * (has_text ? kBytesForText : 2 * sizeof(double))));
}

absl::StatusOr<v1::Table> Sampler::Next(size_t bytes) {
  v1::Table table;
  if (steps_are_rows_) {
    std::string& name = *table.add_columns()->mutable_name() = "sequence";
    while (std::ranges::count(columns_, name, &Column::name) > 0) name += "_id";
  }
  for (const Column& column : columns_) {
    if (column.is_hidden) continue;
    v1::TableColumn& added = *table.add_columns();
    added.set_name(column.name);
    added.set_is_text(column.has_words);
  }
  for (size_t added = 0; added < bytes && rows_left_ > 0; --rows_left_, ++steps_left_.begin) {
    if (steps_left_.empty()) EMFOLD_RETURN_IF_ERROR(DrawObservation());
    added += AddRow(table);
  }
  return table;
}

absl::Status Sampler::DrawObservation() {
  drawn_.assign(columns_.size(), {});
  Draw draw(distribution_->parameters().data(), distribution_->coefficients().data(),
            KeyedRandom(seed_).For(observations_++), default_length_, targets_, drawn_);
  distribution_->model()->root().generative().Sample(0, draw);
  if (draw.is_too_long())
    return BadInput("a sampled observation may have at most ", Draw::kMaxCells,
                    " cells; use a smaller --length");
  // An empty sequence gets a row of missing cells.
  steps_left_ = {.begin = 0, .end = 1};
  for (const DrawnValue& value : drawn_) {
    if (steps_are_rows_) steps_left_.end = std::max(steps_left_.end, std::ssize(value.items));
  }
  return absl::OkStatus();
}

size_t Sampler::AddRow(v1::Table& table) const {
  auto to = table.mutable_columns()->begin();
  if (steps_are_rows_) (to++)->add_numbers(static_cast<double>(observations_));
  const DrawnValue missing;
  size_t bytes = 0;
  for (size_t j = 0; j < columns_.size(); ++j) {
    const Column& column = columns_[j];
    if (column.is_hidden) continue;
    const DrawnValue* value = &drawn_[j];
    if (steps_are_rows_ && value->is_list)
      value = steps_left_.begin < std::ssize(value->items) ? &value->items[steps_left_.begin]
                                                           : &missing;
    if (column.level > (steps_are_rows_ ? 1 : 0)) {
      to->add_list_lengths(value->is_list ? static_cast<int>(value->items.size()) : -1);
      for (const DrawnValue& item : value->items) bytes += AddCell(column, item.cell, *to);
    } else {
      bytes += AddCell(column, value->cell, *to);
    }
    bytes += sizeof(double);
    ++to;
  }
  return bytes;
}

size_t Sampler::AddCell(const Column& column, DrawnCell cell, v1::TableColumn& to) {
  if (!column.as_text) {
    to.add_numbers(cell.number);
    return sizeof(double);
  }
  std::string& text = *to.add_texts();
  if (cell.label != nullptr) text = *cell.label;
  if (!std::isnan(cell.number)) text = FormatNumber(cell.number);
  return text.size() + 4;
}

}  // namespace emfold
