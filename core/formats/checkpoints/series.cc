#include "core/formats/checkpoints/series.h"

#include "absl/strings/numbers.h"
#include "core/formats/checkpoints/bundle.h"
#include "core/formats/text_proto.h"
#include "google/protobuf/text_format.h"

namespace tensorweir {
namespace {

bool IsInSeries(std::string_view name, std::string_view base) {
  return NumberOf(name) && name.substr(0, name.rfind('-')) == base;
}

// The oldest first. TensorFlow may list whole paths, which are wrong once the folder has moved.
absl::StatusOr<std::vector<std::string>> ReadState(const Files& files, const std::string& folder) {
  const std::string file = JoinPath(folder, kStateFile);
  ASSIGN_OR_RETURN(const std::string text, files.Read(file));
  compat::CheckpointState state;
  RETURN_IF_ERROR(ParseTextProto(file, text, /*skip_unknown=*/true, state));
  const auto name_of = [](const std::string& path) {
    return path.substr(path.find_last_of("/\\") + 1);
  };
  const std::string latest = name_of(state.model_checkpoint_path());
  std::vector<std::string> names;
  for (const std::string& path : state.all_model_checkpoint_paths()) names.push_back(name_of(path));
  std::erase(names, latest);
  if (!latest.empty()) names.push_back(latest);
  return names;
}

}  // namespace

std::optional<int64_t> NumberOf(std::string_view prefix) {
  const size_t dash = prefix.rfind('-');
  int64_t number = 0;
  if (dash == std::string_view::npos || !absl::SimpleAtoi(prefix.substr(dash + 1), &number))
    return std::nullopt;
  return number;
}

absl::StatusOr<std::unique_ptr<Checkpoint>> OpenLatest(const Files& files,
                                                       const std::string& folder,
                                                       std::string_view base) {
  const std::lock_guard lock(BundleMutex());
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ReadState(files, folder));
  for (const std::string& name : std::views::reverse(names)) {
    if (base.empty() || IsInSeries(name, base)) return Bundle::Open(files, JoinPath(folder, name));
  }
  return nullptr;
}

absl::Status RecordLatest(const Files& files, const std::string& prefix, int64_t keep) {
  const std::string folder = FolderOf(prefix);
  const std::string latest(BaseName(prefix));
  const std::lock_guard lock(BundleMutex());
  std::vector<std::string> names;
  if (files.IsFile(JoinPath(folder, kStateFile))) {
    ASSIGN_OR_RETURN(names, ReadState(files, folder));
  }
  std::erase_if(names, [&](const std::string& name) {
    return name == latest || !IsBundle(files, JoinPath(folder, name));
  });
  names.push_back(latest);

  const std::string base = latest.substr(0, latest.rfind('-'));
  int64_t left = std::ranges::count_if(names, [&](auto& name) { return IsInSeries(name, base); });
  compat::CheckpointState state;
  state.set_model_checkpoint_path(latest);
  std::vector<std::string> dropped;
  for (std::string& name : names) {
    const bool drops = keep > 0 && IsInSeries(name, base) && left-- > keep;
    (drops ? dropped.emplace_back() : *state.add_all_model_checkpoint_paths()) = std::move(name);
  }
  std::string text;
  std::ignore = google::protobuf::TextFormat::PrintToString(state, &text);
  RETURN_IF_ERROR(files.Write(JoinPath(folder, kStateFile), text));
  for (const std::string& name : dropped) RemoveBundle(files, JoinPath(folder, name));
  return absl::OkStatus();
}

}  // namespace tensorweir
