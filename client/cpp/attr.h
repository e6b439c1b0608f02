// The values of nodes' attributes.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/tensor.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir::client {

// Holds the value of an attribute, converted from the C++ type that fits it. An Attr without a
// value is left out of its node.
struct Attr {
  Attr() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  Attr(bool value) { proto.set_b(value); }
  Attr(int value) { proto.set_i(value); }
  Attr(int64_t value) { proto.set_i(value); }
  Attr(double value) { proto.set_f(static_cast<float>(value)); }
  Attr(const char* value) { proto.set_s(value); }
  Attr(const std::string& value) { proto.set_s(value); }
  Attr(v1::DataType value) { proto.set_type(value); }
  Attr(const std::vector<int64_t>& list) {
    proto.mutable_list()->mutable_i()->Assign(list.begin(), list.end());
  }
  // This one is a template, so that a list in braces still means integers.
  template <typename T>
  Attr(const std::vector<T>& list) {
    proto.mutable_list();
    for (const T& item : list) Append(item);
  }
  Attr(const Tensor& value);
  Attr(v1::AttrValue value) : proto(std::move(value)) {}
  template <typename T>
  Attr(const std::optional<T>& value) : Attr(value ? Attr(*value) : Attr()) {}
  // NOLINTEND(google-explicit-constructor)
  static Attr OfShape(const Shape& shape);
  template <typename T>
  static Attr OfShape(const std::optional<T>& shape) {
    return shape ? OfShape(*shape) : Attr();
  }
  // Refers to a function of the session's library.
  static Attr OfFunction(const std::string& name);

  v1::AttrValue proto;

 private:
  void Append(const Attr& item);
};

using Attrs = std::map<std::string, Attr>;

// Holds an optional list that can be written in braces. Empty braces leave it out.
template <typename T>
struct OptionalList : std::optional<std::vector<T>> {
  OptionalList() = default;
  OptionalList(std::initializer_list<T> list) { this->emplace(list); }
  // NOLINTNEXTLINE(google-explicit-constructor)
  OptionalList(std::vector<T> list) { this->emplace(std::move(list)); }
};

}  // namespace tensorweir::client
