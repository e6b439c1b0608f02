// The ops that only tell TensorFlow how to run a pipeline. Each passes its dataset on as it is.

#include "core/ops/datasets/dataset.h"

namespace tensorweir::tf_data {
namespace {

void Declare(OpRegistry& ops) {
  const auto add = [&](const char* name, const char* more) -> OpDef& {
    return WithElementTypes(ops.Add(absl::StrCat(name, "(input_dataset: variant", more,
                                                 ") -> (handle: variant)")))
        .Summary("The same dataset.")
        .Shape(ScalarShape)
        .Lower([](Lowering& l) { return l.Forward(0); })
        .NoGradient();
  };
  add("PrefetchDataset", ", buffer_size: int64");
  add("OptionsDataset", "").Optional("serialized_options", "");
  add("OptimizeDataset", ", optimizations: string");
  add("OptimizeDatasetV2",
      ", optimizations_enabled: string, optimizations_disabled: string, "
      "optimizations_default: string");
  add("RewriteDataset", ", rewrite_name: string");
  add("ModelDataset", "");
  add("FinalizeDataset", "");
  add("MaxIntraOpParallelismDataset", ", max_intra_op_parallelism: int64");
  add("PrivateThreadPoolDataset", ", num_threads: int64");

  for (const char* name : {"DummySeedGenerator", "DummyMemoryCache"}) {
    ops.Add(absl::StrCat(name, "() -> (handle: resource)"))
        .Summary("A handle to nothing, for a dataset that keeps its own state.")
        .Shape(ScalarShape)
        .Lower([](Lowering& l) { return SetObject(l, std::make_shared<Object>()); });
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
