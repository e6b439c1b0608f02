// RNN, GRU and LSTM. The inputs of all steps are multiplied by their weights at once, and a loop
// does only what depends on the state.

#include "core/formats/onnx/control/bodies.h"
#include "core/formats/onnx/control/recurrent_activations.h"
#include "core/formats/onnx/nn/quantization.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// These are the positions of the inputs. The initial state starts at kState.
enum Input : uint8_t { kX, kW, kR, kBias, kLengths, kState, kPeepholes = 7, kWScale, kRScale = 10 };

// Holds what one direction computes with. An input that is left out converts to false.
struct Direction {
  Expr recurrence;
  Expr input_bias;
  Expr recurrence_bias;
  Expr peepholes;
  std::span<const Activation> activations;
  float clip = 0;  // Zero means that nothing is clipped.

  Expr Gate(size_t function, const Expr& x) const {
    return activations[function](clip > 0 ? Clamp(x, -clip, clip) : x);
  }
  Expr BothBiases() const { return input_bias ? input_bias + recurrence_bias : input_bias; }
};

struct Cell {
  Expr bias;  // This is added to the products of the inputs.
  // Returns the next state from one step's such sums. The hidden values come first in a state.
  std::function<Exprs(const Expr& sums, const Exprs& state)> step;
};

struct CellKind {
  int64_t gates;
  int state_count;
  std::vector<std::string> activations;
  Cell (*make)(OnnxNode& n, const Direction& direction);
  // If set, the weights are integers, and what they multiply is quantized as it comes.
  bool is_quantized = false;
};

Exprs Parts(const Expr& x, int count, int axis = -1) {
  const Expr split =
      Op("Split", {x.builder->Scalar(DType::kInt32, axis), x}, {{"num_split", int64_t{count}}});
  Exprs parts;
  for (int i = 0; i < count; ++i) parts.push_back(split.output(i));
  return parts;
}

Expr Times(const Expr& x, const Expr& weights) {
  return MatMul(x, weights, /*transpose_a=*/false, /*transpose_b=*/true);
}

Expr Plus(const Expr& x, const Expr& bias) { return bias ? x + bias : x; }

Cell PlainCell(OnnxNode&, const Direction& d) {
  return {d.BothBiases(), [d](const Expr& sums, const Exprs& state) {
            return Exprs{d.Gate(0, Times(state[0], d.recurrence) + sums)};
          }};
}

Cell GruCell(OnnxNode& n, const Direction& d) {
  const auto mix = [](const Expr& update, const Expr& fresh, const Expr& old) {
    return Exprs{(1 - update) * fresh + update * old};
  };
  if (n.Flag("linear_before_reset")) {
    return {d.input_bias, [=](const Expr& sums, const Exprs& state) {
              const Exprs x = Parts(sums, 3);
              const Exprs h = Parts(Plus(Times(state[0], d.recurrence), d.recurrence_bias), 3);
              const Expr fresh = d.Gate(1, x[2] + d.Gate(0, x[1] + h[1]) * h[2]);
              return mix(d.Gate(0, x[0] + h[0]), fresh, state[0]);
            }};
  }
  const Exprs weights = Parts(d.recurrence, 3, 0);
  const Expr of_gates = Concat({weights[0], weights[1]});
  return {d.BothBiases(), [=](const Expr& sums, const Exprs& state) {
            const Exprs x = Parts(sums, 3);
            const Exprs h = Parts(Times(state[0], of_gates), 2);
            const Expr kept = d.Gate(0, x[1] + h[1]) * state[0];
            return mix(d.Gate(0, x[0] + h[0]), d.Gate(1, Times(kept, weights[2]) + x[2]), state[0]);
          }};
}

// The gates are in the order input, output, forget and cell. As in ONNX Runtime, the cell's state
// is not clipped on its way to the output.
Cell LstmCell(OnnxNode& n, const Direction& d) {
  const bool is_coupled = n.Flag("input_forget");
  const Exprs peepholes = d.peepholes ? Parts(d.peepholes, 3) : Exprs();
  return {d.BothBiases(), [=](const Expr& sums, const Exprs& state) {
            const Exprs x = Parts(Times(state[0], d.recurrence) + sums, 4);
            const auto gate = [&](size_t i, const Expr& cell) {
              return d.Gate(0, peepholes.empty() ? x[i] : x[i] + peepholes[i] * cell);
            };
            const Expr input = gate(0, state[1]);
            const Expr forget = is_coupled ? 1 - input : gate(2, state[1]);
            const Expr cell = forget * state[1] + input * d.Gate(1, x[3]);
            return Exprs{gate(1, cell) * d.activations[2](cell), cell};
          }};
}

// Rounds x to the 256 levels that span its elements and 0.
Expr Coarsened(const Expr& x) {
  const Quantized levels = QuantizeDynamically(x);
  return Centered(levels.values, levels.zero, x.dtype()) * levels.scale;
}

