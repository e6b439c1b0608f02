// ONNX models, which are imported, run and exported.
#include <stdexcept>

#include "absl/strings/substitute.h"
#include "core/formats/onnx/support/rules.h"
#include "core/storage/models.h"
#include "core/storage/source_export.h"
#include "onnx/defs/parser.h"
#include "tests/fuzz/target.h"

namespace tensorweir::fuzz {
namespace {

constexpr char kDataFile[] = "data";
constexpr int kDataBytes = 256;

// These are in ONNX's text syntax.
constexpr const char* kGraphs[] = {
    R"(g (float[N, 2] x) => (y, z)
       <float[2, 2] w = {1, 2, 3, 4}, float[2] b = {1, -1}, int64[1] axes = {1}> {
         h = Gemm <transB = 1, alpha = 0.5> (x, w, b)
         y = Softmax(h)
         z = ReduceSum <keepdims = 0> (h, axes)
       })",
    R"(g (float[N, 4, 2] x) => (y)
       <int64[1] first = {1}, int64[1] last = {-1}, int64[2] shape = {0, -1},
        int64[4] pads = {0, 1, 0, 1}> {
         s = Slice(x, first, last, first)
         r = Reshape(s, shape)
         p = Pad <mode = "reflect"> (r, pads)
         a, b = Split <axis = 1, num_outputs = 2> (p)
         c = Concat <axis = 0> (a, b)
         y = Transpose <perm = [1, 0]> (c)
       })",
    R"(g (int64[N] i) => (y, n) <double[3, 1] table = {1, 2, 3}, string[2] words = {"a", "bc"}> {
         r = Gather(table, i)
         s = Shape(r)
         c = ConstantOfShape <value = float16[1] {15360}> (s)
         y = Cast <to = 6> (c)
         n = Gather(words, i)
       })",
    R"(g (float[N, 2, 3] x) => (y) <float[2] a = {1, 2}, float[2] b = {3, 4}, float high = {6}> {
         n = BatchNormalization(x, a, a, b, b)
         c = Clip(n, "", high)
         y = local.Twice <slope = 0.1> (c)
       }
       <domain: "local", opset_import: ["": 21]>
       Twice <slope> (x) => (y) {
         h = LeakyRelu <alpha: float = @slope> (x)
         y = Add(h, h)
       })",
    R"(g (float[N, 2] x, bool c) => (y, rows) <int64 count = {3}, float[2] w = {1, 2}> {
         y, rows = Loop(count, "", x) <body = step (int64 i, bool go, float[N, 2] h) => (go, n, n) {
           n = If(c) <
             then_branch = a () => (r) { r = Mul(h, w) },
             else_branch = b () => (r) {
               r = Scan(h) <num_scan_inputs = 1, body = s (float[2] u) => (t) { t = Neg(u) }>
             }>
         }>
       })",
    R"(g (float[T, N, 1] x) => (y, z) <float[1, 3, 1] w = {1, 2, 3}, int64 at = {-1}> {
         y = GRU <hidden_size = 1, direction = "reverse"> (x, w, w)
         s = SplitToSequence(x)
         z = SequenceAt(s, at)
       })",
};

onnx::ModelProto ModelOf(std::string_view graph) {
  const std::string text = absl::StrCat(
      R"(<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3, "local": 1]> )", graph);
  onnx::ModelProto model;
  const auto parsed = onnx::OnnxParser::Parse(model, text.c_str());
  if (!parsed.IsOK()) throw std::runtime_error(parsed.ErrorMessage());
  return model;
}

