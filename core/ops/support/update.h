// Declares an optimizer's step in its four forms, from one rule: for handles or references, and
// for a dense gradient or for some rows. A dense step fuses into one pass that updates in place.
#pragma once

#include <map>

#include "core/ops/support/op.h"

namespace tensorweir {

// A step's inputs by name. A rule replaces the variables among them with their new values.
using Terms = std::map<std::string, Array, std::less<>>;

struct Update {
  std::string name;
  std::string summary;
  std::string variables;  // The names of the first inputs, with spaces between them.
  // Those of the others. All are scalars but `grad` or `delta`. `indices` is only in the sparse
  // forms, and without it there are none.
  std::string others;
  void (*rule)(const Node& node, Terms& t);
  NamedAttrs options = {};
  bool has_reference_forms = true;
};

void DeclareUpdate(OpRegistry& ops, const Update& update);

}  // namespace tensorweir
