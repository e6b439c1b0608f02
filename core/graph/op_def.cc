#include "core/graph/op_def.h"

#include <algorithm>

#include "absl/log/absl_check.h"
#include "absl/strings/str_split.h"

namespace tensorweir {
namespace {

DType ParseDType(std::string_view word) {
  for (DType type : kAllTypes.members()) {
    if (DTypeName(type) == word) return type;
  }
  return DType::kInvalid;
}

// Parses the arguments between the first pair of parentheses.
std::vector<ArgDef> ParseArgs(std::string_view text, OpDef& op) {
  std::vector<ArgDef> args;
  if (text.empty()) return args;
  text = text.substr(text.find('(') + 1);
  for (std::string_view item :
       absl::StrSplit(text.substr(0, text.find(')')), ',', absl::SkipEmpty())) {
    const std::vector<std::string_view> words =
        absl::StrSplit(item, absl::ByAnyChar(": *"), absl::SkipEmpty());
    ArgDef arg{.name = std::string(words.front()), .type = ParseDType(words.back())};
    for (size_t i = 1; i + 1 < words.size(); ++i) {
      if (words[i] == "const") {
        arg.is_constant = true;
      } else if (words[i] == "ref") {
        arg.is_ref = true;
      } else {
        if (op.FindAttr(words[i]) < 0) op.Required<int64_t>(std::string(words[i])).AtLeast(1);
        arg.count_attr = op.FindAttr(words[i]);
      }
    }
    if (arg.type == DType::kInvalid) {
      arg.type_attr = op.FindAttr(words.back());
      ABSL_CHECK(arg.type_attr >= 0) << op.signature << " does not declare " << words.back();
    }
    args.push_back(std::move(arg));
  }
  return args;
}

}  // namespace

OpDef& OpDef::Summary(std::string text) {
  summary = std::move(text);
  return *this;
}

OpDef& OpDef::Type(std::string name, DTypeSet accepted, DType fallback) {
  attrs.push_back({std::move(name), fallback, fallback != DType::kInvalid, accepted});
  return *this;
}

OpDef& OpDef::TypeList(std::string name, DTypeSet accepted) {
  attrs.push_back({std::move(name), std::vector<DType>(), false, accepted});
  return *this;
}

OpDef& OpDef::Optional(std::string name, Attr fallback) {
  attrs.push_back({std::move(name), std::move(fallback), true});
  return *this;
}

OpDef& OpDef::OneOf(std::vector<std::string> choices) {
  attrs.back().choices = std::move(choices);
  return *this;
}

OpDef& OpDef::AtLeast(int64_t minimum) {
  attrs.back().minimum = minimum;
  return *this;
}

OpDef& OpDef::InferredBy(TypeRule rule) {
  inferred_attr = static_cast<int>(attrs.size()) - 1;
  infer_type = std::move(rule);
  return *this;
}

OpDef& OpDef::Has(Effect value) {
  effect = value;
  return *this;
}

OpDef& OpDef::Shape(ShapeRule rule) {
  shape = std::move(rule);
  return *this;
}

OpDef& OpDef::Lower(LowerRule rule) {
  lower = std::move(rule);
  return *this;
}

OpDef& OpDef::PassesThrough() {
  passes_through = true;
  return *this;
}

OpDef& OpDef::PassesReferences() {
  passes_references = true;
  return PassesThrough();
}

OpDef& OpDef::ControlsFlow(Flow role) {
  flow = role;
  return *this;
}

OpDef& OpDef::TakesObjects() {
  takes_objects = true;
  return *this;
}

OpDef& OpDef::NamesVariable() {
  names_variable = true;
  return Has(Effect::kReads);
}

OpDef& OpDef::ChecksFeeds() {
  checks_feeds = true;
  return *this;
}

OpDef& OpDef::Waits() {
  waits = true;
  return *this;
}

OpDef& OpDef::MustBeFed() {
  must_be_fed = true;
  return *this;
}

OpDef& OpDef::Prints() {
  prints = true;
  return *this;
}

OpDef& OpDef::CallsDirectly() {
  calls_directly = true;
  return *this;
}

OpDef& OpDef::StartsCollective() {
  starts_collective = true;
  return *this;
}

OpDef& OpDef::AdvancesIterator() {
  advances_iterator = true;
  return TakesObjects().Waits().Has(Effect::kReads);
}

OpDef& OpDef::Batches(BatchingRule rule) {
  batching = rule;
  return *this;
}

OpDef& OpDef::Gradient(GradientRule rule) {
  gradient = std::move(rule);
  return *this;
}

OpDef& OpDef::PassesGradient() {
  passes_gradient = true;
  return *this;
}

OpDef& OpDef::Expands(ExpandRule rule) {
  expand = std::move(rule);
  return *this;
}

OpDef& OpDef::NoGradient() {
  stops_gradient = true;
  return Gradient([](Backprop&) {});
}

void OpDef::Finish() {
  const std::pair<std::string_view, std::string_view> sides = absl::StrSplit(signature, "->");
  name = signature.substr(0, signature.find('('));
  inputs = ParseArgs(sides.first, *this);
  outputs = ParseArgs(sides.second, *this);
  calls_functions = std::ranges::any_of(attrs, [](const AttrDef& def) {
    return kAttrKindNames[def.value.index()].find("func") != std::string_view::npos;
  });
  ABSL_CHECK(passes_through || expand || (shape && (lower || flow != Flow::kNone)))
      << name << " lacks a shape rule or a lowering";
}

int OpDef::FindAttr(std::string_view attr_name) const {
  const auto found = std::ranges::find(attrs, attr_name, &AttrDef::name);
  return found == attrs.end() ? -1 : static_cast<int>(found - attrs.begin());
}

}  // namespace tensorweir
