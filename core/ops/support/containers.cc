#include "core/ops/support/containers.h"

#include <map>
#include <typeinfo>

#include "base/limits.h"

namespace tensorweir {

absl::Status CheckContainerSize(int64_t size) {
  if (size < 0) return InvalidArgument("a size must not be negative, but is ", size);
  if (size > kMaxContainerSize)
    return ResourceExhausted("would hold ", size, " elements, and the limit is ",
                             kMaxContainerSize);
  // The executor charges for it only once it exists.
  const int64_t quota = Account::Current().limits.host_bytes;
  if (size <= quota / int64_t{sizeof(Value)}) return absl::OkStatus();
  return ResourceExhausted(size, " elements would pass the tenant's quota of ", quota, " bytes");
}

absl::Status Container::Admit(const Value& item) {
  if (item.object == nullptr) return absl::OkStatus();
  if (item.object->nesting() >= limits.nesting)
    return InvalidArgument("cannot hold a stack, or lists nested ", limits.nesting,
                           " deep (--max_nesting)");
  depth = std::max(depth, item.object->nesting() + 1);
  return absl::OkStatus();
}

namespace {

// A list can hold another many times over, so results are memoized to keep the work linear.
using Pair = std::pair<const Object*, const Object*>;
using Results = std::map<Pair, Value>;

absl::StatusOr<Value> ZerosLike(HostCall& call, const Value& value, Results& results) {
  if (value.tensor) {
    ASSIGN_OR_RETURN(Tensor zeros, call.MakeZeros(value.tensor.type()));
    return Value{std::move(zeros)};
  }
  const auto* container = dynamic_cast<const Container*>(value.object.get());
  if (container == nullptr) return value;
  Value& result = results[{container, nullptr}];
  if (result.is_dead()) {
    const std::shared_ptr<Container> zeros = container->Clone();
    for (Value& item : zeros->items) {
      ASSIGN_OR_RETURN(item, ZerosLike(call, item, results));
    }
    result.object = zeros;
  }
  return result;
}

absl::Status AddItems(HostCall& call, Container& sum, const Container& other, Results& results);

absl::StatusOr<Value> Add(HostCall& call, const Value& a, const Value& b, Results& results) {
  if (a.is_dead() || b.is_dead()) return a.is_dead() ? b : a;
  // A value that has no gradient is only a placeholder in the gradient of an optional.
  if (a.tensor ? !kArithmeticTypes.contains(a.tensor.dtype())
               : a.object->dtype() == DType::kResource)
    return a;
  if (a.tensor && b.tensor) {
    ASSIGN_OR_RETURN(Tensor sum, call.Add(a.tensor, b.tensor));
    return Value{std::move(sum)};
  }
  const auto* x = dynamic_cast<const Container*>(a.object.get());
  const auto* y = dynamic_cast<const Container*>(b.object.get());
  if (x == nullptr || y == nullptr || typeid(*x) != typeid(*y))
    return InvalidArgument("cannot add values of different kinds");
  Value& result = results[{x, y}];
  if (result.is_dead()) {
    const std::shared_ptr<Container> sum = x->Clone();
    RETURN_IF_ERROR(AddItems(call, *sum, *y, results));
    result.object = sum;
  }
  return result;
}

absl::Status AddItems(HostCall& call, Container& sum, const Container& other, Results& results) {
  if (auto* list = dynamic_cast<TensorList*>(&sum)) {
    const auto& second = static_cast<const TensorList&>(other);
    if (list->element_dtype != second.element_dtype)
      return InvalidArgument("cannot add lists of ", list->element_dtype, " and ",
                             second.element_dtype);
    ASSIGN_OR_RETURN(list->element_shape, MergeShapes(list->element_shape, second.element_shape));
  }
  if (sum.items.size() != other.items.size())
    return InvalidArgument("cannot add ", sum.items.size(), " elements to ", other.items.size());
  sum.depth = std::max(sum.depth, other.depth);
  for (size_t i = 0; i < sum.items.size(); ++i) {
    ASSIGN_OR_RETURN(sum.items[i], Add(call, sum.items[i], other.items[i], results));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Value> ZerosLike(HostCall& call, const Value& value) {
  Results results;
  return ZerosLike(call, value, results);
}

absl::StatusOr<Value> AddValues(HostCall& call, const Value& a, const Value& b) {
  Results results;
  return Add(call, a, b, results);
}

}  // namespace tensorweir
