#include "core/compiler/optimize/quantized_products.h"

#include <algorithm>

#include "core/compiler/ir/program_builder.h"
#include "core/compiler/optimize/cached_values.h"
#include "core/compiler/optimize/prepack.h"
#include "core/compiler/optimize/value_ranges.h"

namespace tensorweir {
namespace {

// A Factor is an operand of a product: values, and perhaps a scale by which they were multiplied.
struct Factor {
  Operand values;
  std::optional<Operand> scale = std::nullopt;  // It is a scalar, or has a number for each column.
  // If set, this copy has to be made again with the buffer of `values` as its input number
  // `padded_input`, and the view of `values` is of the copy's result.
  const Instruction* padding = nullptr;
  size_t padded_input = 0;
};

class Narrower {
 public:
  Narrower(Program& program, const Environment& environment)
      : program_(program),
        environment_(environment),
        ranges_(program),
        builder_(program, environment, Optimizations::None()) {}

  absl::StatusOr<bool> Run() {
    if (std::ranges::none_of(program_.instructions,
                             [&](const Instruction& each) { return HasNarrowWeights(each); }))
      return false;
    is_kept_ = FindConstantAcrossRuns(program_);
    // `ranges_` points into these, so they are copied and not moved.
    const std::vector<Instruction> old = std::exchange(program_.instructions, {});
    for (const Instruction& instruction : old) {
      if (!HasNarrowWeights(instruction) || !Narrow(instruction))
        program_.instructions.push_back(instruction);
      if (absl::Status status = builder_.TakeStatus(); !status.ok())
        return instruction.node->WithNodeContext(status);
    }
    return true;
  }

 private:
  bool HasNarrowWeights(const Instruction& instruction) const {
    return instruction.IsMatMul() && instruction.Is<ir::MatMul>() &&
           HasPackableOperand(instruction, program_) &&
           ranges_.FitsBfloat16(UnscaledWeights(instruction.inputs[1]).values.buffer);
  }

  // Returns the operand as integers times a scale, or else as it is.
  Factor Unscaled(const Operand& operand, bool by_column) const {
    const Instruction* definer = ranges_.DefinerOf(operand.buffer);
    if (definer == nullptr || OnlyFunctionOf(*definer) != ir::Fn::kMul) return {operand};
    for (const int side : {0, 1}) {
      const Operand& values = definer->inputs[side];
      Operand scale = definer->inputs[1 - side];
      const std::optional<Layout> row = ScaleRow(scale.view.layout, operand.view.layout, by_column);
      if (!row || !program_.IsWhole(values) || !ranges_.IntegersIn(values.buffer)) continue;
      scale.view.layout = *row;
      return {{values.buffer, operand.view}, scale};
    }
    return {operand};
  }

  // `scale` lies over a dense buffer, of which `operand` is a view. Returns it as a scalar, or as a
  // vector if it varies only with the operand's last axis.
  static std::optional<Layout> ScaleRow(const Layout& scale, const Layout& operand,
                                        bool by_column) {
    if (scale.IsUniform()) return Layout{{}, {}, scale.offset};
    if (!by_column) return std::nullopt;
    const int64_t columns = operand.shape.back();
    const int64_t step = operand.strides.back();
    if (step <= 0 || scale.size() % (columns * step) != 0) return std::nullopt;
    const std::optional<Layout> table =
        scale.Reshape({scale.size() / (columns * step), columns, step});
    const auto repeats = [&](int axis) {
      return table->shape[axis] == 1 || table->strides[axis] == 0;
    };
    if (!table || !repeats(0) || !repeats(2)) return std::nullopt;
    // Column c of the operand must lie in column c of that table, at whatever depth.
    int64_t inner = operand.offset % (columns * step);
    for (int axis = 0; axis + 1 < operand.rank(); ++axis) {
      if (operand.strides[axis] < 0) return std::nullopt;
      inner += (operand.shape[axis] - 1) * (operand.strides[axis] % (columns * step));
    }
    if (inner >= step) return std::nullopt;
    return Layout{{columns}, {table->strides[1]}, table->offset};
  }

  // Acts as Unscaled does for a second operand, which a convolution may have copied into its order.
  Factor UnscaledWeights(Operand operand) const {
    if (const Instruction* copy = ranges_.DefinerOf(operand.buffer);
        copy != nullptr && OnlyFunctionOf(*copy) == ir::Fn::kInput && program_.IsWhole(operand)) {
      const Operand& source = copy->inputs[0];
      if (const auto layout = source.view.layout.Reshape(operand.view.layout.shape))
        operand = {source.buffer, {source.view.dtype, *layout}};
    }
    return Unscaled(operand, /*by_column=*/true);
  }

