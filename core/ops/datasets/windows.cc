// The datasets that gather elements into windows, which are datasets themselves.

#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {
namespace {

absl::StatusOr<int64_t> MeasureWindows(const Dataset& dataset) {
  for (const char* name : {"size", "shift", "stride"})
    RETURN_IF_ERROR(dataset.RequireAtLeast(name, 1));
  return dataset.source().cardinality() == kInfinite ? kInfinite : kUncounted;
}

// The counter is how many elements are still to be dropped before the next window.
NextElement NextWindow(Reader& reader, Cursor& cursor) {
  const Dataset& dataset = *cursor.dataset;
  ElementQueue& buffer = cursor.buffer;
  for (int64_t& passed_over = cursor.counters[0]; passed_over > 0; --passed_over) {
    RETURN_IF_ERROR(reader.Fill(cursor, 1));
    if (buffer.empty()) return Element();
    buffer.Take();
  }
  const int64_t stride = dataset.Integer("stride");
  const int64_t span = AddSizes(MultiplySizes(dataset.Integer("size") - 1, stride), 1);
  RETURN_IF_ERROR(reader.Fill(cursor, span));
  if (buffer.size() < (dataset.Integer("drop_remainder") != 0 ? span : 1)) return Element();
  const auto make = [&]() -> NextElement {
    Element windows(buffer[0].size());
    for (size_t i = 0; i < windows.size(); ++i) {
      ElementQueue values;
      for (int64_t at = 0; at < buffer.size(); at = AddSizes(at, stride)) {
        REQUIRE(buffer[at].size() == windows.size(), "its elements differ in their components");
        RETURN_IF_ERROR(values.Push({buffer[at][i]}));
      }
      ASSIGN_OR_RETURN(windows[i].object, Dataset::Of(dataset.node(), std::move(values)));
    }
    return windows;
  };
  NextElement windows = make();
  if (!IsInterruption(windows.status())) cursor.counters[0] = dataset.Integer("shift");
  return windows;
}

// Gives each element to the group of its key. A group that is full becomes a window, and the
// dataset that `reduce_func` makes of that is read to its end.
//
// After the source and that dataset, the cursor's inputs are the groups, in order of key. Each only
// holds elements, and its counters are the bits of its key, high and low, and its window's size.
class Grouper {
 public:
  Grouper(Reader& reader, Cursor& cursor)
      : reader_(reader), cursor_(cursor), dataset_(*cursor.dataset), inputs_(cursor.inputs) {
    if (std::ssize(inputs_) < kFirstGroup) inputs_.resize(kFirstGroup);
  }

  NextElement Next() {
    // If it is not 0, this is the position of a group that is due.
    int64_t& due = cursor_.counters[0];
    for (;;) {
      if (inputs_[kReduced] != nullptr) {
        ASSIGN_OR_RETURN(Element element, reader_.Next(*inputs_[kReduced]));
        if (!element.empty()) return element;
        inputs_[kReduced] = nullptr;
      }
      while (due == 0) {
        ASSIGN_OR_RETURN(const Element filed, reader_.Transform(cursor_, [&](const Element& next) {
          return File(next);
        }));
        if (filed.empty()) due = kFirstGroup;
      }
      if (due < kFirstGroup || due >= std::ssize(inputs_) || inputs_[due] == nullptr)
        return Element();
      const absl::Status status = Reduce(*inputs_[due]);
      if (!IsInterruption(status)) inputs_.erase(inputs_.begin() + std::exchange(due, 0));
      RETURN_IF_ERROR(status);
    }
  }

 private:
  static constexpr int kReduced = 1;
  static constexpr int kFirstGroup = 2;

  static int64_t KeyOf(const std::unique_ptr<Cursor>& group) {
    return group == nullptr ? 0 : KeyOf(*group);
  }
  static int64_t KeyOf(const Cursor& group) { return group.counters[0] << 32 | group.counters[1]; }
  static Value Scalar(int64_t key) { return {Tensor::Of<int64_t>({}, {key})}; }

  absl::StatusOr<int64_t> Ask(const std::string& function, Element arguments) {
    ASSIGN_OR_RETURN(const Element results, reader_.Call(dataset_, std::move(arguments), function,
                                                         function + "_other_arguments"));
    return Reader::ScalarIn(results, DType::kInt64);
  }

  // Puts an element in its group, and returns it.
  NextElement File(const Element& element) {
    ASSIGN_OR_RETURN(const int64_t key, Ask("key_func", element));
    auto group = std::ranges::lower_bound(inputs_.begin() + kFirstGroup, inputs_.end(), key, {},
                                          [](const auto& each) { return KeyOf(each); });
    if (group == inputs_.end() || *group == nullptr || KeyOf(**group) != key) {
      ASSIGN_OR_RETURN(const int64_t size, Ask("window_size_func", {Scalar(key)}));
      REQUIRE(size > 0, "the size of a window must be positive, but is ", size);
      auto fresh = std::make_unique<Cursor>(cursor_.dataset);
      RETURN_IF_ERROR(fresh->charge.Set(sizeof(Cursor)));
      fresh->counters = {static_cast<uint32_t>(key >> 32), static_cast<uint32_t>(key), size};
      group = inputs_.insert(group, std::move(fresh));
    }
    // It was paid for in the cursor's own buffer, which it now leaves.
    const Account::Overdraft it_only_moves;
    RETURN_IF_ERROR((*group)->buffer.Push(element));
    if ((*group)->buffer.size() >= (*group)->counters[2])
      cursor_.counters[0] = group - inputs_.begin();
    return element;
  }

  absl::Status Reduce(const Cursor& group) {
    ElementQueue elements;
    for (const Element& element : group.buffer) RETURN_IF_ERROR(elements.Push(element));
    ASSIGN_OR_RETURN(auto window, Dataset::Of(dataset_.node(), std::move(elements)));
    ASSIGN_OR_RETURN(const Element results,
                     reader_.Call(dataset_, {Scalar(KeyOf(group)), {.object = std::move(window)}},
                                  "reduce_func", "reduce_func_other_arguments"));
    ASSIGN_OR_RETURN(inputs_[kReduced], Reader::Open(results));
    return absl::OkStatus();
  }

  Reader& reader_;
  Cursor& cursor_;
  const Dataset& dataset_;
  std::vector<std::unique_ptr<Cursor>>& inputs_;
};

void Declare(OpRegistry& ops) {
  AddDatasetOp(ops,
               "WindowDataset(input_dataset: variant, size: int64, shift: int64, stride: int64, "
               "drop_remainder: bool)",
               {NextWindow, MeasureWindows})
      .Summary("A dataset of sliding windows, which have a dataset for each component.");
  OpDef& groups =
      AddDatasetOp(ops,
                   "GroupByWindowDataset(input_dataset: variant, "
                   "key_func_other_arguments: Tkey_func_other_arguments, "
                   "reduce_func_other_arguments: Treduce_func_other_arguments, "
                   "window_size_func_other_arguments: Twindow_size_func_other_arguments)",
                   {[](Reader& reader, Cursor& cursor) { return Grouper(reader, cursor).Next(); }})
          .Summary("A dataset of what `reduce_func` makes of windows of elements with one key.");
  for (const char* function : {"key_func", "reduce_func", "window_size_func"})
    WithFunction(groups, function, absl::StrCat("T", function, "_other_arguments"));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
