// Decodable is the role of a node whose hidden states generate the steps of a sequence, and a
// Decoder reads out its results. Scoring asks the root, through Evaluator::Decode, for each step's
// likeliest state and posteriors. hidden/hmm_decoder.h has the implementation.
#ifndef EMFOLD_WORKER_MODEL_NODE_DECODER_H_
#define EMFOLD_WORKER_MODEL_NODE_DECODER_H_

#include <array>
#include <memory>

#include "worker/kernels/tile.h"
#include "worker/model/node/block.h"
#include "worker/model/node/frame.h"

namespace emfold {

// Gives the results for the steps of a block's sequences one page at a time, from the last page to
// the first, so that the results of a long sequence are never all in memory.
class Decoder {
 public:
  struct Options {
    // If true, a step's posteriors depend only on the steps up to it (filtering). Otherwise they
    // depend on the whole sequence (smoothing), and the states are the Viterbi path.
    bool filtered = false;
    // With `filtered`: predicts the state this many steps later.
    int steps_ahead = 0;
    // If false, smoothing gives only the posteriors, and no states or log-densities.
    bool finds_path = true;
  };

  struct Page {
    Block steps;
    // The log-density of each step, given the earlier steps.
    std::array<double, kBlockRows> log_densities;
    // -1 where the steps that the result depends on have probability 0.
    std::array<int, kBlockRows> states;
    ConstTile posteriors;
    // Whether the step comes before its sequence has enough lags, and so is only a predictor. Its
    // log-density and its posteriors are then 0, and its state is -1.
    std::array<bool, kBlockRows> is_lag;
  };

  virtual ~Decoder() = default;
  // Returns null when there are no more pages. A page is valid until the next call.
  virtual const Page* Previous() = 0;
};

class Decodable {
 public:
  virtual ~Decodable() = default;

  // Decodes with the first copy. Score need not have run. The frame's arrays must outlive the
  // decoder.
  virtual std::unique_ptr<Decoder> Decode(const Frame& frame, Decoder::Options options) const = 0;
  // For a block that is one segment of a sequence, again with the first copy.
  virtual Transfer Cross(const Frame& frame, Transfer::Kind kind, Segment segment) const = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_DECODER_H_
