// A device's memory, queue and programs, and what is left after a failure.
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include "evaluators/gpu/program_file.h"
#include "tests/evaluators/devices.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

namespace fs = std::filesystem;
using absl::StatusCode;

Tensor Counting(int64_t size) {
  Tensor tensor = Must(Tensor::Allocate({DType::kFloat32, {size}}));
  std::ranges::copy(std::views::iota(0, static_cast<int>(size)),
                    tensor.mutable_elements<float>().begin());
  return tensor;
}

TEST(Transfers, OfAnySizeGoThereAcrossAndBack) {
  for (const int64_t size : {0, 1, 5000, 1 << 20, (3 << 20) + 1}) {
    Tensor value = Counting(size);
    for (const auto& device : SharedDevices()) value = Must(value.In(device->device().memory));
    EXPECT_TRUE(Match(Must(value.In(nullptr)), Counting(size), 0)) << size;
  }
}

TEST(Transfers, InBothDirectionsAtOnceDoNotDeadlock) {
  const auto bounce = [](int first) {
    Tensor value = Counting(100 + first);
    for (int i = 0; i < 200; ++i)
      value = Must(value.In(SharedDevices()[(first + i) % 2]->device().memory));
    return Match(Must(value.In(nullptr)), Counting(100 + first), 0);
  };
  std::vector<std::future<testing::AssertionResult>> threads;
  for (int i = 0; i < 4; ++i) threads.push_back(std::async(std::launch::async, bounce, i));
  for (auto& thread : threads) EXPECT_TRUE(thread.get());
}