// An LSTM reads its hidden values only to multiply them by the weights.
Cell QuantizedLstmCell(OnnxNode& n, const Direction& d) {
  const Cell plain = LstmCell(n, d);
  return {plain.bias, [plain](const Expr& sums, const Exprs& state) {
            return plain.step(sums, {Coarsened(state[0]), state[1]});
          }};
}

// Returns W or R of a quantized layer as a plain layer has it. It is stored transposed, with a
// scale and a zero point for each direction, or for each column of each.
Expr DequantizedWeights(OnnxNode& n, int input, int directions) {
  const Expr weights = SwapAxes(OfRank(n.input(input), 3), 1, 2);
  const auto parameter = [&](int i) { return Reshape(n.setting(i), Dims{directions, -1, 1}); };
  const int scale = input == kW ? kWScale : kRScale;
  return Centered(weights, parameter(scale + 1)) * parameter(scale);
}

int64_t KnownSize(const Expr& size) { return KnownInts(size).value_or(Dims{kUnknown}).front(); }

Expr Product(const Expr& a, const Expr& b) {
  const int64_t known = MultiplySizes(KnownSize(a), KnownSize(b));
  return known == kUnknown ? a * b : Int64(a, known);
}

PartialShape KnownShape(const Exprs& sizes) {
  Dims shape;
  for (const Expr& size : sizes) shape.push_back(KnownSize(size));
  return shape;
}

// Reshapes x, so that the graph knows those of the sizes that are constants, and a plan knows all.
Expr Sized(const Expr& x, const Exprs& sizes) {
  return Fitted(ReshapeTo(x, sizes), KnownShape(sizes));
}

class Layer {
 public:
  Layer(OnnxNode& n, const CellKind& kind)
      : n_(n), kind_(kind), is_batch_first_(n.Flag("layout")) {}

