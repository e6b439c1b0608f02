// The calls that move a model's files, and Debug.
#include <filesystem>
#include <fstream>

#include "absl/status/status_macros.h"
#include "absl/strings/strip.h"
#include "client/cpp/client.h"
#include "client/cpp/model_files.h"
#include "client/cpp/staged_files.h"

namespace tensorweir::client {
namespace {

namespace fs = std::filesystem;

constexpr size_t kChunkBytes = 1 << 20;

absl::Status Send(const Manifest& manifest, grpc::ClientWriterInterface<v1::LoadRequest>& writer,
                  const TransferCallback& progress) {
  int64_t total = 0;
  int64_t done = 0;
  for (std::error_code ignored; const auto& [name, path] : manifest)
    total += fs::file_size(path, ignored);
  for (const auto& [name, path] : manifest) {
    std::ifstream file(path, std::ios::binary);
    do {
      v1::LoadRequest message;
      v1::FileChunk& chunk = *message.add_files();
      chunk.set_name(name);
      chunk.mutable_data()->resize(kChunkBytes);
      file.read(chunk.mutable_data()->data(), kChunkBytes);
      if (!file && !file.eof()) return absl::ErrnoToStatus(errno, "cannot read " + path.string());
      chunk.mutable_data()->resize(file.gcount());
      if (!writer.Write(message)) return absl::OkStatus();  // Finish says why.
      if (progress) progress(done += file.gcount(), total);
    } while (file);
  }
  return absl::OkStatus();
}

}  // namespace

template <typename Response, typename Start>
absl::StatusOr<Response> Client::SendModel(Start start, v1::LoadRequest request, Where where,
                                           const TransferCallback& progress) const {
  Manifest manifest;
  if (where == Where::kHere && !request.path().empty()) {
    ASSIGN_OR_RETURN(*request.mutable_path(), Gather(request.path(), "", manifest));
    if (!request.checkpoint().empty()) {
      ASSIGN_OR_RETURN(*request.mutable_checkpoint(),
                       Gather(request.checkpoint(), "(checkpoint)", manifest));
    }
  }
  Context context(*this, request.session());
  Response response;
  const auto writer = (*stub_.*start)(&context, &response);
  const absl::Status sent =
      writer->Write(request) ? Send(manifest, *writer, progress) : absl::OkStatus();
  sent.ok() ? void(writer->WritesDone()) : context.TryCancel();
  const absl::Status status = FromGrpc(writer->Finish());
  RETURN_IF_ERROR(sent);
  RETURN_IF_ERROR(status);
  return response;
}

absl::StatusOr<v1::LoadResponse> Client::Load(v1::LoadRequest request, Where where,
                                              const TransferCallback& progress) const {
  if (request.session().empty()) request.set_session(NewSessionName());
  return SendModel<v1::LoadResponse>(&Stub::Load, std::move(request), where, progress);
}

absl::StatusOr<v1::ModelInfo> Client::Inspect(v1::LoadRequest request, Where where,
                                              const TransferCallback& progress) const {
  return SendModel<v1::ModelInfo>(&Stub::Inspect, std::move(request), where, progress);
}

absl::Status Session::Export(v1::ExportRequest request, Where where) const {
  request.set_session(name_);
  request.set_download(where == Where::kHere);
  StagedFiles files(fs::path(absl::StripSuffix(request.path(), "/")).parent_path());
  Client::Context context(client_);
  const auto reader = client_.stub_->Export(&context, request);
  absl::Status written;
  for (v1::FileChunk chunk; written.ok() && reader->Read(&chunk);)
    written = files.Add(chunk.name(), chunk.data());
  if (!written.ok()) context.TryCancel();
  written.Update(FromGrpc(reader->Finish()));
  RETURN_IF_ERROR(written);
  return files.Commit();
}

absl::StatusOr<std::vector<Tensor>> Session::Debug(
    v1::DebugRequest request, const std::function<void(const v1::DebugEvent&)>& show) const {
  request.mutable_run()->set_session(name_);
  Client::Context context(client_);
  const auto stream = client_.stub_->Debug(&context);
  stream->Write(request);
  v1::DebugEvent event;
  while (stream->Read(&event) && !event.has_result()) {
    show(event);
    if (event.paused()) stream->Write({});
  }
  stream->WritesDone();
  RETURN_IF_ERROR(FromGrpc(stream->Finish()));
  return TakeOutputs(request.run().fetches(), *event.mutable_result()->mutable_outputs());
}

}  // namespace tensorweir::client
