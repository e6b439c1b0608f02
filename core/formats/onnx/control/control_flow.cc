// If, Loop and Scan.

#include "core/formats/onnx/control/bodies.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

absl::Status SetAll(OnnxNode& n, const Exprs& values) {
  REQUIRE(n.num_outputs() <= std::ssize(values), "has ", n.num_outputs(),
          " outputs, but its graph gives ", values.size());
  for (int i = 0; i < n.num_outputs(); ++i) RETURN_IF_ERROR(n.Set(values[i], i));
  return absl::OkStatus();
}

// Returns the inputs from `first` on, none of which may be left out.
Exprs RequiredInputs(OnnxNode& n, int first) {
  Exprs values;
  for (int i = first; i < n.num_inputs(); ++i) values.push_back(n.input(i));
  return values;
}

absl::StatusOr<Expr> ScalarOf(const Expr& x, DType dtype, std::string_view what) {
  RETURN_IF_ERROR(x.builder->status());
  REQUIRE(x.dtype() == dtype && DimsAgree(x.shape().size(), 1), what, " is ", x.dtype(), x.shape(),
          ", but must be one ", dtype);
  return AsScalar(x);
}

absl::Status If(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Body yes, n.GraphAttr("then_branch"));
  ASSIGN_OR_RETURN(const Body no, n.GraphAttr("else_branch"));
  ASSIGN_OR_RETURN(const Expr condition, ScalarOf(n.input(), DType::kBool, "the condition"));
  ASSIGN_OR_RETURN(
      const Exprs results,
      BuildIf(n, condition, [&] { return yes.build({}); }, [&] { return no.build({}); }));
  return SetAll(n, results);
}

// Older exporters declare a body's counter and condition as vectors.
Expr AsDeclared(const Expr& scalar, const ValueType& declared) {
  return declared.shape.rank() == 1 ? Reshape(scalar, Dims{1}) : scalar;
}

// A state value may be an optional where the body takes it, and plain where the body returns it.
// As in ONNX Runtime, the body's condition counts even if the node has no input for one.
absl::Status LoopRule(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Body body, n.GraphAttr("body"));
  Loop loop{.state = RequiredInputs(n, 2), .history = &n.loop_history()};
  const size_t count = loop.state.size();
  REQUIRE(body.inputs.size() >= 2 + count && body.outputs.size() >= 1 + count,
          "its body must take a counter, and take and return a condition and ", count,
          " state values");
  if (n.has_input(0)) {
    ASSIGN_OR_RETURN(loop.limit, ScalarOf(n.input(0), DType::kInt64, "the trip count"));
  }
  if (n.has_input(1)) {
    ASSIGN_OR_RETURN(loop.starts, ScalarOf(n.input(1), DType::kBool, "the condition"));
  }
  for (size_t i = 0; i < count; ++i) {
    if (body.inputs[2 + i].is_optional) loop.state[i] = AsOptional(n, loop.state[i]);
  }
  std::vector<bool> returns_optional(count);
  loop.body = [&](const Iteration& iteration) -> absl::StatusOr<IterationResults> {
    Exprs arguments = {AsDeclared(iteration.number, body.inputs[0]),
                       AsDeclared(Bool(iteration.number, true), body.inputs[1])};
    arguments.insert(arguments.end(), iteration.state.begin(), iteration.state.end());
    ASSIGN_OR_RETURN(const Exprs results, body.build(arguments));
    IterationResults step{.rows = {results.begin() + 1 + std::ssize(loop.state), results.end()}};
    ASSIGN_OR_RETURN(step.goes_on, ScalarOf(results[0], DType::kBool, "its body's condition"));
    for (size_t i = 0; i < count; ++i) {
      const Expr& next = results[1 + i];
      returns_optional[i] = n.TypeOf(next).is_optional;
      step.state.push_back(n.TypeOf(loop.state[i]).is_optional ? AsOptional(n, next) : next);
    }
    return step;
  };
  ASSIGN_OR_RETURN(const LoopResults results, BuildLoop(n, loop));
  Exprs outputs = results.state;
  for (size_t i = 0; i < count; ++i) {
    if (!returns_optional[i]) outputs[i] = WithoutOptional(n, outputs[i]);
  }
  for (const Expr& sequence : results.sequences) {
    const PartialShape& declared = body.outputs[1 + outputs.size()].shape;
    ASSIGN_OR_RETURN(outputs.emplace_back(), StackRows(n, sequence, results.count, declared));
  }
  return SetAll(n, outputs);
}

// Holds a Scan's attributes, with an entry for each scanned input or output.
struct ScanOptions {
  Body body;
  size_t state_count = 0;
  Dims input_axes;
  Dims input_directions;
  Dims output_axes;
  Dims output_directions;
};

