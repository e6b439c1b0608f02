// The ops that put sparse tensors into variants, and take them out again, one or a batch at a time.

#include "core/ops/datasets/sparse_variants.h"
#include "core/ops/sparse/sparse_tensor.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir::tf_data {
namespace {

absl::Status Wrap(HostCall& call) {
  RETURN_IF_ERROR(SparseTensor::Of(call, 0).status());
  ASSIGN_OR_RETURN(call.outputs[0],
                   VariantOf<SparseVariant>({call.inputs.begin(), call.inputs.end()}));
  return absl::OkStatus();
}

absl::Status WrapRows(HostCall& call) {
  ASSIGN_OR_RETURN(const SparseTensor whole, SparseTensor::Of(call, 0));
  const int64_t rank = std::ssize(whole.shape) - 1;
  REQUIRE(rank > 0, "the sparse tensor must have a rank of at least 2, not ", rank + 1);
  RETURN_IF_ERROR(CheckContainerSize(whole.shape[0]));
  const Tensor shape = Tensor::Vector(DType::kInt64, Tail(whole.shape, 1));
  std::vector<Value> rows;
  int64_t first = 0;
  for (int64_t row = 0; row < whole.shape[0]; ++row) {
    int64_t count = 0;
    while (first + count < whole.indices.size() && whole.indices[first + count][0] == row) ++count;
    ASSIGN_OR_RETURN(Tensor indices, Tensor::Allocate({DType::kInt64, {count, rank}}));
    for (int64_t i = 0; i < count; ++i)
      CopyElements(call.tensor(0), (first + i) * (rank + 1) + 1, indices, i * rank, rank);
    ASSIGN_OR_RETURN(
        rows.emplace_back(),
        VariantOf<SparseVariant>({{indices}, {Piece(whole.values, first, {count})}, {shape}}));
    first += count;
    Pacer::Count(Pacer::kLookup * (count + 1));
  }
  REQUIRE(first == whole.indices.size(), "the indices must be in order of their rows");
  ASSIGN_OR_RETURN(call.outputs[0], VariantOf<VariantBatch>(std::move(rows)));
  return absl::OkStatus();
}

// Collects the sparse tensors in a variant, each with its position in the batches around it.
struct SparseParts {
  absl::Status Add(const Value& value, Dims& position) {
    Pacer::Count(Pacer::kLookup);
    if (const auto* batch = dynamic_cast<const VariantBatch*>(value.object.get())) {
      REQUIRE(!batch->items.empty(), "the batch is empty, so its sparse tensors have no rank");
      if (batch_shape.size() == position.size()) batch_shape.push_back(std::ssize(batch->items));
      REQUIRE(batch_shape[position.size()] == std::ssize(batch->items),
              "the batches differ in size");
      for (position.push_back(0); position.back() < std::ssize(batch->items); ++position.back())
        RETURN_IF_ERROR(Add(batch->items[position.back()], position));
      position.pop_back();
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const SparseVariant* variant, ObjectAs<SparseVariant>(value));
    const std::vector<Value>& items = variant->items;
    REQUIRE(items.size() == 3, "the variant is no whole sparse tensor");
    ASSIGN_OR_RETURN(SparseTensor part,
                     SparseTensor::Of(items[0].tensor, items[1].tensor, items[2].tensor));
    RETURN_IF_ERROR(charge.Add(sizeof(parts[0])));
    parts.emplace_back(position, std::move(part));
    return absl::OkStatus();
  }

  std::vector<std::pair<Dims, SparseTensor>> parts;
  Dims batch_shape;
  Charge charge;
};

absl::Status Unwrap(HostCall& call) {
  SparseParts found;
  Dims outermost;
  RETURN_IF_ERROR(found.Add(call.inputs[0], outermost));
  const DType dtype = call.attr<DType>("dtype");
  Dims shape = found.parts[0].second.shape;
  int64_t count = 0;
  for (const auto& [position, part] : found.parts) {
    REQUIRE(part.values.dtype() == dtype, "the values are ", part.values.dtype(), ", not ", dtype);
    REQUIRE(position.size() == found.batch_shape.size() && part.shape.size() == shape.size(),
            "the sparse tensors differ in rank");
    std::ranges::transform(shape, part.shape, shape.begin(), std::ranges::max);
    count += part.indices.size();
  }
  shape = Join(found.batch_shape, shape);
  ASSIGN_OR_RETURN(Tensor indices, call.Allocate({count, std::ssize(shape)}, 0));
  ASSIGN_OR_RETURN(Tensor values, call.Allocate({count}, 1));
  auto index = indices.mutable_elements<int64_t>().begin();
  int64_t filled = 0;
  for (const auto& [position, part] : found.parts) {
    for (int64_t i = 0; i < part.indices.size(); ++i)
      index = std::ranges::copy(part.indices[i], std::ranges::copy(position, index).out).out;
    CopyElements(part.values, 0, values, filled, part.indices.size());
    filled += part.indices.size();
    Pacer::Count(Pacer::kLookup * part.indices.size());
  }
  return call.Set(Tensor::Vector(DType::kInt64, shape), 2);
}

void Declare(OpRegistry& ops) {
  constexpr DTypeSet kVariant = {DType::kVariant};
  const auto add = [&](const char* name) -> OpDef& {
    return ops
        .Add(absl::StrCat(name,
                          "(sparse_indices: int64, sparse_values: T, sparse_shape: int64) -> "
                          "(serialized_sparse: out_type)"))
        .Type("T", kTensorTypes)
        .Type("out_type", kVariant)
        .Shape(ScalarShape);
  };
  add("SerializeSparse").Summary("A sparse tensor as a variant.").Lower(OnHost(Wrap));
  add("SerializeManySparse")
      .Summary("The rows of a sparse tensor as a vector of variants.")
      .Lower(OnHost(WrapRows));
  ops.Add(
         "DeserializeSparse(serialized_sparse: Tserialized) -> (sparse_indices: int64, "
         "sparse_values: dtype, sparse_shape: int64)")
      .Summary("The sparse tensor in a variant, or one whose rows are those of a batch of them.")
      .Type("dtype", kTensorTypes)
      .Type("Tserialized", kVariant)
      .Shape([](ShapeContext& c) {
        for (int i : {0, 1, 2}) c.output(i).shape = PartialShape::OfRank(i == 0 ? 2 : 1);
        return absl::OkStatus();
      })
      .Lower(OnHost(Unwrap));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
