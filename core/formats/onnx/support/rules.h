// The table of rules, which each file of rules adds to before main. A rule expresses one of ONNX's
// ops, in all its versions, as nodes of our own graph.
#pragma once

#include <map>

#include "core/formats/onnx/support/expressions.h"  // IWYU pragma: export
#include "core/formats/onnx/support/onnx_node.h"    // IWYU pragma: export

namespace tensorweir::onnx_import {

using Rule = std::function<absl::Status(OnnxNode&)>;

class Rules {
 public:
  using ByName = std::map<std::string, Rule, std::less<>>;

  static const ByName& All() { return Global().by_name_; }

  // `op` is "Relu" for the standard's own domain, and "ai.onnx.ml.Scaler" for another.
  void Add(std::string op, Rule rule) { by_name_.emplace(std::move(op), std::move(rule)); }

 private:
  friend class RuleFamily;
  static Rules& Global() {
    static auto* const rules = new Rules();
    return *rules;
  }

  ByName by_name_;
};

// A global of this type adds the rules that `declare` declares to the table.
class RuleFamily {
 public:
  explicit RuleFamily(void (*declare)(Rules&)) { declare(Rules::Global()); }
};

}  // namespace tensorweir::onnx_import
