// Tensors from serialized tf.Examples.

#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"
#include "kernels/ir/text_allowance.h"
#include "tensorweir/compat/example.pb.h"

namespace tensorweir {
namespace {

using Shapes = std::vector<PartialShape>;
using Types = std::vector<DType>;

constexpr DTypeSet kFeatureTypes = {DType::kFloat32, DType::kInt64, DType::kString};

bool IsV2(const Node& node) { return node.op_name == "ParseExampleV2"; }

// Counts a node's features of each kind, which decides where each kind starts among its outputs.
struct Counts {
  explicit Counts(const Node& node)
      : sparse(std::ssize(node.attr<Types>("sparse_types"))),
        dense(std::ssize(node.attr<Types>("Tdense"))),
        ragged(IsV2(node) ? std::ssize(node.attr<Types>("ragged_value_types")) : 0) {}
  int sparse;
  int dense;
  int ragged;
};

absl::Status ParsedShapes(ShapeContext& c) {
  const Node& node = c.node();
  const Counts counts(node);
  const Shapes& shapes = c.attr<Shapes>("dense_shapes");
  REQUIRE(c.attr<int64_t>(IsV2(node) ? "num_sparse" : "Nsparse") == counts.sparse &&
              std::ssize(shapes) == counts.dense &&
              (IsV2(node) ? std::ssize(c.attr<Types>("ragged_split_types")) == counts.ragged
                          : c.attr<int64_t>("Ndense") == counts.dense),
          "its lists of keys, types and shapes differ in length");
  RETURN_IF_ERROR(IsV2(node) ? c.RequireRankAtMost(0, 1) : c.RequireRank(0, 1));
  for (int i = 0; i < counts.dense; ++i) {
    const Dims& dims = shapes[i].dims();
    REQUIRE(shapes[i].has_rank() && (dims.empty() || PartialShape(Tail(dims, 1)).is_known()),
            "dense shape ", shapes[i], " may be unknown only in its first size");
    RETURN_IF_ERROR(CheckPartialShape(node.outputs[3 * counts.sparse + i].dtype, shapes[i]));
    if (c.shape(0).has_rank())
      c.output(3 * counts.sparse + i).shape = Join(c.shape(0).dims(), dims);
  }
  const int64_t rank = c.shape(0).has_rank() ? c.shape(0).rank() + 1 : kUnknown;
  for (int i = 0; i < counts.sparse; ++i) {
    c.output(i).shape = Dims{kUnknown, rank};
    c.output(counts.sparse + i).shape = Dims{kUnknown};
    c.output(2 * counts.sparse + i).shape = Dims{rank};
  }
  return absl::OkStatus();
}

// Holds one feature of all the examples.
struct Column {
  Tensor values;
  Dims lengths;  // An example that lacks the feature has kUnknown.
};

absl::StatusOr<Column> Collect(const std::vector<compat::Example>& examples, const std::string& key,
                               DType dtype) {
  return VisitElement(dtype, [&]<typename T>(const T&) -> absl::StatusOr<Column> {
    std::vector<std::conditional_t<std::is_same_v<T, bool>, char, T>> values;
    Dims lengths;
    for (const compat::Example& example : examples) {
      Pacer::Count(Pacer::kLookup);
      const auto found = example.features().feature().find(key);
      const bool has_it =
          found != example.features().feature().end() && found->second.kind_case() != 0;
      lengths.push_back(has_it ? -std::ssize(values) : kUnknown);
      if (!has_it) continue;
      const compat::Feature& feature = found->second;
      const DType held = feature.has_float_list()   ? DType::kFloat32
                         : feature.has_int64_list() ? DType::kInt64
                                                    : DType::kString;
      REQUIRE(held == dtype, "feature ", Quote(key), " of example ", lengths.size() - 1, " is ",
              held, ", not ", dtype);
      const auto append = [&](const auto& list) {
        values.insert(values.end(), list.value().begin(), list.value().end());
      };
      if constexpr (std::is_same_v<T, float>) append(feature.float_list());
      if constexpr (std::is_same_v<T, int64_t>) append(feature.int64_list());
      if constexpr (std::is_same_v<T, std::string>) {
        for (const std::string& text : feature.bytes_list().value())
          ir::AssignText(text, values.emplace_back());
      }
      lengths.back() += std::ssize(values);
    }
    ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate({dtype, {std::ssize(values)}}));
    std::ranges::move(values, tensor.mutable_elements<T>().begin());
    return Column{std::move(tensor), std::move(lengths)};
  });
}

int64_t Longest(const Column& column) {
  return std::max<int64_t>(0, column.lengths.empty() ? 0 : std::ranges::max(column.lengths));
}

absl::Status SetSparse(HostCall& call, const Column& column, int output, int stride) {
  const bool is_batch = !call.tensor(0).shape().empty();
  ASSIGN_OR_RETURN(Tensor indices, call.Allocate({column.values.size(), is_batch ? 2 : 1}, output));
  int64_t* next = indices.mutable_elements<int64_t>().data();
  for (int64_t row = 0; row < std::ssize(column.lengths); ++row) {
    for (int64_t i = 0; i < column.lengths[row]; ++i) {
      if (is_batch) *next++ = row;
      *next++ = i;
    }
  }
  call.outputs[output + stride].tensor = column.values;
  return call.Set(Tensor::Vector(DType::kInt64, Join(call.tensor(0).shape(), {Longest(column)})),
                  output + 2 * stride);
}

// If the shape's first size is unknown, `fallback` is one element to pad with.
absl::Status SetDense(HostCall& call, const Column& column, const std::string& key, Dims shape,
                      const Tensor& fallback, int output) {
  const bool is_padded = !shape.empty() && shape[0] == kUnknown;
  const int64_t unit = NumElements(is_padded ? Tail(shape, 1) : shape);
  REQUIRE(is_padded ? fallback.size() == 1 && unit > 0
                    : fallback.size() == 0 || fallback.size() == unit,
          "the default of feature ", Quote(key), " is ", fallback.type(),
          ", which does not suit shape ", PartialShape(shape));
  if (is_padded) shape[0] = Longest(column) / unit;
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(Join(call.tensor(0).shape(), shape), output));
  const int64_t width = NumElements(shape);
  for (int64_t row = 0, start = 0; row < std::ssize(column.lengths); ++row) {
    if (column.lengths[row] == kUnknown && !is_padded) {
      REQUIRE(fallback.size() == unit, "example ", row, " lacks the feature ", Quote(key),
              ", which has no default");
      CopyElements(fallback, 0, result, row * width, width);
      continue;
    }
    const int64_t length = std::max<int64_t>(column.lengths[row], 0);
    REQUIRE(is_padded ? length % unit == 0 : length == unit, "feature ", Quote(key), " of example ",
            row, " has ", length, " values, but needs ", is_padded ? "a multiple of " : "", unit);
    CopyElements(column.values, std::exchange(start, start + length), result, row * width, length);
    for (int64_t i = length; i < width; ++i) CopyElements(fallback, 0, result, row * width + i, 1);
  }
  return absl::OkStatus();
}

