// Each primitive against the CPU, at sizes that take each of its kernels.
#include "core/autodiff/gradients.h"
#include "tests/evaluators/devices.h"

namespace tensorweir::test {
namespace {

using Exprs = std::vector<Expr>;

// Draws the inputs of a graph. The same calls give the same values.
class Inputs {
 public:
  explicit Inputs(Harness& harness) : h_(harness) {}

  Expr Floats(const Dims& shape) { return Of(DType::kFloat32, shape, -1, 1); }
  Expr Indices(int64_t count, int64_t limit) {
    return Of(DType::kInt32, {count}, 0, static_cast<double>(limit));
  }
  Expr Of(DType dtype, const Dims& shape, double low, double high) {
    return h_.Input(RandomTensor(random_, dtype, shape, low, high));
  }
  Expr Variable(const Dims& shape, const Doubles& values) {
    return Read(h_.Variable(test::Floats(shape, values)));
  }
  Expr Ints(const Dims& values) { return h_.Ints(values); }
  Expr Int(int value) { return h_.builder().Scalar(DType::kInt32, value); }

  // `y`, and its gradients under random weights.
  Exprs WithGradients(const Expr& y, const Exprs& xs) {
    const Expr loss = y * Floats(h_.Fetch(y).shape());
    std::vector<Edge> edges;
    for (const Expr& x : xs) edges.push_back(x.edge);
    Exprs all = Must(BuildGradients(h_.builder(), {&loss.edge, 1}, edges));
    all.push_back(y);
    return all;
  }

 private:
  Harness& h_;
  std::mt19937 random_{1};
};

// One device stands in for others, whose limits lead to other tiles, splits and index types.
struct Disguise {
  std::string name;
  std::function<void(gpu::Limits&)> adjust;
};

class Kernels : public testing::TestWithParam<Disguise> {
 protected:
  static std::shared_ptr<Evaluator> Device() {
    static auto* const opened = new std::map<std::string, std::shared_ptr<Evaluator>>;
    std::shared_ptr<Evaluator>& device = (*opened)[GetParam().name];
    if (device == nullptr) device = OpenDevice({.adjust = GetParam().adjust});
    return device;
  }

