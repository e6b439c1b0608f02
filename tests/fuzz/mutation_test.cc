// A quick, seeded slice of what tools/fuzz does at length.
#include <random>

#include "absl/log/globals.h"
#include "absl/strings/escaping.h"
#include "gtest/gtest.h"
#include "tests/fuzz/target.h"

namespace tensorweir::fuzz {
namespace {

// The first byte stays, since it chooses the parser.
std::string Mutated(std::string input, const std::string& other, std::mt19937& random) {
  constexpr std::string_view kPieces[] = {
      "-1", "0", "2147483648", "1e999", "\xFF\xFF\xFF\xFF\x7F", "[", "{", "\"", "\n", ",", " "};
  for (int edits = 1 + static_cast<int>(random() % 2); edits > 0 && input.size() > 1; --edits) {
    const size_t at = 1 + random() % (input.size() - 1);
    switch (random() % 6) {
      case 0:
        input.resize(at);
        break;
      case 1:
        input.replace(at, random() % 3, kPieces[random() % std::size(kPieces)]);
        break;
      case 2:
        input.replace(at, random() % 16, other.substr(random() % other.size(), random() % 16));
        break;
      default:
        input[at] = static_cast<char>(input[at] ^ (1 << random() % 8));
    }
  }
  return input;
}

class Fuzzing : public testing::TestWithParam<const char*> {};

TEST_P(Fuzzing, SeedsAreAcceptedAndDamagedOnesAreAcceptedOrRefused) {
  absl::SetMinLogLevel(absl::LogSeverityAtLeast::kFatal);  // Protobuf logs each bad string.
  const Target& target = Target::All().at(GetParam());
  const Seeds seeds = target.MakeSeeds();
  for (const std::string& seed : seeds)
    EXPECT_EQ(target.Parse(seed), absl::OkStatus()) << absl::CHexEscape(seed);
  constexpr int kTries = 2000;
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < kTries; ++i) {
    const std::string input =
        Mutated(seeds[i % seeds.size()], seeds[random() % seeds.size()], random);
    const absl::Status status = target.Parse(input);
    EXPECT_FALSE(absl::IsInternal(status)) << status << " for " << absl::CHexEscape(input);
    accepted += status.ok() ? 1 : 0;
  }
  EXPECT_GT(accepted, kTries / 50);
  EXPECT_LT(accepted, kTries * 9 / 10);
}

INSTANTIATE_TEST_SUITE_P(Each, Fuzzing,
                         testing::Values("checkpoints", "data_files", "graphs", "huggingface",
                                         "inference", "model_files", "onnx", "record_files",
                                         "values"),
                         [](const auto& named) { return named.param; });

}  // namespace
}  // namespace tensorweir::fuzz
