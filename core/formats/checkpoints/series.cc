#include "core/formats/checkpoints/series.h"

#include "absl/strings/numbers.h"
#include "core/formats/checkpoints/bundle.h"
#include "core/formats/text_proto.h"
#include "google/protobuf/text_format.h"

namespace tensorweir {
namespace {

using Names = std::vector<std::string>;

bool IsInSeries(std::string_view name, std::string_view base) {
  return NumberOf(name) && name.substr(0, name.rfind('-')) == base;
}

// Returns the listed names, the oldest first. TensorFlow may list whole paths, which are wrong once
// the folder has moved.
absl::StatusOr<Names> ReadList(const Files& files, const std::string& file) {
  if (!files.IsFile(file)) return Names();
  ASSIGN_OR_RETURN(const std::string text, files.Read(file));
  compat::CheckpointState state;
  RETURN_IF_ERROR(ParseTextProto(file, text, /*skip_unknown=*/true, state));
  const auto name_of = [](const std::string& path) {
    return path.substr(path.find_last_of("/\\") + 1);
  };
  const std::string latest = name_of(state.model_checkpoint_path());
  Names names;
  for (const std::string& path : state.all_model_checkpoint_paths()) names.push_back(name_of(path));
  std::erase(names, latest);
  if (!latest.empty()) names.push_back(latest);
  return names;
}

absl::Status WriteList(const Files& files, const std::string& file, const Names& names) {
  compat::CheckpointState state;
  state.set_model_checkpoint_path(names.back());
  state.mutable_all_model_checkpoint_paths()->Assign(names.begin(), names.end());
  std::string text;
  std::ignore = google::protobuf::TextFormat::PrintToString(state, &text);
  return files.Write(file, text);
}

// Takes the oldest of a series out of `names`, so that `keep` are left, and returns those.
Names DropOldest(Names& names, std::string_view base, int64_t keep) {
  int64_t left = std::ranges::count_if(names, [&](auto& name) { return IsInSeries(name, base); });
  Names dropped;
  for (std::string& name : std::exchange(names, {}))
    (keep > 0 && IsInSeries(name, base) && left-- > keep ? dropped : names).push_back(name);
  return dropped;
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
  ASSIGN_OR_RETURN(const Names names, ReadList(files, JoinPath(folder, kStateFile)));
  for (const std::string& name : std::views::reverse(names)) {
    if (base.empty() || IsInSeries(name, base)) return Bundle::Open(files, JoinPath(folder, name));
  }
  return nullptr;
}

// A bundle is on the disk before it is listed, and for a moment after it is unlisted. An unlisted
// bundle may also be a user's, so during that time a note file names those that are ours.
absl::Status CommitAsLatest(const Files& files, const std::string& prefix, int64_t keep,
                            absl::FunctionRef<absl::Status()> commit) {
  const std::string folder = FolderOf(prefix);
  const std::string latest(BaseName(prefix));
  const std::string base = latest.substr(0, latest.rfind('-'));
  const std::string list = JoinPath(folder, kStateFile);
  const std::string note = JoinPath(folder, absl::StrCat(".", base, ".saving"));
  const auto is_whole = [&](const std::string& name) {
    return IsBundle(files, JoinPath(folder, name));
  };
  const std::lock_guard lock(BundleMutex());
  ASSIGN_OR_RETURN(const Names listed, ReadList(files, list));
  ASSIGN_OR_RETURN(Names noted, ReadList(files, note));
  std::erase_if(noted, [&](const std::string& name) {
    return !IsInSeries(name, base) || std::ranges::count(listed, name) > 0;
  });
  for (const std::string& name : noted) {
    if (!is_whole(name)) RemoveBundle(files, JoinPath(folder, name));
  }
  std::erase_if(noted, std::not_fn(is_whole));
  const bool has_leftovers = !noted.empty();

  Names names = noted;
  std::ranges::copy_if(listed, std::back_inserter(names), is_whole);
  std::erase(names, latest);
  names.push_back(latest);
  const Names dropped = DropOldest(names, base, keep);
  if (NumberOf(latest)) {
    std::ranges::copy_if(dropped, std::back_inserter(noted), [&](const std::string& name) {
      return std::ranges::count(listed, name) > 0;
    });
    noted.push_back(latest);
    RETURN_IF_ERROR(WriteList(files, note, noted));
  }
  const bool is_new = !is_whole(latest);
  absl::Status status = commit();
  if (status.ok()) status = WriteList(files, list, names);
  if (status.ok()) {
    for (const std::string& name : dropped) RemoveBundle(files, JoinPath(folder, name));
  } else if (const auto now = ReadList(files, list); !now.ok() || *now != listed) {
    return status;  // The failure came after the list was replaced.
  } else if (is_new) {
    RemoveBundle(files, prefix);
  }
  if (status.ok() || !has_leftovers) files.Remove(note);
  return status;
}

}  // namespace tensorweir
