// Says how the ids of one text or two are cut to a length and set between special tokens.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/formats/json/json_file.h"

namespace tensorweir::tokenizer {

// An Encoding is what a model takes for one text or one pair.
struct Encoding {
  std::vector<int32_t> ids;
  std::vector<int32_t> type_ids;  // These say which of two texts each token belongs to.
};

class Template {
 public:
  // `post_processor` is that section of tokenizer.json, which may be absent.
  static Template Read(const JsonField& post_processor, bool is_for_pairs);

  int64_t special_tokens() const;
  // Takes the ids of one text, or of two if it is for pairs. The longer text loses its end first.
  // `max_length` must have room for the special tokens.
  Encoding Apply(std::span<const int32_t> first, std::span<const int32_t> second,
                 int64_t max_length) const;

 private:
  // A part's id is that of a special token, or one of these.
  static constexpr int32_t kFirstText = -1;
  static constexpr int32_t kSecondText = -2;
  struct Part {
    int32_t id;
    int32_t type_id;
  };

  void ReadParts(const JsonField& step, bool is_for_pairs);

  std::vector<Part> parts_;
};

}  // namespace tensorweir::tokenizer
