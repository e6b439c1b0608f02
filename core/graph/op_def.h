// The declaration of an op: its signature, its traits, and its rules for shapes, lowering,
// gradients and batching.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "core/graph/attr.h"
#include "core/graph/batching_rule.h"

namespace tensorweir {

class Backprop;
class GraphBuilder;
class Lowering;
class ShapeContext;
struct Expr;
struct Node;
struct TensorInfo;

// Declares an input or output of an op, or a list of them.
struct ArgDef {
  std::string name;
  DType type = DType::kInvalid;  // It is kInvalid unless the type is fixed.
  // These are positions among the op's attributes, or -1. The first holds a type or a list of
  // types.
  int type_attr = -1;
  int count_attr = -1;
  bool is_ref = false;
  // If this is set, the value decides shapes, so it must be known before the node can be lowered.
  bool is_constant = false;
};

struct AttrDef {
  std::string name;
  Attr value;  // It shows the kind, and is the default if has_default.
  bool has_default = false;
  DTypeSet types;                    // A type, or each in a list, must be one of these.
  std::vector<std::string> choices;  // A string must be one of these, if there are any.
  std::optional<int64_t> minimum;    // An int must be at least this.
};

enum class Effect : uint8_t {
  kNone,
  kReads,   // Its result depends on state.
  kWrites,  // It changes state that other nodes see, so it is scheduled as late as possible.
};

// Names an op's part in TensorFlow 1's control flow, which the compiler carries out itself.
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

// Holds everything about one op. See CONTRIBUTING.md for an example.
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
  // Works out a type attribute that no input has as its own type. It returns kInvalid if it cannot.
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
  // Gives the type attribute declared last a rule that infers it when it is left out.
  OpDef& InferredBy(TypeRule rule);
  OpDef& Has(Effect value);
  OpDef& Shape(ShapeRule rule);
  OpDef& Lower(LowerRule rule);
  // Takes the place of Shape and Lower: each output is the input of the same number, whatever it
  // is.
  OpDef& PassesThrough();
  // Acts like PassesThrough, but a reference stays one, and is read by each consumer.
  OpDef& PassesReferences();
  OpDef& ControlsFlow(Flow role);
  // Declares that the lowering takes handles to things other than variables, and hands them to a
  // host function.
  OpDef& TakesObjects();
  // Declares that the node's `container` and `shared_name` name a variable, which is its output.
  OpDef& NamesVariable();
  // Declares that a feed of the output must fit the shape that the node declares.
  OpDef& ChecksFeeds();
  // Declares that the op may wait for a disk, however small its inputs are.
  OpDef& Waits();
  // Declares that a run which needs the node must feed it, so that it is an input of a model.
  OpDef& MustBeFed();
  // Declares that the op writes to the server's log, which each request must do for itself.
  OpDef& Prints();
  // Declares that the op calls its function `f` once, with all its inputs, and returns the results.
  OpDef& CallsDirectly();
  // Declares that the op begins an exchange between ranks and does not wait for it. The compiler
  // schedules it as early as it can, so that other work overlaps the exchange.
  OpDef& StartsCollective();
  // Declares that the op takes an element from an iterator, which each request must do for itself.
  // That may call the functions of any dataset that an iterator of the session was given.
  OpDef& AdvancesIterator();
  // Says when requests that use the op may be joined into a batch. Without a rule, a request whose
  // rows reach the op runs alone. An op that PassesThrough needs none.
  OpDef& Batches(BatchingRule rule);
  OpDef& Gradient(GradientRule rule);
  // Declares that the first input's gradient is that of the output, even if it is sparse.
  OpDef& PassesGradient();
  // Takes the place of all the other rules: a node of this op is replaced when it is added.
  OpDef& Expands(ExpandRule rule);
  // Declares that the outputs count as constants when differentiating.
  OpDef& NoGradient();

  // Parses the signature. The registry calls it once the declaration is complete.
  void Finish();
  // Returns whether the op is a call, a conditional or a loop. The ops of datasets call functions
  // too, but on other arguments than their own inputs.
  bool has_bodies() const { return calls_functions && !takes_objects; }
  bool has_gradient() const { return gradient || passes_gradient || has_bodies() || expand; }
  // Returns the attribute's position in `attrs`, or -1.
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
  bool must_be_fed = false;
  bool prints = false;
  bool calls_directly = false;
  bool starts_collective = false;
  bool advances_iterator = false;
  bool stops_gradient = false;
  bool passes_gradient = false;
  Flow flow = Flow::kNone;
  int inferred_attr = -1;
  TypeRule infer_type;
  ShapeRule shape;
  LowerRule lower;
  GradientRule gradient;
  BatchingRule batching;
  ExpandRule expand;
};

}  // namespace tensorweir
