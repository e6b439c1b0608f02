// Parallel loops that are stopped, that run out of memory, and that share the pool.
#include <latch>
#include <set>

#include "evaluators/cpu/thread_pool.h"
#include "kernels/cpu/kernels.h"
#include "tests/support/harness.h"

namespace tensorweir::test {
namespace {

using absl::StatusCode;
using ir::KernelTask;

constexpr double kLarge = 1e9;

TEST(KernelContext, CoversEachItemOnce) {
  const auto pool = MakeThreadPool(4);
  for (const int threads : {1, 2, 4}) {
    for (const double cost : {1.0, 2e5, 3e6, kLarge}) {
      std::vector<int> visits(1001);
      Must(ir::KernelContext{pool.get(), threads}.ParallelFor(
          std::ssize(visits), cost, [&](int64_t first, int64_t last) {
            for (int64_t i = first; i < last; ++i) ++visits[i];
          }));
      EXPECT_THAT(visits, testing::Each(1));
    }
  }
}

TEST(KernelContext, AFailedAllocationOnAnyThreadWaitsForTheOthers) {
  const auto pool = MakeThreadPool(2);
  const std::thread::id caller = std::this_thread::get_id();
  for (const bool fails_on_caller : {true, false}) {
    std::latch both(2);
    bool has_ended = false;
    const auto body = [&](KernelTask&) {
      both.arrive_and_wait();
      if ((std::this_thread::get_id() == caller) == fails_on_caller) throw std::bad_alloc();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
      has_ended = true;
    };
    EXPECT_EQ((ir::KernelContext{pool.get(), 2}.RunTasks(2, kLarge, 0, body)).code(),
              StatusCode::kResourceExhausted);
    EXPECT_TRUE(has_ended);
    // A helper that is just leaving would miss the next job, which here must have two threads.
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

TEST(KernelContext, LargeScratchMemoryCountsAgainstTheCaller) {
  Account& account = Account::Open({.host_bytes = 5 << 20});
  const Account::Scope payer(account);
  const auto check = [&](KernelTask&) { EXPECT_EQ(account.used(Quota::kHost), 4 << 20); };
  EXPECT_TRUE(ir::KernelContext().RunTasks(1, 1, 4 << 20, check).ok());
  EXPECT_THAT(ir::KernelContext().RunTasks(1, 1, 8 << 20, check),
              Fails(StatusCode::kResourceExhausted, "quota"));
  EXPECT_EQ(account.used(Quota::kHost), 0);
}

TEST(KernelContext, StopsBetweenSlices) {
  std::atomic<bool> cancelled = false;
  const StopToken stop{.cancelled = &cancelled};
  int64_t done = 0;
  const absl::Status status =
      ir::KernelContext{.stop = &stop}.ParallelFor(1000, kLarge, [&](int64_t first, int64_t last) {
        done += last - first;
        cancelled = done >= 100;
      });
  EXPECT_EQ(status.code(), StatusCode::kCancelled);
  EXPECT_LT(done, 110);
}

TEST(ThreadPool, ServesSeveralJobsAtOnceWithTheThreadsThatEachAsksFor) {
  const auto pool = MakeThreadPool(4);
  // No task ends until both jobs have all their threads.
  std::latch all(2 + 3);
  const auto run = [&](int threads) {
    std::vector<std::thread::id> by_seat(threads);
    pool->Run(threads, threads, [&](int, int seat) {
      by_seat[seat] = std::this_thread::get_id();
      all.arrive_and_wait();
    });
    EXPECT_EQ(std::ssize(std::set(by_seat.begin(), by_seat.end())), threads);
  };
  const std::jthread other(run, 2);
  run(3);
}

TEST(ThreadPool, NeverGivesAJobMoreThreadsThanItAsksFor) {
  const auto pool = MakeThreadPool(8);
  pool->Run(64, 8, [](int, int) {});
  std::atomic<int> seats = 0;
  pool->Run(64, 2, [&](int, int seat) {
    seats |= 1 << seat;
    std::this_thread::yield();
  });
  EXPECT_LE(seats, 0b11);
}

// Each call is run as it is, and with a token that has stopped. Its inputs are zeros.
TEST(Kernels, EachLongOneStops) {
  const auto dense = [](DType dtype, const Dims& shape) {
    return View{dtype, Layout::Dense(shape)};
  };
  const auto matmul = [&](DType dtype, int64_t n) {
    const View square = dense(dtype, {n, n});
    return ir::Call{ir::MatMul(), {square, square}, {square}};
  };
  constexpr int64_t kMany = 5 << 20;
  const View list = dense(DType::kInt64, {kMany});
  const View column = dense(DType::kInt64, {1, kMany, 1});
  const View matrix = dense(DType::kFloat64, {1, 400, 400});
  const View image = dense(DType::kFloat32, {4, 32, 32, 32});
  const View square = dense(DType::kFloat32, {512, 512});
  const View numbers = dense(DType::kComplex64, {4096, 512});
  const View parts = dense(DType::kFloat32, {4096, 512});
  const auto operand = [&](int value, int row_axis) {
    return ir::Tiled::Operand{value, square, Layout(), row_axis};
  };
  const std::vector<ir::Call> calls = {
      {ir::Tiled{1,
                 512,
                 {{ir::MatMul(), {operand(0, 0), operand(0, -1)}, {operand(2, 0)}},
                  {ir::MatMul(), {operand(2, 0), operand(0, -1)}, {operand(1, 0)}}}},
       {square},
       {square}},
      matmul(DType::kFloat32, 512),
      matmul(DType::kFloat64, 256),
      matmul(DType::kInt64, 256),
      {ir::Pack(),
       {dense(DType::kFloat32, {4096, 1024})},
       {dense(DType::kFloat32, {16, 4096, 64})}},
      {ir::Iota(), {}, {list}},
      {ir::Copy{{list.layout}}, {list}, {list}},
      {ir::Scan{ir::Fn::kAdd}, {column}, {column}},
      {ir::ReduceColumns{ir::Reduction::kSum}, {column}, {dense(DType::kInt64, {1, 1})}},
      {ir::Gather(), {column, list}, {column}},
      {ir::Scatter(),
       {dense(DType::kInt64, {1, 1}), list, dense(DType::kInt64, {kMany, 1})},
       {dense(DType::kInt64, {1, 1})}},
      {ir::Sort(), {dense(DType::kInt64, {1, kMany})}, {dense(DType::kInt64, {1, 1})}},
      {ir::FirstOccurrence(), {list}, {list}},
      {ir::SplitComplex(), {numbers}, {parts, parts}},
      {ir::JoinComplex(), {parts, parts}, {numbers}},
      {ir::Fft{512, false}, {numbers}, {numbers}},
      {ir::Check{ir::Check::Test::kIsNonNegative}, {list}, {}},
      {ir::Random{ir::Random::Distribution::kBits}, {dense(DType::kUint64, {3})}, {list}},
      {ir::Decompose{ir::Decompose::Kind::kQr}, {matrix}, {matrix, matrix}},
      {ir::Convolution{
           .yields = ir::Convolution::Role::kResult, .strides = {1, 1}, .dilations = {1, 1}},
       {image, dense(DType::kFloat32, {1, 1, 32, 32})},
       {image}},
  };
  const auto pool = MakeThreadPool(2);
  const StopToken expired{.deadline = StopToken::Clock::now()};
  for (const ir::Call& call : calls) {
    SCOPED_TRACE(ir::NameOf(call.primitive));
    std::vector<std::vector<int64_t>> buffers;
    std::vector<void*> args;
    for (const auto* views : {&call.inputs, &call.outputs}) {
      for (const View& view : *views)
        args.push_back(buffers.emplace_back(view.layout.size()).data());
    }
    const auto kernel = Must(cpu::MakeKernel(call, 2));
    EXPECT_EQ(kernel->Run(args.data(), {pool.get(), 2, &expired}).code(),
              StatusCode::kDeadlineExceeded);
    EXPECT_EQ(kernel->Run(args.data(), {pool.get(), 2}), absl::OkStatus());
  }
}

}  // namespace
}  // namespace tensorweir::test
