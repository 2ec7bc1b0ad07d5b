#include "worker/passes/pattern_pass.h"

#include <vector>

#include "worker/model/results/pattern_counts.h"

namespace emfold {
namespace {

class PatternPass final : public Pass {
 public:
  PatternPass(const OpenModel& open, const Command::CountPatterns& command)
      : open_(open),
        layout_(std::vector<int>(command.inputs().begin(), command.inputs().end()),
                std::vector<int>(command.levels().begin(), command.levels().end()),
                command.capacity()) {}

  int64_t size() const override { return layout_.size(); }

  absl::Status Run(Range observations, int /*thread*/, std::span<double> result) const override {
    layout_.Count(open_.bound(), observations, result);
    return absl::OkStatus();
  }

  void Combine(std::span<double> left, std::span<const double> right) const override {
    layout_.Merge(left, right);
  }

 private:
  const OpenModel& open_;
  PatternCounts layout_;
};

}  // namespace

std::unique_ptr<Pass> MakePatternPass(const OpenModel& open,
                                      const Command::CountPatterns& command) {
  return std::make_unique<PatternPass>(open, command);
}

}  // namespace emfold
