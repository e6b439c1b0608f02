#include "tests/support/script.h"

namespace tensorweir::test {

namespace {

constexpr char kLists[] = R"(
    empty = EmptyTensorList(-1, -1) element_dtype={type: DT_DOUBLE}
    one = TensorListPushBack(empty, 1.0)
    left = TensorListPushBack(one, 2.0)
    right = TensorListPushBack(one, 30.0)
    sum = AddN(left, right)
    longer = TensorListResize(sum, 3)
    stacked = TensorListStack(longer, -1) element_dtype={type: DT_DOUBLE}
    beyond = TensorListGetItem(one, 1, -1) element_dtype={type: DT_DOUBLE}
    mistyped = TensorListGetItem(one, 0, -1) element_dtype={type: DT_INT32}
    none = OptionalNone()
    nothing = OptionalGetValue(none) output_types={list {type: DT_DOUBLE}})";

TEST(Lists, AreValuesEvenWhenUpdatedInPlace) {
  EXPECT_EQ(Script(kLists).Values("stacked"), (Doubles{2, 32, 0}));
}

TEST(Lists, RefuseMisuse) {
  Script s(kLists);
  EXPECT_THAT(s.Run({"beyond"}), IsInvalid("index 1 is outside a list of 1 elements"));
  EXPECT_THAT(s.Run({"mistyped"}), IsInvalid("holds float64, not int32"));
  EXPECT_THAT(s.Run({"nothing"}), IsInvalid("has no value"));
  EXPECT_THAT(s.Run({"one"}), IsInvalid("not a tensor"));
}

TEST(Lists, CannotNestWithoutEnd) {
  Script s(R"(
      def always(l: VARIANT) -> (yes: INT32)
        yes = Identity(1)
      end
      def wrap(l: VARIANT) -> (outer: VARIANT)
        outer = OptionalFromValue(l, l)
      end
      start = OptionalNone()
      loop = While(start) cond={func {name: "always"}} body={func {name: "wrap"}})");
  EXPECT_THAT(s.Run({}, {}, {"loop"}), IsInvalid("nested 32 deep"));
}

TEST(TensorArrays, AreWrittenOnceAndTheirGradientsAddUp) {
  Script s(R"(
      a = TensorArrayV3(2) dtype={type: DT_DOUBLE}
      first = TensorArrayWriteV3(a, 0, 1.5, a:1)
      again = TensorArrayWriteV3(a, 0, 2.5, first)
      second = TensorArrayWriteV3(a, 1, 2.5, first)
      g = TensorArrayGradV3(a, second) source={s: "g"}
      g1 = TensorArrayWriteV3(g, 1, 3.0, g:1)
      g2 = TensorArrayWriteV3(g, 1, 4.0, g1)
      all = Range(0, 2, 1)
      sums = TensorArrayGatherV3(g, all, g2) dtype={type: DT_DOUBLE})");
  for (int run = 0; run < 2; ++run) EXPECT_EQ(s.Values("sums"), (Doubles{0, 7}));
  EXPECT_THAT(s.Run({"again"}), IsInvalid("element 0 has been written already"));
}

TEST(Stacks, PopInReverseAndLastOneRun) {
  Script s(R"(
      s = StackV2(-1) elem_type={type: DT_INT32}
      a = StackPushV2(s, 1)
      b = StackPushV2(s, 2, ^a)
      top = StackPopV2(s, ^b) elem_type={type: DT_INT32}
      alone = StackPopV2(s) elem_type={type: DT_INT32})");
  EXPECT_EQ(s.Values("top"), Doubles{2});
  EXPECT_THAT(s.Run({"alone"}), IsInvalid("the stack is empty"));
}

}  // namespace

}  // namespace tensorweir::test
