#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/graph/attr.h"

namespace tensorweir {

class Backprop;
class GraphBuilder;
class Lowering;
class ShapeContext;
struct Expr;
struct Node;
struct TensorInfo;

// An input or output of an op, or a run of them.
struct ArgDef {
  std::string name;
  DType type = DType::kInvalid;  // If it is fixed.
  // Positions among the op's attributes, or -1. The first holds a type or a list of types.
  int type_attr = -1;
  int count_attr = -1;
  bool is_ref = false;
  // Its value decides shapes, so it must be known before the node can be lowered.
  bool is_constant = false;
};

struct AttrDef {
  std::string name;
  Attr value;  // Shows the kind, and is the default if has_default.
  bool has_default = false;
  DTypeSet types;                    // For a type or a list of them: those accepted.
  std::vector<std::string> choices;  // For a string: those accepted, if not all.
  std::optional<int64_t> minimum;    // For an int.
};

enum class Effect : uint8_t {
  kNone,
  kReads,   // Its result depends on state.
  kWrites,  // It changes state that other nodes see, so it is scheduled as late as possible.
};

// An op's part in TensorFlow 1's control flow, which the compiler carries out itself.
enum class Flow : uint8_t {
  kNone,
  kSwitch,
  kMerge,
  kEnter,
  kExit,
  kNextIteration,
  kLoopCond,
  kTrigger
};

// Everything about one op. See CONTRIBUTING.md for an example.
struct OpDef {
  // Checks a node, and sets what can be known of its outputs. It is called with partial shapes
  // when the node is added, and with complete ones before each lowering.
  using ShapeRule = std::function<absl::Status(ShapeContext&)>;
  // Expresses a node that the shape rule accepted in primitives.
  using LowerRule = std::function<absl::Status(Lowering&)>;
  using GradientRule = std::function<void(Backprop&)>;
  // Adds the nodes that a composite one stands for, and returns its results. Unless one of them has
  // the composite's name, an Identity gets it.
  using ExpandRule =
      std::function<std::vector<Expr>(GraphBuilder&, const Node&, const std::vector<Expr>& inputs)>;
  // Works out a type attribute that no input has as its own type. kInvalid if it cannot.
  using TypeRule = std::function<DType(std::span<const TensorInfo* const>, const NamedAttrs&)>;

  // `signature` reads "Name(a: T, b: N * T, axis: const int32, v: ref T) -> (out: T)". A word that
  // is not the name of a dtype is an attribute, and is declared by the calls below. A count (`N`)
  // needs no declaration.
  explicit OpDef(std::string signature) : signature(std::move(signature)) {}

  OpDef& Summary(std::string text);
  OpDef& Type(std::string name, DTypeSet accepted, DType fallback = DType::kInvalid);
  OpDef& TypeList(std::string name, DTypeSet accepted);
  OpDef& Optional(std::string name, Attr fallback);
  template <typename T>
  OpDef& Required(std::string_view name) {
    attrs.push_back({.name = std::string(name), .value = T{}});
    return *this;
  }
  // These two restrict the attribute declared last.
  OpDef& OneOf(std::vector<std::string> choices);
  OpDef& AtLeast(int64_t minimum);
  // For the type attribute declared last.
  OpDef& InferredBy(TypeRule rule);
  OpDef& Has(Effect value);
  OpDef& Shape(ShapeRule rule);
  OpDef& Lower(LowerRule rule);
  // Instead of Shape and Lower: each output is the input of the same number, whatever it is.
  OpDef& PassesThrough();
  // Like PassesThrough, but a reference stays one, and is read by each consumer.
  OpDef& PassesReferences();
  OpDef& ControlsFlow(Flow role);
  // Its lowering takes handles to things other than variables, and hands them to a host function.
  OpDef& TakesObjects();
  // Its `container` and `shared_name` name a variable, which is its output.
  OpDef& NamesVariable();
  // A feed of its output must fit the shape that the node declares.
  OpDef& ChecksFeeds();
  // It may wait for a disk, however small its inputs are.
  OpDef& Waits();
  OpDef& Gradient(GradientRule rule);
  // Its first input's gradient is that of its output, even one of only some rows.
  OpDef& PassesGradient();
  // Instead of all the other rules: a node of this op is replaced when it is added.
  OpDef& Expands(ExpandRule rule);
  // Its outputs count as constants when differentiating.
  OpDef& NoGradient();

  // Parses the signature. The registry calls it once the declaration is complete.
  void Finish();
  bool has_gradient() const { return gradient || passes_gradient || calls_functions || expand; }
  // Its position in `attrs`, or -1.
  int FindAttr(std::string_view attr_name) const;

  std::string signature;
  std::string name;
  std::string summary;
  std::vector<ArgDef> inputs;
  std::vector<ArgDef> outputs;
  std::vector<AttrDef> attrs;
  Effect effect = Effect::kNone;
  bool passes_through = false;
  bool passes_references = false;
  bool takes_objects = false;
  bool names_variable = false;
  bool calls_functions = false;
  bool checks_feeds = false;
  bool waits = false;
  bool stops_gradient = false;
  bool passes_gradient = false;
  Flow flow = Flow::kNone;
  int inferred_attr = -1;
  TypeRule infer_type;
  ShapeRule shape;
  LowerRule lower;
  GradientRule gradient;
  ExpandRule expand;
};

}  // namespace tensorweir
