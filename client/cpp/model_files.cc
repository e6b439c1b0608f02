#include "client/cpp/model_files.h"

#include <algorithm>
#include <vector>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/cpp/onnx_files.h"

namespace tensorweir::client {
namespace {

namespace fs = std::filesystem;

// Links can make a few folders stand for any number.
constexpr size_t kMaxFolders = 100000;

struct Folder {
  fs::path path;
  fs::path name;
  std::vector<fs::path> above;  // These are the real paths of the folders that hold it.
  // Links must lead into one of these. The list is empty outside a SavedModel.
  std::vector<fs::path> allowed_roots;
  bool is_needed = false;  // It has a SavedModel's weights or assets.
};

bool IsInside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

// Returns an empty path if `path` leads nowhere.
fs::path RealPath(const fs::path& path) {
  std::error_code absent;
  return fs::canonical(path, absent);
}

absl::Status LeadsOut(const fs::path& link) {
  return absl::PermissionDeniedError(
      absl::StrCat(link.string(), " leads out of the model's own files, by a link"));
}

// `name` is what the folder of `model` is sent as.
absl::Status GatherExternalData(const fs::path& model, const fs::path& name, Manifest& manifest) {
  const fs::path folder = model.parent_path();
  ASSIGN_OR_RETURN(const std::set<fs::path> files, ExternalData(model));
  for (const fs::path& file : files) {
    const fs::path real = RealPath(folder / file);
    if (!IsInside(real, RealPath(folder)) && !IsInside(real, RealPath(model).parent_path()))
      return LeadsOut(folder / file);
    manifest[name / file] = folder / file;
  }
  return absl::OkStatus();
}

bool IsHuggingFaceModel(const fs::path& folder) {
  const auto has = [&](const char* name) { return !RealPath(folder / name).empty(); };
  return has("config.json") && (has("model.safetensors") || has("model.safetensors.index.json")) &&
         !has("model.onnx") && !has("saved_model.pb") && !has("saved_model.pbtxt");
}

// Lists the settings, the vocabulary and the safetensors, and those of modules such as "1_Pooling".
absl::Status GatherHuggingFaceModel(const fs::path& top, const fs::path& name, Manifest& manifest) {
  const fs::path roots[] = {RealPath(top), RealPath(top / "config.json").parent_path()};
  std::error_code error;
  for (fs::recursive_directory_iterator entry(top, error); entry != fs::end(entry);
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (entry.depth() > 0 || !absl::ascii_isdigit(path.filename().native()[0]))
      entry.disable_recursion_pending();
    std::error_code ignored;
    if (!entry->is_regular_file(ignored) ||
        (path.extension() != ".json" && path.extension() != ".safetensors" &&
         path.filename() != "vocab.txt"))
      continue;
    if (std::ranges::none_of(roots, [&](auto& root) { return IsInside(RealPath(path), root); }))
      return LeadsOut(path);
    manifest[name / path.lexically_relative(top)] = path;
  }
  return absl::ErrnoToStatus(error.value(), "cannot read " + top.string());
}

// Lists the tokenizer or the settings for pictures in `top`, which belong to the ONNX file `model`.
// Only files of known names go, since any folder can have a model in it.
void GatherPreprocessing(const fs::path& top, const fs::path& model, const fs::path& name,
                         Manifest& manifest) {
  if (RealPath(top / "tokenizer.json").empty() &&
      RealPath(top / "preprocessor_config.json").empty())
    return;
  for (const char* file : {"tokenizer.json", "tokenizer_config.json", "preprocessor_config.json",
                           "config.json", "modules.json", "1_Pooling/config.json",
                           "sentence_bert_config.json", "config_sentence_transformers.json"}) {
    const fs::path real = RealPath(top / file);
    if (IsInside(real, RealPath(top)) || IsInside(real, RealPath(model).parent_path()))
      manifest[name / file] = top / file;
  }
}

// Lists an ONNX file that is in the folder `top`, or in its subfolder "onnx", with all that it
// needs.
absl::Status GatherOnnxModel(const fs::path& top, const fs::path& model, const fs::path& name,
                             Manifest& manifest) {
  manifest[name / model] = top / model;
  GatherPreprocessing(top, top / model, name, manifest);
  if (model.has_parent_path())
    GatherPreprocessing(top / model.parent_path(), top / model, name / model.parent_path(),
                        manifest);
  return GatherExternalData(top / model, (name / model).parent_path(), manifest);
}

absl::Status GatherEntry(const Folder& folder, const fs::directory_entry& entry,
                         std::vector<Folder>& left, Manifest& manifest) {
  const std::string base = entry.path().filename();
  const fs::path real = RealPath(entry);
  std::error_code ignored;
  const bool is_folder = entry.is_directory(ignored);
  if (is_folder ? base.starts_with('.') || std::ranges::count(folder.above, real) > 0
                : !entry.is_regular_file(ignored))
    return absl::OkStatus();
  const bool is_needed = folder.is_needed || base == "assets" || base == "variables";
  if (folder.allowed_roots.empty()) {
    // Outside a SavedModel, the only linked folders that can matter are versions.
    if (is_folder && entry.is_symlink(ignored) && !std::ranges::all_of(base, absl::ascii_isdigit))
      return absl::OkStatus();
  } else if (std::ranges::none_of(folder.allowed_roots,
                                  [&](auto& root) { return IsInside(real, root); })) {
    if (!is_needed) return absl::OkStatus();
    return LeadsOut(entry);
  }
  if (is_folder) {
    left.push_back({entry, folder.name / base, folder.above, folder.allowed_roots, is_needed});
  } else {
    manifest[folder.name / base] = entry;
  }
  return absl::OkStatus();
}

absl::Status GatherFolder(const fs::path& top, const fs::path& name, Manifest& manifest) {
  std::vector<Folder> left = {{top, name}};
  for (size_t count = 0; !left.empty(); ++count) {
    if (count == kMaxFolders)
      return absl::ResourceExhaustedError(
          absl::StrCat(top.string(), " has more than ", kMaxFolders, " folders"));
    Folder folder = std::move(left.back());
    left.pop_back();
    folder.above.push_back(RealPath(folder.path));
    for (const char* file : {"saved_model.pb", "saved_model.pbtxt"}) {
      if (const fs::path graph = RealPath(folder.path / file);
          !graph.empty() && folder.allowed_roots.empty())
        folder.allowed_roots = {folder.above.back(), graph.parent_path()};
    }
    std::error_code error;
    for (fs::directory_iterator entry(folder.path, error); entry != fs::end(entry);
         entry.increment(error))
      RETURN_IF_ERROR(GatherEntry(folder, *entry, left, manifest));
    if (error) return absl::ErrnoToStatus(error.value(), "cannot read " + folder.path.string());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> Gather(const std::string& given, const std::string& scope,
                                   Manifest& manifest) {
  std::error_code error;
  fs::path path = fs::absolute(given, error).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  const std::string base = path.filename();
  const bool names_folder = base == "saved_model.pb" || base == "saved_model.pbtxt" ||
                            base == "model.meta" || base == "checkpoint";
  const bool is_folder = fs::is_directory(path, error);
  const fs::path folder = is_folder ? path : path.parent_path();
  const fs::path name = fs::path(scope) / (is_folder || names_folder ? folder.filename() : "");
  const size_t before = manifest.size();
  const bool is_model = scope.empty();
  // Such a folder often has the same weights in several other formats too.
  const fs::path onnx = is_model && is_folder ? FindOnnxModel(folder) : "";
  const bool is_hugging_face = is_model && is_folder && IsHuggingFaceModel(folder);
  if (is_hugging_face || !onnx.empty()) {
    // Only the server knows whether it builds the architecture, or needs the export.
    if (is_hugging_face) RETURN_IF_ERROR(GatherHuggingFaceModel(folder, name, manifest));
    if (!onnx.empty()) RETURN_IF_ERROR(GatherOnnxModel(folder, onnx, name, manifest));
  } else if (is_model && path.extension() == ".onnx" && fs::is_regular_file(path, error)) {
    // A message then names the file alone, unless the folder above it is needed too.
    const bool is_export =
        folder.filename() == "onnx" && !RealPath(folder.parent_path() / "config.json").empty();
    const fs::path model = is_export ? fs::path("onnx") / base : fs::path(base);
    RETURN_IF_ERROR(
        GatherOnnxModel(is_export ? folder.parent_path() : folder, model, "", manifest));
    return model.string();
  } else if (is_folder || names_folder) {
    error.clear();
    RETURN_IF_ERROR(GatherFolder(folder, name, manifest));
  } else {  // A bundle is several files that start alike.
    error.clear();
    const std::string stem(absl::StripSuffix(absl::StripSuffix(base, ".index"), ".meta"));
    const std::string prefix = stem.substr(0, stem.rfind(".data-"));
    for (fs::directory_iterator entry(folder, error); entry != fs::end(entry);
         entry.increment(error)) {
      const std::string file = entry->path().filename();
      if (file == base || file == prefix + ".index" || file.starts_with(prefix + ".data-"))
        manifest[name / file] = *entry;
    }
    if (is_model) RETURN_IF_ERROR(GatherExternalData(path, name, manifest));
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read " + given);
  if (manifest.size() == before) return absl::NotFoundError("there is no file in or at " + given);
  return (is_folder ? name : name / base).string();
}

}  // namespace tensorweir::client
