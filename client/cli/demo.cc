// Builds a classifier, has the server differentiate it, and trains it with one call for each step.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <csignal>
#include <numeric>
#include <random>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "client/cli/commands.h"
#include "client/cli/dataset.h"
#include "client/cli/progress_bar.h"
#include "client/cpp/client.h"

namespace tensorweir::cli {
namespace {

using client::Output;
using client::Tensor;

constexpr int64_t kBatch = 128;
constexpr int64_t kTestBatch = 1000;
constexpr int64_t kHiddenUnits[] = {256, 128};

volatile std::sig_atomic_t interrupted = 0;

struct Classifier {
  Classifier(const Dataset& data, int seed)
      : pixels(graph.Placeholder("pixels", v1::DT_UINT8, {-1, data.features})),
        labels(graph.Placeholder("labels", v1::DT_UINT8, {-1})) {
    // Pixels travel as bytes, which is a quarter of the traffic of floats.
    logits =
        graph.Op("Cast", {pixels}, {{"DstT", v1::DT_FLOAT}}) * graph.Scalar(1 / data.brightest);
    int64_t width = data.features;
    for (int64_t units : kHiddenUnits)
      logits = graph.Op("Relu", {Dense(logits, std::exchange(width, units), units, seed)});
    logits = Dense(logits, width, data.classes, seed);
    const Output classes = graph.Op("Cast", {labels}, {{"DstT", v1::DT_INT32}});
    loss = graph.Op(
        "Mean",
        {graph.Op("SparseSoftmaxCrossEntropyWithLogits", {logits, classes}), graph.Ints({0})}, {},
        "loss");
    init = graph.Initializer();
  }

  Output Dense(const Output& x, int64_t inputs, int64_t units, int seed) {
    const Output noise =
        graph.Op("TruncatedNormal", {graph.Constant({{2}, {inputs, units}})},
                 {{"dtype", v1::DT_FLOAT}, {"seed", seed}, {"seed2", graph.def().node_size()}});
    const Output scale = graph.Scalar(std::sqrt(2 / static_cast<float>(inputs)));
    const Output zeros = graph.Op("Fill", {graph.Constant({{1}, {units}}), graph.Scalar(0.0F)});
    const Output weights =
        graph.AddVariable("weights", v1::DT_FLOAT, {inputs, units}, noise * scale).value;
    const Output bias = graph.AddVariable("bias", v1::DT_FLOAT, {units}, zeros).value;
    return graph.Op("BiasAdd", {graph.Op("MatMul", {x, weights}), bias});
  }

  client::Graph graph;
  Output pixels;
  Output labels;
  Output logits;
  Output loss;
  Output init;
};

client::Feeds Batch(const Classifier& model, const Examples& examples,
                    std::span<const int64_t> rows) {
  const int64_t features = std::ssize(examples.pixels) / examples.count();
  Examples batch;
  for (int64_t row : rows) {
    const auto image = examples.pixels.begin() + row * features;
    batch.pixels.insert(batch.pixels.end(), image, image + features);
    batch.labels.push_back(examples.labels[row]);
  }
  client::Feeds feeds;
  feeds.emplace_back(model.pixels, Tensor({batch.count(), features}, batch.pixels));
  feeds.emplace_back(model.labels, Tensor({batch.count()}, batch.labels));
  return feeds;
}

std::vector<int64_t> AllRows(const Examples& examples) {
  std::vector<int64_t> rows(examples.count());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

absl::Status Train(const client::Session& session, const Classifier& model, const Output& step,
                   const Examples& examples, int64_t steps, int seed) {
  std::mt19937 random(seed);
  std::vector<int64_t> rows = AllRows(examples);
  const int64_t batch = std::min(kBatch, examples.count());
  const int64_t steps_per_epoch = examples.count() / batch;
  ProgressBar progress;
  float smoothed = 0;
  for (int64_t i = 0; i < steps; ++i) {
    if (interrupted != 0) return absl::CancelledError("interrupted");
    if (i % steps_per_epoch == 0) std::ranges::shuffle(rows, random);
    const auto chosen = std::span(rows).subspan(i % steps_per_epoch * batch, batch);
    ASSIGN_OR_RETURN(const auto results,
                     session.Run(Batch(model, examples, chosen), {model.loss}, {step}));
    ASSIGN_OR_RETURN(const auto loss, results[0].Elements<float>());
    smoothed = std::lerp(smoothed, loss[0], i == 0 ? 1.0F : 0.05F);
    progress.Show(i + 1, steps,
                  absl::StrFormat("epoch %d  loss %.4f", i / steps_per_epoch + 1, smoothed));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> CountCorrect(const client::Session& session, const Classifier& model,
                                     const Dataset& data) {
  const std::vector<int64_t> rows = AllRows(data.test);
  int64_t correct = 0;
  for (int64_t first = 0; first < data.test.count(); first += kTestBatch) {
    const auto chosen =
        std::span(rows).subspan(first, std::min(kTestBatch, data.test.count() - first));
    ASSIGN_OR_RETURN(const auto results,
                     session.Run(Batch(model, data.test, chosen), {model.logits}));
    ASSIGN_OR_RETURN(const auto logits, results[0].Elements<float>());
    for (int64_t row : chosen) {
      const auto scores = std::span(logits).subspan((row - first) * data.classes, data.classes);
      if (std::ranges::max_element(scores) - scores.begin() == data.test.labels[row]) ++correct;
    }
  }
  return correct;
}

}  // namespace

absl::Status Demo(const CommonOptions& common, const DemoOptions& options) {
  ASSIGN_OR_RETURN(const Dataset data,
                   options.data.empty() ? LoadDigits() : LoadMnist(options.data));
  // Ten passes over the data, or more if it is small.
  const int64_t steps = options.steps > 0
                            ? options.steps
                            : std::max<int64_t>(10 * (data.train.count() / kBatch), 1000);
  absl::PrintF("Data:   %s, %d images to train on and %d held out\n", data.name, data.train.count(),
               data.test.count());
  absl::PrintF("Model:  %d-%d-%d-%d ReLU network, Adam, %d steps of %d images\n", data.features,
               kHiddenUnits[0], kHiddenUnits[1], data.classes, steps,
               std::min(kBatch, data.train.count()));
  std::fflush(stdout);

  const Classifier model(data, options.seed);
  ASSIGN_OR_RETURN(const client::Session session, common.Connect().CreateSession(model.graph));
  // The session would otherwise stay on the server. A second Ctrl-C ends the program at once.
  const absl::Cleanup close = [&] { session.Close().IgnoreError(); };
  std::signal(SIGINT, [](int) {
    interrupted = 1;
    std::signal(SIGINT, SIG_DFL);
  });
  v1::Optimizer adam;
  adam.mutable_adam();
  ASSIGN_OR_RETURN(const Output step, session.Minimize(model.loss, adam));
  RETURN_IF_ERROR(session.Run({}, {}, {model.init}).status());

  const auto start = std::chrono::steady_clock::now();
  RETURN_IF_ERROR(Train(session, model, step, data.train, steps, options.seed));
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  ASSIGN_OR_RETURN(const int64_t correct, CountCorrect(session, model, data));
  absl::PrintF("Held-out accuracy: %.2f%% (%d of %d)\n",
               100.0 * static_cast<double>(correct) / static_cast<double>(data.test.count()),
               correct, data.test.count());
  absl::PrintF("Speed: %.0f steps per second over gRPC (%.1f s)\n",
               static_cast<double>(steps) / seconds.count(), seconds.count());
  return absl::OkStatus();
}

}  // namespace tensorweir::cli
