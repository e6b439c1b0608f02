#include "core/training/iterated_steps.h"

#include "core/graph/subgraph.h"
#include "core/ops/datasets/journal.h"

namespace tensorweir {

absl::StatusOr<bool> ReadsIterator(Session& session, const RunRequest& request) {
  ASSIGN_OR_RETURN(const Request resolved, session.Resolve(request, /*checks_shapes=*/false));
  ASSIGN_OR_RETURN(const Region region, Prune(resolved));
  std::vector<const Node*> nodes;
  ForEachNode(region, [&](const Node& node) { nodes.push_back(&node); });
  return std::ranges::any_of(WithCallees(session.graph(), std::move(nodes)), [](const Node* node) {
    return node->op != nullptr && node->op->advances_iterator;
  });
}

absl::Status BeginEpoch(const Stepper& stepper, std::string_view initializer,
                        const StopToken& stop) {
  if (initializer.empty()) return absl::OkStatus();
  return stepper.session().Run({stepper.spec().request.feeds, {}, {initializer}}, stop).status();
}

absl::StatusOr<int64_t> RunIteratedStep(Stepper& stepper, bool with_extras, const StopToken& stop) {
  tf_data::Journal journal;
  absl::Status status = stepper.RunStep({}, with_extras, stop);
  if (tf_data::IsEndOfData(status) && journal.saw_end()) return 0;
  if (!status.ok()) {
    journal.Undo();
    return status;
  }
  if (journal.rows() > 0 || journal.saw_end()) return journal.rows();
  return FailedPrecondition("it took no batch from an iterator of the session's");
}

absl::Status EmptyEpoch(bool was_initialized) {
  return absl::OutOfRangeError(was_initialized
                                   ? "the iterator's dataset is empty"
                                   : "the iterator is at its end; give its `initializer`");
}

double CountEpochs(int64_t whole_epochs, int64_t batches, int64_t batches_in_last_epoch) {
  const auto length = static_cast<double>(std::max(batches, batches_in_last_epoch));
  return static_cast<double>(whole_epochs) +
         (batches_in_last_epoch == 0 ? 0 : static_cast<double>(batches) / length);
}

}  // namespace tensorweir
