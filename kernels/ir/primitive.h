// The primitives: all that a back end has to implement. Ops are lowered to these.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "kernels/ir/elementwise.h"
#include "kernels/ir/kernel_context.h"
#include "kernels/ir/layout.h"
#include "kernels/ir/precision.h"

namespace tensorweir::ir {

// kMax and kMin give NaN if any element is NaN, and on bool mean "any" and "all".
enum class Reduction : uint8_t { kSum, kProduct, kMax, kMin };

// Runs a small program at every position of its inputs, each taken in row-major order.
//
// With a `row_length`, the positions fall into rows. A value then has an element for each position,
// or with `per_row` for each row, and kReduceRow and kBroadcastRow lead from one kind to the other.
struct Map {
  // A program over longer rows has one per-row value: a kReduceRow, which is its last result.
  static constexpr int64_t kMaxShortRow = 4096;

  struct Instruction {
    Fn fn;
    DType dtype;  // This is the result's type. Only kInput and kCast deal in 16-bit floats.
    std::array<int, 3> args{};  // These are earlier instructions, or for kInput the input's number.
    bool per_row = false;
    Reduction reduction = Reduction::kSum;  // Only a kReduceRow uses it.
    bool operator==(const Instruction&) const = default;
  };
  std::vector<Instruction> program;  // It starts with the first input.
  std::vector<int> results;          // Output i stores instruction results[i].
  int64_t row_length = 0;            // It is zero, or at least 2.
  bool operator==(const Map&) const = default;
};

// Reduces dense [outer, rows, columns] to [outer, columns]. There is at least one row.
struct ReduceColumns {
  Reduction reduction;
  bool operator==(const ReduceColumns&) const = default;
};

// Writes input i to windows[i] of the output, in order. Together the windows cover it.
// Unlike Map, it also moves strings and complex numbers.
struct Copy {
  std::vector<Layout> windows;
  bool operator==(const Copy&) const = default;
};

// Takes complex numbers, with any strides, and gives two outputs: the real and imaginary parts.
struct SplitComplex {
  bool operator==(const SplitComplex&) const = default;
};

// Takes real and imaginary parts of one shape, with any strides, and gives complex numbers.
struct JoinComplex {
  bool operator==(const JoinComplex&) const = default;
};

// An activation function takes one float32 number and gives another, as GELU and SiLU do.
struct Activation {
  // It has one result and no rows. Input 0 is the argument, and the constants are the other inputs.
  Map map;
  std::vector<float> constants;
  bool operator==(const Activation&) const = default;
};

// An epilogue is what a float32 MatMul or a Depthwise does to each result before it stores it. It
// takes further inputs, in the order of these fields.
struct Epilogue {
  // The bias is dense [steps, n], with a number for each column. Step 0 is added, step 1
  // multiplies, and so on alternately.
  bool bias = false;
  // The addend is a dense array of the result's size. The output may alias it only if no step of
  // the bias multiplies.
  bool addend = false;
  // Then it clamps to this range. NaN stays.
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
  std::optional<Activation> activation = std::nullopt;  // It comes last.
  bool operator==(const Epilogue&) const = default;
};

// Multiplies [batch..., rows..., depth...] by [batch..., depth..., n], which gives [batch...,
// rows..., n]. The depth is at least 1.
//
// float32 operands may have any strides, so a view of an image's patches makes this a convolution,
// with no im2col copy. float64 and integers of 32 bits or more use only the defaults below, and are
// dense but for two freedoms: matrices may be stored by columns, and a batch dimension may be a
// broadcast.
struct MatMul {
  int row_axes = 1;
  int depth_axes = 1;
  // If not zero, this is n, and there is no batch. The second operand is then the output of a Pack.
  int64_t packed_columns = 0;
  Epilogue epilogue;
  // The kernel may round float32 operands this far, and need not. It sums in float32 or in exact
  // integers, and how it rounds one row of the first operand must not depend on the other rows.
  Precision precision = Precision::kFloat32;

