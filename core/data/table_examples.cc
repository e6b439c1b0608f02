// Makes examples of the rows of a table.
#include <cmath>
#include <limits>

#include "absl/strings/match.h"
#include "base/csv/cells.h"
#include "core/data/class_labels.h"
#include "core/data/column_writer.h"
#include "core/data/table_reader.h"

namespace tensorweir {
namespace {

using Missing = ExampleOptions::Missing;

// A Table is a reader with the columns that the options name.
struct Table {
  std::unique_ptr<TableReader> reader;
  std::vector<int64_t> texts;
  std::vector<int64_t> features;
  int64_t label = 0;
};

absl::StatusOr<int64_t> FindOne(const TableReader& reader, const std::string& name) {
  ASSIGN_OR_RETURN(const std::vector<int64_t> found, reader.FindColumns(name));
  if (found.size() == 1) return found[0];
  return InvalidArgument(Quote(name), " names ", found.size(), " columns, but one is needed");
}

absl::StatusOr<Table> OpenTable(const Files& files, const std::string& path,
                                const ExampleOptions& options) {
  const std::string text = options.text.empty() && options.features.empty() ? "text" : options.text;
  const std::string label = options.label.empty() ? "label" : options.label;
  if (text.empty() && !options.text_pair.empty())
    return InvalidArgument("`text_pair` needs `text`");
  std::vector<std::string> wanted = {text, options.text_pair, options.features, label};
  std::erase(wanted, "");
  const auto has = [&](std::string_view ending) { return absl::EndsWithIgnoreCase(path, ending); };
  ASSIGN_OR_RETURN(InputFile file, files.Open(path));
  Table table;
  ASSIGN_OR_RETURN(table.reader, has(".jsonl") || has(".ndjson") || has(".json")
                                     ? OpenJsonLines(std::move(file))
                                     : OpenCsv(std::move(file), options.csv, wanted));
  for (const std::string& name : {text, options.text_pair}) {
    if (name.empty()) continue;
    ASSIGN_OR_RETURN(table.texts.emplace_back(), FindOne(*table.reader, name));
  }
  if (!options.features.empty()) {
    ASSIGN_OR_RETURN(table.features, table.reader->FindColumns(options.features));
  }
  ASSIGN_OR_RETURN(table.label, FindOne(*table.reader, label));
  if (std::ranges::count(table.features, table.label) +
          std::ranges::count(table.texts, table.label) >
      0)
    return InvalidArgument("the labels' column ", Quote(label), " is among the model's inputs too");
  return table;
}

absl::StatusOr<double> NumberIn(const TableReader& reader, int64_t column, DType dtype) {
  const absl::StatusOr<std::string> text = reader.Number(column);
  if (!text.ok()) return WithContext(text.status(), reader.Place(column));
  const double number = std::visit(
      []<typename T>(T value) {
        if constexpr (std::is_arithmetic_v<T>) return static_cast<double>(value);
        return std::numeric_limits<double>::quiet_NaN();
      },
      csv::ParseValue(*text).value_or(std::string_view()));
  const double largest = dtype == DType::kFloat32 ? std::numeric_limits<float>::max()
                                                  : std::numeric_limits<double>::max();
  if (std::abs(number) <= largest) return number;
  return InvalidArgument(reader.Place(column), ": expected a finite number, but found ",
                         Quote(*text));
}

void AppendNumber(double number, DType dtype, std::string& row) {
  const auto narrow = Convert<float>(number);
  row.append(dtype == DType::kFloat32 ? reinterpret_cast<const char*>(&narrow)
                                      : reinterpret_cast<const char*>(&number),
             SizeOf(dtype));
}

// Returns the mean of the cells that each feature has.
absl::StatusOr<std::vector<double>> MeansOf(const Table& table, DType dtype,
                                            const StopToken& stop) {
  std::vector<double> means(table.features.size());
  std::vector<double> counts(means.size());
  while (true) {
    RETURN_IF_ERROR(stop.Check());
    ASSIGN_OR_RETURN(const bool has_row, table.reader->Next());
    if (!has_row) return means;
    for (size_t i = 0; i < means.size(); ++i) {
      if (table.reader->IsMissing(table.features[i])) continue;
      ASSIGN_OR_RETURN(const double number, NumberIn(*table.reader, table.features[i], dtype));
      means[i] += (number - means[i]) / ++counts[i];
    }
  }
}

class Collector {
 public:
  // `fill` has the value for each feature's missing cells.
  Collector(Table table, const ExampleOptions& options, std::vector<double> fill)
      : table_(std::move(table)),
        reader_(*table_.reader),
        options_(options),
        fill_(std::move(fill)),
        features_(options.dtype, {std::ssize(table_.features)}),
        values_(options.dtype, {}),
        classes_(options.classes) {
    for (size_t i = 0; i < table_.texts.size(); ++i) texts_.emplace_back(DType::kString, Dims());
  }

