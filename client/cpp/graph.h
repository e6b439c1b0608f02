// Builds a graph on the client, with scopes, variables, control flow and arithmetic operators.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "client/cpp/attr.h"
#include "client/cpp/input.h"
#include "client/cpp/tensor.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir::client {

// Says how a variable gets its first value, as attributes of DeclareVariable.
struct Init {
  static Init Zeros() { return Named("zeros"); }
  static Init Ones() { return Named("ones"); }
  static Init Constant(double value) { return Named("constant", {{"value", value}}); }
  static Init Uniform(double minval, double maxval) {
    return Named("uniform", {{"minval", minval}, {"maxval", maxval}});
  }
  static Init Normal(double mean, double stddev) {
    return Named("normal", {{"mean", mean}, {"stddev", stddev}});
  }
  static Init TruncatedNormal(double mean, double stddev) {
    return Named("truncated_normal", {{"mean", mean}, {"stddev", stddev}});
  }
  static Init GlorotUniform() { return Named("glorot_uniform"); }
  static Init GlorotNormal() { return Named("glorot_normal"); }
  static Init HeUniform() { return Named("he_uniform"); }
  static Init HeNormal() { return Named("he_normal"); }

  Attrs attrs;

 private:
  static Init Named(const char* initializer, Attrs attrs = {}) {
    attrs.emplace("initializer", initializer);
    return {std::move(attrs)};
  }
};

struct VariableOptions {
  v1::DataType dtype = v1::DT_FLOAT;
  // The default is the variable scope's initializer, or else the server's choice.
  std::optional<Init> init;
  std::optional<int64_t> seed;
  bool trainable = true;
  std::vector<std::string> collections;
};

// Says what GetVariable does with a name.
enum class Reuse : uint8_t {
  kNever,   // It must be new.
  kAlways,  // It must have been declared.
  kAuto,    // It may be new or declared.
};

// What is left out is inherited from the enclosing scope.
struct VariableScopeOptions {
  std::optional<Reuse> reuse;
  std::optional<Init> init;
};

// Builds a GraphDef. The server infers types and reports mistakes in them. The few mistakes that
// only the builder can see are kept in status().
class Graph {
  // Holds what the open scopes say about new nodes.
  struct Context {
    std::string name_prefix;  // Both prefixes are empty, or end in '/'.
    std::string variable_prefix;
    Reuse reuse = Reuse::kNever;
    Init init;
    std::string device;
    std::vector<Output> controls;
  };

 public:
  // Applies to the nodes that are added while it lives. Scopes nest, and end in reverse order.
  class [[nodiscard]] Scope {
   public:
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { graph_.context_ = std::move(outer_); }

   private:
    friend class Graph;
    Scope(Graph& graph, Context inner)
        : graph_(graph), outer_(std::exchange(graph.context_, std::move(inner))) {}

    Graph& graph_;
    Context outer_;
  };

  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // Adds a node of any op, and returns its first output. The node is called `name`, or after its
  // op, with a suffix if that is taken. It runs after the nodes in `after`.
  Output Op(std::string_view op, const std::vector<Output>& inputs, const Attrs& attrs = {},
            std::string_view name = "", const std::vector<Output>& after = {});
  // Does Op for inputs that may be constants. The operators and client/cpp/ops.h are built on it.
  Output Apply(std::string_view op, std::initializer_list<Argument> arguments,
               const Attrs& attrs = {}, std::string_view name = "");

  Output Constant(const Tensor& value) { return Op("Const", {}, {{"value", value}}); }
  template <Element T>
  Output Scalar(T value) {
    return Constant(Tensor::Scalar(value));
  }
  // Adds a constant int32 vector, for shapes and axes.
  Output Ints(const std::vector<int32_t>& values) {
    return Constant({{std::ssize(values)}, values});
  }
  Output Placeholder(std::string_view name, v1::DataType dtype, const Shape& shape);
  // Adds a target that runs all of `nodes`.
  Output Group(const std::vector<Output>& nodes, std::string_view name = "group") {
    return Op("NoOp", {}, {}, name, nodes);
  }

  // Declares a variable, or finds the one of that name if the variable scope says to reuse it. Its
  // name has only variable scopes before it, and it stays outside any conditional, loop or block of
  // control dependencies.
  Variable GetVariable(std::string_view name, const Shape& shape,
                       const VariableOptions& options = {});
  // Does GetVariable with the type, shape and first value of `first`.
  Variable GetVariableFrom(std::string_view name, const Input& first,
                           const VariableOptions& options = {});
  // Adds a variable made of TensorFlow's ops alone. Its initializer assigns it `initial`.
  Variable AddVariable(std::string_view name, v1::DataType dtype, const Shape& shape,
                       const Output& initial);
  // Adds a node that initializes every variable added so far.
  Output Initializer() { return Group(initializers_, "init"); }

