#include "core/data/class_labels.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

constexpr size_t kMaxClasses = 100'000;
constexpr size_t kMaxNameBytes = 1024;

std::optional<double> AsNumber(std::string_view name) {
  double number = 0;
  return absl::SimpleAtod(name, &number) && std::isfinite(number) ? std::optional(number)
                                                                  : std::nullopt;
}

// Returns a label without what spreadsheets and data frames add to some of a column's cells: more
// spaces, or the ".0" of a whole number.
std::string PlainName(std::string_view cell) {
  std::string name = absl::StrReplaceAll(cell, {{"\u00A0", " "}});
  absl::RemoveExtraAsciiWhitespace(&name);
  static const LazyRE2 kWholeNumber = {R"((-?\d+)\.0+)"};
  std::string digits;
  return RE2::FullMatch(name, *kWholeNumber, &digits) ? digits : name;
}

}  // namespace

ClassLabels::ClassLabels(const std::vector<std::string>& classes)
    : is_given_(!classes.empty()), classes_(classes) {
  for (int64_t i = 0; i < std::ssize(classes); ++i) {
    numbers_.try_emplace(classes[i], i);
    numbers_by_lower_case_.try_emplace(absl::AsciiStrToLower(PlainName(classes[i])), i);
  }
}

absl::StatusOr<int64_t> ClassLabels::NumberOf(std::string_view cell) {
  if (const auto found = numbers_.find(cell); found != numbers_.end()) return found->second;
  const std::string name = PlainName(cell);
  if (const auto found = numbers_.find(name); found != numbers_.end()) return found->second;
  const auto [like, is_new] =
      numbers_by_lower_case_.try_emplace(absl::AsciiStrToLower(name), classes_.size());
  if (is_given_) {
    if (is_new) return InvalidArgument(Quote(name), " is none of the classes that were listed");
    return like->second;
  }
  if (!is_new) {
    return InvalidArgument("the labels ", Quote(classes_[like->second]), " and ", Quote(name),
                           " differ only in letter case; list the classes with --class, which ",
                           "takes them for one unless both are listed");
  }
  if (const std::optional<double> number = AsNumber(name);
      number && *number != std::trunc(*number)) {
    return InvalidArgument("the label ", Quote(name), " has a fraction; pass --regression to ",
                           "predict numbers, or list the classes with --class");
  }
  if (name.size() > kMaxNameBytes || AsText(name) != name)
    return InvalidArgument("the label ", Quote(name), " is not UTF-8, or has over 1 KiB");
  if (classes_.size() == kMaxClasses)
    return InvalidArgument("there are over ", kMaxClasses, " classes; is this the right column?");
  RETURN_IF_ERROR(charge_.Add(3 * (std::ssize(name) + SizeOf(DType::kString))));
  classes_.emplace_back(name);
  return numbers_[name] = like->second;
}

absl::Status ClassLabels::Add(std::string_view name) {
  ASSIGN_OR_RETURN(labels_.emplace_back(), NumberOf(name));
  return charge_.Add(2 * sizeof(int64_t));
}

absl::Status ClassLabels::Finish(Examples& examples) && {
  examples.dataset.rows = std::ssize(labels_);
  examples.dataset.columns[kLabelsColumn] = Tensor::Of<int64_t>({std::ssize(labels_)}, labels_);
  examples.classes = classes_;
  if (is_given_) return absl::OkStatus();
  std::ranges::sort(classes_);
  if (std::ranges::all_of(classes_,
                          [](const std::string& name) { return AsNumber(name).has_value(); }))
    std::ranges::stable_sort(classes_, {}, [](const std::string& name) { return AsNumber(name); });
  return Renumber(classes_, examples);
}

}  // namespace tensorweir
