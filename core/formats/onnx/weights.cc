#include "core/formats/onnx/weights.h"

#include <cmath>

#include "core/ops/support/op.h"
#include "re2/re2.h"

namespace tensorweir::onnx_import {
namespace {

// A mask that is added to scores has infinities, or else zeros and one very negative number.
bool IsMask(const Tensor& value) {
  constexpr double kLargestFill = -9984;  // BERT's -10000 rounds to this in bfloat16.
  return VisitPlain(value.dtype(), [&]<typename T>(T) {
    double fill = 0;
    bool has_zero = false;
    bool has_others = false;
    for (const T element : value.elements<T>()) {
      const auto x = Convert<double>(element);
      if (!std::isfinite(x)) return true;
      if (has_others) continue;
      if (fill == 0) fill = x;
      has_zero |= x == 0;
      has_others = x != 0 && x != fill;
    }
    return has_zero && !has_others && fill <= kLargestFill;
  });
}

std::string_view MetadataOf(const auto& message, std::string_view key) {
  for (const onnx::StringStringEntryProto& entry : message.metadata_props()) {
    if (entry.key() == key) return entry.value();
  }
  return "";
}

}  // namespace

bool IsWeight(std::string_view name, const Tensor& value) {
  // PyTorch's exporters, tf2onnx and the optimizers of ONNX graphs make up these names. A tensor of
  // several elements may have one and still be a weight, which was transposed or folded.
  static const LazyRE2 kMadeUp = {
      R"(^(val_|_v_)?\d+$|scalar_tensor|^convert_element_type|^ortshared_|_output_\d+$|)"
      R"(/[xy](_\d+)?(:0)?$|_recip|(?i:const|epsilon|(^|[^a-z])eps($|[^a-z])))"};
  if (!kFloatTypes.contains(value.dtype()) || value.size() == 0) return false;
  if (value.shape().empty() && name.starts_with("onnx::")) return false;
  return value.size() > 1 || !RE2::PartialMatch(name, *kMadeUp);
}

bool LooksTrainable(std::string_view name, const Tensor& value) {
  // An exporter may spell a batch norm or a rotary embedding out in arithmetic.
  static const LazyRE2 kBuffer = {R"(running_(mean|var)|moving_(mean|variance)|inv_freq)"};
  return !RE2::PartialMatch(name, *kBuffer) && !IsMask(value);
}

absl::flat_hash_set<std::string> FindNonParameters(const onnx::GraphProto& graph) {
  static const LazyRE2 kState = {R"(: (PARAMETER|BUFFER|CONSTANT_TENSOR) target='([^'\n]*)')"};
  static const LazyRE2 kQuoted = {"'([^']*)'"};
  std::string_view signature =
      MetadataOf(graph, "pkg.torch.export.ExportedProgram.graph_signature");
  if (signature.empty()) return {};
  absl::flat_hash_set<std::string_view> parameters;
  absl::flat_hash_set<std::string> others;
  for (std::string_view kind, name; RE2::FindAndConsume(&signature, *kState, &kind, &name);) {
    if (kind == "PARAMETER") {
      parameters.insert(name);
    } else {
      others.emplace(name);
    }
  }
  for (const onnx::ValueInfoProto& value : graph.value_info()) {
    std::string_view sources = MetadataOf(value, "pkg.onnxscript.optimizer.folded_from");
    if (sources.empty() || parameters.contains(value.name())) continue;
    bool has_parameter = false;
    for (std::string_view source; RE2::FindAndConsume(&sources, *kQuoted, &source);)
      has_parameter |= parameters.contains(source);
    if (!has_parameter) others.insert(value.name());
  }
  return others;
}

}  // namespace tensorweir::onnx_import