  // Does the same for a first operand, which may also have been padded with zeros.
  Factor UnscaledRows(const Operand& operand) const {
    const Instruction* copy = ranges_.DefinerOf(operand.buffer);
    if (copy == nullptr || !copy->Is<ir::Copy>()) return Unscaled(operand, /*by_column=*/false);
    const auto has_data = [&](const Operand& input) {
      const Tensor& constant = program_.buffers[input.buffer].constant.tensor;
      return !constant || constant.size() != 1 || constant.AsDouble(0) != 0;
    };
    if (std::ranges::count_if(copy->inputs, has_data) != 1) return {operand};
    const auto padded = std::ranges::find_if(copy->inputs, has_data);
    const Factor inner = Unscaled(*padded, /*by_column=*/false);
    if (!inner.scale) return {operand};
    return {{inner.values.buffer, operand.view},
            inner.scale,
            copy,
            static_cast<size_t>(padded - copy->inputs.begin())};
  }

  Array ValuesOf(const Factor& factor) {
    if (factor.padding == nullptr) return builder_.ArrayOf(factor.values);
    std::vector<Array> inputs;
    for (Operand input : factor.padding->inputs) {
      if (inputs.size() == factor.padded_input) input.buffer = factor.values.buffer;
      inputs.push_back(builder_.ArrayOf(input));
    }
    const TensorType type = *program_.buffers[factor.padding->outputs[0]].type;
    return builder_.Emit(*factor.padding->primitive(), std::move(inputs), {type})[0].WithLayout(
        factor.values.view.layout);
  }

  // Returns the narrowest precision that rounds neither operand.
  Precision ExactPrecision(int rows, DType weights) const {
    const std::optional<IntegerRange> range = ranges_.IntegersIn(rows);
    if (weights == DType::kInt8 && range && range->fits_byte) return Precision::kInt8;
    return ranges_.FitsBfloat16(rows) ? Precision::kBfloat16 : Precision::kFloat32;
  }

  // Emits the narrow form of the product, and returns true, if its device has one.
  bool Narrow(const Instruction& product) {
    if (!is_kept_[product.inputs[1].buffer]) return false;
    const Factor weights = UnscaledWeights(product.inputs[1]);
    const Factor rows = UnscaledRows(product.inputs[0]);
    const std::optional<IntegerRange> range = ranges_.IntegersIn(weights.values.buffer);
    const bool is_int8 = range && range->low >= INT8_MIN && range->high <= INT8_MAX;
    const DType stored = is_int8 ? DType::kInt8 : DType::kBfloat16;
    ir::MatMul matmul = *product.As<ir::MatMul>();
    const Precision exact = ExactPrecision(rows.values.buffer, stored);
    // Integers are never rounded, since a graph may go on to use their sums as such.
    matmul.precision = exact != Precision::kFloat32 && range
                           ? exact
                           : std::max(exact, environment_.options.precision);
    const TensorType result = *program_.buffers[product.outputs[0]].type;
    ir::Call call = MakeCall(matmul, product.inputs, {&result, 1});
    call.inputs[1].dtype = stored;
    const std::optional<View> packed =
        environment_.evaluators[product.placement.device]->PackedView(call);
    if (!packed || packed->dtype == DType::kFloat32) return false;

    builder_.WorkFor(product.node, product.placement);
    builder_.set_guard(product.guard);
    matmul.packed_columns = result.shape.back();
    const Array left = ValuesOf(rows);
    const Array right =
        builder_.Emit(ir::Pack{}, {ValuesOf(weights)}, {{packed->dtype, packed->layout.shape}})[0];
    std::optional<Array> scale;
    for (const std::optional<Operand>& each : {rows.scale, weights.scale}) {
      if (each) scale = scale ? *scale * builder_.ArrayOf(*each) : builder_.ArrayOf(*each);
    }
    const Array sums = builder_.Emit(matmul, {left, right}, {result})[0];
    program_.instructions.back().absorbed = product.absorbed;
    if (scale) Apply(ir::Fn::kMul, {sums, *scale});
    // The builder optimizes nothing here, so its last instruction gives the result.
    program_.instructions.back().outputs = product.outputs;
    return true;
  }

  Program& program_;
  const Environment& environment_;
  const ValueRanges ranges_;
  ProgramBuilder builder_;
  std::vector<bool> is_kept_;  // What is made of these buffers is kept between runs.
};

}  // namespace

absl::StatusOr<bool> NarrowQuantizedProducts(Program& program, const Environment& environment) {
  return Narrower(program, environment).Run();
}

}  // namespace tensorweir
