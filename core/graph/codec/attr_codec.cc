#include "core/graph/codec/attr_codec.h"

#include "absl/functional/overload.h"
#include "base/errors.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {
namespace {

using Proto = v1::AttrValue;

// A reference is to a tensor of the same type as far as attributes go.
DType DecodeDType(int type) { return static_cast<DType>(type > 100 ? type - 100 : type); }
v1::DataType EncodeDType(DType type) { return static_cast<v1::DataType>(type); }

absl::StatusOr<Attr> DecodeList(const Proto::ListValue& list, const Attr& kind) {
  const int fields = !list.s().empty() + !list.text().empty() + !list.i().empty() +
                     !list.f().empty() + !list.b().empty() + !list.type().empty() +
                     !list.shape().empty() + !list.tensor().empty() + !list.func().empty();
  if (fields > 1) return InvalidArgument("a list must have elements of one kind");
  if (!list.s().empty()) return std::vector<std::string>(list.s().begin(), list.s().end());
  if (!list.text().empty()) return std::vector<std::string>(list.text().begin(), list.text().end());
  if (!list.f().empty()) return std::vector<float>(list.f().begin(), list.f().end());
  if (!list.i().empty()) {
    if (std::holds_alternative<std::vector<float>>(kind))
      return std::vector<float>(list.i().begin(), list.i().end());
    return Dims(list.i().begin(), list.i().end());
  }
  if (!list.type().empty()) {
    std::vector<DType> types;
    for (int type : list.type()) types.push_back(DecodeDType(type));
    return types;
  }
  if (!list.shape().empty()) {
    std::vector<PartialShape> shapes;
    for (const auto& shape : list.shape()) {
      ASSIGN_OR_RETURN(shapes.emplace_back(), DecodeShape(shape));
    }
    return shapes;
  }
  if (!list.func().empty()) {
    std::vector<FunctionRef> functions;
    for (const auto& function : list.func()) functions.push_back({function.name()});
    return functions;
  }
  if (fields > 0 || !kAttrKindNames[kind.index()].starts_with("list")) {
    return InvalidArgument("must be of kind ", kAttrKindNames[kind.index()]);
  }
  return std::visit([]<typename T>(const T&) -> Attr { return T{}; }, kind);
}

void EncodeArg(const OpDef& op, const ArgDef& arg, v1::OpDef::ArgDef& proto) {
  proto.set_name(arg.name);
  proto.set_type(EncodeDType(arg.type));
  proto.set_is_ref(arg.is_ref);
  if (arg.count_attr >= 0) proto.set_number_attr(op.attrs[arg.count_attr].name);
  if (arg.type_attr < 0) return;
  const AttrDef& type = op.attrs[arg.type_attr];
  *(std::holds_alternative<DType>(type.value) ? proto.mutable_type_attr()
                                              : proto.mutable_type_list_attr()) = type.name;
}

}  // namespace

absl::StatusOr<Attr> DecodeAttr(Proto& proto, const AttrDef& def) {
  switch (proto.value_case()) {
    case Proto::kS:
      return std::string(proto.s());
    case Proto::kText:
      return std::string(proto.text());
    case Proto::kI:
      if (std::holds_alternative<float>(def.value)) return static_cast<float>(proto.i());
      return proto.i();
    case Proto::kF:
      return proto.f();
    case Proto::kB:
      return proto.b();
    case Proto::kType:
      return DecodeDType(proto.type());
    case Proto::kShape:
      return DecodeShape(proto.shape());
    case Proto::kTensor:
      return DecodeLiteral(*proto.mutable_tensor());
    case Proto::kFunc:
      return FunctionRef{proto.func().name()};
    case Proto::kPlaceholder:
      return Unimplemented("functions with attributes of their own are not supported");
    case Proto::kList:
    case Proto::VALUE_NOT_SET:
      return DecodeList(proto.list(), def.value);
    default:
      return InvalidArgument("must be of kind ", kAttrKindNames[def.value.index()]);
  }
}

absl::Status EncodeAttr(const Attr& attr, Proto& proto) {
  absl::Status status;
  std::visit(absl::Overload{
                 [&](int64_t value) { proto.set_i(value); },
                 [&](float value) { proto.set_f(value); },
                 [&](bool value) { proto.set_b(value); },
                 [&](const std::string& value) { proto.set_s(value); },
                 [&](DType value) { proto.set_type(EncodeDType(value)); },
                 [&](const PartialShape& value) { EncodeShape(value, *proto.mutable_shape()); },
                 [&](const Literal& value) {
                   const absl::StatusOr<Tensor> tensor = value.Expand();
                   status = tensor.status();
                   if (tensor.ok()) EncodeTensor(*tensor, *proto.mutable_tensor());
                 },
                 [&](const FunctionRef& value) { proto.mutable_func()->set_name(value.name); },
                 [&](const std::vector<FunctionRef>& list) {
                   Proto::ListValue& out = *proto.mutable_list();
                   for (const FunctionRef& function : list) out.add_func()->set_name(function.name);
                 },
                 [&](const Dims& list) {
                   proto.mutable_list()->mutable_i()->Assign(list.begin(), list.end());
                 },
                 [&](const std::vector<float>& list) {
                   proto.mutable_list()->mutable_f()->Assign(list.begin(), list.end());
                 },
                 [&](const std::vector<std::string>& list) {
                   proto.mutable_list()->mutable_s()->Assign(list.begin(), list.end());
                 },
                 [&](const std::vector<DType>& list) {
                   Proto::ListValue& out = *proto.mutable_list();
                   for (DType type : list) out.add_type(EncodeDType(type));
                 },
                 [&](const std::vector<PartialShape>& list) {
                   Proto::ListValue& out = *proto.mutable_list();
                   for (const PartialShape& shape : list) EncodeShape(shape, *out.add_shape());
                 },
             },
             attr);
  return status;
}

absl::Status EncodeOpDef(const OpDef& op, v1::OpDef& proto) {
  proto.set_name(op.name);
  proto.set_summary(op.summary);
  proto.set_is_stateful(op.effect != Effect::kNone);
  for (const ArgDef& arg : op.inputs) EncodeArg(op, arg, *proto.add_input_arg());
  for (const ArgDef& arg : op.outputs) EncodeArg(op, arg, *proto.add_output_arg());
  for (const AttrDef& def : op.attrs) {
    v1::OpDef::AttrDef& attr = *proto.add_attr();
    attr.set_name(def.name);
    attr.set_type(kAttrKindNames[def.value.index()]);
    attr.set_has_minimum(def.minimum.has_value());
    attr.set_minimum(def.minimum.value_or(0));
    if (def.has_default) RETURN_IF_ERROR(EncodeAttr(def.value, *attr.mutable_default_value()));
    for (const std::string& choice : def.choices)
      attr.mutable_allowed_values()->mutable_list()->add_s(choice);
    for (DType type : def.types.members())
      attr.mutable_allowed_values()->mutable_list()->add_type(EncodeDType(type));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
