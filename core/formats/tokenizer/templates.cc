#include "core/formats/tokenizer/templates.h"

#include <algorithm>

#include "core/formats/tokenizer/stages.h"

namespace tensorweir::tokenizer {
namespace {

constexpr size_t kMaxParts = 64;

int32_t IdOfNamed(const JsonField& token) {
  const std::vector<JsonField> items = token.Items();
  if (items.size() == 2) return items[1].Count();
  token.MustBe("a token and its id");
  return 0;
}

}  // namespace

Template Template::Read(const JsonField& post_processor, bool is_for_pairs) {
  Template result;
  for (const JsonField& step : StepsOf(post_processor, "processors")) {
    if (step["type"].String() == "ByteLevel") continue;  // It changes only offsets.
    if (!result.parts_.empty()) post_processor.Unsupported("one step that adds tokens");
    result.ReadParts(step, is_for_pairs);
  }
  if (result.parts_.empty()) result.parts_ = {{kFirstText, 0}, {kSecondText, 1}};
  if (std::ranges::count(result.parts_, kFirstText, &Part::id) > 1 ||
      std::ranges::count(result.parts_, kSecondText, &Part::id) > 1)
    post_processor.Unsupported("templates that have each text once");
  return result;
}

void Template::ReadParts(const JsonField& step, bool is_for_pairs) {
  const std::string_view type = step["type"].String();
  if (type == "BertProcessing" || type == "RobertaProcessing") {
    const int32_t separator = IdOfNamed(step["sep"]);
    parts_ = {{IdOfNamed(step["cls"]), 0}, {kFirstText, 0}, {separator, 0}};
    if (is_for_pairs && type == "BertProcessing") {
      parts_.insert(parts_.end(), {{kSecondText, 1}, {separator, 1}});
    } else if (is_for_pairs) {
      parts_.insert(parts_.end(), {{separator, 0}, {kSecondText, 0}, {separator, 0}});
    }
    return;
  }
  if (type != "TemplateProcessing")
    return step["type"].Unsupported("TemplateProcessing, BertProcessing and RobertaProcessing");
  const std::vector<JsonField> parts = step[is_for_pairs ? "pair" : "single"].Items();
  for (const JsonField& part : parts) {
    if (const JsonField text = part["Sequence"]) {
      parts_.push_back(
          {text["id"].String() == "A" ? kFirstText : kSecondText, text["type_id"].Count()});
    } else {
      const JsonField name = part["SpecialToken"]["id"];
      const JsonField token = step["special_tokens"][name.String()];
      if (!token) name.MustBe("one of `special_tokens`");
      const int32_t type_id = part["SpecialToken"]["type_id"].Count();
      for (const JsonField& id : token["ids"].Items()) parts_.push_back({id.Count(), type_id});
    }
    if (std::max(parts.size(), parts_.size()) > kMaxParts)
      return part.Unsupported("templates of up to 64 parts");
  }
}

int64_t Template::special_tokens() const {
  return std::ranges::count_if(parts_, [](const Part& part) { return part.id >= 0; });
}

Encoding Template::Apply(std::span<const int32_t> first, std::span<const int32_t> second,
                         int64_t max_length) const {
  const auto room = static_cast<size_t>(max_length - special_tokens());
  std::span<const int32_t>& shorter = first.size() > second.size() ? second : first;
  std::span<const int32_t>& longer = first.size() > second.size() ? first : second;
  if (shorter.size() + longer.size() > room) {
    shorter = shorter.first(std::min(shorter.size(), room / 2));
    longer = longer.first(room - shorter.size());
  }
  Encoding encoding;
  for (const Part& part : parts_) {
    const std::span<const int32_t> ids = part.id == kFirstText    ? first
                                         : part.id == kSecondText ? second
                                                                  : std::span(&part.id, 1);
    encoding.ids.insert(encoding.ids.end(), ids.begin(), ids.end());
    encoding.type_ids.resize(encoding.ids.size(), part.type_id);
  }
  return encoding;
}

}  // namespace tensorweir::tokenizer
