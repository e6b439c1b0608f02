#include "base/errors.h"

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "utf8_validity.h"

namespace tensorweir {
namespace {

constexpr std::string_view kNodePayload = "tensorweir/node";
constexpr size_t kMaxQuotedBytes = 256;

std::string Escape(std::string_view text) {
  if (text.size() <= kMaxQuotedBytes) return absl::Utf8SafeCEscape(text);
  // The cut may split a character, so nothing but ASCII is let through.
  return absl::CEscape(text.substr(0, kMaxQuotedBytes)) + "...";
}

}  // namespace

std::string Quote(std::string_view text) { return absl::StrCat("'", Escape(text), "'"); }

std::string AsText(std::string_view text) {
  return utf8_range::IsStructurallyValid(text) ? std::string(text) : absl::CHexEscape(text);
}

absl::Status WithContext(const absl::Status& status, std::string_view context) {
  if (status.ok()) return status;
  absl::Status result(status.code(), absl::StrCat(context, ": ", status.message()));
  if (auto node = status.GetPayload(kNodePayload)) result.SetPayload(kNodePayload, *node);
  return result;
}

absl::Status WithNodeContext(const absl::Status& status, std::string_view name,
                             std::string_view op) {
  if (status.ok() || FailedNodeOf(status)) return status;
  absl::Status result =
      WithContext(status, absl::StrCat("node ", Quote(name), " (", Escape(op), ")"));
  result.SetPayload(kNodePayload, absl::Cord(name));
  return result;
}

std::optional<std::string> FailedNodeOf(const absl::Status& status) {
  if (auto node = status.GetPayload(kNodePayload)) return std::string(*node);
  return std::nullopt;
}

}  // namespace tensorweir
