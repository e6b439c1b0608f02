#include "server/training/event_log.h"

#include "core/formats/events/summaries.h"

namespace tensorweir {

absl::StatusOr<std::optional<EventFile>> StartLog(Session& session,
                                                  const v1::TrainRequest& request) {
  for (const std::string& name : request.summaries()) {
    ASSIGN_OR_RETURN(const Edge edge, session.graph().FindTensor(name));
    if (edge.info().dtype != DType::kString)
      return edge.node->WithNodeContext(
          InvalidArgument("is not a summary; put it through ScalarSummary or the like"));
    if (request.log_dir().empty()) return InvalidArgument("`summaries` need a `log_dir`");
  }
  if (request.log_dir().empty()) return std::nullopt;
  ASSIGN_OR_RETURN(EventFile log, EventFile::Create(session.files(), request.log_dir()));
  RETURN_IF_ERROR(log.AddGraph(request.first_step(), session.graph()));
  return log;
}

absl::Status Log(const TrainProgress& progress, const RunRequest& step, int64_t first_step,
                 EventFile& log) {
  const bool evaluates = step.targets.empty();
  if (evaluates && progress.step != progress.total_steps) return absl::OkStatus();
  const std::vector<double>& means = evaluates ? progress.overall : progress.recent;
  compat::Summary summary;
  for (size_t i = 0; i < means.size(); ++i)
    AddScalar(absl::StripSuffix(step.fetches[i], ":0"), means[i], summary);
  for (const Tensor& extra : progress.extras) RETURN_IF_ERROR(AddSerialized(extra, summary));
  return log.Add(first_step + (evaluates ? 0 : progress.step), std::move(summary));
}

}  // namespace tensorweir
