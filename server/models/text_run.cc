#include "server/models/text_run.h"

#include <algorithm>
#include <numeric>

#include "core/formats/models/signatures.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"
#include "core/training/tokens.h"
#include "server/adapters/pooled_adapter.h"
#include "server/sessions/meter.h"

namespace tensorweir {
namespace {

// Products gain nothing from more rows than this.
constexpr int64_t kMaxGroupTokens = 2048;
// Under this, a run of its own costs a text more than padding it does.
constexpr int64_t kMinGroupTokens = 128;

// Returns how many of the rows, which are longest first, to run together.
size_t GroupSize(std::span<const int64_t> rows, const Dims& lengths) {
  const int64_t longest = lengths[rows[0]];
  int64_t count = 1;
  while (count < std::ssize(rows) && (count + 1) * longest <= kMaxGroupTokens &&
         (4 * lengths[rows[count]] >= 3 * longest || count * longest < kMinGroupTokens))
    ++count;
  return count;
}

// Returns the first `length` columns of some rows of a matrix.
absl::StatusOr<Tensor> Pick(const Tensor& matrix, std::span<const int64_t> rows, int64_t length) {
  ASSIGN_OR_RETURN(Tensor picked, Tensor::Allocate({matrix.dtype(), {std::ssize(rows), length}}));
  for (int64_t i = 0; i < std::ssize(rows); ++i)
    CopyElements(matrix, rows[i] * matrix.shape()[1], picked, i * length, length);
  return picked;
}

// Copies the rows of `part` to their places in `whole`, which it allocates if that is null.
absl::Status Place(const Tensor& part, std::span<const int64_t> rows, int64_t total,
                   Tensor& whole) {
  if (!whole) {
    ASSIGN_OR_RETURN(whole, Tensor::Allocate({part.dtype(), WithSize(part.shape(), 0, total)}));
  }
  const int64_t width = part.size() / std::ssize(rows);
  for (int64_t i = 0; i < std::ssize(rows); ++i)
    CopyElements(part, i * width, whole, rows[i] * width, width);
  return absl::OkStatus();
}

}  // namespace

void FindTokenizer(Servable& model) {
  for (const auto& [name, signature] : model.signatures) {
    if (!model.tokens.empty() || !signature.inputs().contains("text")) continue;
    RunRequest request;
    for (const auto& [key, output] : signature.outputs()) request.fetches.push_back(output.name());
    model.tokens = FindTokens(model.open->session.graph(), request).value_or(model.tokens);
  }
}

bool IsForTexts(const Servable& model, const compat::SignatureDef& signature) {
  const auto is_for_each_text = [](const auto& output) {
    return output.first == "label" || output.first == "scores" || output.first == "embedding" ||
           output.first == "token_count";
  };
  return !model.tokens.empty() && signature.inputs().contains("text") &&
         std::ranges::all_of(signature.outputs(), is_for_each_text);
}

std::optional<std::string> SignatureFor(const Servable& model, std::string_view named,
                                        std::span<const std::string_view> inputs) {
  if (named != kDefaultSignature || std::ranges::count(inputs, "text") == 0) return std::nullopt;
  const bool is_pair = std::ranges::count(inputs, "text_pair") > 0;
  const auto takes_them = [&](const char* name) {
    const auto found = model.signatures.find(name);
    return found != model.signatures.end() &&
           found->second.inputs().contains(is_pair ? "text_pair" : "text");
  };
  const char* name = is_pair ? "pairs" : "texts";
  if (takes_them(kDefaultSignature) || !takes_them(name)) return std::nullopt;
  return name;
}

RunResult RunRows(Meter& meter, const Servable& model, const RunRequest& request,
                  const StopToken& stop, int64_t& batch_size) {
  OpenSession& open = *model.open;
  if (!open.batches || !Batcher::Suits(request)) batch_size = std::max<int64_t>(batch_size, 1);
  const auto observe = [&](int64_t requests) {
    meter.RecordBatch(requests);
    batch_size = std::max(batch_size, requests);
  };
  if (model.adapter != nullptr) return model.adapter->Run(request, stop, observe);
  return open.batches ? open.batcher.Run(request, stop, observe) : open.session.Run(request, stop);
}

RunResult RunTexts(Meter& meter, const Servable& model, const RunRequest& request,
                   const StopToken& stop, int64_t& batch_size) {
  OpenSession& open = *model.open;
  // The op takes an empty `text_pair` for none, but a signature that has it needs one for each
  // text.
  for (const auto& [name, texts] : request.feeds) {
    if (texts.size() != request.feeds[0].value.size())
      return InvalidArgument("`text` and `text_pair` must have the same number of rows");
  }
  const RunRequest encoding{.feeds = request.feeds,
                            .fetches = {model.tokens.begin(), model.tokens.end()}};
  ASSIGN_OR_RETURN(const std::vector<Tensor> tokens, open.session.Run(encoding, stop));
  const Tensor& mask = tokens[1];
  const int64_t count = mask.shape()[0];
  if (mask.size() == 0) return RunRows(meter, model, request, stop, batch_size);
  Dims lengths;
  for (int64_t row = 0; row < count; ++row) {
    const auto kept = mask.elements<int64_t>().subspan(row * mask.shape()[1], mask.shape()[1]);
    lengths.push_back(std::max<int64_t>(std::ranges::count(kept, 1), 1));
  }
  Dims order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int64_t row) { return lengths[row]; });

  std::vector<Tensor> results(request.fetches.size());
  for (std::span<const int64_t> left = order; !left.empty();) {
    const std::span<const int64_t> rows = left.first(GroupSize(left, lengths));
    left = left.subspan(rows.size());
    RunRequest group{.fetches = request.fetches};
    for (size_t i = 0; i < tokens.size(); ++i) {
      ASSIGN_OR_RETURN(Tensor part, Pick(tokens[i], rows, lengths[rows[0]]));
      group.feeds.push_back({model.tokens[i], std::move(part)});
    }
    ASSIGN_OR_RETURN(const std::vector<Tensor> parts,
                     RunRows(meter, model, group, stop, batch_size));
    for (size_t i = 0; i < parts.size(); ++i)
      RETURN_IF_ERROR(Place(parts[i], rows, count, results[i]));
  }
  return results;
}

}  // namespace tensorweir
