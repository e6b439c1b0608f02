#pragma once

#include <map>
#include <vector>

#include "core/ops/support/host_call.h"

namespace tensorweir {

// Numbered tensors, each written once, that last for one run. They may be on any device.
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
  // An element that was never written is zeros, if its shape is known.
  absl::StatusOr<Tensor> Read(int64_t index);
  // The array in which one gradient computation, `source`, adds up this one's gradients.
  absl::StatusOr<std::shared_ptr<TensorArray>> Gradient(const std::string& source,
                                                        const Dims& leading);

 private:
  struct Slot {
    Tensor value;
    std::optional<Dims>
        shape;  // Known once it, or the element that it is the gradient of, is written.
    bool read = false;
  };

  Options options_;
  std::vector<Slot> slots_;
  int order_ = 0;  // Of the derivative that it holds. Above zero, writes add up.
  bool has_added_ = false;
  std::map<std::string, std::shared_ptr<TensorArray>> gradients_;
};

}  // namespace tensorweir
