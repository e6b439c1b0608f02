// Ops by which the ranks of a data-parallel step share values.

#include "core/ops/collective/group.h"
#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

constexpr DTypeSet kMergeable = {DType::kFloat32, DType::kFloat64, DType::kInt32, DType::kInt64};

Merge MergeNamed(std::string_view name) {
  if (name == "gather") return Merge::kGather;
  if (name == "product") return Merge::kProduct;
  return name == "min" ? Merge::kMin : name == "max" ? Merge::kMax : Merge::kSum;
}

std::shared_ptr<Merging> Start(const HostCall& call, Merge merge, bool overlaps, int root = 0) {
  const auto merging = std::make_shared<Merging>();
  merging->node = &call.node;
  merging->merge = merge;
  merging->root = root;
  merging->part = call.tensor(0);
  Group::Current().Start(merging, overlaps);
  return merging;
}

absl::Status Finish(HostCall& call, const Merging& merging) {
  Group::Current().Await();
  return merging.status.ok() ? call.Set(merging.whole) : merging.status;
}

// Returns the rank, the number of ranks and the share.
std::vector<Array> PlaceOf(Lowering& l) {
  const auto tell = [](HostCall& call) {
    const Group::Place place = Group::Current().place();
    call.outputs[0] = {Tensor::Scalar(DType::kInt32, place.rank)};
    call.outputs[1] = {Tensor::Scalar(DType::kInt32, place.size)};
    return call.Set(Tensor::Scalar(DType::kFloat64, place.share), 2);
  };
  return l.RunOnHost(tell, {}, {{DType::kInt32}, {DType::kInt32}, {DType::kFloat64}});
}

absl::Status LowerAllReduce(Lowering& l) {
  const auto& reduction = l.attr<std::string>("reduction");
  Array x = Widen(l.input(0));
  if (reduction == "mean") x = x * Cast(PlaceOf(l)[2], x.dtype);
  const auto reduce = [merge = MergeNamed(reduction)](HostCall& call) {
    return Finish(call, *Start(call, merge, /*overlaps=*/false));
  };
  return SetResult(l, l.RunOnHost(reduce, {x}, {{x.dtype, x.shape()}})[0]);
}

// Returns the gradient of an output that all ranks use. What is differentiated is the mean of their
// losses, and Minimize weights each rank's gradient by its share. So that is divided out here.
Expr GradientOfAll(Backprop& g) {
  const Expr mean = Op("CollectiveAllReduce", {g.grad()}, {{"reduction", "mean"}});
  const Expr share = g.builder().Op("CollectiveRank", {}).output(2);
  return Op("DivNoNan", {mean, Cast(share, mean.dtype())});
}

void AllReduceGradient(Backprop& g) {
  const auto& reduction = g.attr<std::string>("reduction");
  if (reduction == "sum") return g.Set(0, GradientOfAll(g));
  if (reduction != "mean")
    return g.builder().Fail(
        g.node().WithNodeContext(Unimplemented("only a sum or a mean has a gradient")));
  g.Set(0, Op("CollectiveAllReduce", {g.grad()}, {{"reduction", "mean"}}));
}

void AllGatherGradient(Backprop& g) {
  GraphBuilder& b = g.builder();
  const Expr zero = b.Scalar(DType::kInt32, 0);
  const Expr rows = Op("GatherV2", {ShapeOf(g.input()), zero, zero});
  const Expr all_rows = Op("CollectiveAllGather", {Op("Pack", {rows})});
  const Expr offsets = Op("Cumsum", {all_rows, zero}, {{"exclusive", true}});
  const Expr first = Op("GatherV2", {offsets, b.Op("CollectiveRank", {}), zero});
  const Expr own = first + Op("Range", {zero, rows, b.Scalar(DType::kInt32, 1)});
  g.Set(0, Op("GatherV2", {GradientOfAll(g), own, zero}));
}

void BroadcastGradient(Backprop& g) {
  const Expr rank = g.builder().Op("CollectiveRank", {});
  const Expr root = ScalarLike(rank, static_cast<double>(g.attr<int64_t>("root")));
  const Expr all = GradientOfAll(g);
  g.Set(0, Op("SelectV2", {Op("Equal", {rank, root}), all, ScalarLike(all, 0)}));
}

absl::Status GatheredShape(ShapeContext& c, int input) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(input, 1));
  if (!c.shape(input).has_rank()) return absl::OkStatus();
  Dims shape = c.shape(input).dims();
  shape[0] = kUnknown;
  return c.SetShape(shape);
}

