// The datasets of TFRecords, of lines, and of records that have one length.

#include "core/formats/events/records.h"

#include "core/formats/datasets/file_dataset.h"

namespace tensorweir::tf_data {
namespace {

NextElement ParseTfRecord(Reader& reader, const Dataset&, ByteStream& stream) {
  constexpr int64_t kFrameBytes = kRecordHeadBytes + kRecordChecksumBytes;
  ASSIGN_OR_RETURN(std::string_view bytes, stream.Peek(reader, kRecordHeadBytes));
  if (bytes.empty()) return Element();
  const std::optional<uint64_t> length = RecordLength(bytes);
  if (length && *length <= INT32_MAX) {
    ASSIGN_OR_RETURN(bytes, stream.Peek(reader, kFrameBytes + static_cast<int64_t>(*length)));
  }
  const std::optional<std::string_view> record = FirstRecord(bytes);
  if (!record) {
    return Corrupt(stream.name(), "the record at byte ", stream.offset(),
                   " is cut short or damaged",
                   stream.offset() == 0 ? ", or 'compression_type' is wrong" : "");
  }
  ASSIGN_OR_RETURN(Element element, TextElement(*record));
  stream.Consume(kFrameBytes + std::ssize(*record));
  return element;
}

NextElement ParseLine(Reader& reader, const Dataset&, ByteStream& stream) {
  ASSIGN_OR_RETURN(const int64_t mark, MeasureByteOrderMark(reader, stream));
  stream.Consume(mark);
  std::string_view bytes;
  size_t end = std::string_view::npos;
  for (size_t searched = 0; end == std::string_view::npos; searched = bytes.size()) {
    ASSIGN_OR_RETURN(bytes, stream.Peek(reader, static_cast<int64_t>(searched) + 1));
    end = bytes.size() == searched ? searched : bytes.find('\n', searched);
  }
  ASSIGN_OR_RETURN(Element element, TextElement(bytes.substr(0, end)));
  std::string& line = element[0].tensor.mutable_elements<std::string>()[0];
  std::erase(line, '\r');  // As in TensorFlow, these go wherever they are.
  if (line.empty() && end == bytes.size()) return Element();
  stream.Consume(static_cast<int64_t>(end) + 1);
  return element;
}

absl::StatusOr<int64_t> MeasureFixedLengths(const Dataset& dataset) {
  RETURN_IF_ERROR(dataset.RequireAtLeast("header_bytes", 0));
  RETURN_IF_ERROR(dataset.RequireAtLeast("record_bytes", 1));
  RETURN_IF_ERROR(dataset.RequireAtLeast("footer_bytes", 0));
  return MeasureFiles(dataset);
}

NextElement ParseFixedLength(Reader& reader, const Dataset& dataset, ByteStream& stream) {
  const int64_t size = dataset.Integer("record_bytes");
  const int64_t footer = dataset.Integer("footer_bytes");
  if (stream.offset() == 0) stream.Consume(dataset.Integer("header_bytes"));
  ASSIGN_OR_RETURN(const std::string_view bytes, stream.Peek(reader, AddSizes(size, footer)));
  const int64_t left = std::ssize(bytes) - footer;
  if (left == 0) return Element();
  if (left < size) {
    return Corrupt(stream.name(),
                   "between its header and its footer, it must have whole records of ", size,
                   " bytes");
  }
  ASSIGN_OR_RETURN(Element element, TextElement(bytes.substr(0, size)));
  stream.Consume(size);
  return element;
}

void Declare(OpRegistry& ops) {
  constexpr char kInputs[] = "(filenames: string, compression_type: string, buffer_size: int64";
  for (const auto& [version, more] : {std::pair("", ""), {"V2", ", byte_offsets: int64"}}) {
    AddDatasetOp(ops, absl::StrCat("TFRecordDataset", version, kInputs, more, ")"),
                 {NextRecord<ParseTfRecord>, MeasureFiles})
        .Summary("A dataset of the records in TFRecord files.");
  }
  AddDatasetOp(ops, absl::StrCat("TextLineDataset", kInputs, ")"),
               {NextRecord<ParseLine>, MeasureFiles})
      .Summary("A dataset of the lines of files, without their ends.");
  for (const auto& [version, more] : {std::pair("", ""), {"V2", ", compression_type: string"}}) {
    AddDatasetOp(ops,
                 absl::StrCat("FixedLengthRecordDataset", version,
                              "(filenames: string, header_bytes: int64, record_bytes: int64, "
                              "footer_bytes: int64, buffer_size: int64",
                              more, ")"),
                 {NextRecord<ParseFixedLength>, MeasureFixedLengths})
        .Summary("A dataset of the records of one length between each file's header and footer.");
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
