#include "server/models/load_version.h"

#include "core/formats/events/records.h"
#include "core/formats/models/huggingface_model.h"
#include "core/formats/models/onnx_model.h"
#include "core/storage/models.h"
#include "server/adapters/adapter_session.h"
#include "server/adapters/pooled_adapter.h"
#include "server/models/declaration.h"
#include "server/models/mapped_weights.h"
#include "server/models/prediction.h"
#include "server/models/text_run.h"
#include "server/sessions/reply_charge.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

constexpr char kVariablesIndex[] = "variables/variables.index";
constexpr char kWarmupFile[] = "assets.extra/tf_serving_warmup_requests";
constexpr size_t kMaxWarmupRequests = 1000;
constexpr size_t kMaxWarnings = 10;

absl::Status Replay(Meter& meter, const ServablePtr& model, compat::PredictionLog& log,
                    const StopToken& stop) {
  if (compat::PredictResponse response; log.has_predict_log())
    return Finish(Predict(meter, model, *log.mutable_predict_log()->mutable_request(), response,
                          /*packs=*/true),
                  stop);
  if (compat::ClassificationResponse response; log.has_classify_log())
    return Finish(Infer(meter, model, log.classify_log().request(), response), stop);
  if (compat::RegressionResponse response; log.has_regress_log())
    return Finish(Infer(meter, model, log.regress_log().request(), response), stop);
  if (compat::MultiInferenceResponse response; log.has_multi_inference_log())
    return InferEach(meter, model, log.multi_inference_log().request(), response, stop);
  return Unimplemented("it is not a call of Predict, Classify, Regress or MultiInference");
}

absl::Status WarmUp(Meter& meter, const ServablePtr& model, const VersionFolder& folder,
                    const StopToken& stop) {
  const Files files = folder.ServersFiles();
  const std::string path = JoinPath(folder.path(), kWarmupFile);
  if (!files.IsFile(path)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string bytes, files.Read(path));
  ASSIGN_OR_RETURN(const std::vector<std::string_view> records, SplitRecords(kWarmupFile, bytes));
  if (records.size() > kMaxWarmupRequests)
    return InvalidArgument("the model has ", records.size(), " warm-up requests, and may have ",
                           kMaxWarmupRequests);
  for (size_t i = 0; i < records.size(); ++i) {
    Charge reply;  // It is not the reply of whoever asked for the model to be loaded.
    const ReplyScope scope(reply);
    compat::PredictionLog log;
    if (!log.ParseFromString(records[i]))
      return Corrupt(kWarmupFile, "record ", i + 1, " is not a PredictionLog");
    RETURN_IF_ERROR(
        WithContext(Replay(meter, model, log, stop), absl::StrCat("warm-up request ", i + 1)));
  }
  return absl::OkStatus();
}

// The importer adds a node for each input and output, in the order of the file.
std::vector<std::string> InGraphOrder(const Graph& graph, const auto& side) {
  std::vector<std::pair<int, std::string>> numbered;
  for (const auto& [key, info] : side) {
    const std::optional<Edge> edge = graph.TryTensor(info.name());
    numbered.emplace_back(edge ? edge->node->id : 0, key);
  }
  std::ranges::sort(numbered);
  const auto keys = std::views::values(numbered);
  return {keys.begin(), keys.end()};
}

ServablePtr MakeServable(int64_t version, std::shared_ptr<OpenSession> open, Model model,
                         const VersionFolder& folder) {
  auto servable = std::make_shared<Servable>(version, std::move(open), model.signatures);
  servable->declaration = folder.declaration();
  servable->format = model.format == kOnnxFormat          ? Servable::Format::kOnnx
                     : model.format == kHuggingFaceFormat ? Servable::Format::kHuggingFace
                                                          : Servable::Format::kSavedModel;
  if (servable->format == Servable::Format::kOnnx) {
    const Graph& graph = servable->open->session.graph();
    const compat::SignatureDef& signature = servable->signatures.at("serving_default");
    servable->input_order = InGraphOrder(graph, signature.inputs());
    servable->output_order = InGraphOrder(graph, signature.outputs());
  }
  if (servable->format != Servable::Format::kSavedModel) FindTokenizer(*servable);
  // Only the export of a merged adapter needs this, and a quantized model has its weights in it.
  constexpr size_t kMaxKeptOnnxBytes = 16 << 20;
  if (model.onnx.size() > kMaxKeptOnnxBytes) std::string().swap(model.onnx);
  servable->as_base = SharedBase::Of(servable->open, std::make_shared<Model>(std::move(model)));
  return servable;
}

