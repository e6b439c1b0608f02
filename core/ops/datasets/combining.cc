// The datasets that take their elements from several others.

#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {
namespace {

// TensorFlow takes the number of cores, which would make the order depend on the machine.
constexpr int64_t kAutomaticCycleLength = 4;
constexpr int64_t kAutotune = -1;

absl::StatusOr<int64_t> MeasureZip(const Dataset& dataset) {
  int64_t least = kInfinite;
  for (int i = 0; i < std::ssize(dataset.inputs()); ++i) {
    const int64_t own = dataset.source(i).cardinality();
    if (own == kUncounted) return own;
    if (own != kInfinite && (least == kInfinite || own < least)) least = own;
  }
  return least;
}

// The buffer has the parts so far. After a failure, the sources that had not been asked lose an
// element too, so that all stay in step. The counter is the number of those.
NextElement NextZipped(Reader& reader, Cursor& cursor) {
  const int count = static_cast<int>(cursor.dataset->inputs().size());
  for (int64_t& behind = cursor.counters[0]; behind > 0 && behind < count; --behind) {
    const NextElement dropped = reader.Pull(cursor, count - static_cast<int>(behind));
    if (IsInterruption(dropped.status())) return dropped;
  }
  for (int source = static_cast<int>(cursor.buffer.size()); source < count; ++source) {
    NextElement part = reader.Pull(cursor, source);
    if (!part.ok() && !IsInterruption(part.status())) {
      cursor.buffer.Clear();
      cursor.counters[0] = count - source - 1;
    }
    if (!part.ok() || part->empty()) return part;
    RETURN_IF_ERROR(cursor.buffer.Push(*std::move(part)));
  }
  Element element;
  while (!cursor.buffer.empty())
    std::ranges::move(cursor.buffer.Take(), std::back_inserter(element));
  return element;
}

absl::StatusOr<int64_t> MeasureConcatenation(const Dataset& dataset) {
  const int64_t first = dataset.source(0).cardinality();
  const int64_t second = dataset.source(1).cardinality();
  if (first == kInfinite || second == kInfinite) return kInfinite;
  return first == kUncounted || second == kUncounted ? kUncounted : AddSizes(first, second);
}

NextElement NextConcatenated(Reader& reader, Cursor& cursor) {
  ASSIGN_OR_RETURN(Element element, reader.Pull(cursor, 0));
  return element.empty() ? reader.Pull(cursor, 1) : std::move(element);
}

absl::StatusOr<int64_t> MeasureInterleave(const Dataset& dataset) {
  if (dataset.Integer("cycle_length") != kAutotune)
    RETURN_IF_ERROR(dataset.RequireAtLeast("cycle_length", 1));
  RETURN_IF_ERROR(dataset.RequireAtLeast("block_length", 1));
  return kUncounted;
}

// The cursor's first input is the source, and the others are the places of the cycle. A flat map
// has a cycle of one.
NextElement NextInterleaved(Reader& reader, Cursor& cursor) {
  const Dataset& dataset = *cursor.dataset;
  const int64_t asked = dataset.Integer("cycle_length");
  const int64_t cycle = asked == kAutotune ? kAutomaticCycleLength : std::max<int64_t>(asked, 1);
  const int64_t block = dataset.Integer("block_length");
  auto& [place, given_in_block, open, source_has_ended] = cursor.counters;
  const auto advance = [&] {
    given_in_block = 0;
    // Once the source has ended, the places that it never reached stay empty.
    if (++place >= (source_has_ended != 0 ? std::ssize(cursor.inputs) - 1 : cycle)) place = 0;
  };
  while (source_has_ended == 0 || open > 0) {
    const int64_t slot = std::min(place, std::ssize(cursor.inputs)) + 1;
    if (slot >= std::ssize(cursor.inputs)) cursor.inputs.resize(slot + 1);
    if (cursor.inputs[slot] != nullptr) {
      ASSIGN_OR_RETURN(Element element, reader.Next(*cursor.inputs[slot]));
      if (element.empty()) {
        cursor.inputs[slot] = nullptr;
        --open;
      }
      if (element.empty() || ++given_in_block >= block) advance();
      if (!element.empty()) return element;
    } else if (source_has_ended == 0) {
      ASSIGN_OR_RETURN(const Element results, reader.Transform(cursor, [&](const Element& element) {
        return reader.Call(dataset, element);
      }));
      source_has_ended = results.empty() ? 1 : 0;
      if (results.empty()) continue;
      ASSIGN_OR_RETURN(cursor.inputs[slot], Reader::Open(results));
      ++open;
    } else {
      RETURN_IF_ERROR(reader.call().Pause(/*yield=*/false));
      advance();
    }
  }
  return Element();
}

// The selector's choice waits in the buffer. The counter is how many of the choices have ended.
NextElement NextChosen(Reader& reader, Cursor& cursor) {
  const int64_t choices = std::ssize(cursor.dataset->inputs()) - 1;
  const bool stops = cursor.dataset->Flag("stop_on_empty_dataset", false);
  for (int64_t& ended = cursor.counters[0]; ended < (stops ? 1 : choices);) {
    bool has_choice = false;
    ASSIGN_OR_RETURN(
        Element element, reader.Transform(cursor, [&](const Element& selected) -> NextElement {
          has_choice = true;
          ASSIGN_OR_RETURN(const int64_t choice, Reader::ScalarIn(selected, DType::kInt64));
          REQUIRE(choice >= 0 && choice < choices, "its selector gave ", choice, ", but it has ",
                  choices, " datasets");
          cursor.inputs.resize(choices + 1);
          const std::unique_ptr<Cursor>& chosen = cursor.inputs[choice + 1];
          if (chosen != nullptr && chosen->has_ended) return Element();
          ASSIGN_OR_RETURN(Element next, reader.Pull(cursor, static_cast<int>(choice) + 1));
          ended += next.empty() ? 1 : 0;
          return next;
        }));
    if (!element.empty() || !has_choice) return element;
  }
  return Element();
}

void Declare(OpRegistry& ops) {
  AddDatasetOp(ops, "ZipDataset(input_datasets: N * variant)", {NextZipped, MeasureZip})
      .Summary("A dataset whose elements join one of each input's, until the shortest ends.");
  AddDatasetOp(ops, "ConcatenateDataset(input_dataset: variant, another_dataset: variant)",
               {NextConcatenated, MeasureConcatenation})
      .Summary("A dataset of one's elements, and then another's.");
  AddDatasetOp(ops,
               "DirectedInterleaveDataset(selector_input_dataset: variant, "
               "data_input_datasets: N * variant)",
               {NextChosen})
      .Summary("A dataset that takes each element from the one that the selector names.")
      .Optional("stop_on_empty_dataset", false);

  constexpr char kInputs[] = "(input_dataset: variant, other_arguments: Targuments";
  WithFunction(AddDatasetOp(ops, absl::StrCat("FlatMapDataset", kInputs, ")"), {NextInterleaved}))
      .Summary("A dataset of the elements of each dataset that `f` makes of an element.");
  const std::string calls = ", num_parallel_calls: int64";
  const std::string buffers = ", buffer_output_elements: int64, prefetch_input_elements: int64";
  for (const auto& [name, more] : {std::pair<const char*, std::string>("InterleaveDataset", ""),
                                   {"ParallelInterleaveDataset", ", sloppy: bool" + buffers},
                                   {"ParallelInterleaveDatasetV2", calls},
                                   {"ParallelInterleaveDatasetV3", calls},
                                   {"ParallelInterleaveDatasetV4", buffers + calls},
                                   {"LegacyParallelInterleaveDatasetV2", buffers}}) {
    const std::string head =
        absl::StrCat(name, kInputs, ", cycle_length: int64, block_length: int64", more, ")");
    WithFunction(AddDatasetOp(ops, head, {NextInterleaved, MeasureInterleave}))
        .Summary("A dataset that takes turns among the datasets that `f` makes of the elements.");
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
