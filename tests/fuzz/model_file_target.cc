// Every format of a model that is text: tensor_stream's two, and TensorFlow's.
#include "absl/strings/str_split.h"
#include "core/storage/models.h"
#include "tests/fuzz/target.h"

namespace tensorweir::fuzz {
namespace {

constexpr char kTensorStreamConstants[] = R"(---
- :op: const
  :name: a
  :data_type: :float32
  :inputs: []
  :attrs: &common
    :value: [[1.0, 2.5], [-3.0, .inf]]
    :shape: [2, 2]
- :op: const
  :name: i
  :data_type: :int32
  :inputs: []
  :attrs:
    :value: [1, 0]
- :op: variable_v2
  :name: v
  :data_type: :float32
  :inputs: []
  :attrs: {":var_name": w, ":shape": [2, 2]}
- :op: assign
  :name: set
  :data_type: :float32
  :inputs: [a]
  :attrs: {":var_name": w}
)";

constexpr char kTensorStreamText[] = R"(node {
  name: "a"
  op: "Const"
  attr {
    key: "T"
    value {
      type: DT_FLOAT
    }
  }
  attr {
    key: "value"
    value {
      tensor {
        dtype: DT_FLOAT
        tensor_shape {
          dim {
            size: 2
          }
        }
        tensor_content: "\000\000\200?\000\000\000@"
      }
    }
  }
}
node {
  name: "b"
  op: "Negate"
  input: "a"
}
versions {
  producer: 26
}
)";

constexpr char kNodes[] = R"(
  node { name: "x" op: "Const" attr { key: "value" value { tensor {
    dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: 1 } } } }
  node { name: "w" op: "DeclareVariable" input: "x" }
  node { name: "y" op: "Mul" input: "w" input: "x" })";

Seeds ModelSeeds() {
  Seeds seeds = {
      kTensorStreamText, kNodes,
      R"({"graph": {"node": [{"name": "x", "op": "NoOp"}]}, "collections": [{"name": "c", "nodes": ["x"]}]})",
      absl::StrCat(
          "saved_model_schema_version: 1 meta_graphs { meta_info_def { tags: 'serve' } "
          "graph_def {",
          kNodes,
          "} collection_def { key: 'legacy_init_op' value { node_list { value: 'x' } } } "
          "signature_def { key: 's' value { outputs { key: 'y' value { name: 'y:0' } } } } }")};
  for (const char* call : {"mat_mul a,a",
                           "sum a,i",
                           "mean a,i",
                           "transpose a,i",
                           "reshape a,i",
                           "slice a,i,i",
                           "gather a,i",
                           "concat i,a,a",
                           "stack a,a",
                           "split a,i,i",
                           "pad a",
                           "tile a,i",
                           "fill i,a",
                           "argmax a,i",
                           "cumprod a",
                           "where a,a,a",
                           "case a,a,a",
                           "strided_slice a,i,i,i",
                           "div v,a",
                           "conv2d a,a",
                           "random_uniform i",
                           "top_k a,i",
                           "index a,i",
                           "flow_group a,set",
                           "eye i,i",
                           "dynamic_partition a,i",
                           "flow_dynamic_stitch i,a",
                           "squeeze a",
                           "unstack a",
                           "cast a",
                           "apply_gradient_descent v,a,a",
                           "softmax_cross_entropy_with_logits_v2 a,a"}) {
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(call, ' ');
    seeds.push_back(absl::StrCat(kTensorStreamConstants, "- :op: ", parts.first,
                                 "\n  :name: y\n  :data_type: :float32\n  :inputs: [", parts.second,
                                 "]\n  :attrs:\n    :axis: 0\n    :other: *common\n"));
  }
  return seeds;
}

absl::Status ParseModel(std::string_view input) {
  Put("model.txt", input);
  const std::unique_ptr<Session> session = NewSession();
  ASSIGN_OR_RETURN(Model model, ReadModel(Scratch(), {"model.txt"}, session->graph()));
  RETURN_IF_ERROR(CheckRunnable(model, session->graph()));
  RETURN_IF_ERROR(
      StartModel(*session, model, {}, {StopToken::Clock::now() + std::chrono::seconds(10)}));
  return Exercise(*session);
}

}  // namespace

Target ModelFileTarget() { return {{{ParseModel, ModelSeeds}}}; }

}  // namespace tensorweir::fuzz
