// Random graphs of int32 values, so that data, sizes and indices can stand in for each other.
#include "absl/strings/str_replace.h"
#include "tests/core/batching/rowwise.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

// A recipe's last line makes `@`. $T and $U are earlier tensors, $S and $R earlier scalars, $A is
// an axis, and $K is a small number.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): a long script takes several literals.
constexpr const char* kScalarRecipes[] = {
    "@ = Identity($K)",     "@ = Size($T)",        "@s = Shape($T)\n @ = GatherV2(@s, $A, 0)",
    "@ = AddV2($S, $R)",    "@ = Sub($S, $R)",     "@ = Mul($S, $R)",
    "@ = FloorDiv($S, $R)", "@ = Minimum($S, $K)", "@c = Equal($S, $K)\n @ = SelectV2(@c, $R, $S)",
};
constexpr const char* kTensorRecipes[] = {
    "@ = Range(0, $S, 1)",
    "@r = Range(0, $S, 1)\n @ = ExpandDims(@r, 1)",
    "@ = AddV2($T, $U)",
    "@ = AddV2($T, $S)",
    "@ = Mul($T, $S)",
    "@ = FloorMod($T, $S)",
    "@ = FloorDiv($T, $S)",
    "@c = Less($T, $S)\n @ = SelectV2(@c, $U, 1)",
    "@s = Pack($S, $R)\n @ = Fill(@s, $K)",
    "@s = Pack($S, -1)\n @ = Reshape($T, @s)",
    "@s = Pack(-1)\n @ = Reshape($T, @s)",
    "@s = Shape($U)\n @ = Reshape($T, @s)",
    "@s = Shape($U)\n @ = BroadcastTo($T, @s)",
    "@s = Pack($S, 1)\n @ = Tile($T, @s)",
    "@s = Pack(1, 0)\n @ = Transpose($T, @s)",
    "@ = ExpandDims($T, $A)",
    "@ = ConcatV2($T, $U, $A)",
    "@ = Sum($T, $A) keep_dims={b: true}",
    "@ = Cumsum($T, $A)",
    "@s = Pack($A)\n @ = ReverseV2($T, @s)",
    "@ = MatMul($T, $U)",
    "@ = GatherV2($T, $U, $A)",
    "@ = GatherV2($T, $U, 0)",
    "@ = GatherV2($T, $U, 1) batch_dims={i: 1}",
    "@ = GatherNd($T, $U)",
    "@ = GatherNd($T, $U) bad_indices_policy={s: 'IGNORE'}",
    "@ = GatherElements($T, $U)",
    "@b = Pack($A)\n @e = Pack($S)\n @s = Pack(1)\n @ = StridedSlice($T, @b, @e, @s)",
    "@b = Pack($S)\n @s = Pack(-1)\n @ = StridedSlice($T, @b, @b, @s) end_mask={i: 1}",
    "@b = Pack(0, 0)\n @e = Pack($S, $R)\n @s = Pack(1, 1)\n @ = StridedSlice($T, @b, @e, @s)",
    "@b = Pack(0, 0)\n @s = Pack($S, $R)\n @ = Slice($T, @b, @s)",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

constexpr char kPrelude[] = R"(
  x = Placeholder() dtype={type: DT_INT32}
  sizes = Shape(x)
  n = GatherV2(sizes, 0, 0)
  width = GatherV2(sizes, 1, 0)
  places = Range(0, n, 1)
  column = ExpandDims(places, 1)
  list = Pack(1, 0, 2)
  table = Pack(list, list, list)
)";

TEST(Batchability, HoldsOfRandomGraphsOnlyWhereABatchEqualsItsItems) {
  constexpr int kGraphs = 100;
  constexpr int kStepsPerGraph = 40;
  constexpr int64_t kMaxElements = 400;
  std::mt19937 random(3);
  const auto pick = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  int with_rows = 0;
  int refused = 0;
  for (int graph = 0; graph < kGraphs; ++graph) {
    const int64_t items = 2 + graph % 4;
    Doubles data(3 * items);
    for (double& value : data) value = static_cast<double>(random() % 3);
    const Tensor x = Int32s({items, 3}, data);
    std::string text = kPrelude;
    Strings scalars = {"n", "n", "width"};
    Strings tensors = {"x", "x", "x", "places", "column", "list", "table"};
    for (int step = 0; step < kStepsPerGraph; ++step) {
      const std::string name = absl::StrCat("v", step);
      const bool is_scalar = random() % 5 == 0;
      const std::string lines =
          absl::StrReplaceAll(is_scalar ? pick(kScalarRecipes) : pick(kTensorRecipes),
                              {{"@", name},
                               {"$T", pick(tensors)},
                               {"$U", pick(tensors)},
                               {"$S", pick(scalars)},
                               {"$R", pick(scalars)},
                               {"$A", absl::StrCat(random() % 2)},
                               {"$K", absl::StrCat(random() % 5)}});
      Script longer(text + lines);
      const RunRequest request{{{"x", x}}, {name}};
      const RunResult result = longer.session().Run(request);
      if (!result.ok() || (*result)[0].size() > kMaxElements ||
          (is_scalar && std::abs((*result)[0].AsDouble()) > kMaxElements))
        continue;
      absl::StrAppend(&text, lines, "\n");
      (is_scalar ? scalars : tensors).push_back(name);
      const absl::StatusOr<Batchability> proof = Prove(longer.session(), request);
      refused += proof.ok() ? 0 : 1;
      if (!proof.ok()) continue;
      SCOPED_TRACE(absl::StrCat(items, " items of", text));
      with_rows += proof->rows_per_item[0] > 0 ? 1 : 0;
      ExpectRowwise(longer.session(), request, *proof);
    }
  }
  EXPECT_GT(with_rows, kGraphs);
  EXPECT_GT(refused, kGraphs);
}

}  // namespace
}  // namespace tensorweir::test
