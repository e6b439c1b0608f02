// Notes what a training step takes from iterators, so that a step that fails can give it back.
#pragma once

#include <memory>
#include <vector>

#include "core/ops/datasets/element.h"

namespace tensorweir::tf_data {

class Iterator;

// While a journal lives, it sees what its thread's runs take from iterators that outlast them.
class Journal {
 public:
  Journal() : outer_(std::exchange(current_, this)) {}
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal() { current_ = outer_; }

  // Tells the thread's journal, if it has one, what a node took. That may be the end.
  static void Note(const Node& node, const std::shared_ptr<Iterator>& iterator, int64_t generation,
                   const Element& element);

  // Returns the rows of the first element that was taken, and at least 1. It is 0 if none was.
  int64_t rows() const { return rows_; }
  bool saw_end() const { return saw_end_; }
  // Gives back the last element that each node took. Those that a loop took before are spent.
  void Undo();

 private:
  struct Entry {
    const Node* node;
    std::shared_ptr<Iterator> iterator;
    int64_t generation;
    Element element;
  };

  static inline thread_local Journal* current_ = nullptr;

  Journal* const outer_;
  std::vector<Entry> entries_;
  int64_t rows_ = 0;
  bool saw_end_ = false;
};

}  // namespace tensorweir::tf_data
