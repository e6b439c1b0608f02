#include "client/cpp/attr.h"

namespace tensorweir::client {

Attr::Attr(const Tensor& value) {
  v1::TensorProto& tensor = *proto.mutable_tensor();
  tensor.set_dtype(value.dtype());
  *tensor.mutable_tensor_shape() = OfShape(value.shape()).proto.shape();
  tensor.set_tensor_content(value.proto().data());
  for (const std::string& text : value.proto().strings()) tensor.add_string_val(text);
  for (const std::string& blob : value.proto().blobs()) tensor.add_string_val(blob);
}

Attr Attr::OfShape(const Shape& shape) {
  v1::AttrValue value;
  v1::TensorShapeProto& proto = *value.mutable_shape();
  for (int64_t size : shape) proto.add_dim()->set_size(size);
  return value;
}

Attr Attr::OfFunction(const std::string& name) {
  v1::AttrValue value;
  value.mutable_func()->set_name(name);
  return value;
}

void Attr::Append(const Attr& item) {
  v1::AttrValue::ListValue& list = *proto.mutable_list();
  const v1::AttrValue& value = item.proto;
  if (value.has_s()) list.add_s(value.s());
  if (value.has_i()) list.add_i(value.i());
  if (value.has_f()) list.add_f(value.f());
  if (value.has_b()) list.add_b(value.b());
  if (value.has_type()) list.add_type(value.type());
  if (value.has_shape()) *list.add_shape() = value.shape();
  if (value.has_tensor()) *list.add_tensor() = value.tensor();
  if (value.has_func()) *list.add_func() = value.func();
}

}  // namespace tensorweir::client
