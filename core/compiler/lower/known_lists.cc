#include "core/compiler/lower/known_lists.h"

#include <algorithm>

#include "core/compiler/lower/compile_time_call.h"
#include "core/ops/support/containers.h"
#include "core/ops/support/indexing.h"

namespace tensorweir {

class KnownLists::SymbolicCall final : public CompileTimeCall {
 public:
  SymbolicCall(KnownLists& lists, const Node& node, std::span<Value> inputs,
               std::span<Value> outputs)
      : CompileTimeCall(node, inputs, outputs), lists_(lists) {}

  absl::StatusOr<Tensor> MakeZeros(TensorType type) override {
    RETURN_IF_ERROR(CheckShape(type.dtype, type.shape));
    return lists_.StandIn(Full(lists_.builder_, type.dtype, type.shape, 0));
  }
  absl::StatusOr<Tensor> Add(const Tensor& a, const Tensor& b) override {
    if (a.type() != b.type()) return InvalidArgument("the types differ");
    return lists_.StandIn(lists_.Behind(a) + lists_.Behind(b));
  }
  absl::StatusOr<Tensor> RowOf(const Tensor& whole, int64_t index) override {
    return lists_.StandIn(
        Reshape(Slice(lists_.Behind(whole), 0, index, 1), Tail(whole.shape(), 1)));
  }
  absl::StatusOr<Tensor> Join(TensorType type, std::span<const Tensor> parts) override {
    if (NumElements(type.shape) == 0) return MakeZeros(type);
    std::vector<Array> arrays;
    for (const Tensor& part : parts) arrays.push_back(Flatten(lists_.Behind(part)));
    return lists_.StandIn(Reshape(Concat(arrays, 0), type.shape));
  }

 private:
  KnownLists& lists_;
};

std::optional<Value> KnownLists::Argument(const Node& node, int position, const Symbol& input) {
  const ArgDef& arg = node.input_arg(position);
  if (input.list != nullptr) return Value{.object = input.list};
  if (arg.type_attr >= 0 && (arg.type_attr == node.op->FindAttr("element_dtype") ||
                             arg.type_attr == node.op->FindAttr("Toutput_types")))
    return input.array ? std::optional<Value>({StandIn(*input.array)}) : std::nullopt;
  if (!input.array || !builder_.IsConstant(*input.array) ||
      input.array->size() > Lowering::kMaxKnownItems)
    return std::nullopt;
  const absl::StatusOr<Tensor> value = builder_.ValueOf(*input.array);
  // Any number but a shape's may be the length of a new list.
  const auto is_small = [](int64_t number) { return number <= Lowering::kMaxKnownItems; };
  if (!value.ok() ||
      (arg.name != "element_shape" && !std::ranges::all_of(value->ToInts(), is_small)))
    return std::nullopt;
  return Value{*value};
}

std::optional<Symbols> KnownLists::Evaluate(const Node& node, const HostFunction& function,
                                            const Symbols& inputs) {
  std::vector<Value> arguments;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    std::optional<Value> argument = Argument(node, i, inputs[i]);
    if (!argument) return std::nullopt;
    arguments.push_back(*std::move(argument));
  }
  std::vector<Value> results(node.outputs.size());
  SymbolicCall call(*this, node, arguments, results);
  if (!function(call).ok()) return std::nullopt;
  Symbols outputs;
  for (const Value& result : results) {
    const auto* list = dynamic_cast<const Container*>(result.object.get());
    if (!result.tensor && (list == nullptr || std::ssize(list->items) > Lowering::kMaxKnownItems))
      return std::nullopt;
    outputs.push_back(
        result.tensor ? Symbol::Of(Behind(result.tensor))
                      : Symbol{.dtype = DType::kVariant, .shape = Dims{}, .list = result.object});
  }
  return outputs;
}

int KnownLists::Build(const std::shared_ptr<Object>& list) {
  const std::pair key(list, builder_.guard());
  if (const auto found = built_.find(key); found != built_.end()) return found->second;
  const auto model = std::static_pointer_cast<const Container>(list);
  Instruction step{Host{[model](HostCall& call) {
                          const std::shared_ptr<Container> real = model->Clone();
                          auto input = call.inputs.begin();
                          for (Value& item : real->items) {
                            if (!item.is_dead()) item = std::move(*input++);
                          }
                          call.outputs[0].object = real;
                          return absl::OkStatus();
                        },
                        /*may_be_dead=*/false, /*is_long=*/false, /*reads=*/kIndexTypes}};
  for (const Value& item : model->items) {
    if (item.tensor) step.inputs.push_back(builder_.Whole(Behind(item.tensor)));
    if (item.object != nullptr) step.inputs.push_back({Build(item.object)});
  }
  const std::optional<TensorType> untyped;
  return built_[key] = builder_.Append(std::move(step), {&untyped, 1})[0];
}

Tensor KnownLists::StandIn(const Array& array) {
  const auto token = std::make_shared<Buffer>(HostBlock());
  arrays_[token] = array;
  return {{array.dtype, array.shape()}, token};
}

Array KnownLists::Behind(const Tensor& tensor) {
  const auto found = arrays_.find(tensor.buffer());
  return found == arrays_.end() ? builder_.Constant(tensor) : found->second;
}

}  // namespace tensorweir