// Gives the weights of the first graph as external data and as a sparse tensor.
onnx::ModelProto ModelOfOtherTensors() {
  onnx::ModelProto model = ModelOf(kGraphs[0]);
  onnx::GraphProto& graph = *model.mutable_graph();
  onnx::TensorProto& external = *graph.mutable_initializer(0);
  external.clear_float_data();
  external.set_data_location(onnx::TensorProto::EXTERNAL);
  for (const auto& [key, value] : {std::pair<std::string, std::string>("location", kDataFile),
                                   {"offset", "8"},
                                   {"length", "16"}}) {
    onnx::StringStringEntryProto& entry = *external.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  onnx::SparseTensorProto& sparse = *graph.add_sparse_initializer();
  sparse.add_dims(2);
  *sparse.mutable_values() = graph.initializer(1);
  sparse.mutable_indices()->set_data_type(onnx::TensorProto::INT64);
  sparse.mutable_indices()->add_dims(2);
  for (int index : {0, 1}) sparse.mutable_indices()->add_int64_data(index);
  graph.mutable_initializer()->DeleteSubrange(1, 1);
  return model;
}

// Feeds zeros, with a size of 2 for each free axis.
absl::Status RunSignature(Session& session, const compat::SignatureDef& signature) {
  RunRequest request;
  for (const auto& [key, input] : signature.inputs()) {
    TensorType type{static_cast<DType>(input.dtype())};
    for (const auto& dim : input.tensor_shape().dim())
      type.shape.push_back(dim.size() < 0 ? 2 : dim.size());
    ASSIGN_OR_RETURN(const Tensor value, Tensor::Allocate(type));
    if (type.dtype != DType::kString)
      std::fill_n(static_cast<char*>(value.data()), value.byte_size(), 0);
    request.feeds.push_back({input.name(), value});
  }
  for (const auto& [key, output] : signature.outputs()) request.fetches.push_back(output.name());
  return session.Run(request, {StopToken::Clock::now() + std::chrono::milliseconds(50)}).status();
}

absl::StatusOr<Model> Load(const std::string& file, Session& session) {
  ASSIGN_OR_RETURN(Model model, ReadModel(Scratch(), {file}, session.graph()));
  RETURN_IF_ERROR(CheckRunnable(model, session.graph()));
  RETURN_IF_ERROR(StartModel(session, model, {}, {}));
  return model;
}

absl::Status ParseModel(std::string_view input) {
  Put("model.onnx", input);
  if (!Scratch().IsFile(kDataFile)) Put(kDataFile, std::string(kDataBytes, '\x01'));
  const std::unique_ptr<Session> session = NewSession();
  ASSIGN_OR_RETURN(const Model model, Load("model.onnx", *session));
  // A run may fail, as one with an index out of range does.
  const absl::Status ran = RunSignature(*session, model.signatures.begin()->second);
  return absl::IsInternal(ran) ? ran : absl::OkStatus();
}

absl::Status ParseWithHead(std::string_view input) {
  Put("model.onnx", input);
  const ModelSource source{
      .path = "model.onnx", .head = NewHead{{"a", "b"}}, .takes_pictures = input.size() % 2 == 0};
  const absl::Status status = ReadModel(Scratch(), source, NewSession()->graph()).status();
  // Few models can take a head, and any other must be refused.
  return absl::IsInternal(status) ? status : ParseModel(input);
}

// Whatever is imported must be imported again once it has been exported.
absl::Status ParseAndExport(std::string_view input) {
  RETURN_IF_ERROR(ParseModel(input));
  const std::unique_ptr<Session> session = NewSession();
  ASSIGN_OR_RETURN(const Model model, Load("model.onnx", *session));
  RETURN_IF_ERROR(ExportOnnx(*session, model, Scratch(), "exported.onnx", {}));
  const absl::Status again = Load("exported.onnx", *NewSession()).status();
  return again.ok() || absl::IsResourceExhausted(again) ? again
                                                        : absl::InternalError(again.message());
}

Seeds GraphSeeds() {
  Seeds seeds = {ModelOfOtherTensors().SerializeAsString()};
  for (const char* graph : kGraphs) seeds.push_back(ModelOf(graph).SerializeAsString());
  return seeds;
}

// Adds a model for each rule that takes one of a few common kinds of call.
Seeds ModelSeeds() {
  Seeds seeds = GraphSeeds();
  for (const std::string& op : std::views::keys(onnx_import::Rules::All())) {
    for (const char* call : {"(x)", "(x, w)", "(x, i)", "(b, b)", "(b, x, w)", "(x, v, v)",
                             "(i, i)", "<kernel_shape = [2, 2]> (x)", "(s)"}) {
      const std::string seed =
          ModelOf(absl::Substitute("g (float[N, 1, 2, 2] x, bool[2] b, string[N] s) => (y) "
                                   "<float[1, 1, 2, 2] w = {1, 2, 3, 4}, float[1] v = {1}, "
                                   "int64[1] i = {1}> { y = $0 $1 }",
                                   op, call))
              .SerializeAsString();
      if (!ParseModel(seed).ok()) continue;
      seeds.push_back(seed);
      break;
    }
  }
  return seeds;
}

}  // namespace

Target OnnxTarget() {
  return {{{ParseModel, ModelSeeds}, {ParseAndExport, GraphSeeds}, {ParseWithHead, ModelSeeds}}};
}

}  // namespace tensorweir::fuzz