absl::Status Broadcast(HostCall& call) {
  const auto root = call.attr<int64_t>("root");
  const int size = Group::Current().place().size;
  REQUIRE(root < size, "the root is ", root, ", but the last rank is ", size - 1);
  return Finish(call, *Start(call, Merge::kBroadcast, /*overlaps=*/false, static_cast<int>(root)));
}

void DeclareHalves(OpRegistry& ops) {
  ops.Add("CollectiveStart(input: T) -> (pending: resource)")
      .Summary("Begins to reduce or gather. A run gets to it as early as it can, and goes on.")
      .Type("T", kMergeable)
      .Optional("merge", "sum")
      .OneOf({"sum", "product", "min", "max", "gather"})
      .StartsCollective()
      .TakesObjects()
      .Has(Effect::kReads)
      .Shape([](ShapeContext& c) -> absl::Status {
        if (c.attr<std::string>("merge") == "gather") RETURN_IF_ERROR(c.RequireRankAtLeast(0, 1));
        return ScalarShape(c);
      })
      .Lower(OnHost([](HostCall& call) {
        call.outputs[0].object =
            Start(call, MergeNamed(call.attr<std::string>("merge")), /*overlaps=*/true);
        return absl::OkStatus();
      }));

  ops.Add("CollectiveDone(pending: resource, like: T) -> (output: T)")
      .Summary("Waits for the result of a CollectiveStart, whose input `like` is.")
      .Type("T", kMergeable)
      .Optional("gathers", false)
      .TakesObjects()
      .Has(Effect::kReads)
      .Waits()
      .Shape([](ShapeContext& c) {
        return c.attr<bool>("gathers") ? GatheredShape(c, 1) : c.SetShape(c.shape(1));
      })
      .Lower([](Lowering& l) {
        const auto wait = [](HostCall& call) -> absl::Status {
          ASSIGN_OR_RETURN(const Merging* merging, ObjectAs<Merging>(call.inputs[0]));
          REQUIRE(merging->part.type() == call.tensor(1).type() &&
                      (merging->merge == Merge::kGather) == call.attr<bool>("gathers"),
                  "`like` or `gathers` does not fit what was started");
          return Finish(call, *merging);
        };
        return l.Compute(wait, /*reads=*/{});
      });
}

void Declare(OpRegistry& ops) {
  ops.Add("CollectiveRank() -> (rank: int32, size: int32, share: float64)")
      .Summary("This rank's number, how many there are, and its fraction of the batch's rows.")
      .Has(Effect::kReads)
      .Shape(ScalarOutputs)
      .Lower([](Lowering& l) -> absl::Status {
        const std::vector<Array> place = PlaceOf(l);
        for (int i = 0; i < l.num_outputs(); ++i) RETURN_IF_ERROR(l.Set(place[i], i));
        return absl::OkStatus();
      })
      .NoGradient();

  ops.Add("CollectiveAllReduce(input: T) -> (output: T)")
      .Summary("Reduces the inputs of all ranks, by element. A mean weights each by its share.")
      .Type("T", kMergeable | kFloatTypes)
      .Optional("reduction", "sum")
      .OneOf({"sum", "mean", "product", "min", "max"})
      .Has(Effect::kReads)
      .Waits()
      .Shape([](ShapeContext& c) {
        REQUIRE(
            c.attr<std::string>("reduction") != "mean" || kFloatTypes.contains(c.input(0).dtype),
            "a mean needs floating-point numbers, not ", c.input(0).dtype);
        return c.SetShape(c.shape(0));
      })
      .Lower(LowerAllReduce)
      .Gradient(AllReduceGradient);

  ops.Add("CollectiveAllGather(input: T) -> (output: T)")
      .Summary("Joins the inputs of all ranks along the first axis, in which they may differ.")
      .Type("T", kPlainTypes)
      .Has(Effect::kReads)
      .Waits()
      .Shape([](ShapeContext& c) { return GatheredShape(c, 0); })
      .Lower(OnHost([](HostCall& call) {
        return Finish(call, *Start(call, Merge::kGather, /*overlaps=*/false));
      }))
      .Gradient(AllGatherGradient);

  ops.Add("CollectiveBroadcast(input: T) -> (output: T)")
      .Summary("The input of the rank `root`. Those of the others have its shape.")
      .Type("T", kPlainTypes)
      .Optional("root", int64_t{0})
      .AtLeast(0)
      .Has(Effect::kReads)
      .Waits()
      .Shape([](ShapeContext& c) { return c.SetShape(c.shape(0)); })
      .Lower(OnHost(Broadcast))
      .Gradient(BroadcastGradient);

  DeclareHalves(ops);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