absl::Status SetRagged(HostCall& call, const Column& column, int output, int stride) {
  Dims splits = {0};
  for (int64_t length : column.lengths)
    splits.push_back(splits.back() + std::max<int64_t>(length, 0));
  call.outputs[output].tensor = column.values;
  return call.Set(Tensor::Vector(call.node.outputs[output + stride].dtype, splits),
                  output + stride);
}

absl::Status Parse(HostCall& call) {
  const Counts counts(call.node);
  // The sparse features' keys, then the dense ones', then the ragged ones'.
  std::vector<std::string> keys;
  const int first_default = static_cast<int>(call.inputs.size()) - counts.dense;
  for (int i = 2; i < first_default; ++i)
    std::ranges::copy(call.tensor(i).elements<std::string>(), std::back_inserter(keys));
  REQUIRE(std::ssize(keys) == counts.sparse + counts.dense + counts.ragged, "it has ", keys.size(),
          " keys for ", counts.sparse + counts.dense + counts.ragged, " features");
  std::vector<compat::Example> examples;
  for (const std::string& bytes : call.tensor(0).elements<std::string>()) {
    Pacer::Count(Pacer::kLookup + std::ssize(bytes));
    REQUIRE(examples.emplace_back().ParseFromString(bytes), "element ", examples.size() - 1,
            " is not a serialized Example: ", Quote(bytes));
  }
  for (int i = 0; i < std::ssize(keys); ++i) {
    const int output =
        i + (i < counts.sparse ? counts.sparse : 2 * counts.sparse);  // This output has its values.
    ASSIGN_OR_RETURN(const Column column,
                     Collect(examples, keys[i], call.node.outputs[output].dtype));
    const int dense = i - counts.sparse;
    RETURN_IF_ERROR(dense < 0 ? SetSparse(call, column, i, counts.sparse)
                    : dense < counts.dense
                        ? SetDense(call, column, keys[i],
                                   call.attr<Shapes>("dense_shapes")[dense].dims(),
                                   call.tensor(first_default + dense), output)
                        : SetRagged(call, column, output, counts.ragged));
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  const auto add = [&](const std::string& signature) -> OpDef& {
    return ops.Add(signature)
        .Summary("Dense, sparse or ragged tensors from the features of serialized tf.Examples.")
        .TypeList("sparse_types", kFeatureTypes)
        .TypeList("Tdense", kFeatureTypes)
        .Required<Shapes>("dense_shapes")
        .Shape(ParsedShapes)
        .Lower(OnHost(Parse))
        .Batches(kFirstInput);
  };
  add("ParseExample(serialized: string, names: string, sparse_keys: Nsparse * string, "
      "dense_keys: Ndense * string, dense_defaults: Tdense) -> (sparse_indices: Nsparse * int64, "
      "sparse_values: sparse_types, sparse_shapes: Nsparse * int64, dense_values: Tdense)")
      .Summary("Dense or sparse tensors from the features of serialized tf.Examples.")
      .Required<int64_t>("Nsparse")
      .AtLeast(0)
      .Required<int64_t>("Ndense")
      .AtLeast(0);
  add("ParseExampleV2(serialized: string, names: string, sparse_keys: string, dense_keys: string, "
      "ragged_keys: string, dense_defaults: Tdense) -> (sparse_indices: num_sparse * int64, "
      "sparse_values: sparse_types, sparse_shapes: num_sparse * int64, dense_values: Tdense, "
      "ragged_values: ragged_value_types, ragged_row_splits: ragged_split_types)")
      .Required<int64_t>("num_sparse")
      .AtLeast(0)
      .TypeList("ragged_value_types", kFeatureTypes)
      .TypeList("ragged_split_types", kIndexTypes);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
