#pragma once

#include <span>
#include <vector>

#include "core/compiler/environment.h"
#include "core/compiler/plan.h"

namespace tensorweir {

struct Request {
  struct Feed {
    Edge edge;
    TensorType type;
  };
  std::vector<Feed> feeds;
  std::vector<Edge> fetches;
  std::vector<const Node*> targets;
};

// The plan's arguments are the feeds, and its results the fetches. Errors are in Plan::refusal.
Plan Compile(const Request& request, Environment& environment);

// A plan for one node, whose arguments are its inputs. It serves any inputs of the same types that
// have the same objects, and the same values where the op declares them `const`.
Plan CompileNode(const Node& node, std::span<const Value> inputs, Environment& environment);

}  // namespace tensorweir
