#include "client/cli/formats/csv.h"

#include <algorithm>
#include <numeric>

#include "base/csv/delimiter.h"
#include "base/csv/layout.h"

namespace tensorweir::cli {
namespace {

using csv::Record;

class Table : public DataFile {
 public:
  Table(std::string text, const csv::Options& options)
      : text_(std::move(text)), options_(options) {}

  absl::Status Parse() {
    ASSIGN_OR_RETURN(delimiter_, FindDelimiter(text_, options_));
    RETURN_IF_ERROR(SplitRecords(text_, delimiter_.letter, rows_));
    ASSIGN_OR_RETURN(layout_, csv::Layout::Find(rows_, delimiter_.letter, options_));
    return CheckRows();
  }

  std::vector<std::string> names() const override { return layout_.heading().names; }

  absl::StatusOr<Tensor> Read(std::string_view columns, const Needed& needed) const override {
    std::vector<int64_t> chosen(layout_.columns());
    std::iota(chosen.begin(), chosen.end(), 0);
    if (!columns.empty()) {
      ASSIGN_OR_RETURN(chosen, FindColumns(columns, names(), layout_.columns()));
    }
    RETURN_IF_ERROR(CheckDoubts(columns, chosen, needed));
    TensorBuilder builder(needed.dtype);
    for (const Record& row : rows_) {
      for (int64_t column : chosen) {
        const std::string_view cell = layout_.Cell(row, column);
        RETURN_IF_ERROR(needed.dtype == v1::DT_STRING ? builder.Add(cell)
                                                      : AddNumber(cell, builder))
                .SetPrepend()
            << layout_.Place(row, column) << ": ";
      }
    }
    return std::move(builder).Finish(chosen.size() == 1
                                         ? Shape{std::ssize(rows_)}
                                         : Shape{std::ssize(rows_), std::ssize(chosen)});
  }

 private:
  // What is asked for may settle what the file leaves open.
  absl::Status CheckDoubts(std::string_view columns, const std::vector<int64_t>& chosen,
                           const Needed& needed) const {
    const bool needs_pairs = needed.shape && needed.shape->size() > 1 && needed.shape->back() == 2;
    if (columns.empty() ? !needs_pairs : std::ranges::max(chosen) == 0)
      RETURN_IF_ERROR(delimiter_.doubt);
    if (columns.empty() || FindColumns(columns, {}, layout_.columns()).ok())
      RETURN_IF_ERROR(layout_.heading().doubt);
    if (needed.dtype == v1::DT_STRING && layout_.width() == 1 && layout_.heading().titles > 0) {
      return Invalid("the lines above line ", rows_[0].line,
                     " may be titles or rows; remove the titles, or pass --no_header");
    }
    return absl::OkStatus();
  }

  absl::Status CheckRows() const {
    for (const Record& row : rows_) {
      RETURN_IF_ERROR(layout_.CheckFits(row));
      // That is how pandas and spreadsheets write a row whose values are all missing.
      const int64_t empty_line = layout_.width() == 1 ? row.empty_line : row.empty_cells_line;
      const bool is_inside = &row != &rows_[0] || !layout_.heading().names.empty();
      if (empty_line > 0 && is_inside && !options_.skip_empty_rows) {
        return Invalid("line ", empty_line,
                       " is empty, and may be a row of missing values; fill it "
                       "in, or pass --skip_empty_rows");
      }
    }
    return layout_.CheckIsNoSummary(rows_.back());
  }

  absl::Status AddNumber(std::string_view cell, TensorBuilder& builder) const {
    ASSIGN_OR_RETURN(const std::string number, layout_.Number(cell));
    return builder.Add(std::string_view(number));
  }

  std::string text_;
  const csv::Options options_;
  csv::Delimiter delimiter_;
  csv::Layout layout_;
  std::vector<Record> rows_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DataFile>> ParseCsv(std::string text, const csv::Options& options) {
  auto table = std::make_unique<Table>(std::move(text), options);
  RETURN_IF_ERROR(table->Parse());
  return table;
}

}  // namespace tensorweir::cli
