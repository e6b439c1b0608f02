// Makes examples of a folder that has a subfolder of pictures for each class.
#include "core/data/class_labels.h"
#include "core/data/column_writer.h"
#include "core/ops/image/image_formats.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

bool IsHidden(std::string_view name) { return name.starts_with('.') || name == "__MACOSX"; }

// A picture of a format that cannot be decoded counts, so that it is not left out in silence.
bool IsPicture(std::string_view name) {
  static const LazyRE2 kEndings = {R"((?i)\.(png|jpe?g|jfif|gif|bmp|webp|tiff?|heic|avif|ppm)$)",
                                   RE2::Latin1};
  return RE2::PartialMatch(name, *kEndings);
}

absl::StatusOr<std::string> ReadPicture(const Files& files, const std::string& path) {
  ASSIGN_OR_RETURN(std::string bytes, files.Read(path));
  // A damaged file is better found now than in the middle of an epoch. A JPEG at an eighth of its
  // size shows the same faults.
  RETURN_IF_ERROR(DecodeImage(bytes, DType::kUint8, {.channels = 3, .shrink = 8}).status());
  return bytes;
}

}  // namespace

absl::StatusOr<Examples> ReadPictures(const Files& files, const std::string& path,
                                      const ExampleOptions& options, const StopToken& stop) {
  if (!options.text.empty() || !options.features.empty() || options.is_regression)
    return InvalidArgument(
        "it is a folder of pictures, which has no columns and no numbers to predict");
  ColumnWriter pictures(DType::kString, {});
  ClassLabels labels(options.classes);
  Examples examples;
  ASSIGN_OR_RETURN(const std::vector<std::string> classes, files.List(path));
  for (const std::string& label : classes) {
    const std::string folder = JoinPath(path, label);
    if (IsHidden(label) || !files.IsFolder(folder)) continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> names, files.List(folder));
    for (const std::string& name : names) {
      RETURN_IF_ERROR(stop.Check());
      if (IsHidden(name)) continue;
      const std::string shown = Quote(JoinPath(label, name));
      if (files.IsFolder(JoinPath(folder, name))) {
        return InvalidArgument(shown, " is a folder, but a class has its pictures directly in its ",
                               "own. If ", Quote(label), " holds the classes, name that");
      }
      if (!IsPicture(name)) continue;
      const absl::StatusOr<std::string> bytes = ReadPicture(files, JoinPath(folder, name));
      if (absl::IsInvalidArgument(bytes.status()) &&
          options.missing == ExampleOptions::Missing::kSkip) {
        ++examples.skipped_rows;
        continue;
      }
      if (absl::IsInvalidArgument(bytes.status()))
        return InvalidArgument(shown, ": ", bytes.status().message(),
                               "; pass --missing skip to leave such pictures out");
      RETURN_IF_ERROR(WithContext(bytes.status(), shown));
      RETURN_IF_ERROR(pictures.Add(*bytes));
      RETURN_IF_ERROR(labels.Add(label));
      ++examples.dataset.rows;
    }
  }
  if (examples.dataset.rows == 0)
    return InvalidArgument("it has no pictures in subfolders, as in cats/1.jpg and dogs/1.jpg");
  ASSIGN_OR_RETURN(examples.dataset.columns[kImageColumn], std::move(pictures).Finish());
  RETURN_IF_ERROR(std::move(labels).Finish(examples));
  return examples;
}

}  // namespace tensorweir
