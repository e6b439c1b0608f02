#include "client/cli/signatures.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_join.h"
#include "base/spelling.h"
#include "client/cli/printing.h"
#include "client/cli/workspace.h"

namespace tensorweir::cli {
namespace {

constexpr double kMaxMadeUpElements = 1 << 26;

// Makes up an input: random numbers from 0 to 1 for float32, and else zeros, which are valid as
// indices.
absl::StatusOr<Tensor> MakeUp(const std::string& key, const Needed& needed,
                              const MadeUpSizes& sizes) {
  if (!needed.shape || client::ElementSize(needed.dtype) == 0)
    return Invalid("input ", Quote(key), " is text or has no known rank; pass --feed ", key,
                   "=SOURCE");
  v1::Tensor proto;
  proto.set_dtype(needed.dtype);
  double size = 1;
  for (int64_t dim : *needed.shape) {
    if (dim < 0 && !proto.shape().empty() && sizes.length == 0)
      return Invalid("input ", Quote(key), " has no fixed shape; pass --length, or --feed ", key,
                     "=SOURCE");
    if (dim < 0) dim = proto.shape().empty() ? sizes.rows : sizes.length;
    proto.add_shape(dim);
    size *= static_cast<double>(dim);
  }
  if (size > kMaxMadeUpElements)
    return Invalid("input ", Quote(key), " would have ", size, " elements");
  const auto count = static_cast<size_t>(size);
  if (needed.dtype != v1::DT_FLOAT) {
    proto.mutable_data()->resize(count * client::ElementSize(needed.dtype));
    return Tensor(std::move(proto));
  }
  std::vector<float> elements(count);
  std::ranges::generate(elements, [random = std::mt19937()]() mutable {
    return std::uniform_real_distribution<float>()(random);
  });
  return Tensor({proto.shape().begin(), proto.shape().end()}, elements);
}

// Returns the keys of a map in order.
Strings KeysOf(const auto& map) {
  Strings keys;
  for (const auto& [key, value] : map) keys.push_back(key);
  std::ranges::sort(keys);
  return keys;
}

}  // namespace

absl::StatusOr<v1::ModelInfo> InfoOf(const client::Session& session) {
  v1::LoadRequest request;
  request.set_session(session.name());
  return session.client().Inspect(std::move(request), client::Where::kOnServer);
}

absl::StatusOr<Signatures> SignaturesOf(const client::Session& session) {
  ASSIGN_OR_RETURN(const v1::ModelInfo info, InfoOf(session));
  return info.signatures();
}

absl::StatusOr<v1::Signature> ChooseSignature(const Signatures& signatures,
                                              const std::string& name) {
  if (signatures.contains(name)) return signatures.at(name);
  return Invalid(
      "the model has no signature ", Quote(name),
      signatures.empty() ? "; name the tensors to compute" : "; pass --signature with one of ",
      absl::StrJoin(KeysOf(signatures), ", "));
}

absl::StatusOr<Strings> DefaultOutputs(const client::Session& session) {
  ASSIGN_OR_RETURN(const v1::ModelInfo info, InfoOf(session));
  const auto found = info.signatures().find(CallOptions().signature);
  if (found == info.signatures().end()) return Strings();
  Strings names = KeysOf(found->second.outputs());
  // Only in these formats are the keys also names of tensors.
  if (info.format() == "ONNX" || info.format() == "Hugging Face") return names;
  for (std::string& name : names) name = found->second.outputs().at(name).name();
  return names;
}

absl::StatusOr<Inputs> ReadInputs(const v1::Signature& signature, const Strings& assignments,
                                  const csv::Options& csv, const MadeUpSizes* make_up) {
  Sources sources(csv);
  const Strings keys = KeysOf(signature.inputs());
  ASSIGN_OR_RETURN(const Pairs given,
                   ParseFeeds(assignments, sources, "inputs", [&] { return Strings(keys); }));
  for (const auto& [key, source] : given) {
    if (!signature.inputs().contains(key))
      return Invalid("the signature has no input ", Quote(key), "; it has ",
                     absl::StrJoin(keys, ", "));
  }
  Inputs inputs;
  for (const std::string& key : keys) {
    const v1::TensorDescription& tensor = signature.inputs().at(key);
    const Needed needed{tensor.dtype(), ShapeOf(tensor.shape())};
    if (const auto fed = std::ranges::find(given, key, &Pairs::value_type::first);
        fed != given.end()) {
      ASSIGN_OR_RETURN(Tensor value, sources.Read(fed->second, needed),
                       _.SetPrepend() << "for " << Quote(key) << ", ");
      inputs[key] = std::move(value).proto();
    } else if (make_up != nullptr) {
      ASSIGN_OR_RETURN(Tensor value, MakeUp(key, needed, *make_up));
      inputs[key] = std::move(value).proto();
    }
  }
  return inputs;
}

absl::StatusOr<v1::PredictRequest> PredictRequestOf(const WorkspaceOptions& where,
                                                    const RunOptions& run, const CallOptions& call,
                                                    bool makes_up) {
  ASSIGN_OR_RETURN(const auto listed, where.Connect().Call(&client::Client::Stub::ListModels, {}));
  const auto model = std::ranges::find(listed.models(), call.served, &v1::ServedModel::model);
  if (model == listed.models().end()) {
    return Invalid("there is no model ", Quote(call.served),
                   DidYouMean(call.served, listed.models(), &v1::ServedModel::model));
  }
  ASSIGN_OR_RETURN(const v1::Signature signature,
                   ChooseSignature(model->signatures(), call.signature));
  v1::PredictRequest request;
  ASSIGN_OR_RETURN(*request.mutable_inputs(),
                   ReadInputs(signature, run.feeds, where.csv, makes_up ? &call.sizes : nullptr));
  request.set_model(call.served);
  request.set_signature(call.signature);
  if (call.version) request.set_version(*call.version);
  if (!call.label.empty()) request.set_label(call.label);
  request.mutable_outputs()->Assign(run.fetches.begin(), run.fetches.end());
  request.set_raw(true);
  return request;
}

}  // namespace tensorweir::cli
