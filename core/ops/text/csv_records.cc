// Columns from records of RFC 4180's comma-separated values, one record in each string.

#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"
#include "core/ops/text/csv_fields.h"

namespace tensorweir {
namespace {

absl::Status SetField(HostCall& call, int column, int64_t row, const std::string& field) {
  return SetCsvField(field, call.attr<std::string>("na_value"), call.tensor(column + 1), column,
                     call.outputs[column].tensor, row);
}

absl::Status DecodeRecord(HostCall& call, int64_t row) {
  std::string_view rest = call.tensor(0).elements<std::string>()[row];
  Pacer::Count(Pacer::kLookup + 4 * std::ssize(rest));
  // A line that was cut from a file at its line feed may still have its carriage return.
  while (rest.ends_with('\n') || rest.ends_with('\r')) rest.remove_suffix(1);
  const Dims& selected = call.attr<Dims>("select_cols");
  const int wanted = static_cast<int>(call.outputs.size());
  int column = 0;
  for (int64_t position = 0; selected.empty() || column < wanted;
       ++position, rest.remove_prefix(1)) {
    ASSIGN_OR_RETURN(const std::string field,
                     TakeCsvField(rest, call.attr<std::string>("field_delim")[0],
                                  call.attr<bool>("use_quote_delim")));
    if (selected.empty() || selected[column] == position) {
      if (column < wanted) RETURN_IF_ERROR(SetField(call, column, row, field));
      ++column;
    }
    if (rest.empty()) break;
  }
  REQUIRE(column == wanted, "it has ", column, " fields, but needs ", wanted);
  return absl::OkStatus();
}

absl::Status Decode(HostCall& call) {
  for (int i = 0; i < std::ssize(call.outputs); ++i)
    RETURN_IF_ERROR(call.Allocate(call.tensor(0).shape(), i).status());
  for (int64_t row = 0; row < call.tensor(0).size(); ++row) {
    if (const absl::Status status = DecodeRecord(call, row); !status.ok())
      return WithContext(status, absl::StrCat("record ", row));
  }
  return absl::OkStatus();
}

absl::Status ColumnShapes(ShapeContext& c) {
  REQUIRE(c.attr<std::string>("field_delim").size() == 1, "'field_delim' must be one byte");
  const Dims& selected = c.attr<Dims>("select_cols");
  REQUIRE(selected.empty() ||
              (std::ssize(selected) == c.num_outputs() && selected[0] >= 0 &&
               std::ranges::adjacent_find(selected, std::greater_equal()) == selected.end()),
          "'select_cols' must have a rising position for each column, but is ",
          ShapeString(selected));
  for (int i = 0; i < c.num_outputs(); ++i) {
    if (c.shape(i + 1).rank() > 1 || c.shape(i + 1).size() > 1)
      return c.BadShape(i + 1, "have at most one element");
    c.output(i).shape = c.shape(0);
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  ops.Add("DecodeCSV(records: string, record_defaults: OUT_TYPE) -> (output: OUT_TYPE)")
      .Summary(
          "A tensor for each column of the records. A column whose default is empty must have "
          "values.")
      .TypeList("OUT_TYPE", kCsvTypes)
      .Optional("field_delim", ",")
      .Optional("use_quote_delim", true)
      .Optional("na_value", "")
      .Optional("select_cols", Dims())
      .Shape(ColumnShapes)
      .Lower(OnHost(Decode))
      .Batches(kFirstInput);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
