#include "core/formats/checkpoints/checkpoint.h"

#include "absl/strings/strip.h"
#include "core/formats/checkpoints/bundle.h"
#include "core/formats/checkpoints/foreign_format.h"
#include "core/formats/checkpoints/safetensors.h"
#include "core/formats/checkpoints/series.h"
#include "core/formats/checkpoints/tensor_stream_checkpoint.h"

namespace tensorweir {
namespace {

using Opened = absl::StatusOr<std::unique_ptr<Checkpoint>>;

Opened OpenFolder(const Files& files, const std::string& folder) {
  if (files.IsFile(JoinPath(folder, kStateFile))) {
    ASSIGN_OR_RETURN(auto latest, OpenLatest(files, folder, /*base=*/""));
    if (latest != nullptr) return latest;
  }
  if (files.IsFile(JoinPath(folder, kTensorStreamMeta)))
    return OpenTensorStreamFolder(files, folder);
  if (const std::string own = JoinPath(folder, "variables/variables"); IsBundle(files, own))
    return Bundle::Open(files, own);
  ASSIGN_OR_RETURN(std::vector<std::string> names, files.List(folder));
  std::erase_if(names, [](const std::string& name) {
    return !name.ends_with(kIndexSuffix) && !name.ends_with(kSafetensorsSuffix);
  });
  if (names.empty()) RETURN_IF_ERROR(RefuseForeignFormat(files, folder));
  if (names.empty()) return NotFound("the folder ", Quote(folder), " has no checkpoint");
  if (names.size() > 1) {
    return InvalidArgument("the folder ", Quote(folder), " has ", names.size(),
                           " checkpoints and no record of the latest; name one, such as ",
                           Quote(names.back()));
  }
  const std::string only = JoinPath(folder, names[0]);
  if (only.ends_with(kSafetensorsSuffix)) return OpenSafetensors(files, only);
  return Bundle::Open(files, absl::StripSuffix(only, kIndexSuffix));
}

}  // namespace

Opened OpenCheckpoint(const Files& files, const std::string& path) {
  RETURN_IF_ERROR(files.Check(path));
  if (IsBundle(files, path)) return Bundle::Open(files, path);
  const std::string_view base = BaseName(path);
  if (files.IsFile(path)) {
    if (base == kStateFile) return OpenFolder(files, FolderOf(path));
    if (base == kTensorStreamMeta) return OpenTensorStreamFolder(files, FolderOf(path));
    if (const std::string_view prefix = BundleOf(path); IsBundle(files, prefix))
      return Bundle::Open(files, prefix);
    if (absl::EndsWithIgnoreCase(path, kSafetensorsSuffix)) return OpenSafetensors(files, path);
    RETURN_IF_ERROR(RefuseForeignFormat(files, path));
    return OpenTensorStreamCheckpoint(files, path);
  }
  if (!base.empty() && files.IsFile(JoinPath(FolderOf(path), kStateFile))) {
    ASSIGN_OR_RETURN(auto latest, OpenLatest(files, FolderOf(path), base));
    if (latest != nullptr) return latest;
  }
  if (files.IsFolder(path)) return OpenFolder(files, path);
  return NotFound("there is no checkpoint ", Quote(path));
}

absl::StatusOr<Tensor> FetchOnce(const Tensor& value) {
  if (value.memory() == nullptr || value.buffer()->HasCopyIn(nullptr)) return value.In(nullptr);
  absl::StatusOr<Tensor> copy = value.In(nullptr);
  value.buffer()->DropCopyIn(nullptr);
  return copy;
}

absl::Status CheckElements(const Tensor& value, std::string_view file, std::string_view key) {
  const auto is_bool = [](unsigned char byte) { return byte <= 1; };
  if (value.dtype() != DType::kBool || std::ranges::all_of(value.bytes(), is_bool))
    return absl::OkStatus();
  return Corrupt(file, Quote(key), " has a bool that is neither 0 nor 1");
}

}  // namespace tensorweir
