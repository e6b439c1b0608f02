// Ops whose results have as many elements as pass some test.

#include <bit>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

// Gives elements keys that are equal just when the elements are, so one hash table serves all
// types.
class Keys {
 public:
  std::vector<uint64_t> Of(const Tensor& x) {
    std::vector<uint64_t> keys;
    keys.reserve(x.size());
    VisitElement(x.dtype(), [&]<typename T>(const T&) {
      const T* elements = x.elements<T>().data();
      Pacer::InPieces(x.size(), [&](int64_t first, int64_t last) {
        keys.resize(last);
        std::transform(elements + first, elements + last, keys.begin() + first,
                       [&](const T& element) { return KeyOf(element); });
      });
    });
    return keys;
  }

 private:
  template <typename T>
  uint64_t KeyOf(const T& element) {
    if constexpr (std::is_same_v<T, std::string>) {
      Pacer::Count(Pacer::kLookup + std::ssize(element) / 8);
      return strings_.try_emplace(element, strings_.size()).first->second;
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<uint64_t>(element);
    } else {
      const auto value = Convert<double>(element);
      return std::isnan(value) ? next_nan_++ : value == 0 ? 0 : std::bit_cast<uint64_t>(value);
    }
  }

  absl::flat_hash_map<std::string_view, uint64_t> strings_;
  uint64_t next_nan_ = 0x7FF8000000000000;  // No two NaNs are equal.
};

