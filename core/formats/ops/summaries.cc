// Summaries for TensorBoard. The older ops return one for a client or for Train to write, and the
// newer ones give it to a writer.

#include "core/formats/events/summaries.h"

#include "absl/cleanup/cleanup.h"
#include "base/mutex.h"
#include "core/formats/events/event_file.h"
#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// Fills a summary from the call's inputs, of which number `first` is the tag.
using Filler = absl::Status (*)(const HostCall& call, int first, compat::Summary& summary);

absl::StatusOr<std::string_view> TextIn(const HostCall& call, int input) {
  REQUIRE(call.tensor(input).size() == 1, "input '", call.node.input_arg(input).name, "' is ",
          call.tensor(input).type(), ", but must be a scalar");
  return call.tensor(input).elements<std::string>()[0];
}

absl::Status FillScalars(const HostCall& call, int first, compat::Summary& summary) {
  const Tensor& tags = call.tensor(first);
  const Tensor& values = call.tensor(first + 1);
  REQUIRE(tags.size() == values.size(), "it has ", tags.size(), " tags for ", values.size(),
          " values");
  for (int64_t i = 0; i < tags.size(); ++i)
    AddScalar(tags.elements<std::string>()[i], values.AsDouble(i), summary);
  return absl::OkStatus();
}

absl::Status FillHistogram(const HostCall& call, int first, compat::Summary& summary) {
  ASSIGN_OR_RETURN(const std::string_view tag, TextIn(call, first));
  return AddHistogram(tag, call.tensor(first + 1), summary);
}

absl::Status FillImages(const HostCall& call, int first, compat::Summary& summary) {
  ASSIGN_OR_RETURN(const std::string_view tag, TextIn(call, first));
  const bool is_attr = std::ssize(call.inputs) == first + 2;
  const Tensor bad_color =
      is_attr ? call.attr<Literal>("bad_color").listed : call.tensor(first + 2);
  REQUIRE(bad_color.dtype() == DType::kUint8, "'bad_color' must be uint8, not ", bad_color.dtype());
  return AddImages(tag, call.tensor(first + 1), call.attr<int64_t>("max_images"), bad_color,
                   summary);
}

absl::Status FillSounds(const HostCall& call, int first, compat::Summary& summary) {
  ASSIGN_OR_RETURN(const std::string_view tag, TextIn(call, first));
  const Tensor& rate = call.tensor(first + 2);
  REQUIRE(rate.size() == 1, "the sample rate is ", rate.type(), ", but must be a scalar");
  return AddSounds(tag, call.tensor(first + 1), rate.elements<float>()[0],
                   call.attr<int64_t>("max_outputs"), summary);
}

// The two ops differ in whether the tag or the tensor comes first.
template <int kTag>
absl::Status FillTensor(const HostCall& call, int first, compat::Summary& summary) {
  ASSIGN_OR_RETURN(const std::string_view tag, TextIn(call, first + kTag));
  ASSIGN_OR_RETURN(const std::string_view metadata, TextIn(call, first + 2));
  AddTensor(tag, call.tensor(first + 1 - kTag), metadata, summary);
  return absl::OkStatus();
}

absl::Status FillMerged(const HostCall& call, int first, compat::Summary& summary) {
  for (const Value& input : call.inputs.subspan(first))
    RETURN_IF_ERROR(AddSerialized(input.tensor, summary));
  absl::flat_hash_set<std::string_view> tags;
  for (const compat::Summary::Value& value : summary.value())
    REQUIRE(value.tag().empty() || tags.insert(value.tag()).second, "two summaries have the tag ",
            Quote(value.tag()));
  return absl::OkStatus();
}

struct Writer final : Object {
  static constexpr std::string_view kNoun = "a summary writer";
  Mutex mutex;
  std::optional<EventFile> file ABSL_GUARDED_BY(mutex);
};

absl::Status UseFile(HostCall& call,
                     absl::FunctionRef<absl::Status(std::optional<EventFile>&)> use) {
  ASSIGN_OR_RETURN(Writer * writer, ObjectAs<Writer>(call.inputs[0]));
  const MutexLock lock(writer->mutex);
  if (!writer->file)
    return NotFound("the writer has no file: run its CreateSummaryFileWriter first");
  return use(writer->file);
}

absl::Status LowerCreate(Lowering& l) {
  return l.Compute([&files = l.files()](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(Writer * writer, ObjectAs<Writer>(call.inputs[0]));
    ASSIGN_OR_RETURN(const std::string_view folder, TextIn(call, 1));
    ASSIGN_OR_RETURN(const std::string_view suffix, TextIn(call, 4));
    const MutexLock lock(writer->mutex);
    if (writer->file) return absl::OkStatus();
    ASSIGN_OR_RETURN(EventFile file, EventFile::Create(files, folder, suffix));
    writer->file.emplace(std::move(file));
    return absl::OkStatus();
  });
}

absl::Status WriteGraph(HostCall& call) {
  ASSIGN_OR_RETURN(const int64_t step, call.CheckedInteger(1));
  ASSIGN_OR_RETURN(const std::string_view graph, TextIn(call, 2));
  return UseFile(call, [&](auto& file) { return file->AddGraph(step, std::string(graph)); });
}

