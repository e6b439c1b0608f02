// The variants: lists and optionals. They are values, so one that is shared is never changed.
#pragma once

#include <vector>

#include "core/ops/support/host_call.h"

namespace tensorweir {

// No list, stack or TensorArray may have more elements than this.
inline constexpr int64_t kMaxContainerSize = 1 << 24;
absl::Status CheckContainerSize(int64_t size);

struct Container : Object {
  Container() = default;
  Container(const Container& other) : Object(other), items(other.items), depth(other.depth) {}
  Container& operator=(const Container&) = delete;

  absl::Status Recharge() override {
    return charge.Set(static_cast<int64_t>(items.capacity() * sizeof(Value)));
  }
  DType dtype() const override { return DType::kVariant; }
  int nesting() const override { return depth; }
  virtual std::shared_ptr<Container> Clone() const = 0;
  // Checks and records the nesting of a value. Call it for each one that goes into `items`.
  absl::Status Admit(const Value& item);

  std::vector<Value> items;  // A dead one has not been set.
  int depth = 1;
  Charge charge;
};

template <typename Self>
struct ContainerOf : Container {
  std::shared_ptr<Container> Clone() const override {
    return std::make_shared<Self>(static_cast<const Self&>(*this));
  }

 private:
  friend Self;
  ContainerOf() = default;
};

struct TensorList final : ContainerOf<TensorList> {
  static constexpr std::string_view kNoun = "a list";
  DType element_dtype = DType::kInvalid;
  PartialShape element_shape;
  int64_t capacity = -1;  // A negative capacity is no limit.
};

// An Optional without items has no value.
struct Optional final : ContainerOf<Optional> {
  static constexpr std::string_view kNoun = "an optional";
};

// Holds a vector of variants, which Pack makes and Unpack takes apart.
struct VariantBatch final : ContainerOf<VariantBatch> {
  static constexpr std::string_view kNoun = "a vector of lists";
};

template <typename T>
absl::StatusOr<T*> ObjectAs(const Value& value) {
  if (auto* object = dynamic_cast<T*>(value.object.get())) return object;
  return InvalidArgument("needs ", T::kNoun, ", but was given something else");
}

// Returns the container in `value` for writing, after copying it if anything else holds it.
template <typename T>
absl::StatusOr<T*> Unshared(Value& value) {
  ASSIGN_OR_RETURN(T * container, ObjectAs<T>(value));
  if (value.object.use_count() > 1) value.object = container->Clone();
  return static_cast<T*>(value.object.get());
}

// These work item by item on containers.
absl::StatusOr<Value> ZerosLike(HostCall& call, const Value& value);
absl::StatusOr<Value> AddValues(HostCall& call, const Value& a, const Value& b);

}  // namespace tensorweir
