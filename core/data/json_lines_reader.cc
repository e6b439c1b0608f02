// Reads JSON Lines, which have an object on each line. The keys in the first block are the columns.
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/csv/columns.h"
#include "core/data/line_reader.h"
#include "core/data/table_reader.h"
#include "rapidjson/document.h"

namespace tensorweir {
namespace {

std::string_view TextOf(const rapidjson::Value& value) {
  return {value.GetString(), value.GetStringLength()};
}

// Numbers stay text, so that a label keeps its spelling. The document frees nothing until it is
// destroyed, so each line needs its own.
rapidjson::Document Parse(std::string_view line) {
  rapidjson::Document document;
  document.Parse<rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                 rapidjson::kParseNumbersAsStringsFlag>(line.data(), line.size());
  return document;
}

class JsonLinesReader final : public TableReader {
 public:
  explicit JsonLinesReader(InputFile file) : lines_(std::move(file)) {}

  absl::Status Open() {
    RETURN_IF_ERROR(lines_.Append(block_));
    std::set<std::string> names;
    for (const std::string_view line : absl::StrSplit(block_, '\n')) {
      const rapidjson::Document object = Parse(line);
      if (object.HasParseError() || !object.IsObject()) continue;
      for (const auto& member : object.GetObject()) names.emplace(TextOf(member.name));
    }
    if (names.empty())
      return InvalidArgument("it is not JSON Lines, which have an object on each line");
    names_.assign(names.begin(), names.end());
    rest_ = block_;
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<int64_t>> FindColumns(std::string_view list) const override {
    return csv::FindColumns(list, names_, 0);
  }

  absl::StatusOr<bool> Next() override {
    std::string_view line;
    while (absl::StripAsciiWhitespace(line).empty()) {
      if (rest_.empty()) {
        if (lines_.is_at_end()) return false;
        block_.clear();
        RETURN_IF_ERROR(lines_.Append(block_));
        rest_ = block_;
      }
      line = rest_.substr(0, rest_.find('\n'));
      rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
      ++line_;
    }
    row_ = Parse(line);
    if (row_.HasParseError() || !row_.IsObject())
      return InvalidArgument(
          "line ", line_,
          " is not an object in JSON; the file must be JSON Lines, with one object on each line");
    return true;
  }

  absl::StatusOr<std::string_view> Cell(int64_t column) const override {
    const rapidjson::Value* value = Find(column);
    if (value == nullptr) return "";
    if (value->IsBool()) return value->GetBool() ? "true" : "false";
    if (value->IsString()) return TextOf(*value);
    return InvalidArgument("it is a list or an object, but must be a string or a number");
  }
  bool IsMissing(int64_t column) const override {
    const absl::StatusOr<std::string_view> cell = Cell(column);
    return cell.ok() && (cell->empty() || *cell == "NaN");
  }
  absl::StatusOr<std::string> Number(int64_t column) const override {
    ASSIGN_OR_RETURN(const std::string_view cell, Cell(column));
    return std::string(cell);
  }
  std::string Place(int64_t column) const override {
    return absl::StrCat("line ", line_, ", column ", Quote(names_[column]));
  }

 private:
  // Returns null for a member that is absent or null.
  const rapidjson::Value* Find(int64_t column) const {
    for (const auto& member : row_.GetObject()) {
      if (TextOf(member.name) == names_[column] && !member.value.IsNull()) return &member.value;
    }
    return nullptr;
  }

  LineReader lines_;
  std::string block_;
  std::string_view rest_;
  int64_t line_ = 0;
  std::vector<std::string> names_;
  rapidjson::Document row_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TableReader>> OpenJsonLines(InputFile file) {
  auto reader = std::make_unique<JsonLinesReader>(std::move(file));
  RETURN_IF_ERROR(reader->Open());
  return reader;
}

}  // namespace tensorweir
