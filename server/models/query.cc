#include "server/models/query.h"

#include "base/spelling.h"
#include "core/tensor/codec/proto_codec.h"
#include "server/models/text_run.h"

namespace tensorweir {
namespace {

std::string Listed(const auto& map) {
  return map.empty() ? "none" : Quote(absl::StrJoin(KeysOf(map), ", "));
}

absl::StatusOr<std::string_view> TensorOf(const compat::TensorInfo& info, std::string_view key) {
  if (info.has_name()) return info.name();
  return InvalidArgument(Quote(key), " is a sparse or composite tensor, which cannot be served");
}

// A Timer follows a query from the start of its run, and records it when it is destroyed. A query
// that is dropped while it waits for a thread so counts as cancelled.
class Timer {
 public:
  using Clock = StopToken::Clock;

  Timer(std::shared_ptr<const Servable> model, Clock::time_point started, int64_t rows)
      : model_(std::move(model)),
        call_{.code = absl::StatusCode::kCancelled, .rows = rows, .decoding = last_ - started} {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { model_->usage->Record(caller_, call_); }

  int64_t& batch_size() { return call_.batch_size; }
  void Dequeue() {
    call_.queued = Lap();
    queued_before_ = Account::TimeQueued();
  }
  void EndRun() {
    const std::chrono::nanoseconds waited = Account::TimeQueued() - queued_before_;
    call_.queued += waited;
    call_.running = std::max(Lap() - waited, std::chrono::nanoseconds());
  }
  absl::Status End(absl::Status status) {
    call_.encoding = Lap();
    call_.code = status.code();
    return status;
  }

 private:
  std::chrono::nanoseconds Lap() {
    const Clock::time_point now = Clock::now();
    return now - std::exchange(last_, now);
  }

  const std::shared_ptr<const Servable> model_;
  const Account& caller_ = Account::Current();
  Clock::time_point last_ = Clock::now();
  std::chrono::nanoseconds queued_before_ = Account::TimeQueued();
  ModelUsage::Call call_;
};

}  // namespace

absl::StatusOr<Query> Query::Of(std::shared_ptr<const Servable> model,
                                const std::string& signature) {
  const std::string& name = signature.empty() ? "serving_default" : signature;
  const auto found = model->signatures.find(name);
  if (found != model->signatures.end()) return Query(std::move(model), *found);
  model->usage->Record(Account::Current(), {.code = absl::StatusCode::kFailedPrecondition});
  return FailedPrecondition("the model has no signature ", Quote(name), "; it has ",
                            Listed(model->signatures));
}

void Query::Describe(std::string_view name, compat::ModelSpec& spec) const {
  spec.set_name(name);
  spec.set_signature_name(signature_->first);
  spec.mutable_version()->set_value(model_->version);
}

absl::Status Query::Refuse(absl::Status status) const {
  model_->usage->Record(Account::Current(),
                        {.code = status.code(), .decoding = StopToken::Clock::now() - started_});
  return status;
}

void Query::ChooseSignature(const Keys& given) {
  if (const auto name = SignatureFor(*model_, signature_->first, given))
    signature_ = &*model_->signatures.find(*name);
}

absl::Status Query::Feed(Keys given, Decoder decode) {
  ChooseSignature(given);
  const absl::Status status = Decode(std::move(given), decode);
  return status.ok() ? status : Refuse(status);
}

absl::Status Query::Decode(Keys given, Decoder decode) {
  const auto& inputs = signature().inputs();
  const auto mismatch = [&](std::string_view key, std::string_view fault) {
    return InvalidArgument("input ", Quote(key), fault, ": signature ", Quote(signature_->first),
                           " takes ", Listed(inputs),
                           inputs.contains(key) ? "" : DidYouMean(key, KeysOf(inputs)));
  };
  std::ranges::sort(given);
  for (std::string_view key : given) {
    if (!inputs.contains(key)) return mismatch(key, " is unknown");
  }
  if (const auto twice = std::ranges::adjacent_find(given); twice != given.end())
    return mismatch(*twice, " is given twice");
  bool has_rows = false;
  for (std::string_view key : KeysOf(inputs)) {
    ASSIGN_OR_RETURN(const std::string_view name, TensorOf(inputs.at(key), key));
    // The graph knows the type better than some signatures do.
    ASSIGN_OR_RETURN(const Edge edge, model_->open->session.graph().FindTensor(name));
    absl::StatusOr<Tensor> value;
    if (std::ranges::binary_search(given, key)) {
      value = kTensorTypes.contains(edge.info().dtype)
                  ? decode(key, edge.info().dtype)
                  : InvalidArgument("a request cannot give a value of ", edge.info().dtype);
    } else if (signature().defaults().contains(key)) {
      v1::TensorProto fallback = signature().defaults().at(key);
      value = TakeTensor(fallback);
    } else {
      return mismatch(key, " is missing");
    }
    if (!value.ok()) return WithContext(value.status(), "input " + Quote(key));
    // A folder's session lets any shape in, but other formats were built for those that they
    // declare.
    const PartialShape& declared = edge.info().shape;
    if ((model_->format == Servable::Format::kOnnx ||
         model_->format == Servable::Format::kHuggingFace) &&
        !declared.IsCompatible(value->shape()))
      return InvalidArgument("input ", Quote(key), ": its shape is ", ShapeString(value->shape()),
                             ", but must be ", declared);
    if (declared.rank() > 0 && declared.dim(0) == kUnknown && !value->shape().empty() &&
        !std::exchange(has_rows, true))
      rows_ = value->shape()[0];
    run_.feeds.push_back({name, *std::move(value)});
  }
  return absl::OkStatus();
}

absl::StatusOr<Query::Keys> Query::Fetch(const Keys& filter) {
  const auto& outputs = signature().outputs();
  Keys keys;
  for (std::string_view key : filter.empty() ? KeysOf(outputs) : filter) {
    const auto found = outputs.find(key);
    if (found == outputs.end())
      return InvalidArgument("output ", Quote(key), " is unknown: signature ",
                             Quote(signature_->first), " gives ", Listed(outputs),
                             DidYouMean(key, KeysOf(outputs)));
    if (std::ranges::count(keys, key) > 0)
      return InvalidArgument("output ", Quote(key), " is asked for twice");
    keys.push_back(found->first);
    ASSIGN_OR_RETURN(run_.fetches.emplace_back(), TensorOf(found->second, key));
  }
  return keys;
}

DeferredWork Query::Begin(Meter& meter, const Keys& filter, Reply reply) && {
  absl::StatusOr<Keys> chosen = Fetch(filter);
  if (!chosen.ok()) return Refuse(chosen.status());
  // The run's reply holds the timer, and with it the model, whose names the run uses.
  auto owned = std::make_unique<Timer>(model_, started_, rows_);
  Timer& timer = *owned;
  RunReply end = [owned = std::move(owned), keys = *std::move(chosen),
                  reply = std::move(reply)](const RunResult& result) mutable {
    owned->EndRun();
    return owned->End(result.ok() ? reply(keys, *result) : result.status());
  };
  if (const bool is_texts = IsForTexts(*model_, signature()); is_texts || model_->adapter) {
    return [&meter, &timer, &model = *model_, is_texts, run = std::move(run_),
            end = std::move(end)](StopToken stop) mutable {
      timer.Dequeue();
      timer.batch_size() = 0;
      return end(Deliverable(
          (is_texts ? RunTexts : RunRows)(meter, model, run, stop.ForRun(), timer.batch_size())));
    };
  }
  ASSIGN_OR_RETURN(PooledWork work,
                   BeginRun(meter, model_->open, std::move(run_), /*timeout_ms=*/0, std::move(end),
                            /*partial=*/nullptr, &timer.batch_size()));
  if (work == nullptr) return work;
  return [&timer, work = std::move(work)](StopToken stop) mutable {
    timer.Dequeue();
    return work(stop);
  };
}

}  // namespace tensorweir
