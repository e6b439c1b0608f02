// Declares an optimizer's step in its four forms, from one rule: for handles or references, and
// for a dense gradient or for some rows. A dense step fuses into one pass that updates in place.
#pragma once

#include <map>

#include "core/ops/support/op.h"

namespace tensorweir {

// Holds a step's inputs by name. A rule replaces the variables among them with their new values.
using UpdateInputs = std::map<std::string, Array, std::less<>>;

struct Update {
  std::string name;
  std::string summary;
  std::string variables;  // This names the first inputs, with spaces between them.
  // This names the other inputs. All are scalars but `grad` or `delta`. `indices` is only in the
  // sparse forms, and an update without it has no sparse forms.
  std::string others;
  void (*rule)(const Node& node, UpdateInputs& t);
  NamedAttrs options = {};
  bool has_reference_forms = true;
};

void DeclareUpdate(OpRegistry& ops, const Update& update);

}  // namespace tensorweir
