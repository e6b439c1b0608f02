#include "core/data/line_reader.h"

#include <unicode/ucnv.h>

#include <array>

#include "absl/strings/match.h"

namespace tensorweir {

// A character may be split between two pieces of the file, so ICU's state is kept between them.
class LineReader::Converter {
 public:
  explicit Converter(const char* charset)
      : from_(ucnv_open(charset, &error_)), to_(ucnv_open("UTF-8", &error_)) {}

  absl::StatusOr<std::string> ToUtf8(std::string_view bytes, bool is_last) {
    // No byte becomes more than four, and the pivot may hold some from before.
    std::string text(4 * (bytes.size() + pivot_.size()), '\0');
    char* target = text.data();
    const char* source = bytes.data();
    ucnv_convertEx(to_.getAlias(), from_.getAlias(), &target, target + text.size(), &source,
                   source + bytes.size(), pivot_.data(), &pivot_source_, &pivot_target_,
                   pivot_.data() + pivot_.size(), /*reset=*/0, static_cast<UBool>(is_last),
                   &error_);
    if (error_ > U_ZERO_ERROR) return InvalidArgument("it cannot be decoded; save it as UTF-8");
    text.resize(target - text.data());
    return text;
  }

 private:
  UErrorCode error_ = U_ZERO_ERROR;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  std::array<UChar, 1024> pivot_ = {};
  UChar* pivot_source_ = pivot_.data();
  UChar* pivot_target_ = pivot_.data();
};

LineReader::LineReader(InputFile file) : file_(std::move(file)) {}
LineReader::~LineReader() = default;

absl::Status LineReader::ReadMore() {
  constexpr int64_t kPieceBytes = 1 << 20;
  ASSIGN_OR_RETURN(std::string piece,
                   file_.Read(offset_, std::min(kPieceBytes, file_.size() - offset_)));
  const bool is_first = offset_ == 0;
  offset_ += std::ssize(piece);
  if (is_first) {
    UErrorCode error = U_ZERO_ERROR;
    int32_t mark = 0;
    const char* charset = ucnv_detectUnicodeSignature(
        piece.data(), static_cast<int32_t>(piece.size()), &mark, &error);
    piece.erase(0, mark);
    if (charset != nullptr && charset != std::string_view("UTF-8"))
      converter_ = std::make_unique<Converter>(charset);
  }
  if (converter_ != nullptr) {
    ASSIGN_OR_RETURN(piece, converter_->ToUtf8(piece, offset_ == file_.size()));
  }
  if (absl::StrContains(piece, '\0'))
    return InvalidArgument(
        "it is not text; unpack an archive, and save a spreadsheet as CSV in UTF-8");
  rest_ += piece;
  return absl::OkStatus();
}

absl::Status LineReader::Append(std::string& block) {
  size_t end = std::string::npos;
  while (end == std::string::npos && offset_ < file_.size()) {
    if (std::ssize(block) + std::ssize(rest_) > kMaxBlockBytes)
      return InvalidArgument("a row has over ", kMaxBlockBytes >> 20, " MiB");
    RETURN_IF_ERROR(ReadMore());
    end = rest_.rfind('\n');
    // A carriage return at the very end may be the first half of a line's end.
    if (end == std::string::npos && rest_.size() > 1) end = rest_.rfind('\r', rest_.size() - 2);
  }
  const size_t taken = offset_ == file_.size() ? rest_.size() : end + 1;
  block.append(rest_, 0, taken);
  rest_.erase(0, taken);
  return absl::OkStatus();
}

}  // namespace tensorweir