// Gives the servable the pool's session, unless the adapter needs one of its own.
absl::Status UsePool(const lora::PeftFolder& peft, SharedBase& base, Servable& servable,
                     const StopToken& stop) {
  const std::optional<NewHead> head = peft.HeadFor(base.model(), base.open().session.graph());
  state::Adapter::Build build;
  if (head) {
    RETURN_IF_ERROR(head->Check());
    build.set_head_outputs(head->outputs());
  }
  ASSIGN_OR_RETURN(auto pool, base.PoolFor(build, stop));
  ASSIGN_OR_RETURN(lora::AdapterValues adapter, peft.FitTo(pool->base()));
  *adapter.spec.mutable_build() = build;
  servable.adapter =
      PooledAdapter::OfValues(std::move(pool), adapter, head.value_or(NewHead()).classes);
  if (servable.adapter != nullptr) servable.open = servable.adapter->open();
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ServablePtr> LoadVersion(Sessions& sessions, const VersionFolder& folder,
                                        int64_t version, const LoadSettings& settings,
                                        const StopToken& stop) {
  ASSIGN_OR_RETURN(const std::string file, folder.FindGraph());
  const Files files = folder.GraphsFiles();
  // Weights that are out of reach would otherwise be said to be absent.
  RETURN_IF_ERROR(files.Check(kVariablesIndex));
  ASSIGN_OR_RETURN(const auto open, sessions.Make({.allow_soft_placement = true,
                                                   .served_from = files,
                                                   .precision = folder.precision()}));
  Session& session = open->session;
  const Declaration* declaration = folder.declaration().get();
  const auto& tags = declaration && !declaration->tags.empty() ? declaration->tags : settings.tags;
  ASSIGN_OR_RETURN(Model model, ReadModel(files, {.path = file, .tags = tags}, session.graph()));
  if (model.needs != Model::Needs::kSignatures) return Corrupt(file, "it is not a SavedModel");
  if (folder.pads_sequences() || model.format == kHuggingFaceFormat) open->batcher.AllowPadding();
  if (declaration != nullptr) RETURN_IF_ERROR(declaration->CheckAgainst(model.signatures));
  for (const Model::Asset& asset : model.assets) {
    RETURN_IF_ERROR(files.Check(asset.path));
    if (!files.IsFile(asset.path) && !files.IsFolder(asset.path))
      return NotFound("the folder lacks ", Quote(asset.path));
  }
  RETURN_IF_ERROR(CheckRunnable(model, session.graph()));
  RETURN_IF_ERROR(StartModel(session, model, {}, stop));
  RETURN_IF_ERROR(CheckSignatures(session, model.signatures));
  for (const std::string& warning : model.warnings | std::views::take(kMaxWarnings))
    spdlog::warn("{}: {}", Quote(folder.path()), AsText(warning));
  FreezeIfReadOnly(session, model.signatures);
  if (const absl::Status mapped = MapFrozenWeights(session, stop); !mapped.ok()) {
    RETURN_IF_ERROR(stop.Check());
    spdlog::info("the weights of {} stay in memory: {}", Quote(folder.path()), mapped.message());
  }
  ServablePtr servable = MakeServable(version, open, std::move(model), folder);
  if (settings.warms_up) RETURN_IF_ERROR(WarmUp(sessions.meter(), servable, folder, stop));
  return servable;
}

absl::StatusOr<ServablePtr> LoadAdapterVersion(Sessions& sessions, const VersionFolder& folder,
                                               int64_t version, const Servable& base,
                                               const StopToken& stop) {
  if (base.as_base == nullptr)
    return FailedPrecondition("its base is an adapter itself, or writes its own variables");
  ASSIGN_OR_RETURN(const auto peft, lora::PeftFolder::Read(folder.GraphsFiles(), "", stop));
  auto servable = std::make_shared<Servable>(version);
  RETURN_IF_ERROR(UsePool(peft, *base.as_base, *servable, stop));
  if (servable->open == nullptr) {
    v1::AddAdapterRequest request;
    request.set_precision(base.open->options.precision);
    ASSIGN_OR_RETURN(servable->open,
                     OpenAdapter(sessions, {.served = base.as_base}, request, &peft, stop));
    FreezeIfReadOnly(servable->open->session, servable->open->model->signatures);
    if (base.open->batcher.allows_padding()) servable->open->batcher.AllowPadding();
  }
  servable->signatures = servable->open->model->signatures;
  servable->format = base.format;
  servable->input_order = base.input_order;
  servable->output_order = base.output_order;
  if (base.format != Servable::Format::kSavedModel) FindTokenizer(*servable);
  return servable;
}

}  // namespace tensorweir
