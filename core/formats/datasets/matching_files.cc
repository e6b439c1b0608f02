// The names of the files that match patterns, from which `Dataset.list_files` starts.

#include <fnmatch.h>

#include "absl/strings/str_split.h"
#include "base/files/files.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Names = std::vector<std::string>;

// Adds the names that match. A wildcard does not match a slash.
absl::Status AddMatches(const Files& files, HostCall& call, std::string_view pattern,
                        Names& matches, Charge& charge) {
  RETURN_IF_ERROR(files.Check(pattern));
  // No folder above the first wildcard is listed, since it may be outside the data folder.
  const size_t fixed = pattern.substr(0, pattern.find_first_of("*?[\\")).rfind('/') + 1;
  Names found = {std::string(pattern.substr(0, fixed))};
  const Names parts = absl::StrSplit(pattern.substr(fixed), '/', absl::SkipEmpty());
  for (const std::string& part : parts) {
    for (const std::string& folder : std::exchange(found, {})) {
      RETURN_IF_ERROR(call.Pause(/*yield=*/false));
      if (!files.IsFolder(folder)) continue;
      ASSIGN_OR_RETURN(const Names names, files.List(folder));
      for (const std::string& name : names) {
        if (fnmatch(part.c_str(), name.c_str(), 0) != 0 || name.ends_with(OutputFile::kSuffix))
          continue;
        found.push_back(absl::StrCat(folder, name, &part == &parts.back() ? "" : "/"));
        RETURN_IF_ERROR(charge.Add(int64_t{sizeof(std::string)} + std::ssize(found.back())));
      }
    }
  }
  if (!parts.empty()) std::ranges::move(found, std::back_inserter(matches));
  return absl::OkStatus();
}

absl::Status LowerMatching(Lowering& l) {
  return l.Compute([&files = l.files()](HostCall& call) -> absl::Status {
    Names matches;
    Charge charge;
    for (const std::string& pattern : call.tensor(0).elements<std::string>())
      RETURN_IF_ERROR(AddMatches(files, call, pattern, matches, charge));
    std::ranges::sort(matches);
    ASSIGN_OR_RETURN(Tensor names, call.Allocate({std::ssize(matches)}));
    std::ranges::move(matches, names.mutable_elements<std::string>().begin());
    return absl::OkStatus();
  });
}

void Declare(OpRegistry& ops) {
  ops.Add("MatchingFiles(pattern: string) -> (filenames: string)")
      .Summary("The sorted names that match the patterns, which may have `*`, `?` and `[...]`.")
      .Has(Effect::kReads)
      .Waits()
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRankAtMost(0, 1));
        return c.SetShape(PartialShape::OfRank(1));
      })
      .Lower(LowerMatching);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
