// Checkpoints and plain files, under the server's data folder.

#include "core/formats/checkpoints/bundle.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Strings = std::span<const std::string>;

OpDef::LowerRule WithFiles(absl::Status (*function)(const Files&, HostCall&)) {
  return [function](Lowering& l) {
    return l.Compute(
        [function, &files = l.files()](HostCall& call) { return function(files, call); });
  };
}

const std::string& NameIn(const HostCall& call, int input) {
  return call.tensor(input).elements<std::string>()[0];
}

absl::Status CheckNames(ShapeContext& c, int64_t count) {
  if (c.shape(0).is_known() && c.shape(0).size() != 1) return c.BadShape(0, "have one element");
  for (int i : {1, 2}) {
    if (c.shape(i).is_known() && c.shape(i).size() != count)
      return c.BadShape(i, absl::StrCat("have an element for each of the ", count, " tensors"));
  }
  return absl::OkStatus();
}

absl::Status Save(const Files& files, HostCall& call) {
  const Strings keys = call.tensor(1).elements<std::string>();
  const Strings slices = call.tensor(2).elements<std::string>();
  ASSIGN_OR_RETURN(BundleWriter bundle, BundleWriter::Create(files, NameIn(call, 0)));
  for (size_t i = 0; i < keys.size(); ++i) {
    const Tensor& value = call.tensor(3 + i);
    ASSIGN_OR_RETURN(const TensorSlice slice, slices[i].empty() ? TensorSlice::All(value.shape())
                                                                : TensorSlice::Parse(slices[i]));
    RETURN_IF_ERROR(bundle.Add(keys[i], slice, value, {}));
  }
  return bundle.Commit();
}

absl::Status Restore(const Files& files, HostCall& call) {
  const Strings keys = call.tensor(1).elements<std::string>();
  const Strings slices = call.tensor(2).elements<std::string>();
  ASSIGN_OR_RETURN(const auto bundle, Bundle::Open(files, NameIn(call, 0)));
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto found = bundle->entries.find(keys[i]);
    if (found == bundle->entries.end())
      return NotFound("checkpoint ", Quote(bundle->path), " has no ", Quote(keys[i]));
    const TensorType& type = found->second;
    REQUIRE(type.dtype == call.node.outputs[i].dtype, Quote(keys[i]), " in ", Quote(bundle->path),
            " is ", type.dtype, ", not ", call.node.outputs[i].dtype);
    ASSIGN_OR_RETURN(const TensorSlice slice, slices[i].empty() ? TensorSlice::All(type.shape)
                                                                : TensorSlice::Parse(slices[i]));
    ASSIGN_OR_RETURN(call.outputs[i].tensor, bundle->Read(keys[i], slice, {}));
  }
  return absl::OkStatus();
}

absl::Status Merge(const Files& files, HostCall& call) {
  std::vector<std::string> sources;
  std::ranges::copy_if(call.tensor(0).elements<std::string>(), std::back_inserter(sources),
                       [&](const auto& source) {
                         return !call.attr<bool>("allow_missing_files") || IsBundle(files, source);
                       });
  REQUIRE(!sources.empty(), "there is no checkpoint to merge");
  RETURN_IF_ERROR(MergeBundles(files, sources, NameIn(call, 1)));
  for (const std::string& source : sources) {
    if (call.attr<bool>("delete_old_dirs")) files.Remove(FolderOf(source));
  }
  return absl::OkStatus();
}

absl::Status Read(const Files& files, HostCall& call) {
  ASSIGN_OR_RETURN(Tensor contents, call.Allocate({}));
  ASSIGN_OR_RETURN(contents.mutable_elements<std::string>()[0], files.Read(NameIn(call, 0)));
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  const auto add = [&](const char* signature) -> OpDef& {
    return ops.Add(signature).Has(Effect::kReads).Waits();
  };
  add("SaveV2(prefix: string, tensor_names: string, shape_and_slices: string, tensors: dtypes)")
      .Summary("Writes tensors, or slices of them, as a checkpoint.")
      .TypeList("dtypes", kTensorTypes)
      .Shape([](ShapeContext& c) { return CheckNames(c, c.num_inputs() - 3); })
      .Lower(WithFiles(Save));
  add("RestoreV2(prefix: string, tensor_names: string, shape_and_slices: string) -> (tensors: "
      "dtypes)")
      .Summary("Tensors, or slices of them, from a checkpoint.")
      .TypeList("dtypes", kTensorTypes)
      .Shape([](ShapeContext& c) { return CheckNames(c, c.num_outputs()); })
      .Lower(WithFiles(Restore));
  add("MergeV2Checkpoints(checkpoint_prefixes: string, destination_prefix: string)")
      .Summary("Joins checkpoints into one that has a shard for each.")
      .Optional("delete_old_dirs", true)
      .Optional("allow_missing_files", false)
      .Shape([](ShapeContext& c) { return c.RequireRank(1, 0); })
      .Lower(WithFiles(Merge));
  add("ReadFile(filename: string) -> (contents: string)")
      .Summary("The bytes of a file.")
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRank(0, 0));
        return ScalarShape(c);
      })
      .Lower(WithFiles(Read));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
