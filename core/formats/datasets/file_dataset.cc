#include "core/formats/datasets/file_dataset.h"

#include "core/tensor/text_limit.h"

namespace tensorweir::tf_data {
namespace {

// The counters are the file's number, the offset in it, and its size on the disk once it is open.
NextElement NextInFile(Reader& reader, Cursor& cursor, const std::string& name,
                       RecordParser parse) {
  const Dataset& dataset = *cursor.dataset;
  int64_t& offset = cursor.counters[1];
  int64_t& size = cursor.counters[2];
  if (cursor.scratch == nullptr) {
    ASSIGN_OR_RETURN(const InputFile file, reader.files().Open(name));
    if (offset > 0 && file.size() != size)
      return Corrupt(name, "it changed while it was being read");
    size = file.size();
    const std::span<const Value> starts = dataset.inputs("byte_offsets");
    if (offset == 0 && !starts.empty() && starts[0].tensor.size() > 0)
      offset = starts[0].tensor.elements<int64_t>()[cursor.counters[0]];
    cursor.scratch =
        std::make_unique<ByteStream>(file, !dataset.Text("compression_type").empty(), offset);
  }
  auto& stream = static_cast<ByteStream&>(*cursor.scratch);
  NextElement record = parse(reader, dataset, stream);
  offset = stream.offset();
  return record;
}

}  // namespace

NextElement NextRecord(Reader& reader, Cursor& cursor, RecordParser parse) {
  const std::span<const std::string> names =
      cursor.dataset->inputs("filenames")[0].tensor.elements<std::string>();
  while (cursor.counters[0] < std::ssize(names)) {
    const int64_t before = cursor.counters[1];
    NextElement record = NextInFile(reader, cursor, names[cursor.counters[0]], parse);
    const bool stays =
        record.ok() ? !record->empty()
                    : IsInterruption(record.status()) ||
                          (absl::IsInvalidArgument(record.status()) && cursor.counters[1] > before);
    if (stays) return record;
    cursor.counters = {cursor.counters[0] + 1};
    cursor.scratch = nullptr;
    RETURN_IF_ERROR(record.status());
  }
  return Element();
}

absl::StatusOr<int64_t> MeasureFiles(const Dataset& dataset) {
  RETURN_IF_ERROR(ByteStream::CheckCompression(dataset.Text("compression_type")));
  for (const Value& starts : dataset.inputs("byte_offsets")) {
    REQUIRE(
        (starts.tensor.size() == 0 ||
         starts.tensor.size() == dataset.inputs("filenames")[0].tensor.size()) &&
            std::ranges::all_of(starts.tensor.ToInts(), [](int64_t start) { return start >= 0; }),
        "'byte_offsets' must be empty, or have an offset for each file");
  }
  return kUncounted;
}

NextElement TextElement(std::string_view text) {
  RETURN_IF_ERROR(CheckTextSize(std::ssize(text)));
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate({DType::kString}));
  tensor.mutable_elements<std::string>()[0] = text;
  RETURN_IF_ERROR(tensor.ChargeForText());
  return Element{{std::move(tensor)}};
}

absl::StatusOr<int64_t> MeasureByteOrderMark(Reader& reader, ByteStream& stream) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  if (stream.offset() > 0) return 0;
  ASSIGN_OR_RETURN(const std::string_view start, stream.Peek(reader, std::ssize(kMark)));
  return start.starts_with(kMark) ? std::ssize(kMark) : 0;
}

}  // namespace tensorweir::tf_data
