// Gradients through functions, conditionals, loops and lists.
#include <numeric>

#include "core/training/training.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

constexpr char kFunctions[] = R"(
    def wave(a: DOUBLE, b: DOUBLE) -> (y: DOUBLE)
      s = Sin(a)
      y = Mul(s, b)
    end
    def cube(a: DOUBLE, b: DOUBLE) -> (y: DOUBLE)
      square = Mul(a, a)
      y = Mul(square, a)
    end
    def nested(a: DOUBLE, b: DOUBLE) -> (y: DOUBLE)
      inner = wave(a, b)
      y = wave(inner, a)
    end
    def more(i: INT32, a: DOUBLE, b: DOUBLE) -> (go: BOOL)
      go = Less(i, 3)
    end
    def turn(i: INT32, a: DOUBLE, b: DOUBLE) -> (j: INT32, y: DOUBLE, same: DOUBLE)
      j = AddV2(i, 1)
      odd = FloorMod(i, 2)
      y = If(odd, a, b) Tout={list {type: DT_DOUBLE}} then_branch={func {name: "cube"}} else_branch={func {name: "wave"}}
      same = Identity(b)
    end
    def outer(i: INT32, a: DOUBLE, b: DOUBLE) -> (j: INT32, y: DOUBLE, c: DOUBLE)
      j = AddV2(i, 2)
      loop = While(i, a, b) cond={func {name: "more"}} body={func {name: "turn"}}
      y = Tanh(loop:1)
      c = AddV2(loop:2, y)
    end
    def grow(i: INT32, a: DOUBLE, b: DOUBLE) -> (j: INT32, y: DOUBLE, same: DOUBLE)
      j = AddV2(i, 1)
      bent = Sin(a)
      y = ConcatV2(bent, b, 0)
      same = Identity(b)
    end
    x = Placeholder() dtype={type: DT_DOUBLE}
    n = Placeholder() dtype={type: DT_INT32}
    two = AddV2(n, 1)
    u = Cos(x))";

Edge EdgeOf(Script& s, const std::string& name) {
  return Must(s.session().graph().FindTensor(name));
}

std::string GradientOf(Script& s, const std::string& y) {
  return Must(AddGradients(
      s.session(), {.ys = {EdgeOf(s, y)}, .xs = {EdgeOf(s, "x")}, .zeros_if_unconnected = true}))[0]
      .first.name();
}

// Checks the first two derivatives of the sum of `y` by `x`, with and without the compiler's
// passes.
void CheckProgram(const std::string& program) {
  for (const Optimizations& passes : {Optimizations(), Optimizations::None()}) {
    Script s(absl::StrCat(kFunctions, "\n", program), passes);
    const auto at = [&](const std::string& name, const Doubles& x) {
      return s.Values(name, {{"x", MakeTensor(DType::kFloat64, {3}, x)}, {"n", Int(1)}});
    };
    const Doubles x = {0.3, -0.8, 1.1};
    std::string y = "y";
    for (int order = 1; order <= 2; ++order) {
      Doubles expected;
      for (size_t i = 0; i < x.size(); ++i) {
        const auto sum = [&](double by) {
          Doubles moved = x;
          moved[i] += by;
          const Doubles values = at(y, moved);
          return std::accumulate(values.begin(), values.end(), 0.0);
        };
        expected.push_back((sum(1e-6) - sum(-1e-6)) / 2e-6);
      }
      y = GradientOf(s, y);
      EXPECT_TRUE(AreClose(at(y, x), expected, 1e-6))
          << "derivative " << order << " of " << program;
    }
  }
}

TEST(CallGradients, OfFunctions) {
  CheckProgram("y = nested(x, u)");
  CheckProgram(
      R"(y = StatefulPartitionedCall(u, x) Tout={list {type: DT_DOUBLE}} f={func {name: "cube"}})");
}

TEST(CallGradients, OfConditionals) {
  for (const char* selector : {"n", "two", "0"}) {
    CheckProgram(absl::StrCat(
        "y = StatelessIf(", selector,
        R"(, x, u) Tout={list {type: DT_DOUBLE}} then_branch={func {name: "nested"}} else_branch={func {name: "cube"}})"));
    CheckProgram(absl::StrCat(
        "y = Case(", selector,
        R"(, x, u) Tout={list {type: DT_DOUBLE}} branches={list {func {name: "wave"} func {name: "cube"} func {name: "nested"}}})"));
  }
}

