// What the server learns of the machine's cards and drivers when it starts.
#include "evaluators/gpu/probe.h"

#include <fstream>

#include "evaluators/cpu/cpu_evaluator.h"
#include "evaluators/gpu/trial.h"
#include "evaluators/opencl/discovery.h"
#include "tests/evaluators/devices.h"

namespace tensorweir::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

// Stands for a driver that miscompiles one function.
class Miscompiler final : public Evaluator {
 public:
  explicit Miscompiler(ir::Fn wrong) : wrong_(wrong) {}

  DeviceInfo device() const override { return cpu_->device(); }
  absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(const ir::Call& call) override {
    ir::Call changed = call;
    if (auto* map = std::get_if<ir::Map>(&changed.primitive)) {
      for (ir::Map::Instruction& step : map->program)
        step.fn = step.fn == wrong_ ? ir::Fn::kNeg : step.fn;
    }
    return cpu_->Bind(changed);
  }

 private:
  const ir::Fn wrong_;
  const std::shared_ptr<Evaluator> cpu_ = MakeCpuEvaluator(1);
};

class Probe : public testing::Test {
 protected:
  ~Probe() override { fs::remove_all(folder_); }

  const std::shared_ptr<Evaluator> host_ = MakeCpuEvaluator(1);
  const fs::path folder_ =
      fs::path(testing::TempDir()) / absl::StrCat("probe-", std::random_device()());
};

TEST_F(Probe, PassesTheDeviceAndNamesAWrongResult) {
  Must(gpu::CheckResults(*SharedDevices()[0], *host_));
  Miscompiler wrong(ir::Fn::kLog1p);
  EXPECT_THAT(gpu::CheckResults(wrong, *host_),
              Fails(absl::StatusCode::kInternal, "a function of row sums: it gave"));
}

TEST_F(Probe, MeasuresOnceForEachIdentity) {
  const auto device = OpenDevice({.memory_bytes = 1 << 20});
  const auto launches_for = [&](std::string_view identity) {
    device->counters.launches = 0;
    device->rates.product_work_per_ns = 0;
    Must(gpu::MeasureRates(*device, folder_, identity));
    return device->counters.launches.load();
  };
  EXPECT_GT(launches_for("card"), 0);
  const double measured = device->rates.product_work_per_ns;
  ASSERT_GT(measured, 0);
  EXPECT_EQ(launches_for("card"), 0);
  EXPECT_NEAR(device->rates.product_work_per_ns / measured, 1, 1e-5);
  EXPECT_GT(launches_for("the same card with a new driver"), 0);
  EXPECT_EQ(device->counters.used_bytes, 0);
}

TEST_F(Probe, TunesOnceAndBuildsNothingAfterARestart) {
  // Returns how many programs it took to open the device and multiply large matrices.
  const auto start = [&] {
    const auto device =
        OpenDevice({.cache_dir = folder_,
                    .probes = true,
                    .tunes_cpus = true,
                    .adjust = [](gpu::Limits& limits) { limits.compute_units = 1; }});
    const ir::Call call = gpu::Product(250, 380, 70);
    const Tensor actual = Must(Must(gpu::Trial::Of(call, *device)).Result());
    EXPECT_TRUE(Match(actual, Must(Must(gpu::Trial::Of(call, *host_)).Result())));
    return std::pair(device->counters.programs_built.load(),
                     device->counters.programs_loaded.load());
  };
  const int64_t at_first = start().first;
  const auto [built, loaded] = start();
  EXPECT_EQ(built, 0);
  EXPECT_LE(loaded, at_first - 4);  // The tiles that lost are not tried again.
}

TEST_F(Probe, EachCandidateTileMultipliesRightly) {
  for (const gpu::RegisterTile tile : {gpu::RegisterTile{8, 4}, {4, 8}, {8, 2}}) {
    int asked = 0;
    const auto device = OpenDevice({.adjust = [&](gpu::Limits& limits) {
      limits.compute_units = 1;
      limits.tuned_tile = [&] { return ++asked, tile; };
    }});
    for (const ir::Call& call : {gpu::Product(20, 30, 40), gpu::Product(250, 380, 70)}) {
      const Tensor actual = Must(Must(gpu::Trial::Of(call, *device)).Result());
      EXPECT_TRUE(Match(actual, Must(Must(gpu::Trial::Of(call, *host_)).Result())));
    }
    EXPECT_EQ(asked, 1);  // A small product does not wait for tuning.
  }
}

TEST_F(Probe, NotesACardThatNoDriverOffers) {
  fs::create_directories(folder_);
  EXPECT_THAT(opencl::NoteCardsWithoutDriver(folder_, {}), ElementsAre());
  for (const char* node : {"nvidiactl", "kfd"}) std::ofstream(folder_ / node).close();
  EXPECT_THAT(opencl::NoteCardsWithoutDriver(folder_, Strings{"Advanced Micro Devices, Inc."}),
              ElementsAre(HasSubstr("libnvidia-opencl.so.1")));
  EXPECT_THAT(opencl::NoteCardsWithoutDriver(folder_, Strings{"NVIDIA Corporation"}),
              ElementsAre(HasSubstr("ROCm")));
}

}  // namespace
}  // namespace tensorweir::test