// Makes the first output the slices of the first input at `picked` along `axis`.
absl::Status SetSlices(HostCall& call, int axis, const Dims& picked) {
  const Tensor& x = call.tensor(0);
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(WithSize(x.shape(), axis, std::ssize(picked))));
  const int64_t width = NumElements(Tail(x.shape(), axis + 1));
  for (int64_t outer = 0, start = 0; start < result.size(); ++outer) {
    for (int64_t index : picked) {
      CopyElements(x, (outer * x.shape()[axis] + index) * width, result,
                   std::exchange(start, start + width), width);
      Pacer::Count(8 + width);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<int> UniqueAxis(const HostCall& call) {
  const Dims listed = call.inputs.size() > 1 ? call.tensor(1).ToInts() : Dims();
  const int rank = static_cast<int>(call.tensor(0).shape().size());
  REQUIRE(listed.size() == 1 || (listed.empty() && rank == 1),
          "needs a vector, or else one axis, but has ", call.tensor(0).type(), " and axes ",
          ShapeString(listed));
  return NormalizeAxis(listed.empty() ? 0 : listed[0], rank);
}

// Gives each position the number of its key, counting keys in the order of their first occurrence.
void Renumber(Dims& groups, const auto& key_at) {
  // A table that is no larger than it need be stays in the cache.
  absl::flat_hash_map<decltype(key_at(0)), int64_t> numbers;
  for (int64_t i = 0; int64_t& group : groups) {
    group = numbers.try_emplace(key_at(i++), numbers.size()).first->second;
    Pacer::Count(Pacer::kLookup);
  }
}

absl::Status Unique(HostCall& call) {
  const Tensor& x = call.tensor(0);
  ASSIGN_OR_RETURN(const int axis, UniqueAxis(call));
  const int64_t count = x.shape()[axis];
  RETURN_IF_ERROR(
      CheckShape(DType::kInt64, {{count, 4}}));  // An empty tensor can have any number of slices.
  const int64_t width = NumElements(Tail(x.shape(), axis + 1));
  const std::vector<uint64_t> keys = Keys().Of(x);
  // Each pass splits the groups of slices that agree so far by one more element.
  Dims groups(count, 0);
  for (int64_t outer = 0; outer * count * width < x.size(); ++outer) {
    for (int64_t inner = 0; inner < width; ++inner) {
      const auto key = [&](int64_t i) { return keys[(outer * count + i) * width + inner]; };
      if (outer == 0 && inner == 0) {
        Renumber(groups, key);
      } else {
        Renumber(groups, [&](int64_t i) { return std::pair(groups[i], key(i)); });
      }
    }
  }
  Dims first_occurrences;
  for (int64_t i = 0; i < count; ++i) {
    if (groups[i] == std::ssize(first_occurrences)) first_occurrences.push_back(i);
  }
  if (call.outputs.size() > 2) {
    Dims counts(first_occurrences.size(), 0);
    for (int64_t group : groups) ++counts[group];
    RETURN_IF_ERROR(SetIntegers(call, counts, 2));
  }
  RETURN_IF_ERROR(SetIntegers(call, groups, 1));
  return SetSlices(call, axis, first_occurrences);
}

absl::Status UniqueShape(ShapeContext& c) {
  c.output(0).shape = PartialShape::OfRank(c.shape(0).rank());
  for (int i = 1; i < c.num_outputs(); ++i)
    c.output(i).shape = Dims{i == 1 && c.shape(0).rank() == 1 ? c.shape(0).dim(0) : kUnknown};
  return absl::OkStatus();
}

// Each kept element's gradient goes to its first occurrence.
void UniqueGradient(Backprop& g) {
  const Expr axis = PositiveAxis(
      g.num_inputs() > 1 ? Head(Join({AsInts(g.input(1)), g.Int(0)}), g.Int(1)) : g.Ints({0}),
      g.input());
  const Expr scalar = Reshape(axis, g.Ints({}));
  const Expr groups = g.output(1);
  const Expr positions = Range(g.Int(0), Op("Size", {groups}));
  const Expr first_occurrences =
      Op("UnsortedSegmentMin", {positions, groups, SizeAlong(g.output(), scalar)});
  const Expr is_first = Op("Equal", {Op("Gather", {first_occurrences, groups}), positions});
  const Expr along = Op("OneHot", {scalar, Op("Rank", {g.input()}), g.Int(-1), g.Int(1)});
  g.Set(0, ZeroUnless(Reshape(is_first, along), Op("GatherV2", {g.grad(), groups, scalar})));
}

absl::Status Difference(HostCall& call) {
  Keys keys;
  absl::flat_hash_set<uint64_t> dropped;
  for (uint64_t key : keys.Of(call.tensor(1))) {
    dropped.insert(key);
    Pacer::Count(Pacer::kLookup);
  }
  Dims kept;
  int64_t position = 0;
  for (uint64_t key : keys.Of(call.tensor(0))) {
    if (!dropped.contains(key)) kept.push_back(position);
    ++position;
    Pacer::Count(Pacer::kLookup);
  }
  RETURN_IF_ERROR(SetIntegers(call, kept, 1));
  return SetSlices(call, 0, kept);
}

absl::Status Where(HostCall& call) {
  const Tensor& x = call.tensor(0);
  const int64_t rank = std::ssize(x.shape());
  return VisitPlain(x.dtype(), [&]<typename T>(T) -> absl::Status {
    const std::span<const T> elements = x.elements<T>();
    int64_t count = 0;
    Pacer::InPieces(x.size(), [&](int64_t first, int64_t last) {
      count += std::ranges::count_if(elements.subspan(first, last - first),
                                     [](T e) { return Convert<bool>(e); });
    });
    ASSIGN_OR_RETURN(Tensor result, call.Allocate({count, rank}));
    if (rank == 0) return absl::OkStatus();
    int64_t* const rows = result.mutable_elements<int64_t>().data();
    int64_t found_before = 0;
    Pacer::InPieces(x.size(), [&](int64_t first, int64_t last) {
      int64_t found = found_before;
      // Each position is written, and then kept or not, since a branch on it cannot be predicted.
      for (int64_t i = first, all = count; i < last && found < all; ++i) {
        rows[found * rank] = i;
        found += Convert<bool>(elements[i]) ? 1 : 0;
      }
      found_before = found;
    });
    for (int64_t* row = rows; rank > 1 && row < rows + count * rank; row += rank) {
      for (int64_t axis = rank - 1; axis > 0; row[0] /= x.shape()[axis--])
        row[axis] = row[0] % x.shape()[axis];
      Pacer::Count(4 * rank);
    }
    return absl::OkStatus();
  });
}

void Declare(OpRegistry& ops) {
  for (const bool counts : {false, true}) {
    for (const bool axis : {false, true}) {
      OpDef& op =
          ops.Add(absl::StrCat("Unique", counts ? "WithCounts" : "",
                               axis ? "V2(x: T, axis: Taxis)" : "(x: T)", " -> (y: T, idx: out_idx",
                               counts ? ", count: out_idx)" : ")"))
              .Summary(absl::StrCat("The distinct ", axis ? "slices along an axis" : "elements",
                                    " in order of first occurrence, and which each one is."))
              .Type("T", kPlainOrStringTypes)
              .Type("out_idx", kIndexTypes, DType::kInt32)
              .Shape(UniqueShape)
              .Lower(OnHost(Unique))
              .Gradient(UniqueGradient);
      if (axis) op.Type("Taxis", kIndexTypes, DType::kInt64);
    }
  }

  ops.Add("ListDiff(x: T, y: T) -> (out: T, idx: out_idx)")
      .Summary("The elements of x that are not in y, and their positions.")
      .Type("T", kPlainOrStringTypes)
      .Type("out_idx", kIndexTypes, DType::kInt32)
      .Shape([](ShapeContext& c) -> absl::Status {
        for (int i : {0, 1}) {
          RETURN_IF_ERROR(c.RequireRank(i, 1));
          c.output(i).shape = PartialShape::OfRank(1);
        }
        return absl::OkStatus();
      })
      .Lower(OnHost(Difference))
      .Gradient([](Backprop& g) {
        g.Set(0, Op("UnsortedSegmentSum", {g.grad(), g.output(1), Op("Size", {g.input()})}));
      });

  ops.Add("Where(input: T) -> (index: int64)")
      .Summary("The coordinates of the elements that are not zero.")
      .Type("T", kPlainTypes, DType::kBool)
      .Shape([](ShapeContext& c) { return c.SetShape(Dims{kUnknown, c.shape(0).rank()}); })
      .Lower(OnHost(Where));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
