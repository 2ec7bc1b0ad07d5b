#include "worker/model/uncertainty/minimal_coordinates.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "worker/model/compiled/free_coordinates.h"
#include "worker/model/compiled/linear_blocks.h"

namespace emfold {
namespace {

// A term may hardly vary among one component's rows. A step of its slope must be small for the rows
// of the other components too.
void ScaleSlopesByAllRows(const Model& model, std::span<const double> estimate,
                          std::span<double> sensitivities) {
  absl::flat_hash_map<const Node*, std::vector<double>> greatest_variances;
  for (const Unit& unit : model.units()) {
    const std::optional<LinearBlocks> linear = LinearBlocks::Of(unit);
    if (!linear) continue;
    std::vector<double>& greatest = greatest_variances[unit.node];
    greatest.resize(linear->terms());
    for (int64_t term = 0; term < linear->terms(); ++term)
      greatest[term] = std::max(greatest[term], estimate[linear->VarianceAt(term)]);
  }
  for (const Unit& unit : model.units()) {
    const std::optional<LinearBlocks> linear = LinearBlocks::Of(unit);
    if (!linear) continue;
    for (int64_t term = 0; term < linear->terms(); ++term) {
      const double deviation = std::sqrt(greatest_variances[unit.node][term]);
      for (int64_t k = 0; k < linear->outputs(); ++k)
        sensitivities[linear->SlopeAt(term, k)] = deviation * sensitivities[linear->InterceptAt(k)];
    }
  }
}

// Each parameter of the group once, with the blocks that are tied to it.
std::vector<MinimalCoordinates::FreeBlock> DistinctBlocks(const Model& model,
                                                          const UnitGroup& group) {
  std::vector<MinimalCoordinates::FreeBlock> distinct;
  const std::span<const ParameterBlock> of_first = model.units()[group.units[0]].blocks;
  for (const ParameterBlock& block : of_first) distinct.push_back({.block = &block});
  for (const int other : std::span(group.units).subspan(1)) {
    for (const ParameterBlock& block : model.units()[other].blocks) {
      const auto same = std::ranges::find(
          of_first, block.info.name, [](const ParameterBlock& each) { return each.info.name; });
      const auto index = static_cast<int>(same - of_first.begin());
      if (same != of_first.end() && group.tied.Has(index)) {
        distinct[index].tied.push_back(&block);
      } else {
        distinct.push_back({.block = &block});
      }
    }
  }
  return distinct;
}

}  // namespace

MinimalCoordinates::MinimalCoordinates(const Model& model, std::vector<double> estimate,
                                       const std::vector<bool>& is_held)
    : model_(model), estimate_(std::move(estimate)), free_(ToFree(model, estimate_)) {
  std::vector<double> sensitivities = Sensitivities(model, estimate_);
  ScaleSlopesByAllRows(model, estimate_, sensitivities);
  const auto stays = [&is_held](const ParameterBlock* block) {
    return block->is_fixed || block->info.is_summary() || is_held[block->unit];
  };
  const auto has_chart = [&model](const ParameterBlock* block) {
    return model.units()[block->unit].shares_form && block->info.role == ParameterRole::kSpread;
  };
  for (const UnitGroup& group : model.groups()) {
    for (FreeBlock& each : DistinctBlocks(model, group)) {
      if (!has_chart(each.block) && !stays(each.block) && std::ranges::none_of(each.tied, stays))
        AddBlock(std::move(each), sensitivities);
    }
  }
  for (const Unit& unit : model.units()) CentreIntercept(unit);
  plain_size_ = size();
  for (const FormGroup& group : model.form_groups()) {
    if (std::ranges::none_of(group.covariances, [&](const FormGroup::Blocks& blocks) {
          return std::ranges::any_of(blocks, stays);
        }))
      AddChart(group);
  }
}

void MinimalCoordinates::AddChart(const FormGroup& group) {
  const ParameterBlock* first = group.covariances[0][0];
  for (const double scale : charts_.emplace_back(group, estimate_).scales())
    coordinates_.push_back({.block = first, .position = first->offset, .scale = scale});
  for (const FormGroup::Blocks& blocks : group.covariances)
    blocks_.push_back({.block = blocks[0], .tied = {blocks.begin() + 1, blocks.end()}});
}

void MinimalCoordinates::AddBlock(FreeBlock free_block, std::span<const double> sensitivities) {
  const ParameterBlock& block = *free_block.block;
  const Manifold& manifold = block.info.manifold();
  const std::vector<int64_t> entries =
      manifold.MinimalEntries(block.In(std::span<const double>(estimate_)), block.info.width());
  for (const int64_t entry : entries) {
    const int64_t position = block.offset + entry;
    double scale = manifold.is_logarithmic() ? 1 : 1 / sensitivities[position];
    if (!std::isnormal(scale)) scale = std::max(1.0, std::abs(free_[position]));
    coordinates_.push_back({.block = &block, .position = position, .scale = scale});
  }
  if (!entries.empty()) blocks_.push_back(std::move(free_block));
}

const MinimalCoordinates::FreeBlock* MinimalCoordinates::Find(const ParameterBlock& block) const {
  const auto found = std::ranges::find_if(blocks_, [&block](const FreeBlock& each) {
    return each.block == &block || std::ranges::count(each.tied, &block) > 0;
  });
  return found == blocks_.end() ? nullptr : &*found;
}

void MinimalCoordinates::CentreIntercept(const Unit& unit) {
  const std::optional<LinearBlocks> linear = LinearBlocks::Of(unit);
  if (!linear) return;
  const FreeBlock* intercept = Find(linear->intercept());
  const FreeBlock* slopes = Find(linear->slopes());
  // A tied intercept is centred once, by the first unit that has it.
  if (intercept == nullptr || slopes == nullptr || intercept->block != &linear->intercept()) return;
  const int64_t to_shared = slopes->block->offset - linear->slopes().offset;
  for (int64_t term = 0; term < linear->terms(); ++term) {
    for (int64_t k = 0; k < linear->outputs(); ++k) {
      centrings_.push_back({.intercept = linear->InterceptAt(k),
                            .slope = linear->SlopeAt(term, k) + to_shared,
                            .mean = estimate_[linear->MeanAt(term)]});
    }
  }
}

std::vector<double> MinimalCoordinates::Origin() const {
  std::vector<double> point(coordinates_.size());
  for (int j = 0; j < plain_size_; ++j) point[j] = free_[coordinates_[j].position];
  return point;
}

std::vector<double> MinimalCoordinates::FreeAt(std::span<const double> point) const {
  std::vector<double> free = free_;
  for (int j = 0; j < plain_size_; ++j) free[coordinates_[j].position] = point[j];
  for (const auto& [intercept, slope, mean] : centrings_)
    free[intercept] -= mean * (free[slope] - free_[slope]);
  return free;
}

std::vector<double> MinimalCoordinates::ParametersAt(std::span<const double> point) const {
  const std::vector<double> free = FreeAt(point);
  std::vector<double> parameters = estimate_;
  for (const FreeBlock& each : blocks_) {
    const std::span<double> values = each.block->In(std::span(parameters));
    FromFree(*each.block, each.block->In(std::span(free)), values);
    for (const ParameterBlock* tied : each.tied)
      std::ranges::copy(values, parameters.begin() + tied->offset);
  }
  for (size_t first = plain_size_; const FormChart& chart : charts_) {
    chart.Write(point.subspan(first, chart.scales().size()), parameters);
    first += chart.scales().size();
  }
  return parameters;
}

std::vector<double> MinimalCoordinates::GradientAt(std::span<const double> point,
                                                   std::span<const double> parameters,
                                                   std::span<const double> gradient) const {
  const std::vector<double> free = FreeAt(point);
  std::vector<double> by_free(free.size());
  for (const FreeBlock& each : blocks_) {
    const ParameterBlock& block = *each.block;
    const std::span<double> own = block.In(std::span(by_free));
    std::ranges::copy(block.In(gradient), own.begin());
    block.info.manifold().GradientToFree(block.In(std::span(free)), block.In(parameters),
                                         block.info.width(), own);
  }
  for (const auto& [intercept, slope, mean] : centrings_)
    by_free[slope] -= mean * by_free[intercept];
  std::vector<double> by_coordinates(plain_size_);
  for (int j = 0; j < plain_size_; ++j) by_coordinates[j] = by_free[coordinates_[j].position];
  for (const FormChart& chart : charts_) {
    const std::vector<double> own =
        chart.GradientAt(point.subspan(by_coordinates.size(), chart.scales().size()), gradient);
    by_coordinates.insert(by_coordinates.end(), own.begin(), own.end());
  }
  return by_coordinates;
}

}  // namespace emfold
