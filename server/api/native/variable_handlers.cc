// The handlers for initializing, reading and writing variables.
#include "core/graph/variables.h"
#include "core/ops/support/host_tensor.h"
#include "core/tensor/codec/native_codec.h"
#include "core/tensor/codec/proto_codec.h"
#include "server/api/native/chunks.h"
#include "server/api/native/methods.h"
#include "tensorweir/v1/variables.pb.h"

namespace tensorweir::native {
namespace {

absl::StatusOr<Tensor> ReceiveValue(const Node& handle, v1::WriteVariableRequest& message,
                                    Reader<v1::WriteVariableRequest> read) {
  const TensorInfo& declared = DeclaredValue(handle);
  const Dims shape(message.chunk().shape().begin(), message.chunk().shape().end());
  RETURN_IF_ERROR(CheckShape(declared.dtype, shape));
  if (!declared.shape.IsCompatible(shape))
    return InvalidArgument("has shape ", declared.shape, ", but the value has ",
                           ShapeString(shape));
  ASSIGN_OR_RETURN(Tensor value, Tensor::Allocate({declared.dtype, shape}));
  int64_t filled = 0;
  for (bool more = true; more;) {
    if (message.chunk().has_elements()) {
      ASSIGN_OR_RETURN(const Tensor part,
                       TakeTensorOr(*message.mutable_chunk()->mutable_elements(), declared.dtype));
      if (part.dtype() != declared.dtype)
        return InvalidArgument("holds ", declared.dtype, ", but the value is ", part.dtype());
      if (part.size() > value.size() - filled)
        return InvalidArgument("shape ", ShapeString(shape), " has ", value.size(),
                               " elements, but more came");
      CopyElements(part, 0, value, std::exchange(filled, filled + part.size()), part.size());
    }
    ASSIGN_OR_RETURN(more, read(message));
  }
  if (filled < value.size())
    return InvalidArgument("shape ", ShapeString(shape), " has ", value.size(),
                           " elements, but only ", filled, " came");
  return value;
}

absl::Status InitializeVariables(const CallContext& call,
                                 const v1::InitializeVariablesRequest& request,
                                 v1::InitializeVariablesResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  std::vector<const Node*> handles;
  if (request.variables().empty()) {
    const auto loaded = HandlesIn(graph, kLoadedVariables);
    std::ranges::copy_if(AllHandles(graph), std::back_inserter(handles), [&](const Node* handle) {
      return !loaded.contains(handle) || !open->session.state().FindVariable(*handle)->type();
    });
  }
  for (const std::string& name : request.variables()) {
    ASSIGN_OR_RETURN(const Node* handle, FindHandle(graph, name));
    if (FindInitializer(graph, *handle) == nullptr)
      return handle->WithNodeContext(
          FailedPrecondition("has no initializer; use DeclareVariable or WriteVariable"));
    handles.push_back(handle);
  }
  ASSIGN_OR_RETURN(handles,
                   Initialize(open->session, handles, request.only_uninitialized(), call.stop));
  for (const Node* handle : handles) response.add_variables(DeclaredName(*handle));
  return absl::OkStatus();
}

absl::Status ListVariables(const CallContext& call, const v1::ListVariablesRequest& request,
                           v1::ListVariablesResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const auto frozen = FrozenHandles(open->session.graph());
  for (const Node* handle : AllHandles(open->session.graph())) {
    const TensorInfo& declared = DeclaredValue(*handle);
    const std::optional<TensorType> held = open->session.state().FindVariable(*handle)->type();
    v1::VariableInfo& info = *response.add_variables();
    info.set_name(DeclaredName(*handle));
    info.set_handle(handle->name);
    info.set_dtype(static_cast<v1::DataType>(declared.dtype));
    EncodeShape(held ? held->shape : declared.shape, *info.mutable_shape());
    info.set_initialized(held.has_value());
    info.set_trainable(kFloatTypes.contains(declared.dtype) && !frozen.contains(handle));
  }
  return absl::OkStatus();
}

absl::Status ReadVariable(const CallContext& call, const v1::ReadVariableRequest& request,
                          Writer<v1::VariableChunk> write) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  ASSIGN_OR_RETURN(const Node* handle, FindHandle(open->session.graph(), request.variable()));
  const std::shared_ptr<Variable> variable = open->session.state().FindVariable(*handle);
  // While this reference is held, steps write elsewhere, so the lock need not be.
  RETURN_IF_ERROR(variable->lock().Lock(/*exclusive=*/false, call.stop));
  const Tensor held = variable->value();
  variable->lock().Unlock();
  ASSIGN_OR_RETURN(const Tensor value, held.In(nullptr));
  if (!value) return variable->UninitializedError();
  for (int64_t start = 0;;) {
    v1::VariableChunk chunk;
    if (start == 0) chunk.mutable_shape()->Assign(value.shape().begin(), value.shape().end());
    const int64_t count = ChunkSize(value, start, request.raw());
    EncodeNativeTensor(Piece(value, start, {count}), request.raw(), *chunk.mutable_elements());
    RETURN_IF_ERROR(write(chunk));
    start += count;
    if (start == value.size()) return absl::OkStatus();
  }
}

absl::Status WriteVariable(const CallContext& call, Reader<v1::WriteVariableRequest> read,
                           v1::WriteVariableResponse&) {
  v1::WriteVariableRequest message;
  ASSIGN_OR_RETURN(const bool any, read(message));
  if (!any) return InvalidArgument("the stream is empty");
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(message.session()));
  ASSIGN_OR_RETURN(const Node* handle, FindHandle(open->session.graph(), message.variable()));
  absl::StatusOr<Tensor> value = ReceiveValue(*handle, message, read);
  RETURN_IF_ERROR(WithContext(value.status(), "variable " + Quote(DeclaredName(*handle))));
  const std::shared_ptr<Variable> variable = open->session.state().FindVariable(*handle);
  VariableLocks locks;
  RETURN_IF_ERROR(locks.Acquire({variable}, /*exclusive=*/true, call.stop));
  variable->Assign(*std::move(value));
  return absl::OkStatus();
}

}  // namespace

void AddVariableMethods(Methods& methods) {
  methods.Add("InitializeVariables", InitializeVariables);
  methods.Add("ListVariables", ListVariables);
  methods.Add("ReadVariable", ReadVariable);
  methods.Add("WriteVariable", WriteVariable);
}

}  // namespace tensorweir::native