  // Puts "NAME/" before the names of nodes, with a suffix if that is taken.
  Scope NameScope(std::string_view name);
  // Puts "NAME/" before the names that GetVariable is given, and is a name scope too.
  Scope VariableScope(std::string_view name, const VariableScopeOptions& options = {});
  // Requests a device for new nodes. An empty name lets the server choose.
  Scope Device(std::string_view device);
  // Makes new nodes run after these, and after those of the enclosing blocks.
  Scope ControlDependencies(const std::vector<Output>& nodes);

  // Returns the results of one branch or the other. Each is called once, here, to add its nodes.
  std::vector<Output> Cond(const Input& predicate, const std::function<Inputs()>& then_branch,
                           const std::function<Inputs()>& else_branch,
                           std::string_view name = "cond");
  // Replaces the values by the results of `body` while `condition` holds, and gives the last ones.
  std::vector<Output> While(const std::function<Output(const std::vector<Output>&)>& condition,
                            const std::function<Inputs(const std::vector<Output>&)>& body,
                            const Inputs& first_values, std::string_view name = "while");

  const v1::GraphDef& def() const { return def_; }
  // Returns the first mistake. A graph that has one is refused by CreateSession and Extend.
  const absl::Status& status() const { return status_; }

 private:
  struct Declaration {
    Variable variable;
    // This is empty if the type and shape follow from a first value.
    std::string type_and_shape;
  };

  std::string UniqueName(std::string_view base);
  // Reserves a name that no node has, nor starts with.
  std::string UniqueScope(std::string_view base);
  // `name` is complete and has been reserved.
  Output AddNode(const std::string& name, std::string_view op, const std::vector<Output>& inputs,
                 const Attrs& attrs = {}, const std::vector<Output>& after = {});
  // Adds `input` if it is a constant. Numbers take the type of `like`, or else `type`, or else
  // their own.
  Output Resolve(const Input& input, const Output* like = nullptr,
                 v1::DataType type = v1::DT_INVALID);
  Variable Declare(std::string_view name, const Input* first, const Shape& shape,
                   const VariableOptions& options);
  Scope Body(const std::string& name);
  void Fail(std::string_view message) { status_.Update(absl::InvalidArgumentError(message)); }

  v1::GraphDef def_;
  absl::Status status_;
  Context context_;
  // Each name in use maps to the last suffix that was tried for it.
  absl::flat_hash_map<std::string, int> suffixes_;
  // This holds whatever comes before a '/' in a node's name.
  absl::flat_hash_set<std::string> prefixes_;
  // These prefixes mark the bodies of conditionals and loops.
  absl::flat_hash_set<std::string> bodies_;
  absl::flat_hash_map<std::string, Declaration> variables_;
  std::vector<Output> initializers_;
};

template <typename T>
concept InGraph = std::same_as<T, Output> || std::same_as<T, Variable>;

template <typename X, typename Y>
concept Operands = (InGraph<X> || InGraph<Y>) && std::convertible_to<const X&, Input> &&
                   std::convertible_to<const Y&, Input>;

inline Output ApplyBinary(std::string_view op, const Input& x, const Input& y) {
  return (x.output ? x : y).output->graph->Apply(op, {{x, "T"}, {y, "T"}});
}

inline Output operator-(const Output& x) { return x.graph->Op("Neg", {x}); }
inline Output operator!(const Output& x) { return x.graph->Op("LogicalNot", {x}); }

// Each operator adds a node, `==` too. One operand may be a constant.
#define TENSORWEIR_OPERATOR(symbol, op)            \
  template <typename X, typename Y>                \
    requires Operands<X, Y>                        \
  Output operator symbol(const X& x, const Y& y) { \
    return ApplyBinary(op, Input(x), Input(y));    \
  }
TENSORWEIR_OPERATOR(+, "AddV2")
TENSORWEIR_OPERATOR(-, "Sub")
TENSORWEIR_OPERATOR(*, "Mul")
TENSORWEIR_OPERATOR(/, "RealDiv")
TENSORWEIR_OPERATOR(%, "FloorMod")
TENSORWEIR_OPERATOR(==, "Equal")
TENSORWEIR_OPERATOR(!=, "NotEqual")
TENSORWEIR_OPERATOR(<, "Less")
TENSORWEIR_OPERATOR(<=, "LessEqual")
TENSORWEIR_OPERATOR(>, "Greater")
TENSORWEIR_OPERATOR(>=, "GreaterEqual")
TENSORWEIR_OPERATOR(&&, "LogicalAnd")
TENSORWEIR_OPERATOR(||, "LogicalOr")
#undef TENSORWEIR_OPERATOR

}  // namespace tensorweir::client