  absl::Status Build() && {
    const std::string direction = n_.String("direction", "forward");
    REQUIRE(direction == "forward" || direction == "reverse" || direction == "bidirectional",
            "'direction' is ", Quote(direction), ", but must be forward, reverse or bidirectional");
    directions_ = direction == "bidirectional" ? 2 : 1;
    ASSIGN_OR_RETURN(activations_, ReadActivations(n_, kind_.activations, directions_));
    RETURN_IF_ERROR(ReadSequences());
    std::vector<Exprs> outputs(1 + kind_.state_count);
    for (int i = 0; i < directions_; ++i) {
      ASSIGN_OR_RETURN(const Exprs results, Run(i, i == 1 || direction == "reverse"));
      for (size_t k = 0; k < results.size(); ++k) outputs[k].push_back(results[k]);
    }
    for (int k = 0; k < std::ssize(outputs); ++k) {
      if (!n_.wants(k)) continue;
      const Expr all = Op("Pack", outputs[k], {{"axis", int64_t{k == 0}}});
      const Expr placed = is_batch_first_ ? MoveToFront(all, k == 0 ? 2 : 1) : all;
      RETURN_IF_ERROR(n_.Set(Cast(placed, n_.input(kX).dtype()), k));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status ReadSequences() {
    REQUIRE(n_.has_input(kW) && n_.has_input(kR), "needs the weights W and R");
    Expr x = n_.input(kX);
    REQUIRE(kFloatTypes.contains(x.dtype()), "the input is ", x.dtype(), ", but must be floats");
    x = Widen(OfRank(x, 3));
    if (is_batch_first_) x = SwapAxes(x, 0, 1);
    steps_ = Dim(x, 0);
    batch_ = Dim(x, 1);
    features_ = Dim(x, 2);
    const int64_t hidden = n_.Int("hidden_size", 1);
    REQUIRE(hidden > 0, "'hidden_size' is ", hidden, ", but must be positive");
    hidden_ = n_.has_attr("hidden_size") ? Int64(x, hidden)
                                         : Dim(n_.input(kR), kind_.is_quantized ? 1 : 2);
    REQUIRE(n_.Float("clip", 1) > 0, "'clip' is ", n_.Float("clip", 1), ", but must be positive");
    if (n_.has_input(kLengths)) {
      Expr lengths = Cast(OfRank(n_.input(kLengths), 1), DType::kInt64);
      const Expr fits = Op("LogicalNot", {IsNegative(Min(lengths, steps_ - lengths))});
      lengths = Checked(lengths, Reduce("All", fits, Int64(x, 0), /*keep_dims=*/false),
                        "'sequence_lens' must be from 0 to the number of steps");
      lengths_ = Sized(lengths, {batch_, Int64(x, 1)});
      is_valid_ = Less(Unsqueeze(CountTo(steps_), {1, 2}), lengths_);
      // The padding may hold anything, and a NaN there would reach the weights' gradients.
      x = ZeroUnless(is_valid_, x);
    }
    if (kind_.is_quantized) x = Coarsened(x);
    inputs_ = Sized(x, {Product(steps_, batch_), features_});
    return n_.builder().status();
  }

  // Returns one direction's part of an input, which must have these sizes.
  Expr PartOf(int input, int direction, const Exprs& sizes) {
    if (!n_.has_input(input)) return {};
    Expr x = kind_.is_quantized && input <= kR
                 ? DequantizedWeights(n_, input, directions_)
                 : OfRank(n_.input(input), static_cast<int>(sizes.size()) + 1);
    if (is_batch_first_ && input >= kState && input < kPeepholes) x = SwapAxes(x, 0, 1);
    const Expr parts = Op("Unpack", {x}, {{"num", int64_t{directions_}}});
    return Widen(Sized(Fitted(parts.output(direction), KnownShape(sizes)), sizes));
  }

  Expr HiddenTimes(int64_t count) const { return Product(hidden_, Int64(hidden_, count)); }

  Cell CellOf(int number) {
    const size_t count = kind_.activations.size();
    Direction direction{.recurrence = PartOf(kR, number, {HiddenTimes(kind_.gates), hidden_}),
                        .peepholes = PartOf(kPeepholes, number, {HiddenTimes(3)}),
                        .activations = std::span(activations_).subspan(number * count, count),
                        .clip = n_.Float("clip", 0)};
    if (const Expr biases = PartOf(kBias, number, {HiddenTimes(2 * kind_.gates)})) {
      const Exprs halves = Parts(biases, 2);
      direction.input_bias = halves[0];
      direction.recurrence_bias = halves[1];
    }
    return kind_.make(n_, direction);
  }

  // Returns the hidden values of all steps, if they are wanted, and then the last state.
  absl::StatusOr<Exprs> Run(int number, bool is_reversed) {
    const auto in_order = [&](const Expr& x) {
      return is_reversed ? Op("ReverseV2", {x, Int64s(x, {0})}) : x;
    };
    const Cell cell = CellOf(number);
    const Expr width = HiddenTimes(kind_.gates);
    const Exprs state_sizes = {batch_, hidden_};
    const Expr state_shape = Op("Pack", state_sizes);
    const Expr weights = PartOf(kW, number, {width, features_});
    const Expr sums = Plus(Times(inputs_, weights), cell.bias);
    Loop loop{.scanned = {in_order(Sized(sums, {steps_, batch_, width}))}};
    if (is_valid_) loop.scanned.push_back(in_order(is_valid_));
    for (int i = 0; i < kind_.state_count; ++i) {
      const Expr given = PartOf(kState + i, number, state_sizes);
      loop.state.push_back(
          given ? given : Sized(Op("Fill", {state_shape, ScalarLike(sums, 0)}), state_sizes));
    }
    // A sequence keeps its state through its padding, so a reversed one starts at its own end.
    loop.body = [&](const Iteration& now) -> absl::StatusOr<IterationResults> {
      IterationResults next{cell.step(now.rows[0], now.state)};
      for (size_t i = 0; is_valid_ && i < now.state.size(); ++i)
        next.state[i] = Select(now.rows[1], next.state[i], now.state[i]);
      if (n_.wants(0)) next.rows = {next.state[0]};
      return next;
    };
    ASSIGN_OR_RETURN(const LoopResults results, BuildLoop(n_, loop));
    Exprs outputs(1);
    if (n_.wants(0)) {
      const Expr rows = Op("TensorListStack", {results.sequences[0], AsInts(state_shape)},
                           {{"element_dtype", sums.dtype()}});
      const Expr all = in_order(Sized(rows, {steps_, batch_, hidden_}));
      outputs[0] = is_valid_ ? ZeroUnless(is_valid_, all) : all;
    }
    // As in ONNX Runtime, a sequence of length 0 ends with zeros.
    for (const Expr& state : results.state) {
      const Expr last = Sized(state, state_sizes);
      outputs.push_back(is_valid_ ? ZeroUnless(IsPositive(lengths_), last) : last);
    }
    return outputs;
  }

  OnnxNode& n_;
  const CellKind& kind_;
  const bool is_batch_first_;
  int directions_ = 1;
  std::vector<Activation> activations_;
  // These sizes are int64 scalars.
  Expr steps_;
  Expr batch_;
  Expr features_;
  Expr hidden_;
  Expr inputs_;    // It has a row for each step of each sequence.
  Expr lengths_;   // If set, it has shape [batch, 1].
  Expr is_valid_;  // If set, it has shape [steps, batch, 1], and is false for padding.
};

void Declare(Rules& rules) {
  const auto add = [&](const std::string& op, CellKind kind) {
    rules.Add(op, [kind = std::move(kind)](OnnxNode& n) { return Layer(n, kind).Build(); });
  };
  add("RNN", {.gates = 1, .state_count = 1, .activations = {"Tanh"}, .make = PlainCell});
  add("GRU", {.gates = 3, .state_count = 1, .activations = {"Sigmoid", "Tanh"}, .make = GruCell});
  CellKind lstm{
      .gates = 4, .state_count = 2, .activations = {"Sigmoid", "Tanh", "Tanh"}, .make = LstmCell};
  add("LSTM", lstm);
  lstm.make = QuantizedLstmCell;
  lstm.is_quantized = true;
  add("com.microsoft.DynamicQuantizeLSTM", lstm);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
