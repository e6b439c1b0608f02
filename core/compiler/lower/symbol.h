// Symbols, which stand for the values of a graph's edges during lowering.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/compiler/ir/program.h"

namespace tensorweir {

// Holds what the compiler knows of an edge. Unless it is dead, one of `array`, `variable`, `list`
// and `opaque` is set.
struct Symbol {
  DType dtype = DType::kInvalid;
  PartialShape shape;
  std::optional<Array> array;          // This is for a tensor whose shape is known.
  std::shared_ptr<Variable> variable;  // This is for a handle or a reference to a known variable.
  std::shared_ptr<Object> list;        // This is for a list that KnownLists made.
  int opaque = -1;                     // This is the buffer of anything else.
  bool is_ref = false;                 // It is a variable that stands for its value, of `dtype`.
  int guard = kAlways;                 // It is dead unless this holds.

  static Symbol Of(const Array& array) { return {array.dtype, array.shape(), array}; }
  static Symbol Of(std::shared_ptr<Variable> variable, DType dtype) {
    return {.dtype = dtype, .variable = std::move(variable), .is_ref = dtype != DType::kResource};
  }
  static Symbol Dead() { return {.guard = kNever}; }
};

using Symbols = std::vector<Symbol>;

}  // namespace tensorweir
