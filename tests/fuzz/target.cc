#include "tests/fuzz/target.h"

#include <filesystem>
#include <fstream>

#include "evaluators/cpu/cpu_evaluator.h"
#include "tests/support/status.h"

namespace tensorweir::fuzz {

const std::map<std::string, Target>& Target::All() {
  limits.tensor_bytes = 64 << 10;
  limits.nodes = 5000;
  limits.call_depth = 50;
  static const std::map<std::string, Target> all = {{"checkpoints", CheckpointTarget()},
                                                    {"data_files", DataFileTarget()},
                                                    {"graphs", GraphTarget()},
                                                    {"huggingface", HuggingFaceTarget()},
                                                    {"inference", InferenceTarget()},
                                                    {"model_files", ModelFileTarget()},
                                                    {"onnx", OnnxTarget()},
                                                    {"record_files", RecordFileTarget()},
                                                    {"values", ValueTarget()}};
  return all;
}

absl::Status Target::Parse(std::string_view input) const {
  if (input.empty()) return InvalidArgument("no parser is chosen");
  static Account& account = Account::Open({.host_bytes = 256 << 20});
  const Account::Scope payer(account);
  return parsers[static_cast<uint8_t>(input[0]) % parsers.size()].parse(input.substr(1));
}

Seeds Target::MakeSeeds() const {
  Seeds seeds;
  for (size_t i = 0; i < parsers.size(); ++i) {
    for (const std::string& seed : parsers[i].seeds()) seeds.push_back(static_cast<char>(i) + seed);
  }
  return seeds;
}

const std::string& ScratchFolder() {
  static const auto folder = test::Must(TemporaryFolder::Make());
  return folder->path();
}

const Files& Scratch() {
  static const Files files(ScratchFolder());
  return files;
}

void Put(const std::string& name, std::string_view bytes) {
  Scratch().Remove(name);  // Truncating would wait for the disk.
  const std::filesystem::path path = JoinPath(ScratchFolder(), name);
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path) << bytes;
}

std::unique_ptr<Session> NewSession() {
  static const Evaluators evaluators = {MakeCpuEvaluator(1)};
  return std::make_unique<Session>(evaluators, CompileOptions());
}

absl::Status Exercise(Session& session) {
  constexpr int kRuns = 3;
  const std::vector<const Node*> nodes = session.graph().nodes();
  for (const Node* node : nodes | std::views::reverse | std::views::take(kRuns)) {
    RunRequest request;
    (node->outputs.empty() ? request.targets : request.fetches).push_back(node->name);
    const StopToken soon{StopToken::Clock::now() + std::chrono::milliseconds(50)};
    const absl::Status status = session.Run(request, soon).status();
    if (absl::IsInternal(status)) return status;
  }
  return absl::OkStatus();
}

}  // namespace tensorweir::fuzz
