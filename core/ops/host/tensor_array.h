// The state behind TensorFlow 1's TensorArray ops.
#pragma once

#include <map>
#include <vector>

#include "core/ops/support/host_call.h"

namespace tensorweir {

// Holds numbered tensors, each written once, that last for one run. They may be on any device.
class TensorArray final : public Object {
 public:
  static constexpr std::string_view kNoun = "a TensorArray";

  struct Options {
    DType dtype = DType::kInvalid;
    PartialShape element_shape;
    bool grows = false;
    bool clear_after_read = true;
    bool same_shapes = false;
  };

  explicit TensorArray(Options options) : options_(std::move(options)) {}

  const Options& options() const { return options_; }
  int64_t size() const { return std::ssize(slots_); }
  absl::Status Resize(int64_t size);
  absl::Status CheckType(DType dtype) const;
  // Adds to what is known of the elements' shape.
  absl::Status Narrow(const PartialShape& shape);

  absl::Status Write(HostCall& call, int64_t index, const Tensor& value);
  // Reads an element. One that was never written is zeros, if its shape is known.
  absl::StatusOr<Tensor> Read(int64_t index);
  // Returns the array in which one gradient computation, `source`, adds up this one's gradients.
  absl::StatusOr<std::shared_ptr<TensorArray>> Gradient(const std::string& source,
                                                        const Dims& leading);

 private:
  struct Slot {
    Tensor value;
    std::optional<Dims>
        // The shape is known once this element, or the one that it is the gradient of, is written.
        shape;
    bool read = false;
  };

  Options options_;
  std::vector<Slot> slots_;
  int order_ = 0;  // It holds a derivative of this order. Above zero, writes add up.
  bool has_added_ = false;
  std::map<std::string, std::shared_ptr<TensorArray>> gradients_;
};

}  // namespace tensorweir
