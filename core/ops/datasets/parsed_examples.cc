// The dataset that parses batches of tf.Examples. It becomes a map, with a function of its own.

#include <map>

#include "core/ops/datasets/dataset.h"

namespace tensorweir::tf_data {
namespace {

using Exprs = std::vector<Expr>;
using Keys = std::vector<std::string>;

// Returns the features in order of key. One that is sparse or ragged is a variant.
absl::StatusOr<Exprs> Parse(GraphBuilder& body, const Node& node, const Exprs& arguments) {
  const auto& sparse = node.attr<Keys>("sparse_keys");
  const auto& dense = node.attr<Keys>("dense_keys");
  const auto& ragged = node.attr<Keys>("ragged_keys");
  Exprs inputs = {arguments[0]};
  for (const Keys& keys : {Keys(), sparse, dense, ragged})
    inputs.push_back(body.Constant(Tensor::Of<std::string>({std::ssize(keys)}, keys)));
  inputs.insert(inputs.end(), arguments.begin() + 1, arguments.end());
  NamedAttrs attrs = node.named_attrs();
  attrs.emplace_back("num_sparse", std::ssize(sparse));
  const Expr parsed = body.Op("ParseExampleV2", inputs, std::move(attrs));
  RETURN_IF_ERROR(body.status());
  REQUIRE(parsed.edge.node->outputs.size() == 3 * sparse.size() + dense.size() + 2 * ragged.size(),
          "its keys and its types differ in number");
  // The outputs come in groups, each of which has one part of all the features of a kind.
  int first = 0;
  const auto part = [&](const Keys& keys, size_t group, size_t feature) {
    return parsed.output(first + static_cast<int>(group * keys.size() + feature));
  };
  std::map<std::string_view, Expr> features;
  for (size_t i = 0; i < sparse.size(); ++i) {
    features[sparse[i]] =
        body.Op("SerializeSparse", {part(sparse, 0, i), part(sparse, 1, i), part(sparse, 2, i)},
                {{"out_type", DType::kVariant}});
  }
  first += static_cast<int>(3 * sparse.size());
  for (size_t i = 0; i < dense.size(); ++i) features[dense[i]] = part(dense, 0, i);
  first += static_cast<int>(dense.size());
  for (size_t i = 0; i < ragged.size(); ++i) {
    features[ragged[i]] = body.Op("RaggedTensorToVariant", {part(ragged, 1, i), part(ragged, 0, i)},
                                  {{"batched_input", false}});
  }
  RETURN_IF_ERROR(body.status());
  const auto results = std::views::values(features);
  return Exprs(results.begin(), results.end());
}

absl::StatusOr<FunctionRef> AddParser(GraphEdit& library, const Node& node) {
  const auto function = std::make_shared<Function>();
  function->name = library.UniqueFunctionName("parse_examples");
  function->argument_types = node.attr<std::vector<DType>>("Tdense");
  function->argument_types.insert(function->argument_types.begin(), DType::kString);
  GraphEdit edit(function->body, Unsupported::kRefuse, &library);
  GraphBuilder body(edit, "parse");
  Exprs arguments;
  for (const DType dtype : function->argument_types) {
    const std::string name = absl::StrCat("argument_", arguments.size());
    arguments.push_back(body.NamedOp(name, "Placeholder", {}, {{"dtype", dtype}}));
    function->arguments.push_back(arguments.back().edge);
  }
  ASSIGN_OR_RETURN(const Exprs results, Parse(body, node, arguments));
  for (const Expr& result : results) {
    function->result_names.push_back(absl::StrCat("feature_", function->results.size()));
    function->results.push_back(result.edge);
    function->result_types.push_back(result.dtype());
  }
  edit.Commit();
  library.AddFunction(function);
  return FunctionRef{function->name};
}

Exprs Expand(GraphBuilder& builder, const Node& node, const Exprs& inputs) {
  const absl::StatusOr<FunctionRef> parser = AddParser(builder.edit(), node);
  builder.Fail(parser.status());
  Exprs given = inputs;
  given.erase(given.begin() + 1);
  NamedAttrs attrs = node.named_attrs();
  attrs.insert(attrs.end(),
               {{"f", parser.value_or(FunctionRef())}, {"preserve_cardinality", true}});
  return {builder.NamedOp(node.name, "MapDataset", given, std::move(attrs))};
}

void Declare(OpRegistry& ops) {
  for (const char* name : {"ParseExampleDataset", "ParseExampleDatasetV2"}) {
    OpDef& op =
        ops.Add(absl::StrCat(name,
                             "(input_dataset: variant, num_parallel_calls: int64, "
                             "dense_defaults: Tdense) -> (handle: variant)"))
            .Summary("A dataset of the features of serialized tf.Examples, in order of key.")
            .Optional("dense_shapes", std::vector<PartialShape>())
            .Expands(Expand);
    WithElementTypes(op);
    for (const char* keys : {"sparse_keys", "dense_keys", "ragged_keys"}) op.Optional(keys, Keys());
    for (const char* types : {"Tdense", "sparse_types", "ragged_value_types", "ragged_split_types"})
      op.TypeList(types, kTensorTypes).attrs.back().has_default = true;
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
