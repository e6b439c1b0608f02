#include "core/ops/datasets/journal.h"

#include <ranges>

#include "core/ops/datasets/iterator.h"

namespace tensorweir::tf_data {

void Journal::Note(const Node& node, const std::shared_ptr<Iterator>& iterator, int64_t generation,
                   const Element& element) {
  // What a dataset's own function takes has gone into that dataset's buffers.
  if (current_ == nullptr || iterator->handle().empty() || Iterator::IsAnyHeld()) return;
  Journal& journal = *current_;
  journal.saw_end_ |= element.empty();
  if (element.empty()) return;
  if (journal.rows_ == 0)
    journal.rows_ = std::max<int64_t>(CountRows(std::span(element).first(1)).value_or(1), 1);
  std::erase_if(journal.entries_, [&](const Entry& entry) { return entry.node == &node; });
  journal.entries_.push_back({&node, iterator, generation, element});
}

void Journal::Undo() {
  for (Entry& entry : std::views::reverse(entries_))
    entry.iterator->GiveBack(std::move(entry.element), entry.generation);
  entries_.clear();
}

}  // namespace tensorweir::tf_data