TEST(CallGradients, OfLoopsThatNestGrowOrNeverRun) {
  for (const char* body : {"turn", "outer", "grow"}) {
    for (const char* start : {"0", "n", "7"}) {
      CheckProgram(absl::StrCat("loop = While(", start,
                                R"(, x, u) cond={func {name: "more"}} body={func {name: ")", body,
                                "\"}}\ny = Square(loop:1)"));
    }
  }
}

TEST(CallGradients, OfSwitchAndMerge) {
  CheckProgram(R"(
      p = Greater(n, 0)
      fork = Switch(x, p)
      no = Exp(fork)
      yes = Sin(fork:1)
      join = Merge(no, yes)
      y = Mul(join, u))");
}

TEST(CallGradients, OfListsAndOptionals) {
  const std::string start = R"(
      rows = TensorListFromTensor(x, -1)
      first = Const() value={tensor {dtype: DT_INT32 tensor_shape {dim {size: 3}} int_val: [2, 0, 1]}}
      sizes = Const() value={tensor {dtype: DT_INT64 tensor_shape {dim {size: 2}} int_val: [] int64_val: [1, 2]}}
      none = Const() value={tensor {dtype: DT_INT64 tensor_shape {dim {size: 0}}}}
      e = Sum(u, 0)
      )";
  const std::string of_doubles = " element_dtype={type: DT_DOUBLE}\n";
  const std::string stacked = "z = TensorListStack(list, -1)" + of_doubles;
  for (const std::string& middle : Strings{
           "z = TensorListGetItem(rows, n, -1)" + of_doubles,
           "z = TensorListGather(rows, first, -1)" + of_doubles,
           "pop = TensorListPopBack(rows, -1)" + of_doubles +
               "list = TensorListPushBack(pop, e)\nall = TensorListStack(list, -1)" + of_doubles +
               "z = Mul(all, pop:1)\n",
           "list = TensorListSetItem(rows, n, e)\n" + stacked,
           "list = TensorListInsert(rows, n, e)\n" + stacked,
           "list = TensorListErase(rows, n, -1)" + of_doubles + "all = TensorListStack(list, -1)" +
               of_doubles + "z = Mul(all, list:1)\n",
           "list = TensorListResize(rows, two)\n" + stacked,
           "list = TensorListScatterV2(u, first, -1, 3)\n" + stacked,
           "list = TensorListScatter(u, first, -1)\n" + stacked,
           "list = TensorListScatterIntoExistingList(rows, u, first)\n" + stacked,
           "list = TensorListSplit(u, -1, sizes)\nz = TensorListConcatV2(list, -1, none)" +
               of_doubles,
           "list = TensorListSplit(u, -1, sizes)\nz = TensorListConcat(list)" + of_doubles,
           std::string(
               "both = OptionalFromValue(x, u)\nout = OptionalGetValue(both) output_types={list "
               "{type: [DT_DOUBLE, DT_DOUBLE]}}\nz = Mul(out, out:1)\n")}) {
    CheckProgram(absl::StrCat(start, middle, "square = Square(z)\ny = Sin(square)"));
  }
}

TEST(CallGradients, UseTheRandomNumbersOfTheForwardPass) {
  Script s(R"(
      def noisy(a: DOUBLE) -> (y: DOUBLE)
        shape = Shape(a)
        noise = RandomUniform(shape) dtype={type: DT_DOUBLE}
        y = Mul(a, noise)
      end
      x = Placeholder() dtype={type: DT_DOUBLE}
      y = noisy(x))");
  const std::vector<Tensor> results = Must(s.Run({"y", GradientOf(s, "y")}, {{"x", Real(1)}}));
  EXPECT_EQ(ValuesOf(results[0]), ValuesOf(results[1]));
}

TEST(CallGradients, ARefusalAddsNothing) {
  Script s(R"(
      def forever(a: DOUBLE) -> (y: DOUBLE)
        y = forever(a)
      end
      def blocked(a: DOUBLE) -> (y: DOUBLE)
        y = Frobnicate(a)
      end
      x = Placeholder() dtype={type: DT_DOUBLE}
      recursive = forever(x)
      unknown = blocked(x))");
  const int64_t nodes = s.session().graph().size();
  const auto attempt = [&](const std::string& y) {
    return AddGradients(s.session(), {.ys = {EdgeOf(s, y)}, .xs = {EdgeOf(s, "x")}});
  };
  EXPECT_THAT(attempt("recursive"), Fails(absl::StatusCode::kUnimplemented, "recursive function"));
  EXPECT_THAT(attempt("unknown"), Fails(absl::StatusCode::kUnimplemented, "Frobnicate"));
  EXPECT_EQ(s.session().graph().size(), nodes);
  EXPECT_EQ(s.session().graph().functions().size(), 2);
}

}  // namespace
}  // namespace tensorweir::test