void DeclareReturning(OpRegistry& ops) {
  const auto add = [&](const std::string& head, Filler fill) -> OpDef& {
    return ops.Add(head + " -> (summary: string)")
        .Shape(ScalarShape)
        .NoGradient()
        .Lower(OnHost([fill](HostCall& call) -> absl::Status {
          compat::Summary summary;
          RETURN_IF_ERROR(fill(call, 0, summary));
          return call.Set(Tensor::Of<std::string>({}, {summary.SerializeAsString()}));
        }));
  };
  add("ScalarSummary(tags: string, values: T)", FillScalars)
      .Summary("A Summary of numbers.")
      .Type("T", kNumberTypes);
  add("HistogramSummary(tag: string, values: T)", FillHistogram)
      .Summary("A Summary of how values are spread.")
      .Type("T", kNumberTypes, DType::kFloat32);
  add("ImageSummary(tag: string, tensor: T)", FillImages)
      .Summary("A Summary of the first images of a batch.")
      .Optional("max_images", int64_t{3})
      .AtLeast(1)
      .Type("T", kFloatTypes | DTypeSet{DType::kUint8}, DType::kFloat32)
      .Optional("bad_color", Literal::Of(Tensor::Of<uint8_t>({4}, {255, 0, 0, 255})));
  add("AudioSummaryV2(tag: string, tensor: float32, sample_rate: float32)", FillSounds)
      .Summary("A Summary of the first sounds of a batch.")
      .Optional("max_outputs", int64_t{3})
      .AtLeast(1);
  add("TensorSummaryV2(tag: string, tensor: T, serialized_summary_metadata: string)", FillTensor<0>)
      .Summary("A Summary of any tensor, for the plugin that the metadata names.")
      .Type("T", kTensorTypes);
  add("MergeSummary(inputs: N * string)", FillMerged)
      .Summary("One Summary with the values of all.");
}

void DeclareWriting(OpRegistry& ops) {
  const auto effect = [&](const std::string& signature) -> OpDef& {
    return ops.Add(signature).TakesObjects().Has(Effect::kReads).Waits().Shape(NoOutputs);
  };
  const auto add = [&](const std::string& name, const std::string& inputs, Filler fill) -> OpDef& {
    return effect(name + "(writer: resource, step: int64, " + inputs + ")")
        .Lower(OnHost([fill](HostCall& call) -> absl::Status {
          ASSIGN_OR_RETURN(const int64_t step, call.CheckedInteger(1));
          compat::Summary summary;
          RETURN_IF_ERROR(fill(call, 2, summary));
          return UseFile(call, [&](auto& file) { return file->Add(step, std::move(summary)); });
        }));
  };
  ops.Add("SummaryWriter() -> (writer: resource)")
      .Summary("A handle to the summary writer called `shared_name`.")
      .Optional("shared_name", "")
      .Optional("container", "")
      .Has(Effect::kReads)
      .Shape(ScalarShape)
      .Lower([](Lowering& l) {
        return SetObject(l, l.Shared([] { return std::make_shared<Writer>(); }));
      });
  effect(
      "CreateSummaryFileWriter(writer: resource, logdir: string, max_queue: int32, flush_millis: "
      "int32, "
      "filename_suffix: string)")
      .Summary("Gives a writer a new event file, to which each summary goes at once.")
      .Lower(LowerCreate);
  effect("FlushSummaryWriter(writer: resource)")
      .Summary("Waits until a writer's events are on the disk.")
      .Lower(OnHost(
          [](HostCall& call) { return UseFile(call, [](auto& file) { return file->Sync(); }); }));
  effect("CloseSummaryWriter(writer: resource)")
      .Summary("Closes a writer's file.")
      .Lower(OnHost([](HostCall& call) {
        return UseFile(call, [](auto& file) {
          const absl::Cleanup close = [&] { file.reset(); };
          return file->Sync();
        });
      }));
  effect("WriteGraphSummary(writer: resource, step: int64, tensor: string)")
      .Summary("Writes a serialized GraphDef.")
      .Lower(OnHost(WriteGraph));
  add("WriteScalarSummary", "tag: string, value: T", FillScalars)
      .Summary("Writes a number.")
      .Type("T", kNumberTypes);
  add("WriteHistogramSummary", "tag: string, values: T", FillHistogram)
      .Summary("Writes how values are spread.")
      .Type("T", kPlainTypes, DType::kFloat32);
  add("WriteImageSummary", "tag: string, tensor: T, bad_color: uint8", FillImages)
      .Summary("Writes the first images of a batch.")
      .Optional("max_images", int64_t{3})
      .AtLeast(1)
      .Type("T", kFloatTypes | DTypeSet{DType::kUint8}, DType::kFloat32);
  add("WriteAudioSummary", "tag: string, tensor: float32, sample_rate: float32", FillSounds)
      .Summary("Writes the first sounds of a batch.")
      .Optional("max_outputs", int64_t{3})
      .AtLeast(1);
  add("WriteSummary", "tensor: T, tag: string, summary_metadata: string", FillTensor<1>)
      .Summary("Writes any tensor, for the plugin that the metadata names.")
      .Type("T", kTensorTypes);
  add("WriteRawProtoSummary", "tensor: string", FillMerged).Summary("Writes serialized summaries.");
}

const OpFamily kReturning(DeclareReturning);
const OpFamily kWriting(DeclareWriting);

}  // namespace
}  // namespace tensorweir
