// Reads a text file of any size as blocks of whole lines in UTF-8.
#pragma once

#include <memory>
#include <string>

#include "base/files/file.h"

namespace tensorweir {

// The file is UTF-8, unless a byte-order mark says otherwise.
class LineReader {
 public:
  // No row of a table may be longer.
  static constexpr int64_t kMaxBlockBytes = 32 << 20;

  explicit LineReader(InputFile file);
  ~LineReader();

  bool is_at_end() const { return offset_ == file_.size() && rest_.empty(); }
  // Appends about a megabyte more to `block`, which then ends with a line or with the file.
  absl::Status Append(std::string& block);

 private:
  class Converter;

  absl::Status ReadMore();

  const InputFile file_;
  int64_t offset_ = 0;
  std::string rest_;  // This has been read, but its line has not ended.
  std::unique_ptr<Converter> converter_;
};

}  // namespace tensorweir
