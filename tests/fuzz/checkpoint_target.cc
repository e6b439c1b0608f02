// Files of tensors, and what a durable session keeps beside them.
#include "core/formats/checkpoints/bundle.h"
#include "core/formats/checkpoints/checksum.h"
#include "core/formats/checkpoints/safetensors.h"
#include "core/formats/checkpoints/table.h"
#include "core/formats/checkpoints/tensor_stream_checkpoint.h"
#include "core/formats/events/records.h"
#include "core/storage/snapshot/contents.h"
#include "core/storage/snapshot/dataset_file.h"
#include "core/storage/snapshot/graph_metadata.h"
#include "tests/fuzz/target.h"
#include "tests/support/proto.h"
#include "tests/support/script.h"

namespace tensorweir::fuzz {
namespace {

using test::Must;

NamedTensors Tensors() {
  return {{"f", test::Floats({2, 2}, {1, 2, 3, 4})},
          {"i", test::Int32s({2}, {5, 6})},
          {"b", test::Bool(true)}};
}

// "whole" is a sound bundle, with strings and with a tensor in two slices.
const Table& SoundIndex() {
  static const Table table = [] {
    BundleWriter bundle = Must(BundleWriter::Create(Scratch(), "whole"));
    for (const auto& [key, value] : Tensors()) Must(bundle.Add(key, value, {}));
    Must(bundle.Add("s", test::Texts({2}, {"ab", ""}), {}));
    for (const char* spec : {"4 2 0,2:-", "4 2 2,2:-"})
      Must(bundle.Add("p", Must(TensorSlice::Parse(spec)), Tensors()["f"], {}));
    Must(bundle.Commit());
    return Must(DecodeTable("", Must(Scratch().Read("whole.index"))));
  }();
  return table;
}

const std::string& SoundData() {
  SoundIndex();
  static const std::string data = Must(Scratch().Read(ShardName("whole", 0, 1)));
  return data;
}

absl::Status ReadAll(const std::string& path) {
  ASSIGN_OR_RETURN(const auto checkpoint, OpenCheckpoint(Scratch(), path));
  for (const auto& [key, type] : checkpoint->entries) {
    const DType dtype = type.dtype == DType::kInvalid ? DType::kFloat32 : type.dtype;
    RETURN_IF_ERROR(checkpoint->Read(key, dtype, {}).status());
    RETURN_IF_ERROR(checkpoint->Verify(key, {}).status());
  }
  return checkpoint->KeysByName().status();
}

absl::Status ReadBundle(std::string_view index, std::string_view data) {
  Put("bundle.index", index);
  Put(ShardName("bundle", 0, 1), data);
  return ReadAll("bundle");
}

// The first byte chooses an entry, and the rest replaces it, under a checksum that is right.
const Parser kEntry = {[](std::string_view input) {
                         if (input.empty()) return InvalidArgument("no entry is chosen");
                         Table table = SoundIndex();
                         const auto at = static_cast<uint8_t>(input[0]) % std::ssize(table);
                         std::next(table.begin(), at)->second = input.substr(1);
                         return ReadBundle(EncodeTable(table), SoundData());
                       },
                       [] {
                         Seeds seeds;
                         for (const auto& [key, value] : SoundIndex())
                           seeds.push_back(static_cast<char>(seeds.size()) + value);
                         return seeds;
                       }};

// The input is the one block of entries in an index, with the byte that says how it is compressed.
std::string IndexAround(std::string_view block) {
  const auto sealed = [](std::string_view bytes) {
    const uint32_t crc = Masked(Checksum(bytes));
    return absl::StrCat(bytes, std::string_view(reinterpret_cast<const char*>(&crc), sizeof(crc)));
  };
  const auto two_bytes = [](size_t number) {
    return std::string{static_cast<char>(number | 0x80), static_cast<char>(number >> 7 & 0x7F)};
  };
  const std::string no_restarts(5, '\0');
  const std::string handles = std::string{0, 0, 4} + two_bytes(0) + two_bytes(block.size() - 1);
  std::string file = sealed(block);
  std::string footer = two_bytes(file.size()) + two_bytes(4);
  file += sealed(no_restarts);
  footer += two_bytes(file.size()) + two_bytes(handles.size() + 4);
  footer.resize(40);
  const std::string sound = EncodeTable({});
  return file + sealed(handles + no_restarts) + footer + sound.substr(sound.size() - 8);
}

const Parser kBlock = {
    [](std::string_view input) { return ReadBundle(IndexAround(input), SoundData()); },
    [] {
      std::string block;
      for (const auto& [key, value] : SoundIndex()) {
        absl::StrAppend(
            &block, std::string{0, static_cast<char>(key.size()), static_cast<char>(value.size())},
            key, value);
      }
      return Seeds{block + std::string(5, '\0')};
    }};

const Parser kIndex = {[](std::string_view input) { return ReadBundle(input, SoundData()); },
                       [] { return Seeds{EncodeTable(SoundIndex())}; }};

const Parser kData = {
    [](std::string_view input) { return ReadBundle(EncodeTable(SoundIndex()), input); },
    [] { return Seeds{SoundData()}; }};

const Parser kLatest = {[](std::string_view input) {
                          SoundIndex();
                          Put("checkpoint", input);
                          return ReadAll("checkpoint");
                        },
                        [] {
                          return Seeds{R"(model_checkpoint_path: "/elsewhere/whole"
                                          all_model_checkpoint_paths: "whole-1")"};
                        }};

const Parser kSafetensors = {[](std::string_view input) {
                               Put("a.safetensors", input);
                               return ReadAll("a.safetensors");
                             },
                             [] {
                               Must(WriteSafetensors(Scratch(), "a.safetensors", Tensors(), {}));
                               return Seeds{Must(Scratch().Read("a.safetensors"))};
                             }};

const Parser kTensorStream = {
    [](std::string_view input) {
      Put("gem.ckpt", input);
      return ReadAll("gem.ckpt");
    },
    [] {
      Must(WriteTensorStreamFolder(Scratch(), "gem", {{"f", Tensors()["f"]}}, 1, {}));
      return Seeds{Must(Scratch().Read("gem/model-1-.ckpt")),
                   R"({"variables": {"w": [[1.0, 2], [3, 4e2]], "b": 0.5}, "global_step": 3})"};
    }};

const Parser kRecords = {[](std::string_view input) { return SplitRecords("", input).status(); },
                         [] { return Seeds{FrameRecord("one") + FrameRecord("")}; }};

absl::Status ParseImage(std::string_view input) {
  state::SessionImage image;
  if (!image.ParseFromString(input)) return InvalidArgument("it is no image");
  const std::unique_ptr<Session> session = NewSession();
  test::ImportScript(R"(
      table = HashTableV2() key_dtype={type: DT_INT32} value_dtype={type: DT_STRING}
      v = VarHandleOp() dtype={type: DT_FLOAT} shape={shape {unknown_rank: true}}
      shape = Range(1, 3, 1)
      slices = TensorSliceDataset(shape)
      pairs = ZipDataset(slices, slices)
      iterator = IteratorV2()
      next = IteratorGetNext(iterator) output_types={list {type: [DT_INT32, DT_INT32]}}
      size = LookupTableSizeV2(table)
      read = ReadVariableOp(v) dtype={type: DT_FLOAT}
      random = RandomUniform(shape) dtype={type: DT_FLOAT})",
                     session->graph());
  RETURN_IF_ERROR(ApplyGraphMetadata(image.notes(), session->graph()));
  SoundIndex();
  ASSIGN_OR_RETURN(const auto bundle, Bundle::Open(Scratch(), "whole"));
  RETURN_IF_ERROR(PutContents(image.contents(), *bundle, *session));
  const StopToken soon{StopToken::Clock::now() + std::chrono::milliseconds(50)};
  if (const RunResult next = session->Run({.fetches = {"next"}}, soon);
      absl::IsInternal(next.status()))
    return next.status();
  return Exercise(*session);
}

Seeds ImageSeeds() {
  return {test::Parse<state::SessionImage>(R"(
      notes { collections { name: "c" nodes: "v" } aliases { key: "a" value: "v" } internal_nodes: 1
              shapes { tensor: "read:0" shape { dim { size: 2 } dim { size: -1 } } } }
      contents { variables { name: "v" value: "f" } tables { node: "table" keys: "i" values: "s" }
                 random_streams { node: "random" key: 1 }
                 iterators {
                   values { tensor: "i" } values { dataset { node: "slices" inputs: 0 } }
                   values { dataset { node: "pairs" inputs: [1, 1] } }
                   cursors { dataset: 1 counters: [1, 0, 0, 0] }
                   cursors { dataset: 2 counters: [0, 0, 0, 0] buffer { values: 0 } inputs: [0, -1] }
                   iterators { node: "iterator" handle: "h" cursor: 1 } } })")
              .SerializeAsString()};
}

// "rows" is the file of a data set, and this is its listing.
const state::Dataset& SoundRows() {
  static const state::Dataset listing = [] {
    const Dataset dataset{{{"f", Tensors()["f"]}, {"s", test::Texts({2}, {"ab", ""})}}, 2};
    state::Dataset written;
    Must(WriteDataset(dataset, Scratch(), "rows", written, {}));
    return written;
  }();
  return listing;
}

const Parser kRowsListing = {[](std::string_view input) {
                               SoundRows();
                               state::Dataset listing;
                               if (!listing.ParseFromString(input))
                                 return InvalidArgument("it is no listing");
                               return ReadDataset(listing, Scratch(), "rows").status();
                             },
                             [] { return Seeds{SoundRows().SerializeAsString()}; }};

// The input is a column of two strings, under a checksum that is right.
const Parser kRowsText = {[](std::string_view input) {
                            Put("text", input);
                            state::Dataset listing;
                            state::Dataset::Column& column = *listing.add_columns() =
                                SoundRows().columns(1);
                            column.set_bytes(std::ssize(input));
                            column.set_crc32c(Checksum(input));
                            return ReadDataset(listing, Scratch(), "text").status();
                          },
                          [] {
                            const int64_t start = SoundRows().columns(0).bytes();
                            return Seeds{Must(Scratch().Read("rows")).substr(start)};
                          }};

}  // namespace

Target CheckpointTarget() {
  return {{kEntry,
           kBlock,
           kIndex,
           kData,
           kLatest,
           kSafetensors,
           kTensorStream,
           kRecords,
           {ParseImage, ImageSeeds},
           kRowsListing,
           kRowsText}};
}

}  // namespace tensorweir::fuzz
