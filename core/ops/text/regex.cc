// Matching and replacing with RE2's regular expressions, each search of which takes linear time.

#include "core/ops/text/each_string.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

using Pattern = std::shared_ptr<const RE2>;

absl::StatusOr<Pattern> Compile(std::string_view text) {
  auto pattern = std::make_shared<const RE2>(text, RE2::Quiet);
  REQUIRE(pattern->ok(), "the pattern is invalid: ", Quote(pattern->error()));
  return pattern;
}

// Returns a lowering that compiles the pattern once if it is an attribute, and else at each run.
OpDef::LowerRule WithPattern(absl::Status (*function)(HostCall&, const RE2&)) {
  return [function](Lowering& l) -> absl::Status {
    if (l.num_inputs() == 1) {
      ASSIGN_OR_RETURN(const Pattern pattern, Compile(l.attr<std::string>("pattern")));
      return l.Compute([=](HostCall& call) { return function(call, *pattern); });
    }
    return l.Compute([function](HostCall& call) -> absl::Status {
      ASSIGN_OR_RETURN(const Pattern pattern, Compile(call.tensor(1).elements<std::string>()[0]));
      return function(call, *pattern);
    });
  };
}

absl::Status Match(HostCall& call, const RE2& pattern) {
  return MapStrings<bool>(call,
                          [&](const std::string& text) { return RE2::FullMatch(text, pattern); });
}

// This gives what RE2::GlobalReplace does. That one cannot be stopped, though all its searches may
// take quadratic time, and it has no limit on what it makes.
void ReplaceIn(std::string_view text, const RE2& pattern, std::string_view rewrite, bool all,
               std::string& result) {
  std::array<std::string_view, 10> groups;
  const int count = RE2::MaxSubmatch(rewrite) + 1;
  size_t copied = 0;
  const char* last_end = nullptr;
  for (size_t from = 0; from <= text.size();) {
    Pacer::Count(Pacer::kLookup + static_cast<int64_t>(text.size() - from));
    if (!pattern.Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), count)) break;
    const std::string_view match = groups[0];
    if (match.empty() && match.data() == last_end) {
      // An empty match right after another does not count, so the search moves on by a character.
      for (++from; from < text.size() && (text[from] & 0xC0) == 0x80;) ++from;
      continue;
    }
    ir::AppendText(text.substr(copied, match.data() - text.data() - copied), result);
    for (size_t i = 0; i < rewrite.size(); ++i) {
      const bool is_escape = rewrite[i] == '\\';
      if (is_escape) ++i;
      const bool is_group = is_escape && rewrite[i] != '\\';
      ir::AppendText(is_group ? groups[rewrite[i] - '0'] : rewrite.substr(i, 1), result);
    }
    Pacer::Count(std::ssize(rewrite));
    last_end = match.data() + match.size();
    copied = from = last_end - text.data();
    if (!all || !ir::TextAllowance::Spend(0)) break;
  }
  ir::AppendText(text.substr(copied), result);
}

absl::Status Replace(HostCall& call, const RE2& pattern) {
  const std::string& rewrite = call.inputs.size() == 1 ? call.attr<std::string>("rewrite")
                                                       : call.tensor(2).elements<std::string>()[0];
  std::string error;
  REQUIRE(pattern.CheckRewriteString(rewrite, &error), "the rewrite is invalid: ", Quote(error));
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(call.tensor(0).shape()));
  const bool all = call.attr<bool>("replace_global");
  for (auto next = result.mutable_elements<std::string>().begin();
       const std::string& text : call.tensor(0).elements<std::string>())
    ReplaceIn(text, pattern, rewrite, all, *next++);
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  const auto add = [&](const std::string& signature,
                       absl::Status (*function)(HostCall&, const RE2&)) -> OpDef& {
    OpDef& op = ops.Add(signature)
                    .Shape([](ShapeContext& c) -> absl::Status {
                      for (int i = 1; i < c.num_inputs(); ++i) RETURN_IF_ERROR(c.RequireRank(i, 0));
                      return SameAsInput(c);
                    })
                    .Lower(WithPattern(function))
                    .Batches(kFirstInput);
    if (signature.starts_with("Static")) op.Required<std::string>("pattern");
    if (function == Match) return op.Summary("Whether an RE2 pattern matches all of each string.");
    return op.Summary("Replaces the matches of an RE2 pattern. \\1 to \\9 stand for its groups.")
        .Optional("replace_global", true);
  };
  add("StaticRegexFullMatch(input: string) -> (output: bool)", Match);
  add("RegexFullMatch(input: string, pattern: string) -> (output: bool)", Match);
  add("StaticRegexReplace(input: string) -> (output: string)", Replace)
      .Required<std::string>("rewrite");
  add("RegexReplace(input: string, pattern: string, rewrite: string) -> (output: string)", Replace);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