  static void ExpectAlike(absl::FunctionRef<Exprs(Inputs&)> build, double slack = 1,
                          const std::shared_ptr<Evaluator>& device = Device()) {
    Harness on_cpu;
    Harness on_device({device}, PreferOpenCl());
    Inputs for_cpu(on_cpu);
    Inputs for_device(on_device);
    const std::vector<Tensor> expected = Must(on_cpu.Run(build(for_cpu)));
    RunTrace trace;
    const std::vector<Tensor> actual = Must(on_device.Run(build(for_device), {}, {}, &trace));
    for (size_t i = 0; i < expected.size(); ++i)
      EXPECT_TRUE(Match(actual[i], expected[i], slack)) << "result " << i;
    EXPECT_FALSE(StepsOn(1, trace).empty());
    for (const RunTrace::Step& step : StepsOn(kHost, trace))
      EXPECT_NE(step.dtype, DType::kFloat32) << step.node->name << " ran on the host";
  }
};

INSTANTIATE_TEST_SUITE_P(Devices, Kernels,
                         testing::Values(Disguise{"Large",
                                                  [](gpu::Limits& limits) {
                                                    limits.compute_units = 64;
                                                    limits.unrolls = true;
                                                  }},
                                         Disguise{"SmallAndSlowWith64BitIndices",
                                                  [](gpu::Limits& limits) {
                                                    limits = {.group_size = 16,
                                                              .parameter_bytes = 256,
                                                              .unrolls = limits.unrolls,
                                                              .max_narrow_index = 1,
                                                              .piece_cost = 100};
                                                  }}),
                         [](const auto& info) { return info.param.name; });

TEST_P(Kernels, MapsTakeBroadcastsSlicesAndVectors) {
  for (const int64_t width : {7, 132, 133}) {
    ExpectAlike([&](Inputs& in) {
      const Expr x = in.Floats({129, width});
      const Expr shifted =
          Op("Slice", {in.Floats({130, width + 1}), in.Ints({1, 1}), in.Ints({-1, -1})});
      const Expr y = Op("Tanh", {x * in.Floats({width}) + in.Floats({129, 1})}) - shifted;
      return Exprs{y, Op("Less", {y, in.Floats({})})};
    });
  }
}

TEST_P(Kernels, RowsOfAnyLengthAreFolded) {
  for (const int64_t length : {5, 30, 300, 4096}) {
    ExpectAlike([&](Inputs& in) {
      const Expr x = in.Floats({length > 100 ? 3 : 70, length});
      return Exprs{Op("LogSoftmax", {x * x})};
    });
  }
  ExpectAlike(
      [&](Inputs& in) {
        const Expr y = 2 * in.Floats({2, 20001});
        return Exprs{y, Op("Mean", {y, in.Int(1)}),
                     Op("Min", {in.Of(DType::kInt64, {9000}, -1e12, 1e12), in.Int(0)})};
      },
      10);
}

TEST_P(Kernels, ColumnsAreReducedAndScanned) {
  for (const Dims& shape : std::vector<Dims>{{2, 9, 5}, {2, 70, 19}, {1, 9000, 3}}) {
    ExpectAlike(
        [&](Inputs& in) {
          return Exprs{Op("Mean", {in.Floats(shape), in.Int(1)}),
                       Op("Cumsum", {in.Of(DType::kInt32, shape, -9, 9), in.Int(1)})};
        },
        10);
  }
}

TEST_P(Kernels, WindowsAreCopiedAndTransposed) {
  ExpectAlike([](Inputs& in) {
    Exprs parts;
    for (int i = 0; i < 11; ++i) parts.push_back(in.Floats({3, i}));
    parts.push_back(in.Int(1));
    const Expr margins = Op("Reshape", {in.Ints({1, 2, 4, 0}), in.Ints({2, 2})});
    return Exprs{Op("ConcatV2", parts), Op("Pad", {in.Floats({130, 128}), margins}),
                 Op("Transpose", {in.Floats({70, 2, 133}), in.Ints({2, 1, 0})})};
  });
}

TEST_P(Kernels, RowsAreGatheredScatteredAndSorted) {
  for (const int64_t count : {9, 700}) {
    ExpectAlike([&](Inputs& in) {
      const Expr table = in.Floats({40, 24});
      const Expr indices = in.Indices(count, 40);
      const Expr rows = in.Floats({count, 24});
      const Expr top = Op("TopKV2", {Op("Round", {9 * in.Floats({2, count})}), in.Int(7)});
      return Exprs{Op("GatherV2", {table, indices, in.Int(0)}),
                   Op("UnsortedSegmentSum", {rows, indices - in.Int(1), in.Int(40)}),
                   Op("TensorScatterUpdate", {table, Op("ExpandDims", {indices, in.Int(1)}), rows}),
                   top, top.output(1)};
    });
  }
}

TEST_P(Kernels, ManyUpdatesOfFewRowsAreSpreadOverTheDevice) {
  for (const int64_t width : {1, 5}) {
    ExpectAlike(
        [&](Inputs& in) {
          const Expr indices = in.Indices(3001, 4);
          const Expr rows = in.Floats({3001, width});
          // The first index is dropped, and the last segments stay empty.
          const Expr segments = indices - in.Int(1);
          return Exprs{Op("UnsortedSegmentSum", {rows, segments, in.Int(6)}),
                       Op("UnsortedSegmentMax", {rows, segments, in.Int(6)}),
                       Op("TensorScatterAdd",
                          {in.Floats({6, width}), Op("ExpandDims", {indices, in.Int(1)}), rows})};
        },
        30);
  }
}

TEST_P(Kernels, MapsThatShareNoResultsAreJoined) {
  const auto build = [](Inputs& in) {
    Exprs results;
    for (const int64_t size : {2, 255, 256, 257, 700, 3, 20'000, 30'000, 40'000})
      results.push_back(in.Floats({size}) * in.Floats({}));
    // Each of these needs the one before, which has another size and so is not fused with it.
    results.push_back(in.Floats({4, 3}) * results[5]);
    results.push_back(in.Floats({2, 4, 3}) * results.back());
    return results;
  };
  const int64_t before = Device()->counters.launches;
  ExpectAlike(build);
  if (GetParam().name == "Large") {
    EXPECT_EQ(Device()->counters.launches - before, 4);
  }
}

TEST_P(Kernels, ReductionsAreJoinedAcrossOtherKernels) {
  const int64_t before = Device()->counters.launches;
  ExpectAlike(
      [](Inputs& in) {
        Exprs results;
        Expr chain = in.Floats({4, 4});
        for (const int64_t length : {40, 50, 60, 10'000, 11'000, 12'000}) {
          results.push_back(Op("Max", {in.Floats({3, length}), in.Int(1)}));
          chain = Op("MatMul", {chain, in.Floats({4, 4})});
          results.push_back(chain);
        }
        return results;
      },
      10);
  // The products follow one another. A reduction goes along with one of them.
  if (GetParam().name == "Large") {
    EXPECT_EQ(Device()->counters.launches - before, 8);
  }
}

TEST_P(Kernels, ReductionsTakeInTheMapsBeforeAndAfterThem) {
  // These take one work-item for each column, one work-group, and several.
  for (const auto& [shape, launches] :
       std::vector<std::pair<Dims, int>>{{{2, 3, 5}, 1}, {{2, 70, 19}, 1}, {{1, 3001, 19}, 2}}) {
    const int64_t before = Device()->counters.launches;
    ExpectAlike(
        [&](Inputs& in) {
          const Expr x = in.Floats(shape) * in.Floats({shape[2]});
          const Expr mean = Op("Mean", {x * x, in.Int(1)});
          const Expr top = Op("Max", {x, in.Int(1)});
          return Exprs{x, mean, top, top * Op("Rsqrt", {1 + mean}) + in.Floats({shape[2]})};
        },
        10);
    if (GetParam().name == "Large") {
      EXPECT_EQ(Device()->counters.launches - before, launches);
    }
  }
}

TEST_P(Kernels, AMapWritesIntoTheWindowsOfACopy) {
  for (const int64_t width : {7, 132}) {
    for (const int64_t margin : {3, 4}) {  // Only the second keeps vectors aligned.
      const int64_t before = Device()->counters.launches;
      ExpectAlike([&](Inputs& in) {
        const Expr x = Op("Tanh", {in.Floats({129, width})});
        const Expr y = x * x;
        return Exprs{x, Op("ConcatV2", {in.Floats({129, margin}), y, x, y, in.Int(1)})};
      });
      if (GetParam().name == "Large") {
        EXPECT_EQ(Device()->counters.launches - before, 1);
      }
    }
  }
}

TEST_P(Kernels, UnlikeKernelsShareALaunch) {
  const int64_t before = Device()->counters.launches;
  ExpectAlike(
      [](Inputs& in) {
        const Expr x = in.Floats({40, 50});
        return Exprs{Op("MatMul", {x, in.Floats({50, 30})}),
                     Op("MatMul", {x, in.Floats({40, 9})}, {{"transpose_a", true}}),
                     Op("Sum", {x, in.Int(0)}), Op("Softmax", {x})};
      },
      10);
  if (GetParam().name == "Large") {
    EXPECT_EQ(Device()->counters.launches - before, 1);
  }
}

// Values are read by several steps and then let go, so a wave that reused memory too soon would
// give wrong results.
TEST_P(Kernels, BranchesAndTheirGradientsRunInWaves) {
  ExpectAlike(
      [](Inputs& in) {
        const Expr weights = 0.25 * in.Floats({24, 24});
        const Expr bias = in.Floats({24});
        Expr x = in.Floats({40, 12});
        for (int step = 0; step < 3; ++step) {
          const Expr joined = Op("ConcatV2", {in.Floats({40, 12}), x, in.Int(1)});
          const Expr mixed = Op("MatMul", {joined, weights}) + bias;
          const Expr centred = mixed - Op("Mean", {mixed, in.Int(0)});
          const Expr scale = Op("Rsqrt", {1 + Op("Mean", {centred * centred, in.Int(0)})});
          const Expr halves = Op("Split", {in.Int(1), centred * scale + mixed}, {{"num_split", 2}});
          x = Op("Tanh", {halves}) * Op("Sigmoid", {halves.output(1)}) + x;
        }
        return in.WithGradients(x, {weights, bias});
      },
      30);
}

TEST_P(Kernels, ProductsTakeAnyStridesAndFinish) {
  struct Case {
    int64_t m, k, n;
    bool transposed;
  };
  for (const auto [m, k, n, transposed] : std::vector<Case>{{3, 5, 4, false},
                                                            {70, 37, 45, false},
                                                            {125, 2100, 120, true},
                                                            {200, 19, 3, true},
                                                            {40, 790, 33, false}}) {
    ExpectAlike(
        [&](Inputs& in) {
          const Expr product = Op("MatMul",
                                  {in.Floats(transposed ? Dims{k, m} : Dims{m, k}),
                                   in.Floats(transposed ? Dims{n, k} : Dims{k, n})},
                                  {{"transpose_a", transposed}, {"transpose_b", transposed}});
          return Exprs{Op("Relu6", {product + in.Floats({n}) + in.Floats({m, n})})};
        },
        30);
  }
  ExpectAlike([](Inputs& in) {
    return Exprs{Op("BatchMatMulV2", {in.Of(DType::kInt32, {2, 1, 33, 20}, -1e9, 1e9),
                                      in.Of(DType::kInt32, {3, 20, 18}, -1e9, 1e9)})};
  });
}

TEST_P(Kernels, ProductsAreScaledAfterTheirSums) {
  for (const int64_t depth : {5, 2100}) {
    ExpectAlike(
        [&](Inputs& in) {
          const Expr shift = in.Variable({3}, {1, 2, 3});
          const Expr scale = in.Variable({3}, {INFINITY, 0, -2});
          const Expr product = Op("MatMul", {in.Floats({70, depth}), in.Floats({depth, 3})});
          const Expr image =
              Op("DepthwiseConv2dNative", {in.Floats({1, 5, 5, 3}), in.Floats({3, 3, 3, 1})},
                 {{"strides", Dims{1, 1, 1, 1}}, {"padding", std::string("SAME")}});
          return Exprs{(product + shift - shift * shift) * scale + in.Floats({70, 3}),
                       image * scale + shift};
        },
        30);
  }
}

TEST_P(Kernels, ConvolutionsAndTheirGradients) {
  struct Case {
    std::string op;
    Dims filter;
    int64_t channels, stride, dilation;
  };
  for (const Case& c : std::vector<Case>{{"Conv2D", {3, 3, 9, 10}, 9, 2, 1},
                                         {"Conv2D", {2, 3, 8, 16}, 16, 1, 2},
                                         {"Conv2D", {3, 2, 2, 6}, 4, 2, 2},
                                         {"DepthwiseConv2dNative", {3, 3, 5, 1}, 5, 2, 1}}) {
    ExpectAlike(
        [&](Inputs& in) {
          const Exprs xs = {in.Floats({2, 17, 15, c.channels}), in.Floats(c.filter)};
          return in.WithGradients(Op(c.op, xs,
                                     {{"strides", Dims{1, c.stride, c.stride, 1}},
                                      {"dilations", Dims{1, c.dilation, 1, 1}},
                                      {"padding", std::string("SAME")}}),
                                  xs);
        },
        10);
  }
}

TEST_P(Kernels, OverlappingPoolsWithTies) {
  ExpectAlike([](Inputs& in) {
    const Expr x = Op("Round", {2 * in.Floats({2, 9, 8, 3})});
    return in.WithGradients(Op("MaxPool", {Op("Relu", {x})},
                               {{"ksize", Dims{1, 3, 3, 1}},
                                {"strides", Dims{1, 2, 1, 1}},
                                {"padding", std::string("SAME")}}),
                            {x});
  });
}

TEST_P(Kernels, ASeedGivesTheCpusNumbers) {
  ExpectAlike([](Inputs& in) {
    const auto draw = [&](const char* op, DType dtype) {
      return Op(op, {in.Ints({301})}, {{"dtype", dtype}, {"seed", int64_t{3}}});
    };
    return Exprs{
        draw("RandomUniform", DType::kFloat32),
        draw("RandomUniform", DType::kFloat16),
        draw("RandomStandardNormal", DType::kFloat32),
        draw("TruncatedNormal", DType::kFloat32),
        draw("TruncatedNormal", DType::kFloat64),
        Op("RandomUniformInt", {in.Ints({301}), in.Int(0), in.Int(1000)}, {{"seed", int64_t{3}}})};
  });
}

class Products : public Kernels {};

TEST_F(Products, OverwriteBlocksThatHeldNaN) {
  const auto device = OpenDevice();
  DeviceMemory* const memory = device->device().memory;
  Must(Floats({2, 40, 50}, Doubles(4000, std::nan(""))).In(memory));
  ExpectAlike(
      [](Inputs& in) {
        const Expr a = in.Floats({2, 40, 33});
        return Exprs{Op("BatchMatMulV2", {a, in.Floats({2, 50, 33})}, {{"adj_y", true}}),
                     Op("Relu", {Op("BatchMatMulV2", {a, in.Floats({33, 35})}) + in.Floats({35})})};
      },
      10, device);
}

TEST_F(Products, ThatTakeLongAreLaunchedInPieces) {
  const auto device = OpenDevice({.adjust = [](gpu::Limits& limits) {
    limits.compute_units = 1;
    limits.piece_cost = 1000;
  }});
  ExpectAlike(
      [](Inputs& in) {
        const NamedAttrs turned = {{"transpose_a", true}, {"transpose_b", true}};
        return Exprs{Op("MatMul", {in.Floats({700, 33}), in.Floats({33, 270})}),
                     Op("MatMul", {in.Floats({33, 700}), in.Floats({270, 33})}, turned)};
      },
      10, device);
  EXPECT_GT(device->counters.launches, 2);
}

}  // namespace
}  // namespace tensorweir::test
