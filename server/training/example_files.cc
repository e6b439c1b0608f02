#include "server/training/example_files.h"

#include <cmath>

namespace tensorweir {
namespace {

absl::StatusOr<ExampleOptions> Decode(const v1::ExampleOptions& proto) {
  if (!v1::ExampleOptions::Missing_IsValid(proto.missing()))
    return InvalidArgument("`missing` cannot be ", static_cast<int>(proto.missing()));
  if (proto.dtype() != v1::DT_INVALID && proto.dtype() != v1::DT_FLOAT &&
      proto.dtype() != v1::DT_DOUBLE)
    return InvalidArgument("`dtype` must be DT_FLOAT or DT_DOUBLE");
  if (!std::isfinite(proto.fill_value())) return InvalidArgument("`fill_value` must be finite");
  if (proto.regression() && !proto.classes().empty())
    return InvalidArgument("a regression has no `classes`");
  RETURN_IF_ERROR((NewHead{{proto.classes().begin(), proto.classes().end()}}.Check()));
  ExampleOptions options{
      .text = proto.text(),
      .text_pair = proto.text_pair(),
      .features = proto.features(),
      .dtype = proto.dtype() == v1::DT_DOUBLE ? DType::kFloat64 : DType::kFloat32,
      .label = proto.label(),
      .is_regression = proto.regression(),
      .classes = {proto.classes().begin(), proto.classes().end()},
      .missing = static_cast<ExampleOptions::Missing>(proto.missing())};
  if (proto.has_fill_value()) options.fill_value = proto.fill_value();
  if (proto.has_header()) options.csv.header = proto.header();
  if (proto.has_decimal_comma()) options.csv.decimal_comma = proto.decimal_comma();
  if (const std::string& delimiter = proto.delimiter(); delimiter == "none") {
    options.csv.delimiter = csv::kNoDelimiter;
  } else if (delimiter.size() == 1 && !absl::StrContains("\"\r\n", delimiter)) {
    options.csv.delimiter = delimiter[0];
  } else if (!delimiter.empty()) {
    return InvalidArgument("`delimiter` is ", Quote(delimiter),
                           ", but must be one character or 'none'");
  }
  return options;
}

}  // namespace

absl::StatusOr<Examples> ReadExamples(const Sessions& sessions, const ExampleFiles& source,
                                      const v1::ExampleOptions& options, const StopToken& stop) {
  ASSIGN_OR_RETURN(const ExampleOptions decoded, Decode(options));
  absl::StatusOr<Examples> examples = ReadExamples(
      sessions.FilesWith(source.uploaded), PathAmong(source.uploaded, source.path), decoded, stop);
  RETURN_IF_ERROR(InClientsNames(examples.status()));
  return examples;
}

}  // namespace tensorweir
