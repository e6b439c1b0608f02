// Runs the target that FUZZ_TARGET names under libFuzzer, or else lists them all.
#include <cstdint>
#include <fstream>
#include <iostream>

#include "tests/fuzz/target.h"

namespace {

// libFuzzer has no use for GCC's callback at each branch, but reads any counters in this section.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] uint8_t counters[1 << 18];

const tensorweir::fuzz::Target* chosen = nullptr;

int Try(const uint8_t* data, size_t size) {
  const absl::Status status = chosen->Parse({reinterpret_cast<const char*>(data), size});
  if (!absl::IsInternal(status)) return 0;
  std::cerr << status << '\n';
  std::abort();
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): their names are given.
extern "C" {

int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*callback)(const uint8_t*, size_t));

[[gnu::no_sanitize("address", "undefined")]] void __wrap___sanitizer_cov_trace_pc() {
  ++counters[reinterpret_cast<uintptr_t>(__builtin_return_address(0)) / 4 % sizeof(counters)];
}
void __sanitizer_cov_trace_cmpf(float, float) {}
void __sanitizer_cov_trace_cmpd(double, double) {}
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

int main(int argc, char** argv) {
  const auto& targets = tensorweir::fuzz::Target::All();
  const auto found =
      targets.find(std::string(absl::NullSafeStringView(std::getenv("FUZZ_TARGET"))));
  if (found == targets.end()) {
    for (const auto& [name, target] : targets) std::cout << name << '\n';
    return argc > 1 ? 1 : 0;
  }
  chosen = &found->second;
  // The last argument is the corpus, or else a file to replay, in which nothing can be made.
  int count = 0;
  for (const std::string& seed : chosen->MakeSeeds())
    std::ofstream(absl::StrCat(argv[argc - 1], "/seed-", count++)) << seed;
  return LLVMFuzzerRunDriver(&argc, &argv, Try);
}