TEST(Failure, OfMemoryOrAnIndexFreesWhatItTookAndLeavesVariablesWhole) {
  const auto device = OpenDevice({.memory_bytes = 1 << 20});
  {
    Harness h({device}, PreferOpenCl());
    const Expr small = h.Variable(Floats({2}, {1, 2}));
    const Expr large = h.Variable(Counting(150'000));  // It fits, but not beside its next value.
    const Expr index = h.Input(Int32s({1}, {1}));
    const Expr picked = Op("GatherV2", {Read(small), index, h.builder().Scalar(DType::kInt32, 0)});
    const Expr grow_small = Op("AssignVariableOp", {small, Read(small) + picked});
    const Expr grow_large = Op("AssignVariableOp", {large, Read(large) + picked});
    Must(h.Run({}, {grow_small}));

    h.Feed(index, Int32s({1}, {2}));  // The last feed goes, and its copy on the device with it.
    const int64_t used = device->counters.used_bytes;
    EXPECT_THAT(h.Run({}, {grow_small}), IsInvalid("2"));
    EXPECT_EQ(device->counters.used_bytes, used);

    h.Feed(index, Int32s({1}, {0}));
    EXPECT_THAT(h.Run({}, {grow_small, grow_large}),
                Fails(StatusCode::kResourceExhausted, "/device:GPU:0: cannot allocate"));
    EXPECT_EQ(device->counters.used_bytes, used);
    EXPECT_EQ(h.Values(Read(small)), (Doubles{3, 4}));
    EXPECT_TRUE(Match(h.Fetch(Read(large)), Counting(150'000), 0));

    Must(h.Run({}, {grow_small}));
    EXPECT_EQ(h.Values(Read(small)), (Doubles{6, 7}));
  }
  EXPECT_EQ(device->counters.used_bytes, 0);
}

TEST(Failure, OfABuildRefusesThatRequestBeforeItsFirstStep) {
  // Every kernel states its size of group, and no compiler takes this one.
  Harness h({OpenDevice({.adjust = [](gpu::Limits& limits) { limits.group_size = -1; }})}, {});
  const Expr v = h.Variable(Floats({2}, {1, 2}));
  const Expr bad = h.On(kGpu, [&] { return -h.Input(Floats({2}, {0, 0})); });
  const Expr write = Op("AssignAddVariableOp", {v, Read(v)});
  EXPECT_THAT(h.Run({h.After({write}, bad)}), Fails(StatusCode::kInternal, "could not build"));
  EXPECT_EQ(h.Values(Read(v)), (Doubles{1, 2}));
}

TEST(Queue, AnEndlessLoopStopsAtItsDeadline) {
  Script s(R"(
      def more(i: INT32, x: FLOAT) -> (yes: BOOL)
        yes = Equal(i, i)
      end
      def step(i: INT32, x: FLOAT) -> (i: INT32, y: FLOAT)
        y = Neg(x)
      end
      i = Placeholder() dtype={type: DT_INT32}
      x = Placeholder() dtype={type: DT_FLOAT}
      once = Neg(x)
      loop = While(i, x) cond={func {name: "more"}} body={func {name: "step"}})",
           SharedDevices(), PreferOpenCl());
  const Script::Feeds feeds = {{"i", Int(0)}, {"x", Floats({2}, {1, 2})}};
  EXPECT_EQ(s.Values("once", feeds), (Doubles{-1, -2}));
  EXPECT_THAT(
      s.Run({"loop:1"}, feeds, {}, {StopToken::Clock::now() + std::chrono::milliseconds(200)}),
      Fails(StatusCode::kDeadlineExceeded, ""));
  EXPECT_EQ(s.Values("once", feeds), (Doubles{-1, -2}));
}

TEST(Queue, ALongKernelStopsBetweenItsPieces) {
  const auto device = OpenDevice({.adjust = [](gpu::Limits& limits) {
    limits.compute_units = 1;
    limits.piece_cost = 1000;
  }});
  Harness h({device}, PreferOpenCl());
  const Expr y = Op("Tanh", {h.Input(Counting(4'000'000))});
  h.Fetch(y);
  const int64_t pieces = device->counters.launches;
  ASSERT_GT(pieces, 100);
  std::atomic<bool> cancelled = false;
  const std::jthread canceller([&] {
    while (device->counters.launches == pieces) std::this_thread::yield();
    cancelled = true;
  });
  EXPECT_THAT(h.Run({y}, {}, {.cancelled = &cancelled}), Fails(StatusCode::kCancelled, ""));
  EXPECT_LT(device->counters.launches, 2 * pieces);
}

TEST(Queue, ClientsShareADeviceAndAVariable) {
  Script s(R"(
      x = Placeholder() dtype={type: DT_FLOAT}
      v = VariableV2() dtype={type: DT_FLOAT} shape={shape {dim {size: 2}}}
      init = Assign(v, x)
      add = AssignAdd(v, x)
      own = Neg(x))",
           SharedDevices(), PreferOpenCl());
  Must(s.Run({"init"}, {{"x", Floats({2}, {0, 0})}}));
  std::vector<std::future<void>> clients;
  for (const double id : {1, 2, 3, 4}) {
    clients.push_back(std::async(std::launch::async, [&s, id] {
      for (int i = 0; i < 50; ++i) {
        const Script::Feeds feeds = {{"x", Floats({2}, {id, 1})}};
        EXPECT_EQ(s.Values("own", feeds), (Doubles{-id, -1}));
        Must(s.Run({"add"}, feeds));
      }
    }));
  }
  for (auto& client : clients) client.get();
  EXPECT_EQ(s.Values("v"), (Doubles{500, 200}));
}

class ProgramsOnDisk : public testing::Test {
 protected:
  ~ProgramsOnDisk() override { fs::remove_all(folder_); }

  // How many programs a new evaluator built and loaded, to negate vectors of two sizes.
  std::pair<int64_t, int64_t> Negate(const fs::path& cache) {
    const auto device = OpenDevice({.cache_dir = cache});
    Harness h({device}, PreferOpenCl());
    EXPECT_EQ(h.Values(-h.Input(Floats({1}, {1}))), Doubles{-1});
    EXPECT_EQ(h.Values(-h.Input(Floats({2}, {1, 2}))), (Doubles{-1, -2}));
    return {device->counters.programs_built, device->counters.programs_loaded};
  }

  const fs::path folder_ =
      fs::path(testing::TempDir()) / absl::StrCat("programs-", std::random_device()());
};

TEST_F(ProgramsOnDisk, AreBuiltOnceAndAgainIfDamaged) {
  EXPECT_THAT(Negate(folder_), testing::Pair(1, 0));
  EXPECT_THAT(Negate(folder_), testing::Pair(0, 1));
  const fs::path file = *fs::directory_iterator(folder_);
  fs::resize_file(file, fs::file_size(file) - 1);
  EXPECT_THAT(Negate(folder_), testing::Pair(1, 0));
  EXPECT_THAT(Negate(folder_), testing::Pair(0, 1));
  EXPECT_THAT(Negate(file / "not_a_folder"), testing::Pair(1, 0));
}

TEST_F(ProgramsOnDisk, OfFormatOneAreRead) {
  fs::create_directories(folder_);
  std::ofstream(folder_ / "8a90aba9-3.program") << "tensorweir program 1 2934339670 3\nkeybinary";
  EXPECT_EQ(gpu::ReadProgram(folder_, "key"), "binary");
  EXPECT_EQ(gpu::ReadProgram(folder_, "other"), std::nullopt);
}

TEST_F(ProgramsOnDisk, GoWhenUsedLongestAgoAndOtherFilesStay) {
  const std::string binary(1000, 'x');
  for (const char* key : {"old", "used"}) Must(gpu::WriteProgram(folder_, key, binary));
  std::ofstream(folder_ / "notes.txt") << binary;
  for (const fs::path& file : fs::directory_iterator(folder_))
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  EXPECT_EQ(gpu::ReadProgram(folder_, "used"), binary);
  gpu::TrimPrograms(folder_, 1500);
  EXPECT_EQ(gpu::ReadProgram(folder_, "old"), std::nullopt);
  EXPECT_EQ(gpu::ReadProgram(folder_, "used"), binary);
  EXPECT_TRUE(fs::exists(folder_ / "notes.txt"));
}

}  // namespace
}  // namespace tensorweir::test
