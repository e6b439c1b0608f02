#include "core/data/examples.h"

#include "absl/container/flat_hash_map.h"

namespace tensorweir {

absl::StatusOr<Examples> ReadExamples(const Files& files, const std::string& path,
                                      const ExampleOptions& options, const StopToken& stop) {
  if (path.empty()) return InvalidArgument("examples need a `path`");
  RETURN_IF_ERROR(files.Check(path));
  absl::StatusOr<Examples> examples = files.IsFolder(path)
                                          ? ReadPictures(files, path, options, stop)
                                          : ReadTable(files, path, options, stop);
  RETURN_IF_ERROR(WithContext(examples.status(), Quote(path)));
  return examples;
}

absl::Status Renumber(const std::vector<std::string>& classes, Examples& examples) {
  if (examples.classes.empty() || classes == examples.classes) return absl::OkStatus();
  absl::flat_hash_map<std::string_view, int64_t> numbers;
  for (int64_t i = 0; i < std::ssize(classes); ++i) numbers.try_emplace(classes[i], i);
  std::vector<int64_t> renumbered;
  for (const std::string& name : examples.classes) {
    if (!numbers.contains(name)) return InvalidArgument("the model has no class ", Quote(name));
    renumbered.push_back(numbers[name]);
  }
  Column& column = examples.dataset.columns[kLabelsColumn];
  ASSIGN_OR_RETURN(Tensor labels, column.value().Clone());
  for (int64_t& label : labels.mutable_elements<int64_t>()) label = renumbered[label];
  column = labels;
  examples.classes = classes;
  return absl::OkStatus();
}

}  // namespace tensorweir
