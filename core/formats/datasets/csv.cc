// The dataset of the rows of CSV files.

#include "core/formats/datasets/file_dataset.h"
#include "core/ops/support/pacer.h"
#include "core/ops/text/csv_fields.h"
#include "core/tensor/text_limit.h"

namespace tensorweir::tf_data {
namespace {

// A Line is a row's text, and where the next row starts. Both count from the stream's offset.
struct Line {
  std::string_view text;
  int64_t end = 0;
};

// Finds the row that starts at `start`. At the end of the file, `end` is `start`.
absl::StatusOr<Line> PeekLine(Reader& reader, const Dataset& dataset, ByteStream& stream,
                              int64_t start) {
  const char delimiter = dataset.Text("field_delim")[0];
  const bool has_quotes = dataset.Integer("use_quote_delim") != 0;
  bool is_quoted = false;
  bool may_open = true;  // A quote opens at the start of a field, or just after one that closed.
  std::string_view bytes;
  for (int64_t at = start;; ++at) {
    if (at + 2 > std::ssize(bytes)) {
      ASSIGN_OR_RETURN(bytes, stream.Peek(reader, at + 2));
    }
    if (at == std::ssize(bytes)) return Line{bytes.substr(start), at};
    const char letter = bytes[at];
    if (!is_quoted && (letter == '\n' || letter == '\r'))
      return Line{bytes.substr(start, at - start), at + (bytes.substr(at, 2) == "\r\n" ? 2 : 1)};
    const bool toggles = has_quotes && letter == '"' && (is_quoted || may_open);
    is_quoted ^= toggles;
    may_open = toggles || letter == delimiter;
  }
}

std::span<const int64_t> Columns(const Dataset& dataset, std::string_view name) {
  const std::span<const Value> listed = dataset.inputs(name);
  return listed.empty() ? std::span<const int64_t>() : listed[0].tensor.elements<int64_t>();
}

absl::Status SetFields(const Dataset& dataset, std::string_view rest, Element& element) {
  const std::span<const Value> defaults = dataset.inputs("record_defaults");
  const std::span<const int64_t> selected = Columns(dataset, "select_cols");
  const std::span<const int64_t> excluded = Columns(dataset, "exclude_cols");
  const std::string_view na_value = dataset.Text("na_value");
  const char delimiter = dataset.Text("field_delim")[0];
  const bool has_quotes = dataset.Integer("use_quote_delim") != 0;
  size_t count = 0;
  for (int64_t column = 0;; ++column, rest.remove_prefix(1)) {
    ASSIGN_OR_RETURN(const std::string field, TakeCsvField(rest, delimiter, has_quotes));
    const bool is_wanted = selected.empty() ? !std::ranges::binary_search(excluded, column)
                                            : std::ranges::binary_search(selected, column);
    if (is_wanted && count++ < defaults.size()) {
      const Tensor& fallback = defaults[count - 1].tensor;
      Tensor& value = element.emplace_back().tensor;
      ASSIGN_OR_RETURN(value, Tensor::Allocate({fallback.dtype()}));
      RETURN_IF_ERROR(SetCsvField(field, na_value, fallback, column, value, 0));
      RETURN_IF_ERROR(value.ChargeForText());
    }
    Pacer::Count(Pacer::kLookup);
    if (rest.empty()) break;
  }
  REQUIRE(count == defaults.size(), "it has ", count, " fields, but needs ", defaults.size());
  return absl::OkStatus();
}

NextElement ParseRow(Reader& reader, const Dataset& dataset, ByteStream& stream) {
  ASSIGN_OR_RETURN(const int64_t mark, MeasureByteOrderMark(reader, stream));
  Line line{.end = mark};
  if (stream.offset() == 0 && dataset.Integer("header") != 0) {
    ASSIGN_OR_RETURN(line, PeekLine(reader, dataset, stream, mark));
  }
  // In a table of one column, an empty line is a missing value.
  const bool skips_empty = dataset.inputs("record_defaults").size() > 1 ||
                           !Columns(dataset, "exclude_cols").empty() ||
                           std::ranges::any_of(Columns(dataset, "select_cols"), std::identity());
  do {
    stream.Consume(line.end);
    ASSIGN_OR_RETURN(line, PeekLine(reader, dataset, stream, 0));
    if (line.end == 0) return Element();
  } while (skips_empty && line.text.empty());
  Element element;
  const absl::Status status =
      WithinTextLimit([&] { return SetFields(dataset, line.text, element); });
  const int64_t start = stream.offset();
  if (!IsInterruption(status)) stream.Consume(line.end);
  if (status.ok()) return element;
  return WithContext(status,
                     absl::StrCat("file ", Quote(stream.name()), ", the row at byte ", start));
}

absl::StatusOr<int64_t> MeasureRows(const Dataset& dataset) {
  REQUIRE(dataset.Text("field_delim").size() == 1, "'field_delim' must be one byte");
  const std::span<const Value> defaults = dataset.inputs("record_defaults");
  REQUIRE(!defaults.empty(), "needs at least one column");
  for (const Value& fallback : defaults) {
    REQUIRE(fallback.tensor.size() <= 1, "a default is ", fallback.tensor.type(),
            ", but must have at most one element");
  }
  for (const char* name : {"select_cols", "exclude_cols"}) {
    const std::span<const int64_t> columns = Columns(dataset, name);
    REQUIRE(columns.empty() ||
                (columns[0] >= 0 &&
                 std::ranges::adjacent_find(columns, std::greater_equal()) == columns.end()),
            "'", name, "' must be rising positions, but is ", ShapeString(columns));
  }
  const std::span<const int64_t> selected = Columns(dataset, "select_cols");
  REQUIRE(selected.empty() ||
              (selected.size() == defaults.size() && Columns(dataset, "exclude_cols").empty()),
          "'select_cols' must have a position for each default, and cannot go with 'exclude_cols'");
  return MeasureFiles(dataset);
}

void Declare(OpRegistry& ops) {
  for (const auto& [version, more] : {std::pair("", ""), {"V2", ", exclude_cols: int64"}}) {
    OpDef& op = AddDatasetOp(
        ops,
        absl::StrCat("CSVDataset", version,
                     "(filenames: string, compression_type: string, buffer_size: int64, "
                     "header: bool, field_delim: string, use_quote_delim: bool, na_value: string, "
                     "select_cols: int64, record_defaults: output_types",
                     more, ")"),
        {NextRecord<ParseRow>, MeasureRows});
    op.Summary("A dataset of the rows of CSV files, with a scalar for each column.");
    op.attrs[op.FindAttr("output_types")].types = kCsvTypes;
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::tf_data