absl::StatusOr<ScanOptions> ReadScanOptions(OnnxNode& n, int64_t inputs) {
  ScanOptions options;
  ASSIGN_OR_RETURN(options.body, n.GraphAttr("body"));
  const int64_t scanned = n.RequiredInt("num_scan_inputs");
  REQUIRE(scanned >= 1 && scanned <= inputs, "'num_scan_inputs' is ", scanned,
          ", but must be from 1 to ", inputs);
  options.state_count = inputs - scanned;
  const int64_t made = std::ssize(options.body.outputs) - (inputs - scanned);
  REQUIRE(made >= 0, "its body must return its ", options.state_count, " state values");
  const auto read = [&](std::string_view name, int64_t count, Dims& list) -> absl::Status {
    list = n.Ints(name, Dims(count, 0));
    REQUIRE(std::ssize(list) == count, Quote(name), " has ", list.size(), " entries, but needs ",
            count);
    const auto is_flag = [](int64_t entry) { return entry == 0 || entry == 1; };
    REQUIRE(name.ends_with("axes") || std::ranges::all_of(list, is_flag), Quote(name),
            " may list only 0 and 1");
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(read("scan_input_axes", scanned, options.input_axes));
  RETURN_IF_ERROR(read(n.opset() < 9 ? "directions" : "scan_input_directions", scanned,
                       options.input_directions));
  RETURN_IF_ERROR(read("scan_output_axes", made, options.output_axes));
  RETURN_IF_ERROR(read("scan_output_directions", made, options.output_directions));
  return options;
}

Expr InDirection(const Expr& x, int64_t direction) {
  return direction == 0 ? x : Op("ReverseV2", {x, Int64s(x, {0})});
}

// `inputs` are the state and then the scanned tensors, and so are the results.
absl::StatusOr<Exprs> ScanOnce(OnnxNode& n, const ScanOptions& options, const Exprs& inputs) {
  const auto count = static_cast<int64_t>(options.state_count);
  Loop loop{.state = {inputs.begin(), inputs.begin() + count}, .history = &n.loop_history()};
  for (size_t i = 0; i < options.input_axes.size(); ++i) {
    loop.scanned.push_back(InDirection(MoveToFront(inputs[count + i], options.input_axes[i]),
                                       options.input_directions[i]));
  }
  loop.body = [&](const Iteration& iteration) -> absl::StatusOr<IterationResults> {
    Exprs arguments = iteration.state;
    arguments.insert(arguments.end(), iteration.rows.begin(), iteration.rows.end());
    ASSIGN_OR_RETURN(const Exprs results, options.body.build(arguments));
    return IterationResults{{results.begin(), results.begin() + count},
                            {results.begin() + count, results.end()}};
  };
  ASSIGN_OR_RETURN(const LoopResults results, BuildLoop(n, loop));
  Exprs outputs = results.state;
  for (size_t i = 0; i < results.sequences.size(); ++i) {
    ASSIGN_OR_RETURN(const Expr rows, StackRows(n, results.sequences[i], results.count,
                                                options.body.outputs[count + i].shape));
    outputs.push_back(
        MoveFromFront(InDirection(rows, options.output_directions[i]), options.output_axes[i]));
  }
  return outputs;
}

// Scans the first `length` rows, and pads the scanned results with zeros for the others.
absl::StatusOr<Exprs> ScanPrefix(OnnxNode& n, const ScanOptions& options, Exprs inputs,
                                 const Expr& length) {
  const Expr spare = Dim(inputs.back(), 0) - length;
  const Expr end = Checked(length, Op("LogicalNot", {IsNegative(Min(length, spare))}),
                           "'sequence_lens' must be from 0 to the size of the scanned axis");
  for (Expr& x : std::span(inputs).subspan(options.state_count))
    x = Op("StridedSlice", {x, Int64s(x, {0}), Flatten(end), Int64s(x, {1})});
  ASSIGN_OR_RETURN(Exprs outputs, ScanOnce(n, options, inputs));
  for (Expr& y : std::span(outputs).subspan(options.state_count)) {
    const Expr count = Flatten(2 * Rank64(y));
    const Expr margins = WithAxes(Op("Fill", {count, Int64(y, 0)}), Int64s(y, {1}), Flatten(spare));
    const Expr padded = Op("Pad", {y, Reshape(margins, Dims{-1, 2})});
    y = y.shape().has_rank() ? Fitted(padded, WithSize(y.shape().dims(), 0, kUnknown)) : padded;
  }
  return outputs;
}

// In opset 8 each input and output starts with a batch axis, whose items are scanned one by one.
absl::Status ScanBatch(OnnxNode& n) {
  Loop loop{.scanned = RequiredInputs(n, 1)};
  ASSIGN_OR_RETURN(const ScanOptions options, ReadScanOptions(n, std::ssize(loop.scanned)));
  if (n.has_input(0)) loop.scanned.push_back(OfRank(n.input(0), 1));
  loop.body = [&](const Iteration& item) -> absl::StatusOr<IterationResults> {
    IterationResults step;
    ASSIGN_OR_RETURN(
        step.rows, n.has_input(0) ? ScanPrefix(n, options, {item.rows.begin(), item.rows.end() - 1},
                                               item.rows.back())
                                  : ScanOnce(n, options, item.rows));
    return step;
  };
  ASSIGN_OR_RETURN(const LoopResults results, BuildLoop(n, loop));
  Exprs outputs;
  for (const Expr& sequence : results.sequences) {
    ASSIGN_OR_RETURN(outputs.emplace_back(), StackRows(n, sequence, results.count));
  }
  return SetAll(n, outputs);
}

absl::Status Scan(OnnxNode& n) {
  if (n.opset() < 9) return ScanBatch(n);
  ASSIGN_OR_RETURN(const ScanOptions options, ReadScanOptions(n, n.num_inputs()));
  ASSIGN_OR_RETURN(const Exprs outputs, ScanOnce(n, options, RequiredInputs(n, 0)));
  return SetAll(n, outputs);
}

void Declare(Rules& rules) {
  rules.Add("If", If);
  rules.Add("Loop", LoopRule);
  rules.Add("Scan", Scan);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