  absl::StatusOr<Examples> Run(const StopToken& stop) && {
    while (true) {
      RETURN_IF_ERROR(stop.Check());
      ASSIGN_OR_RETURN(const bool has_row, reader_.Next());
      if (!has_row) return Finish();
      ASSIGN_OR_RETURN(const bool is_kept, Keeps());
      if (is_kept) RETURN_IF_ERROR(AddRow());
      ++(is_kept ? examples_.dataset.rows : examples_.skipped_rows);
    }
  }

 private:
  // Returns whether the row is an example, or fails for a missing cell that nothing deals with.
  absl::StatusOr<bool> Keeps() const {
    const Missing policy = options_.missing;
    const auto is_missing = [&](int64_t column) { return reader_.IsMissing(column); };
    std::optional<int64_t> missing;
    if (const auto found = std::ranges::find_if(table_.features, is_missing);
        found != table_.features.end() && policy != Missing::kFill)
      missing = *found;
    if (const auto found = std::ranges::find_if(table_.texts, is_missing);
        found != table_.texts.end() && policy != Missing::kFill && policy != Missing::kKeep)
      missing = *found;
    if (is_missing(table_.label) && (policy != Missing::kKeep || options_.is_regression))
      missing = table_.label;
    if (!missing || policy == Missing::kSkip || policy == Missing::kFill) return !missing;
    const std::string_view cell = reader_.Cell(*missing).value_or("");
    return InvalidArgument(
        reader_.Place(*missing), ": the value is missing",
        cell.empty() ? "" : absl::StrCat(" (", Quote(cell), ")"),
        "; pass --missing skip to leave such rows out, or --missing fill to fill them in",
        policy == Missing::kKeep ? "" : ", or --missing keep if it is a text or a class");
  }

  absl::Status AddRow() {
    for (size_t i = 0; i < texts_.size(); ++i) {
      const int64_t column = table_.texts[i];
      const bool is_filled = options_.missing == Missing::kFill && reader_.IsMissing(column);
      const absl::StatusOr<std::string_view> text = is_filled ? "" : reader_.Cell(column);
      if (!text.ok()) return WithContext(text.status(), reader_.Place(column));
      if (AsText(*text) != *text)
        return InvalidArgument(reader_.Place(column), ": it is not UTF-8; save the file as that");
      RETURN_IF_ERROR(texts_[i].Add(*text));
    }
    row_.clear();
    for (size_t i = 0; i < table_.features.size(); ++i) {
      const int64_t column = table_.features[i];
      ASSIGN_OR_RETURN(const double number, reader_.IsMissing(column)
                                                ? fill_[i]
                                                : NumberIn(reader_, column, options_.dtype));
      AppendNumber(number, options_.dtype, row_);
    }
    if (!row_.empty()) RETURN_IF_ERROR(features_.Add(row_));
    if (options_.is_regression) {
      ASSIGN_OR_RETURN(const double value, NumberIn(reader_, table_.label, options_.dtype));
      row_.clear();
      AppendNumber(value, options_.dtype, row_);
      return values_.Add(row_);
    }
    const absl::StatusOr<std::string_view> name = reader_.Cell(table_.label);
    const absl::Status status = name.ok() ? classes_.Add(*name) : name.status();
    return status.ok() ? status : WithContext(status, reader_.Place(table_.label));
  }

  absl::StatusOr<Examples> Finish() {
    if (examples_.dataset.rows == 0) return InvalidArgument("it has no row that is an example");
    auto& columns = examples_.dataset.columns;
    for (size_t i = 0; i < texts_.size(); ++i) {
      ASSIGN_OR_RETURN(columns[i == 0 ? kTextColumn : kTextPairColumn],
                       std::move(texts_[i]).Finish());
    }
    if (!table_.features.empty()) {
      ASSIGN_OR_RETURN(columns[kFeaturesColumn], std::move(features_).Finish());
    }
    if (options_.is_regression) {
      ASSIGN_OR_RETURN(columns[kLabelsColumn], std::move(values_).Finish());
    } else {
      RETURN_IF_ERROR(std::move(classes_).Finish(examples_));
    }
    return std::move(examples_);
  }

  const Table table_;
  TableReader& reader_;
  const ExampleOptions& options_;
  const std::vector<double> fill_;
  std::vector<ColumnWriter> texts_;
  ColumnWriter features_;
  ColumnWriter values_;
  ClassLabels classes_;
  std::string row_;
  Examples examples_;
};

}  // namespace

absl::StatusOr<Examples> ReadTable(const Files& files, const std::string& path,
                                   const ExampleOptions& options, const StopToken& stop) {
  ASSIGN_OR_RETURN(Table table, OpenTable(files, path, options));
  std::vector<double> fill(table.features.size(), options.fill_value.value_or(0));
  if (options.missing == Missing::kFill && !options.fill_value && !fill.empty()) {
    ASSIGN_OR_RETURN(const Table again, OpenTable(files, path, options));
    ASSIGN_OR_RETURN(fill, MeansOf(again, options.dtype, stop));
    if (again.features != table.features) return absl::AbortedError("it changed while it was read");
  }
  return Collector(std::move(table), options, std::move(fill)).Run(stop);
}

}  // namespace tensorweir
