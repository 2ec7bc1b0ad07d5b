#ifndef EMFOLD_PROTO_CPP_SUPPORT_DESCRIPTOR_H_
#define EMFOLD_PROTO_CPP_SUPPORT_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace emfold {

// Owns a file descriptor, or none if the number is negative.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

}  // namespace emfold

#endif  // EMFOLD_PROTO_CPP_SUPPORT_DESCRIPTOR_H_
