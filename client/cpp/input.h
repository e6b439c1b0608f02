// What a node can be given as an input.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/cpp/tensor.h"

namespace tensorweir::client {

class Graph;

// Names one output of a node. It points to its graph, which must stay where it is.
struct Output {
  Graph* graph = nullptr;
  std::string node;
  int port = 0;

  // Returns the name as a feed or a fetch spells it.
  std::string name() const { return port == 0 ? node : absl::StrCat(node, ":", port); }
  // Returns another output of the same node.
  Output operator[](int other) const { return {graph, node, other}; }
};

struct Variable {
  Output handle;
  Output value;
  Output initializer;

  // NOLINTNEXTLINE(google-explicit-constructor): a variable can stand wherever its value can.
  operator const Output&() const { return value; }
};

template <typename T>
concept Number = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;

// An Input is an output, or a constant that is yet to be added. A Tensor keeps its type. C++
// numbers take the type that the op needs, and are otherwise float32 or int32 (64 bits wide if they
// must be).
struct Input {
  // NOLINTBEGIN(google-explicit-constructor)
  Input(Output value) : output(std::move(value)) {}
  Input(const Variable& variable) : output(variable.value), handle(variable.handle) {}
  Input(Tensor value) : constant(std::move(value)) {}
  Input(const char* text) : constant(Tensor::Scalar(text)) {}
  Input(const std::string& text) : constant(Tensor::Scalar(text)) {}
  template <std::same_as<bool> T>
  Input(T value) : constant(Tensor::Scalar(value)) {}
  template <Number T>
  Input(T value) : Input(Shape(), std::vector{value}) {}
  template <Number T>
  Input(const std::vector<T>& list) : Input(Shape{std::ssize(list)}, list) {}
  Input(std::initializer_list<int64_t> list) : Input(std::vector(list)) {}
  template <std::floating_point T>
  Input(std::initializer_list<T> list) : Input(std::vector(list)) {}
  // NOLINTEND(google-explicit-constructor)

  std::optional<Output> output;
  std::optional<Output> handle;  // Only a variable has one.
  std::optional<Tensor> constant;
  // C++ numbers, which `constant` holds at full width, have this type by themselves.
  v1::DataType own_type = v1::DT_INVALID;

 private:
  template <Number T>
  Input(const Shape& shape, const std::vector<T>& list) {
    using Wide = std::conditional_t<std::is_floating_point_v<T>, double,
                                    std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
    const std::vector<Wide> wide(list.begin(), list.end());
    constant.emplace(shape, wide);
    own_type = std::is_floating_point_v<T> ? v1::DT_FLOAT : v1::DT_INT32;
    if constexpr (std::is_integral_v<T>) {
      for (Wide value : wide) {
        if (!std::in_range<int32_t>(value)) own_type = kDataType<Wide>;
      }
    }
  }
};

struct Inputs : std::vector<Input> {
  Inputs() = default;
  Inputs(std::initializer_list<Input> list) : vector(list) {}
  // NOLINTBEGIN(google-explicit-constructor)
  Inputs(const std::vector<Output>& list) : vector(list.begin(), list.end()) {}
  Inputs(const Output& only) { emplace_back(only); }
  // NOLINTEND(google-explicit-constructor)
};

// Holds what is passed for one argument of an op's signature, with the type that the signature
// gives it.
struct Argument {
  // `type_attr` names the attribute that holds the type. It is empty if each has its own.
  Argument(std::span<const Input> inputs, std::string_view type_attr)
      : inputs(inputs), type_attr(type_attr) {}
  Argument(std::span<const Input> inputs, v1::DataType type) : inputs(inputs), type(type) {}
  template <typename Type>
  Argument(const Input& input, Type type) : Argument(std::span(&input, 1), type) {}

  std::span<const Input> inputs;
  std::string_view type_attr;
  v1::DataType type = v1::DT_INVALID;
};

}  // namespace tensorweir::client
