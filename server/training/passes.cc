#include "server/training/passes.h"

#include "base/spelling.h"
#include "core/graph/subgraph.h"
#include "core/ops/support/dims.h"
#include "core/training/data_parallel.h"
#include "core/training/iterated_steps.h"
#include "core/training/tokens.h"
#include "server/sessions/requests.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

bool MayChangeState(const Node* node) {
  if (node->op == nullptr || node->op->effect == Effect::kWrites || node->op->prints) return true;
  // Tables and summary writers change without being variables.
  return node->op->takes_objects && node->op->effect == Effect::kReads &&
         !node->op->advances_iterator;
}

// A tensor that is mistaken for the train op, such as the loss, would train nothing in silence.
absl::Status CheckTrainOp(const Graph& graph, std::string_view name) {
  ASSIGN_OR_RETURN(const Node* target, graph.FindTarget(name));
  if (target->outputs.empty()) return absl::OkStatus();
  const NodeSet needed = Upstream({&target, 1}, /*control_edges=*/true);
  if (std::ranges::any_of(WithCallees(graph, {needed.begin(), needed.end()}), MayChangeState))
    return absl::OkStatus();
  return target->WithNodeContext(
      InvalidArgument("changes no variable, so it is no train op. To evaluate, name no target"));
}

}  // namespace

Column ShapedFor(const PartialShape& shape, const Column& column) {
  const Dims& own = column.type().shape;
  if (shape.rank() < 1 || shape.rank() == std::ssize(own) || own.size() > 2) return column;
  const Dims row = Tail(shape.dims(), 1);
  const bool fits = PartialShape(row).is_known() && NumElements(row) == NumElements(Tail(own, 1));
  return fits ? column.WithRowShape(row) : column;
}

absl::StatusOr<std::shared_ptr<const Dataset>> FindDataset(const OpenSession& open,
                                                           const std::string& name) {
  if (auto dataset = open.datasets.Find(name)) return dataset;
  const auto datasets = open.datasets.List();
  return NotFound("the session has no data set ", Quote(name),
                  DidYouMean(name, std::views::keys(datasets)));
}

TrainOptions OptionsOf(const v1::TrainRequest& request) {
  TrainOptions options{
      .epochs = request.epochs(),
      .steps = request.steps(),
      .shuffle = !request.has_shuffle() || request.shuffle(),
      .seed = request.seed(),
      .drop_remainder = request.drop_remainder(),
      .report_every = request.report_every(),
      .min_reports = request.log_dir().empty() || request.targets().empty() ? 1 : 100,
      .first_step = request.first_step(),
      .initializer = request.initializer()};
  if (request.batch_size() != 0) options.batch_size = request.batch_size();
  return options;
}

absl::StatusOr<StepSpec> TakeStepSpec(const Graph& graph, const Dataset& dataset,
                                      v1::TrainRequest& request) {
  if (!dataset.columns.empty() && !request.initializer().empty())
    return InvalidArgument("an `initializer` is for iterators, and cannot go with a `dataset`");
  StepSpec spec{.request = {.fetches = NamesIn(request.metrics()),
                            .targets = NamesIn(request.targets()),
                            .checks_updates = true,
                            .has_loss = !request.loss().empty()},
                .extras = NamesIn(request.summaries())};
  RunRequest& step = spec.request;
  for (const std::string& target : request.targets()) RETURN_IF_ERROR(CheckTrainOp(graph, target));
  if (step.has_loss) step.fetches.insert(step.fetches.begin(), request.loss());
  std::map<std::string_view, std::string_view> columns(request.columns().begin(),
                                                       request.columns().end());
  if (columns.empty()) {
    for (const auto& [name, column] : dataset.columns) columns[name] = name;
  }
  for (const auto& [tensor, name] : columns) {
    const auto found = dataset.columns.find(name);
    if (found == dataset.columns.end()) {
      return NotFound("the data set has no column ", Quote(name),
                      DidYouMean(name, std::views::keys(dataset.columns)));
    }
    ASSIGN_OR_RETURN(const Edge fed, graph.FindTensor(tensor));
    spec.columns.push_back(ShapedFor(fed.info().shape, found->second));
    step.feeds.push_back({tensor, spec.columns.back().value()});
  }
  RETURN_IF_ERROR(TakeFeeds(graph, *request.mutable_feeds(), step));
  // The search takes as long as the graph is large, and only strings can need it.
  const auto has_strings = [](const Column& column) {
    return column.type().dtype == DType::kString;
  };
  if (std::ranges::any_of(spec.columns, has_strings)) {
    ASSIGN_OR_RETURN(spec.staged, FindTokens(graph, step));
  }
  return spec;
}

absl::StatusOr<StepSpec> TakeIteratedSpec(Session& session, v1::TrainRequest& request) {
  ASSIGN_OR_RETURN(StepSpec spec, TakeStepSpec(session.graph(), {}, request));
  ASSIGN_OR_RETURN(const bool reads_iterator, ReadsIterator(session, spec.request));
  if (!reads_iterator) return NotFound("there is no `dataset`, and the step reads no iterator");
  if (request.batch_size() != 0 || request.shuffle() || request.seed() != 0 ||
      request.drop_remainder()) {
    return InvalidArgument(
        "`batch_size`, `shuffle`, `seed` and `drop_remainder` need a `dataset`; ",
        "an iterator's pipeline makes its own batches");
  }
  if (!request.initializer().empty())
    RETURN_IF_ERROR(session.graph().FindTarget(request.initializer()).status());
  if (request.initializer().empty() && request.epochs() > 1)
    return InvalidArgument("more than one epoch of an iterator needs its `initializer`");
  return spec;
}

absl::StatusOr<std::unique_ptr<Stepper>> ChooseStepper(Sessions& sessions,
                                                       const std::shared_ptr<OpenSession>& open,
                                                       const StepSpec& spec, int64_t batch_size) {
  if (const int ranks = sessions.RanksOf(*open); ranks > 0) {
    ASSIGN_OR_RETURN(const bool splits, CanSplitRows(open->session, spec, batch_size, ranks));
    if (splits) return sessions.MakeStepper(open, spec, /*refreshes=*/true);
    spdlog::warn(
        "a Train call runs on rank 0 alone: its loss or a metric cannot be shown to be a mean over "
        "the rows, or those are on the disk or come from an iterator");
  }
  return std::make_unique<Stepper>(open->session, spec);
}

}  // namespace tensorweir
