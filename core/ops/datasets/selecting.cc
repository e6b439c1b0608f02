// The datasets that pass on some of another's elements, or the same ones again.

#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {
namespace {

// Pulls an element or the end, and counts it in the first counter.
NextElement PullCounted(Reader& reader, Cursor& cursor) {
  NextElement next = reader.Pull(cursor);
  if (next.ok()) ++cursor.counters[0];
  return next;
}

absl::StatusOr<int64_t> MeasureTake(const Dataset& dataset) {
  const int64_t count = dataset.Integer("count");
  const int64_t all = dataset.source().cardinality();
  if (count < 0 || all == kUncounted) return all;
  return all == kInfinite ? count : std::min(all, count);
}

NextElement NextTaken(Reader& reader, Cursor& cursor) {
  return cursor.counters[0] == cursor.dataset->Integer("count") ? Element()
                                                                : PullCounted(reader, cursor);
}

absl::StatusOr<int64_t> MeasureSkip(const Dataset& dataset) {
  const int64_t count = dataset.Integer("count");
  const int64_t all = dataset.source().cardinality();
  if (count < 0) return 0;
  return all < 0 ? all : std::max<int64_t>(all - count, 0);
}

NextElement NextAfterSkipped(Reader& reader, Cursor& cursor) {
  const int64_t count = cursor.dataset->Integer("count");
  if (count < 0) return Element();
  for (;;) {
    ASSIGN_OR_RETURN(Element element, PullCounted(reader, cursor));
    if (element.empty() || cursor.counters[0] > count) return element;
  }
}

absl::StatusOr<int64_t> MeasureShard(const Dataset& dataset) {
  RETURN_IF_ERROR(dataset.RequireAtLeast("index", 0));
  const int64_t shards = dataset.Integer("num_shards");
  const int64_t index = dataset.Integer("index");
  REQUIRE(index < shards, "'index' is ", index, ", but must be less than 'num_shards', ", shards);
  const int64_t all = dataset.source().cardinality();
  return all < 0 ? all : all / shards + (index < all % shards ? 1 : 0);
}

NextElement NextInShard(Reader& reader, Cursor& cursor) {
  const int64_t shards = cursor.dataset->Integer("num_shards");
  for (const int64_t index = cursor.dataset->Integer("index");;) {
    ASSIGN_OR_RETURN(Element element, PullCounted(reader, cursor));
    if (element.empty() || (cursor.counters[0] - 1) % shards == index) return element;
  }
}

absl::StatusOr<int64_t> MeasureRepeat(const Dataset& dataset) {
  const int64_t count = dataset.Integer("count");
  const int64_t all = dataset.source().cardinality();
  if (count == 0 || all == 0) return 0;
  if (count < 0) return kInfinite;
  return all < 0 ? all : MultiplySizes(all, count);
}

NextElement NextRepeated(Reader& reader, Cursor& cursor) {
  int64_t& passes = cursor.counters[0];
  int64_t& pass_has_elements = cursor.counters[1];
  for (const int64_t count = cursor.dataset->Integer("count"); passes != count; ++passes) {
    ASSIGN_OR_RETURN(Element element, reader.Pull(cursor));
    const bool had_elements = std::exchange(pass_has_elements, element.empty() ? 0 : 1) != 0;
    if (!element.empty() || (count < 0 && !had_elements)) return element;
    cursor.inputs.clear();
  }
  return Element();
}

// A pass that begins before the cache is full keeps the elements itself, and fills it at its end.
NextElement NextThroughCache(Reader& reader, Cursor& cursor) {
  Dataset& dataset = *cursor.dataset;
  if (cursor.inputs.empty() && dataset.shared().cached != nullptr)
    return NextCached(reader, cursor);
  int64_t& given = cursor.counters[0];
  RETURN_IF_ERROR(reader.Fill(cursor, given + 1));
  if (given < cursor.buffer.size()) return cursor.buffer[given++];
  const auto may_hold_dataset = [&](const Value& value) {
    return value.object != nullptr && value.object->nesting() >= dataset.depth();
  };
  for (const Element& element : cursor.buffer) {
    REQUIRE(std::ranges::none_of(element, may_hold_dataset),
            "cannot cache an element that nests as deep as the dataset, and so might hold it");
  }
  dataset.Share([&](Dataset::Shared& shared) {
    if (shared.cached == nullptr)
      shared.cached = std::make_shared<ElementQueue>(std::move(cursor.buffer));
  });
  return Element();
}

NextElement NextWithoutError(Reader& reader, Cursor& cursor) {
  for (;;) {
    NextElement next = reader.Pull(cursor);
    if (next.ok() || IsInterruption(next.status())) return next;
  }
}

absl::StatusOr<int64_t> MeasureAsserted(const Dataset& dataset) {
  RETURN_IF_ERROR(dataset.RequireAtLeast("cardinality", kInfinite));
  return dataset.Integer("cardinality");
}

NextElement NextAsserted(Reader& reader, Cursor& cursor) {
  const int64_t asserted = cursor.dataset->cardinality();
  const int64_t before = cursor.counters[0];
  ASSIGN_OR_RETURN(Element element, PullCounted(reader, cursor));
  if (element.empty() == (before == asserted)) return element;
  if (element.empty()) cursor.counters[0] = before;
  return FailedPrecondition("the dataset has ", element.empty() ? "only " : "more than ", before,
                            " elements, which is not as many as was asserted");
}

void Declare(OpRegistry& ops) {
  AddDatasetOp(ops, "TakeDataset(input_dataset: variant, count: int64)", {NextTaken, MeasureTake})
      .Summary("A dataset of the first `count` elements, or of all if that is negative.");
  AddDatasetOp(ops, "SkipDataset(input_dataset: variant, count: int64)",
               {NextAfterSkipped, MeasureSkip})
      .Summary("A dataset without the first `count` elements, or with none if that is negative.");
  AddDatasetOp(ops, "ShardDataset(input_dataset: variant, num_shards: int64, index: int64)",
               {NextInShard, MeasureShard})
      .Summary("A dataset of one element in each `num_shards`, from number `index` on.");
  AddDatasetOp(ops, "RepeatDataset(input_dataset: variant, count: int64)",
               {NextRepeated, MeasureRepeat})
      .Summary(
          "A dataset of `count` passes over another, or of no end of them if that is negative.");
  for (const char* head :
       {"CacheDataset(input_dataset: variant, filename: string)",
        "CacheDatasetV2(input_dataset: variant, filename: string, cache: resource)"}) {
    AddDatasetOp(ops, head, {NextThroughCache, AsManyAsSource})
        .Summary("A dataset that keeps the elements of its first whole pass in memory.");
  }
  AddDatasetOp(ops, "IgnoreErrorsDataset(input_dataset: variant)", {NextWithoutError})
      .Summary("A dataset without the elements that fail.");
  AddDatasetOp(ops, "AssertCardinalityDataset(input_dataset: variant, cardinality: int64)",
               {NextAsserted, MeasureAsserted})
      .Summary("A dataset that fails unless it has so many elements.");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
