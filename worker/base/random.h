// Random numbers that depend only on a seed and some keys, so that every rank and thread draws the
// same values for the same row. The generator is SplitMix64 (Steele, Lea and Flood, "Fast
// splittable pseudorandom number generators", 2014).
#ifndef EMFOLD_WORKER_BASE_RANDOM_H_
#define EMFOLD_WORKER_BASE_RANDOM_H_

#include <cstdint>
#include <limits>

namespace emfold {

// SplitMix64's finaliser: a bijection in which each input bit affects every output bit.
constexpr uint64_t Scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30U)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31U);
}

// A UniformRandomBitGenerator that can be split by key:
//   KeyedRandom(seed).For(start).For(observation).Uniform()
class KeyedRandom {
 public:
  using result_type = uint64_t;

  explicit constexpr KeyedRandom(uint64_t seed) : state_(Scramble(seed + kStep)) {}

  // Returns an independent generator for one start, node or row. This one does not advance.
  [[nodiscard]] constexpr KeyedRandom For(uint64_t key) const {
    return KeyedRandom(state_ ^ Scramble(key + kStep));
  }

  constexpr uint64_t operator()() { return Scramble(state_ += kStep); }
  // Returns the draw that follows `skipped` others, without advancing. It is a third of the work of
  // For(key)().
  constexpr uint64_t At(uint64_t skipped) const {
    return Scramble(state_ + ((skipped + 1) * kStep));
  }

  // Returns a uniform draw from the open interval (0, 1).
  constexpr double Uniform() { return (static_cast<double>((*this)() >> 12U) + 0.5) * 0x1p-52; }

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return std::numeric_limits<uint64_t>::max(); }

 private:
  static constexpr uint64_t kStep = 0x9E3779B97F4A7C15U;

  uint64_t state_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_RANDOM_H_
