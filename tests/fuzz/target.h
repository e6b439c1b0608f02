// The parsers, as functions of any bytes. They serve libFuzzer and mutation_test alike.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/files/files.h"
#include "core/runtime/session.h"

namespace tensorweir::fuzz {

using Seeds = std::vector<std::string>;

// A parser must return for any input, and never with INTERNAL.
struct Parser {
  absl::Status (*parse)(std::string_view input);
  Seeds (*seeds)();  // Returns inputs that the parser accepts.
};

// Groups related parsers. The first byte of an input chooses among them.
struct Target {
  // Returns the targets by name. It also lowers the limits, so that no valid input is slow.
  static const std::map<std::string, Target>& All();

  absl::Status Parse(std::string_view input) const;
  Seeds MakeSeeds() const;

  std::vector<Parser> parsers;
};

Target CheckpointTarget();
Target DataFileTarget();
Target GraphTarget();
Target HuggingFaceTarget();
Target InferenceTarget();
Target ModelFileTarget();
Target OnnxTarget();
Target RecordFileTarget();
Target ValueTarget();

// Returns the process's own folder, which inputs overwrite.
const std::string& ScratchFolder();
const Files& Scratch();
void Put(const std::string& name, std::string_view bytes);

std::unique_ptr<Session> NewSession();
// Runs the last few nodes. Their failures are the graph's own business, unless they are INTERNAL.
absl::Status Exercise(Session& session);

}  // namespace tensorweir::fuzz
