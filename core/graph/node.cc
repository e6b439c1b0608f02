#include "core/graph/node.h"

namespace tensorweir {

const TensorInfo& Edge::info() const {
  static const auto* const nothing = new TensorInfo;
  if (node->op == nullptr) return *nothing;
  const std::vector<TensorInfo>* refined = node->refinement.outputs.load(std::memory_order_acquire);
  return (refined != nullptr ? *refined : node->outputs)[port];
}

std::vector<std::string_view> Node::callees() const {
  std::vector<std::string_view> names;
  for (const Attr& attr : attrs) {
    if (const auto* function = std::get_if<FunctionRef>(&attr)) names.push_back(function->name);
    if (const auto* list = std::get_if<std::vector<FunctionRef>>(&attr)) {
      for (const FunctionRef& function : *list) names.push_back(function.name);
    }
  }
  return names;
}

NamedAttrs Node::named_attrs() const {
  NamedAttrs named;
  for (size_t i = 0; i < attrs.size(); ++i) named.emplace_back(op->attrs[i].name, attrs[i]);
  return named;
}

std::string Edge::name() const { return absl::StrCat(node->name, ":", port); }

int64_t Node::CountOf(const ArgDef& arg) const {
  if (arg.count_attr >= 0) return std::get<int64_t>(attrs[arg.count_attr]);
  if (arg.type_attr < 0) return 1;
  const auto* list = std::get_if<std::vector<DType>>(&attrs[arg.type_attr]);
  return list == nullptr ? 1 : std::ssize(*list);
}

const ArgDef& Node::FindArg(const std::vector<ArgDef>& args, int64_t index) const {
  for (const ArgDef& arg : args) {
    index -= CountOf(arg);
    if (index < 0) return arg;
  }
  return args.back();
}

}  // namespace tensorweir
