// The key under which a plan is cached.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/tensor/variable.h"

namespace tensorweir {

// Spells out what a plan was compiled for. Different sequences of parts give different bytes.
class PlanKey {
 public:
  PlanKey() { bytes_.reserve(256); }

  void Add(int64_t number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number));
  }
  void Add(const void* identity) { Add(reinterpret_cast<intptr_t>(identity)); }
  void Add(std::string_view text) {
    Add(std::ssize(text));
    bytes_.append(text);
  }
  void Add(const TensorType& type) {
    Add(static_cast<int64_t>(type.dtype));
    Add(std::ssize(type.shape));
    for (int64_t size : type.shape) Add(size);
  }
  void Add(const std::vector<bool>& flags) {
    Add(std::ssize(flags));
    bytes_.append(flags.begin(), flags.end());
  }
  // Adds what Compile specializes on: a tensor's type, or an object's type and which variable it
  // is.
  void Add(const Value& value) {
    if (value.tensor) return Add(value.tensor.type());
    Add(int64_t{-1});
    Add(static_cast<int64_t>(value.is_dead() ? DType::kInvalid : value.object->dtype()));
    Add(dynamic_cast<const Variable*>(value.object.get()));
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

}  // namespace tensorweir
