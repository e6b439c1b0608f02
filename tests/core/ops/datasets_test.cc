// What tf.data's iterators do when runs are stopped, refused memory, or share them. tests/interop
// compares their elements with TensorFlow's.
#include <future>

#include "absl/strings/substitute.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

// `pipeline` makes `data` of `numbers`, which counts from 0 up to the feed `count`.
std::string Pipeline(std::string_view pipeline) {
  return absl::Substitute(R"(
      def never(x: INT64) -> (no: BOOL)
        no = Less(x, x)
      end
      def same(x: INT64) -> (y: INT64)
        y = Identity(x)
      end
      def once(x: INT64) -> (one: VARIANT)
        one = TensorDataset(x)
      end
      def deeper(x: INT64) -> (flat: VARIANT)
        one = TensorDataset(x)
        flat = FlatMapDataset(one) f={func {name: "deeper"}}
      end
      def plus(x: INT64, v: RESOURCE) -> (y: INT64)
        read = ReadVariableOp(v) dtype={type: DT_INT64}
        y = AddV2(x, read)
      end
      def itself(x: INT64) -> (y: INT64)
        again = IteratorV2() shared_name={s: "iterator"}
        y = IteratorGetNext(again) output_types={list {type: DT_INT64}}
      end
      def other(x: INT64, it: RESOURCE) -> (y: INT64)
        y = IteratorGetNext(it) output_types={list {type: DT_INT64}}
      end
      count = Placeholder() dtype={type: DT_INT64}
      zero = Cast(0) DstT={type: DT_INT64}
      one = Cast(1) DstT={type: DT_INT64}
      seven = Cast(7) DstT={type: DT_INT64}
      forever = Cast(-1) DstT={type: DT_INT64}
      numbers = RangeDataset(zero, count, one)
      iterator = IteratorV2() shared_name={s: "iterator"}
      $0
      start = MakeIterator(data, iterator)
      next = IteratorGetNext(iterator) output_types={list {type: DT_INT64}})",
                          pipeline);
}

absl::Status Start(Script& s, int64_t count, const std::string& target = "start") {
  return s.Run({}, {{"count", Tensor::Of<int64_t>({}, {count})}}, {target}).status();
}

StopToken Within(std::chrono::microseconds time) { return {StopToken::Clock::now() + time}; }

// Takes all that is left, in runs whose deadlines begin at `patience` and double when one passes.
Doubles Rest(Script& s, std::chrono::microseconds patience = std::chrono::hours(1)) {
  Doubles all;
  for (std::chrono::microseconds time = patience;;) {
    const RunResult next = s.Run({"next"}, {}, {}, Within(time));
    if (absl::IsOutOfRange(next.status())) return all;
    time = next.ok() ? patience : 2 * time;
    if (absl::IsDeadlineExceeded(next.status())) continue;
    std::ranges::copy(ValuesOf(Must(next)[0]), std::back_inserter(all));
  }
}

TEST(Iterators, StopInAnEndlessSearch) {
  for (const char* search : {R"(data = FilterDataset(endless) predicate={func {name: "never"}})",
                             "data = SkipDataset(endless, count)",
                             "last = Sub(count, one)\ndata = ShardDataset(endless, count, last)"}) {
    Script s(Pipeline(absl::StrCat("endless = RepeatDataset(numbers, forever)\n", search)));
    Must(Start(s, INT64_MAX - 1));
    EXPECT_TRUE(absl::IsDeadlineExceeded(
        s.Run({"next"}, {}, {}, Within(std::chrono::milliseconds(10))).status()))
        << search;
  }
}

TEST(Iterators, LoseNothingToADeadline) {
  const std::string script = Pipeline(R"(
      mapped = MapDataset(numbers) f={func {name: "same"}}
      mixed = InterleaveDataset(mapped, seven, one) f={func {name: "once"}}
      shuffled = ShuffleDataset(mixed, seven, seven, seven)
      many = Cast(300) DstT={type: DT_INT64}
      data = BatchDataset(shuffled, many))");
  Script calm(script);
  Script hurried(script);
  Must(Start(calm, 3000));
  Must(Start(hurried, 3000));
  const Doubles expected = Rest(calm);
  EXPECT_EQ(expected.size(), 3000);
  EXPECT_EQ(Rest(hurried, std::chrono::microseconds(20)), expected);
}

