#include "server/api/native/transfer.h"

namespace tensorweir {
namespace {

constexpr int64_t kMaxModelFiles = 10'000;
constexpr int64_t kMaxExampleFiles = 10'000'000;
constexpr int64_t kChunkBytes = 1 << 20;

}  // namespace

absl::Status FileReceiver::Take(google::protobuf::RepeatedPtrField<v1::FileChunk>& chunks) {
  for (const v1::FileChunk& chunk : chunks) {
    if (!chunk.name().empty() && chunk.name() != name_) RETURN_IF_ERROR(Begin(chunk.name()));
    if (!file_) return InvalidArgument("the first of the `files` needs a name");
    bytes_ += std::ssize(chunk.data());
    if (kind_ == Kind::kModel && bytes_ > HostMemoryLimit())
      return ResourceExhausted("a model's files may take ", HostMemoryLimit(),
                               " bytes, the server's memory");
    RETURN_IF_ERROR(file_->Append(chunk.data()));
  }
  google::protobuf::RepeatedPtrField<v1::FileChunk>().Swap(&chunks);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const TemporaryFolder>> FileReceiver::Finish() {
  if (file_) RETURN_IF_ERROR(file_->Publish());
  file_.reset();
  return std::move(folder_);
}

absl::Status FileReceiver::Begin(const std::string& name) {
  const bool is_model = kind_ == Kind::kModel;
  if (const int64_t limit = is_model ? kMaxModelFiles : kMaxExampleFiles; ++count_ > limit)
    return ResourceExhausted(is_model ? "a model" : "examples", " may have ", limit, " files");
  if (folder_ == nullptr) {
    ASSIGN_OR_RETURN(folder_, TemporaryFolder::Make());
  }
  if (file_) RETURN_IF_ERROR(file_->Publish());
  const Files files(folder_->path());
  if (!files.Check(name).ok() || name.starts_with('/') || files.IsFile(name))
    return InvalidArgument("the file ", Quote(name),
                           " came before, or its name is not a relative path");
  ASSIGN_OR_RETURN(OutputFile file, files.Create(name, /*tidies=*/false));
  file_.emplace(std::move(file));
  name_ = name;
  return absl::OkStatus();
}

absl::Status SendFile(const Files& files, const std::string& name, Writer<v1::FileChunk> write) {
  ASSIGN_OR_RETURN(const InputFile file, files.Open(name));
  for (int64_t sent = 0; sent == 0 || sent < file.size(); sent += kChunkBytes) {
    v1::FileChunk chunk;
    if (sent == 0) chunk.set_name(name);
    ASSIGN_OR_RETURN(*chunk.mutable_data(),
                     file.Read(sent, std::min(kChunkBytes, file.size() - sent)));
    RETURN_IF_ERROR(write(chunk));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
