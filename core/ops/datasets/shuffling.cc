// Shuffled and random datasets. With the same seeds, they give what TensorFlow's do.

#include <random>

#include "core/ops/datasets/cursor.h"
#include "kernels/ir/philox.h"

namespace tensorweir::tf_data {
namespace {

using Seeds = std::pair<uint64_t, uint64_t>;

uint32_t WordOf(const Seeds& seeds, uint64_t position) {
  return ir::Philox(seeds.first, absl::MakeUint128(seeds.second, position / 4))[position % 4];
}

// Returns the pass's next 32 random bits. With `varies`, each pass has seeds of its own. The first
// counter is the pass's number, from 1, and the second is how many words it has drawn.
uint32_t Draw(Cursor& cursor, bool varies) {
  int64_t& pass = cursor.counters[0];
  Seeds seeds(cursor.dataset->Integer("seed"), cursor.dataset->Integer("seed2"));
  cursor.dataset->Share([&](Dataset::Shared& shared) {
    if (shared.passes == 0) {
      std::random_device entropy;
      shared.seed = std::uniform_int_distribution<uint64_t>()(entropy);
    }
    if (pass == 0) pass = ++shared.passes;
    if (seeds == Seeds()) seeds.first = shared.seed;
  });
  const uint64_t first = 2 * static_cast<uint64_t>(pass - 1);
  if (varies) seeds = {WordOf(seeds, first), WordOf(seeds, first + 1)};
  return WordOf(seeds, cursor.counters[1]++);
}

absl::StatusOr<int64_t> MeasureShuffle(const Dataset& dataset) {
  // `shuffle(dataset.cardinality())` asks for a buffer of all the elements, however many they are.
  if (dataset.Integer("buffer_size") != kUncounted)
    RETURN_IF_ERROR(dataset.RequireAtLeast("buffer_size", 1));
  return dataset.source().cardinality();
}

NextElement NextShuffled(Reader& reader, Cursor& cursor) {
  const int64_t size = cursor.dataset->Integer("buffer_size");
  RETURN_IF_ERROR(reader.Fill(cursor, size == kUncounted ? INT64_MAX : size));
  if (cursor.buffer.empty()) return Element();
  const bool varies = cursor.dataset->Flag("reshuffle_each_iteration", true);
  return cursor.buffer.Take(Draw(cursor, varies) % cursor.buffer.size());
}

NextElement NextRandom(Reader&, Cursor& cursor) {
  const bool varies = cursor.dataset->Flag("rerandomize_each_iteration", false);
  return Element{{Tensor::Of<int64_t>({}, {Draw(cursor, varies)})}};
}

std::vector<Expr> ExpandShuffleAndRepeat(GraphBuilder& builder, const Node& node,
                                         const std::vector<Expr>& inputs) {
  const Expr shuffled =
      builder.Op("ShuffleDataset", {inputs.begin(), inputs.begin() + 4}, node.named_attrs());
  return {builder.NamedOp(node.name, "RepeatDataset", {shuffled, inputs[4]}, node.named_attrs())};
}

void Declare(OpRegistry& ops) {
  constexpr char kInputs[] =
      "(input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64";
  constexpr char kGenerator[] = ", seed_generator: resource";
  for (const auto& [version, more] : {std::pair("", ""), {"V3", kGenerator}}) {
    AddDatasetOp(ops, absl::StrCat("ShuffleDataset", version, kInputs, more, ")"),
                 {NextShuffled, MeasureShuffle})
        .Summary("A dataset that draws each element at random from a buffer of the next ones.")
        .Optional("reshuffle_each_iteration", true);
  }
  for (const auto& [version, more] : {std::pair("", ""), {"V2", kGenerator}}) {
    WithElementTypes(ops.Add(absl::StrCat("ShuffleAndRepeatDataset", version, kInputs,
                                          ", count: int64", more, ") -> (handle: variant)")))
        .Summary("A dataset of `count` shuffled passes over another.")
        .Optional("reshuffle_each_iteration", true)
        .Expands(ExpandShuffleAndRepeat);
    OpDef& random =
        AddDatasetOp(
            ops, absl::StrCat("RandomDataset", version, "(seed: int64, seed2: int64", more, ")"),
            {NextRandom, [](const Dataset&) -> absl::StatusOr<int64_t> { return kInfinite; }})
            .Summary("An endless dataset of random numbers of 32 bits, as int64.");
    if (*more != 0) random.Optional("rerandomize_each_iteration", false);
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