TEST(Iterators, GiveEachElementToOneOfTheirClients) {
  Script s(Pipeline(R"(mapped = MapDataset(numbers) f={func {name: "same"}}
                       data = ShuffleDataset(mapped, seven, zero, zero))"));
  Must(Start(s, 2000));
  std::vector<std::future<Doubles>> clients;
  for (int i = 0; i < 4; ++i)
    clients.push_back(std::async(std::launch::async, [&] { return Rest(s); }));
  Doubles all;
  for (auto& client : clients) std::ranges::copy(client.get(), std::back_inserter(all));
  std::ranges::sort(all);
  Doubles expected(2000);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(all, expected);
}

TEST(Iterators, PayForTheirBuffersAndKeepThemWhenRefused) {
  Account& account = Account::Open({.host_bytes = 1 << 20});
  const Account::Scope payer(account);
  Script s(Pipeline("data = ShuffleDataset(numbers, count, seven, seven)"));
  Must(Start(s, 20'000));
  EXPECT_TRUE(IsOutOfMemory(s.Run({"next"}).status()));
  account.Amend({});
  EXPECT_EQ(Rest(s).size(), 20'000);
  EXPECT_LT(account.used(Quota::kHost), 1 << 19);
}

TEST(Iterators, LockTheVariablesOfADatasetThatCameLater) {
  Script s(Pipeline(R"(
      data = Identity(numbers)
      v = VarHandleOp() dtype={type: DT_INT64} shape={shape {}}
      set = AssignVariableOp(v, count)
      shifted = MapDataset(numbers, v) f={func {name: "plus"}}
      shift = MakeIterator(shifted, iterator))"));
  Must(Start(s, 3));
  EXPECT_EQ(Rest(s), (Doubles{0, 1, 2}));
  Must(Start(s, 10, "set"));
  Must(Start(s, 3, "shift"));
  EXPECT_EQ(s.Values("next"), Doubles{10});
  Must(Start(s, 20, "set"));
  EXPECT_EQ(Rest(s), (Doubles{21, 22}));
}

TEST(PaddedBatches, TakeOrRefuseExtremeSizes) {
  Script s(R"(
      rows = Placeholder() dtype={type: DT_DOUBLE}
      shape = Placeholder() dtype={type: DT_INT64}
      two = Cast(2) DstT={type: DT_INT64}
      slices = TensorSliceDataset(rows)
      padded = PaddedBatchDataset(slices, two, shape, 7.0)
      batch = DatasetToSingleElement(padded) output_types={list {type: DT_DOUBLE}})");
  const auto pad = [&](const Dims& rows, const Dims& shape) {
    return s.Run({"batch"},
                 {{"rows", MakeTensor(DType::kFloat64, rows, Doubles(NumElements(rows)))},
                  {"shape", Tensor::Vector(DType::kInt64, shape)}});
  };
  constexpr int64_t kHuge = int64_t{1} << 40;
  EXPECT_EQ(ValuesOf(Must(pad({1, 1, 1}, {2, 2}))[0]), (Doubles{0, 7, 7, 7}));
  EXPECT_EQ(ValuesOf(Must(pad({2, 0, 0}, {1, 1}))[0]), (Doubles{7, 7}));
  EXPECT_EQ(Must(pad({2, kHuge, 0}, {-1, -1}))[0].shape(), (Dims{2, kHuge, 0}));
  for (const Dims& shape : {Dims{}, {1}, {0, 1}, {-2, 1}, {INT64_MAX, 2}, {kHuge, kHuge}})
    EXPECT_FALSE(pad({2, 1, 1}, shape).ok()) << ShapeString(shape);
}

TEST(Iterators, RefuseCyclesAndEndlessNesting) {
  Script nested(Pipeline(R"(data = FlatMapDataset(numbers) f={func {name: "deeper"}})"));
  Must(Start(nested, 1));
  EXPECT_THAT(nested.Run({"next"}).status().message(), testing::HasSubstr("may nest only"));

  Script named(Pipeline(R"(data = MapDataset(numbers) f={func {name: "itself"}})"));
  Must(Start(named, 1));
  EXPECT_THAT(named.Run({"next"}).status().message(), testing::HasSubstr("is being read"));

  Script captured(Pipeline(R"(data = MapDataset(numbers, iterator) f={func {name: "other"}})"));
  EXPECT_THAT(Start(captured, 1), IsInvalid("captures an iterator"));

  std::string chain = "d0 = Identity(numbers)\n";
  for (int i = 0; i < 600; ++i)
    chain += absl::Substitute("d$0 = TakeDataset(d$1, one)\n", i + 1, i);
  Script chained(Pipeline(chain + "data = Identity(d600)"));
  EXPECT_THAT(Start(chained, 1), IsInvalid("only 500 deep"));
}

}  // namespace
}  // namespace tensorweir::test
