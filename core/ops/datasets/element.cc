#include "core/ops/datasets/element.h"

#include "absl/strings/cord.h"
#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir::tf_data {
namespace {

constexpr std::string_view kEndOfDataMark = "tensorweir/end_of_data";

int64_t OverheadOf(const Element& element) {
  return int64_t{sizeof(Element)} + std::ssize(element) * int64_t{sizeof(Value) + sizeof(Buffer)};
}

}  // namespace

absl::Status ElementQueue::Push(Element element) {
  bytes_ += OverheadOf(elements_.emplace_back(std::move(element)));
  return charge_.Set(bytes_);
}

Element ElementQueue::Take(int64_t position) {
  elements_[position].swap(elements_.front());
  Element element = std::move(elements_.front());
  elements_.pop_front();
  bytes_ -= OverheadOf(element);
  charge_.Remove(std::max<int64_t>(charge_.bytes() - bytes_, 0));
  return element;
}

void ElementQueue::Clear() {
  elements_.clear();
  bytes_ = 0;
  charge_.Remove(charge_.bytes());
}

bool IsInterruption(const absl::Status& status) {
  return !status.ok() && (absl::IsDeadlineExceeded(status) || absl::IsCancelled(status) ||
                          absl::IsAborted(status) || IsOutOfMemory(status));
}

absl::Status EndOfData() {
  // Some programs look for TensorFlow's words.
  absl::Status status = absl::OutOfRangeError("End of sequence");
  status.SetPayload(kEndOfDataMark, absl::Cord());
  return status;
}

bool IsEndOfData(const absl::Status& status) {
  return status.GetPayload(kEndOfDataMark).has_value();
}

absl::Status CheckElement(const Node& node, const Element& element) {
  const auto& types = node.attr<std::vector<DType>>("output_types");
  const auto& shapes = node.attr<std::vector<PartialShape>>("output_shapes");
  REQUIRE(element.size() == types.size(), "the element has ", element.size(),
          " components, but 'output_types' has ", types.size());
  for (size_t i = 0; i < types.size(); ++i) {
    const Tensor& tensor = element[i].tensor;
    const DType dtype = tensor ? tensor.dtype() : element[i].object->dtype();
    REQUIRE(dtype == types[i], "component ", i, " is ", dtype, ", not ", types[i]);
    REQUIRE(!tensor || shapes.size() != types.size() || shapes[i].IsCompatible(tensor.shape()),
            "component ", i, " has shape ", ShapeString(tensor.shape()), ", not ", shapes[i]);
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> CountRows(std::span<const Value> components) {
  int64_t rows = 0;
  for (size_t i = 0; i < components.size(); ++i) {
    const Tensor& tensor = components[i].tensor;
    const auto* batch = dynamic_cast<const VariantBatch*>(components[i].object.get());
    REQUIRE(batch != nullptr || (tensor && !tensor.shape().empty()), "component ", i,
            " is a scalar, but must have rows");
    const int64_t own = batch != nullptr ? std::ssize(batch->items) : tensor.shape()[0];
    REQUIRE(i == 0 || own == rows, "component ", i, " has ", own, " rows, but the first has ",
            rows);
    rows = own;
  }
  return rows;
}

Element RowOf(std::span<const Value> components, int64_t row) {
  Element element;
  element.reserve(components.size());
  for (const Value& component : components) {
    element.push_back(component.tensor
                          ? Value{Row(component.tensor, row)}
                          : static_cast<const VariantBatch&>(*component.object).items[row]);
  }
  return element;
}

}  // namespace tensorweir::tf_data
