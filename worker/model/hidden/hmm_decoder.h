// The Decoder of an `hmm`, which Hmm::Decode makes when rows are scored.
//
// By default it gives each step's posteriors from forward-backward, and its state on the Viterbi
// path. With Options::filtered it uses only the forward pass, and gives the likeliest state of each
// step. To predict n steps ahead it multiplies those posteriors by the nth power of the transition
// matrix.
#ifndef EMFOLD_WORKER_MODEL_HIDDEN_HMM_DECODER_H_
#define EMFOLD_WORKER_MODEL_HIDDEN_HMM_DECODER_H_

#include <functional>
#include <memory>

#include "worker/model/hidden/chain.h"
#include "worker/model/hidden/trellis.h"
#include "worker/model/node/decoder.h"
#include "worker/model/node/steps.h"

namespace emfold {

// Options::steps_ahead requires that `emit` gives no transitions.
std::unique_ptr<Decoder> MakeHmmDecoder(const Steps& steps, const Chain& chain,
                                        std::function<Emission(const Block&)> emit,
                                        Decoder::Options options, Trellis& trellis);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_HIDDEN_HMM_DECODER_H_
