// Padding, which crops where an amount is negative.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Holds the amounts before and after each axis, and their values if those are known.
struct Amounts {
  bool MayCrop() const {
    return !known || std::ranges::any_of(*known, [](int64_t amount) { return amount < 0; });
  }

  Expr before;
  Expr after;
  std::optional<Dims> known;  // It has all that come before, and then all that come after.
};

absl::StatusOr<Amounts> ReadAmounts(OnnxNode& n) {
  const Expr x = n.input();
  const Expr pads = n.IntsOrInput("pads", 1);
  REQUIRE(pads, "needs pads");
  std::optional<Dims> known = KnownInts(pads);
  if (known && n.has_input(3)) {
    const Dims listed = *std::exchange(known, std::nullopt);
    if (const auto axes = KnownInts(n.input(3)); axes && x.shape().has_rank()) {
      const int rank = x.shape().rank();
      ASSIGN_OR_RETURN(const Dims places, NormalizeAxes(*axes, rank));
      REQUIRE(listed.size() == 2 * places.size(), "has ", listed.size(), " pads for ",
              places.size(), " axes");
      known = Dims(2 * static_cast<size_t>(rank), 0);
      for (size_t i = 0; i < listed.size(); ++i)
        (*known)[i / places.size() * rank + places[i % places.size()]] = listed[i];
    }
  }
  if (known) {
    const int64_t rank = std::ssize(*known) / 2;
    REQUIRE(known->size() % 2 == 0 && DimsAgree(rank, x.shape().rank()), "has ", known->size(),
            " pads for shape ", x.shape());
    return Amounts{Int64s(x, Head(*known, rank)), Int64s(x, Tail(*known, rank)), known};
  }
  const auto side = [&](int64_t i) {
    const Expr amounts = Gather(Reshape(pads, Dims{2, -1}), Int64(x, i));
    return n.has_input(3) ? WithAxes(ZerosLike(Shape64(x)), n.input(3), amounts) : amounts;
  };
  return Amounts{side(0), side(1), std::nullopt};
}

// Returns the place in an axis of `size` elements that each of `places` takes its value from.
Expr Sources(std::string_view mode, const Expr& places, const Expr& size) {
  const Expr last = -1 + size;
  if (mode == "edge") return Min(Max(places, Int64(size, 0)), last);
  if (mode == "wrap") return Op("FloorMod", {places, Max(size, Int64(size, 1))});
  const Expr period = Max(2 * last, Int64(size, 1));
  return last - Op("Abs", {Op("FloorMod", {places, period}) - last});
}

Expr Crop(const Expr& x, const Amounts& amounts) {
  if (!amounts.MayCrop()) return x;
  const Expr before = Min(amounts.before, Int64(x, 0));
  return Op("Slice", {x, -before, Shape64(x) + before + Min(amounts.after, Int64(x, 0))});
}

// It crops last, so one side may crop into what the other adds.
Expr PadWithConstant(OnnxNode& n, const Amounts& amounts) {
  const Expr x = n.input();
  Expr margins;
  if (const std::optional<Dims>& known = amounts.known) {
    const int64_t rank = std::ssize(*known) / 2;
    Dims pairs;
    for (int64_t i = 0; i < 2 * rank; ++i)
      pairs.push_back(std::max<int64_t>((*known)[i % 2 * rank + i / 2], 0));
    margins = Reshape(Int64s(x, pairs), Dims{rank, 2});
  } else {
    margins = Max(Op("Pack", {amounts.before, amounts.after}, {{"axis", int64_t{1}}}), Int64(x, 0));
  }
  Exprs inputs = {x, margins};
  if (n.has_input(2)) inputs.push_back(AsScalar(n.setting(2)));
  if (n.has_attr("value")) inputs.push_back(ScalarLike(x, n.Float("value", 0)));
  return Crop(Op(inputs.size() > 2 ? "PadV2" : "Pad", inputs), amounts);
}

absl::Status Pad(OnnxNode& n) {
  const std::string mode = n.String("mode", "constant");
  REQUIRE(mode == "constant" || mode == "edge" || mode == "reflect" || mode == "wrap", "'mode' is ",
          Quote(mode), ", but must be constant, edge, reflect or wrap");
  ASSIGN_OR_RETURN(const Amounts amounts, ReadAmounts(n));
  if (mode == "constant") return n.Set(PadWithConstant(n, amounts));
  const std::optional<Dims>& known = amounts.known;
  ASSIGN_OR_RETURN(const int rank,
                   known ? absl::StatusOr<int>(known->size() / 2) : RankOf(n.input()));
  Expr x = Crop(n.input(), amounts);
  for (int axis = 0; axis < rank; ++axis) {
    if (known && (*known)[axis] <= 0 && (*known)[rank + axis] <= 0) continue;
    const auto added = [&](const Expr& side) {
      return Max(Gather(side, Int64(x, axis)), Int64(x, 0));
    };
    const Expr size = Dim(x, axis);
    x = Gather(x, Sources(mode, Range(-added(amounts.before), size + added(amounts.after)), size),
               axis);
  }
  return n.Set(x);
}

void Declare(Rules& rules) { rules.Add("Pad", Pad); }

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
