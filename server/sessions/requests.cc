#include "server/sessions/requests.h"

#include <algorithm>

#include "core/tensor/codec/native_codec.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

absl::StatusOr<Tensor> TakeFeed(const Graph& graph, std::string_view name, v1::Tensor& proto) {
  ASSIGN_OR_RETURN(const Edge edge, graph.FindTensor(name));
  const DType dtype =
      proto.dtype() == v1::DT_INVALID ? edge.info().dtype : static_cast<DType>(proto.dtype());
  if (!kTensorTypes.contains(dtype))
    return edge.node->WithNodeContext(InvalidArgument("cannot be fed a tensor of ", dtype));
  absl::StatusOr<Tensor> tensor = TakeNativeTensor(proto, dtype);
  if (!tensor.ok()) return edge.node->WithNodeContext(WithContext(tensor.status(), "its feed"));
  return tensor;
}

DType TypeOfList(const v1::Tensor& proto) {
  if (!proto.ints().empty()) return DType::kInt32;
  if (!proto.uints().empty()) return DType::kUint32;
  if (!proto.bools().empty()) return DType::kBool;
  return proto.strings().empty() && proto.blobs().empty() ? DType::kFloat32 : DType::kString;
}

}  // namespace

absl::Status CheckNewName(std::string_view field, const std::string& name) {
  if (RE2::FullMatch(name, "[A-Za-z0-9_.-]{1,256}")) return absl::OkStatus();
  return InvalidArgument("`", field, "` is ", Quote(name),
                         ", but must be 1 to 256 letters, digits, '_', '-' and '.'");
}

absl::StatusOr<Tensor> TakeTensorOr(v1::Tensor& proto, DType expected) {
  if (proto.dtype() != v1::DT_INVALID)
    return TakeNativeTensor(proto, static_cast<DType>(proto.dtype()));
  if (kTensorTypes.contains(expected)) return TakeNativeTensor(proto, expected);
  if (!proto.data().empty()) return InvalidArgument("`data` needs a `dtype`");
  return TakeNativeTensor(proto, TypeOfList(proto));
}

absl::Status TakeFeeds(const Graph& graph, Outputs& feeds, RunRequest& run) {
  const auto first = std::ssize(run.feeds);
  for (auto& [name, proto] : feeds) {
    ASSIGN_OR_RETURN(Tensor tensor, TakeFeed(graph, name, proto));
    run.feeds.push_back({name, std::move(tensor)});
  }
  // A map's order varies, and each order would get a plan of its own.
  std::ranges::sort(run.feeds.begin() + first, run.feeds.end(), {}, &RunRequest::Feed::name);
  return absl::OkStatus();
}

absl::Status AddKeys(const Graph& graph,
                     const google::protobuf::Map<std::string, std::string>& keys,
                     RestoreOptions& options) {
  for (const auto& [variable, key] : keys) {
    ASSIGN_OR_RETURN(const Node* handle, FindVariableOrTable(graph, variable));
    options.keys[handle] = key;
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
