// The table of all ops, which each file of ops adds to before main.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/graph/op_def.h"

namespace tensorweir {

// Holds every op that is linked in. It is filled before main and constant from then on.
class OpRegistry {
 public:
  static const OpRegistry& Global();

  // Returns null if there is no such op.
  const OpDef* Find(std::string_view name) const;
  // Returns the UNIMPLEMENTED error for a name that Find does not know, which suggests the nearest.
  absl::Status NoSuchOp(std::string_view name) const;
  const std::map<std::string_view, const OpDef*>& ops() const { return by_name_; }

  OpDef& Add(std::string signature) { return defs_.emplace_back(std::move(signature)); }

 private:
  friend class OpFamily;
  static OpRegistry& Mutable();

  std::deque<OpDef> defs_;
  std::map<std::string_view, const OpDef*> by_name_;
};

// A global of this type adds the ops that `declare` declares to the registry.
class OpFamily {
 public:
  explicit OpFamily(void (*declare)(OpRegistry&));
};

}  // namespace tensorweir
