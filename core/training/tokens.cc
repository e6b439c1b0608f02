#include "core/training/tokens.h"

#include <numeric>

#include "core/formats/models/extract.h"

namespace tensorweir {
namespace {

constexpr int kOutputs = 3;
constexpr int kMaskOutput = 1;

bool IsPure(const Node* node) {
  return node->op != nullptr && node->op->effect == Effect::kNone &&
         node->op->flow == Flow::kNone && node->callees().empty();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FindTokens(const Graph& graph, const RunRequest& request) {
  std::vector<const Node*> roots;
  for (const auto* names : {&request.fetches, &request.targets}) {
    for (const std::string_view name : *names) {
      ASSIGN_OR_RETURN(roots.emplace_back(), graph.FindTarget(name));
    }
  }
  std::vector<Edge> fed;
  for (const RunRequest::Feed& feed : request.feeds) {
    ASSIGN_OR_RETURN(fed.emplace_back(), graph.FindTensor(feed.name));
  }
  std::vector<std::string> names;
  for (const Node* node : NeededFor(roots, fed)) {
    if (node->op_name != "EncodeText" || std::ranges::count(fed, node, &Edge::node) > 0 ||
        !std::ranges::all_of(NeededFor({&node, 1}, fed), IsPure))
      continue;
    for (int port = 0; port < kOutputs; ++port) names.push_back(Edge{node, port}.name());
  }
  return names;
}

absl::StatusOr<Tensor> CountTokens(Stepper& stepper, const StopToken& stop) {
  constexpr int64_t kRowsAtOnce = 64;
  const int64_t rows = stepper.spec().columns[0].rows();
  ASSIGN_OR_RETURN(Tensor counts, Tensor::Allocate({DType::kInt64, {rows}}));
  std::vector<int64_t> chunk;
  for (int64_t first = 0; first < rows; first += kRowsAtOnce) {
    chunk.resize(std::min(kRowsAtOnce, rows - first));
    std::iota(chunk.begin(), chunk.end(), first);
    const RunResult tokens = stepper.Stage(chunk, stop);
    RETURN_IF_ERROR(WithContext(tokens.status(), absl::StrCat("the rows from ", first, " on")));
    const Tensor& mask = (*tokens)[kMaskOutput];
    if (mask.shape()[0] != std::ssize(chunk)) return Tensor();
    const int64_t width = mask.shape()[1];
    for (int64_t i = 0; i < std::ssize(chunk); ++i) {
      counts.mutable_elements<int64_t>()[first + i] =
          std::ranges::count(mask.elements<int64_t>().subspan(i * width, width), 1);
    }
  }
  return counts;
}

}  // namespace tensorweir