  bool operator==(const MatMul&) const = default;
};

// Copies the second operand of a float32 MatMul, [depth..., n] with any strides, into a format that
// only the device's own kernels know. Evaluator::PackedView gives the output's type and shape.
struct Pack {
  bool operator==(const Pack&) const = default;
};

// Runs float32 MatMuls and Maps on one tile after another, so that what passes between them is
// never whole. This is fused attention, forward or backward, with any mask or scale.
//
// The work falls into batches, which share nothing, and a tile is some rows of one batch. A step
// either gives those rows of its outputs, or is a MatMul whose depth is the rows, and which sums
// over the tiles. No step reads such a sum, and it has no epilogue. The back end chooses the size
// of a tile, and may take several batches at once.
struct Tiled {
  struct Operand {
    // This numbers the call's inputs, then its outputs, and then the temporaries. A temporary is
    // dense [batches, rows, ...], and its readers stay within the rows of their own tile.
    int value;
    View view;       // This is the first batch.
    Layout batches;  // This says how far each batch lies from the first.
    int row_axis;    // It is -1 if each tile takes all of the view.
    bool operator==(const Operand&) const = default;
  };
  struct Step {
    std::variant<Map, MatMul> primitive;  // A MatMul has no batch, and no packed operand.
    std::vector<Operand> inputs;
    std::vector<Operand> outputs;
    bool sums_tiles() const { return outputs[0].row_axis < 0; }
    bool operator==(const Step&) const = default;
  };
  int64_t batches;
  int64_t rows;
  std::vector<Step> steps;
  bool operator==(const Tiled&) const = default;
};

// A window slides over dense float32 images [n, height, width, channels]. What falls outside an
// image is left out. No argument of the primitives that have one is empty.
struct Window {
  using Pair = std::array<int64_t, 2>;  // A pair holds height and width.
  Pair size;
  Pair strides;
  Pair dilations;
  Pair pad_before;
  bool operator==(const Window&) const = default;
};

// Convolves each channel of an image with that of a dense filter [height, width, channels].
struct Depthwise {
  Window window;
  Epilogue epilogue;  // It has no addend and no activation.
  bool operator==(const Depthwise&) const = default;
};

// Gives the maximum of each window, or NaN if it has one.
struct MaxPool {
  Window window;
  bool operator==(const MaxPool&) const = default;
};

// Computes MaxPool's gradient. From an image and a value for each of its windows, it makes an image
// of zeros in which each value is added at its window's first maximum. NaN counts as minus
// infinity.
struct MaxUnpool {
  Window window;
  bool only_positive = false;  // Drops the values of windows whose maximum is not above zero.
  bool operator==(const MaxUnpool&) const = default;
};

// Picks rows of dense [outer, rows, width] by dense int64 indices [n], which gives [outer, n,
// width]. It moves strings and complex numbers too. The indices must be in range.
struct Gather {
  bool operator==(const Gather&) const = default;
};

// Takes dense [rows, width], dense int64 indices [n] and dense updates [n, width]. It gives the
// first input, with each row of updates applied in order. Negative indices are skipped, and the
// others must be in range.
struct Scatter {
  // It combines the old value with the update, and kAdd joins strings. Without it, the update
  // replaces the old value.
  std::optional<Fn> combine;
  bool operator==(const Scatter&) const = default;
};

// Computes a prefix scan of dense [outer, rows, width]: output row r combines rows 0 to r.
struct Scan {
  Fn combine;
  bool operator==(const Scan&) const = default;
};

// Takes dense [rows, n] and gives int64 [rows, k]: the positions of each row's first k elements in
// sorted order (argsort). Ties keep their order, and NaN comes last.
struct Sort {
  bool descending;
  bool operator==(const Sort&) const = default;
};

// Gives, for each element of dense int64 [n], the int64 position of the first that equals it.
struct FirstOccurrence {
  bool operator==(const FirstOccurrence&) const = default;
};

// Computes a float32 convolution of dense arrays, or one of its gradients. Of the image [n, h, w,
// in], the filter [h, w, in / groups, out] and the result [n, h, w, out], the output is the one
// that `yields` names, and the inputs are the other two in that order. None is empty.
struct Convolution {
  enum class Role : uint8_t { kImage, kFilter, kResult };
  using Pair = std::array<int64_t, 2>;  // A pair holds height and width.
  Role yields;
  Pair strides;
  Pair dilations;
  Pair pad_before;
  Pair pad_after;
  bool operator==(const Convolution&) const = default;
};

// Works on dense float64 matrices [batch, n, n], and for a solve on right sides [batch, n, k].
struct Decompose {
  enum class Kind : uint8_t {
    kCholesky,        // Gives the lower factor, from the lower triangle, or NaN if there is none.
    kLogDeterminant,  // Gives two outputs: the sign, and the logarithm of the magnitude.
    kSolve,           // Fails if a matrix is singular.
    kSolveLower,
    kSolveUpper,
    // Factors [batch, m, n] into two outputs: Householder's Q [batch, m, p] and R [batch, p, n],
    // where p is m or the smaller size.
    kQr,
  };
  Kind kind;
  bool operator==(const Decompose&) const = default;
};

// Computes the discrete Fourier transform of each row of a dense matrix, which is not empty. The
// inverse is not scaled. A real signal, which is the forward transform's input or the inverse's
// output, goes with the first length / 2 + 1 terms of its spectrum.
struct Fft {
  // One transform cannot be stopped, and this many points take a few seconds.
  static constexpr int64_t kMaxLength = int64_t{1} << 24;
  int64_t length;
  bool inverse;
  bool operator==(const Fft&) const = default;
};

// Has no input. Element i of the output is i.
struct Iota {
  bool operator==(const Iota&) const = default;
};

// Has no output. Fails unless every element of a dense integer input passes the test.
struct Check {
  enum class Test : uint8_t { kIsIndex, kIsBelow, kIsNonZero, kIsNonNegative, kHolds };
  Test test;
  int64_t limit = 0;  // Elements must lie in [0, limit) for kIsIndex, or only below it.
  std::string noun;   // The message calls an element this. For kHolds, it is all of the message.
  bool operator==(const Check&) const = default;
};

// Fills the output from TensorFlow's Philox stream. The input is dense uint64[3]: the key, and the
// low and high halves of the counter.
struct Random {
  enum class Distribution : uint8_t { kUniform, kNormal, kTruncatedNormal, kBits };
  Distribution distribution;
  bool operator==(const Random&) const = default;
};

using Primitive = std::variant<Map, ReduceColumns, Copy, MatMul, Pack, Tiled, Gather, Scatter, Scan,
                               Sort, FirstOccurrence, Convolution, Depthwise, MaxPool, MaxUnpool,
                               Decompose, Iota, Check, Random, SplitComplex, JoinComplex, Fft>;

// A call is a primitive with all that is known of its arguments before it runs. Outputs are dense,
// and not all empty.
struct Call {
  Primitive primitive;
  std::vector<View> inputs;
  std::vector<View> outputs;
  // Output i may be at the same address as input overwrites[i], unless that is -1 or this is empty.
  std::vector<int> overwrites;

  bool operator==(const Call&) const = default;
};

// Returns the call that a step of a Tiled makes for a tile of so many rows.
Call CallOf(const Tiled::Step& step, int64_t rows);

// Returns "Map", "MatMul" and so on.
std::string_view NameOf(const Primitive& primitive);

// Returns how many positions a Map runs over.
int64_t PositionsOf(const Map& map, const View& first_input);

// Returns whether the primitive can fail on some data, so that it must run even if it is unused.
bool CanFail(const Primitive& primitive);

// Returns roughly the work that a call takes, in units of one addition on one element.
double EstimateCost(const Call& call);

// A kernel is a call made ready for one device. Any number of threads may run it at once.
class Kernel {
 public:
  virtual ~Kernel() = default;
  // `args` has the address of each input's buffer (before its layout's offset), then each output's.
  virtual absl::Status Run(void* const* args, const KernelContext& context) const = 0;
};

}  // namespace tensorweir::ir
