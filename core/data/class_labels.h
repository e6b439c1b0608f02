// Turns the names of classes into numbers.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "core/data/examples.h"

namespace tensorweir {

class ClassLabels {
 public:
  // If there are `classes`, each label must be one of them, in any letter case.
  explicit ClassLabels(const std::vector<std::string>& classes);

  // Adds the label of one row.
  absl::Status Add(std::string_view name);
  // Sets the rows, the classes and the column of labels. Classes that were not given are sorted, as
  // numbers if they all are. There must be a row.
  absl::Status Finish(Examples& examples) &&;

 private:
  absl::StatusOr<int64_t> NumberOf(std::string_view cell);

  const bool is_given_;
  std::vector<std::string> classes_;
  absl::flat_hash_map<std::string, int64_t> numbers_;
  absl::flat_hash_map<std::string, int64_t> numbers_by_lower_case_;
  std::vector<int64_t> labels_;
  Charge charge_;
};

}  // namespace tensorweir
