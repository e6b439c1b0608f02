#include "tests/support/harness.h"

namespace tensorweir::test {

namespace {

struct Layer {
  Dims image;
  Dims filter;
  Dims strides;
  Dims dilations;
  Dims paddings;

  NamedAttrs attrs() const {
    return {{"strides", strides},
            {"dilations", dilations},
            {"padding", "EXPLICIT"},
            {"explicit_paddings", paddings},
            {"ksize", Dims{1, filter[0], filter[1], 1}}};
  }
  Dims result(int64_t channels) const {
    const auto size = [&](int i) {
      return (image[i] + paddings[2 * i] + paddings[2 * i + 1] -
              (filter[i - 1] - 1) * dilations[i] - 1) /
                 strides[i] +
             1;
    };
    return {image[0], size(1), size(2), channels};
  }
  // Calls visit(pixel, tap) for the pixels in the window of a result's element.
  void ForEachTap(const Dims& at, const auto& visit) const {
    for (int64_t tap = 0; tap < filter[0] * filter[1]; ++tap) {
      const int64_t y = at[1] * strides[1] + tap / filter[1] * dilations[1] - paddings[2];
      const int64_t x = at[2] * strides[2] + tap % filter[1] * dilations[2] - paddings[4];
      if (y >= 0 && y < image[1] && x >= 0 && x < image[2])
        visit((at[0] * image[1] + y) * image[2] + x, tap);
    }
  }
};

Layer AnyLayer(std::mt19937& random, bool dilate) {
  const auto in = [&](int low, int high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random);
  };
  const int64_t groups = in(1, 3);
  const Dims filter = {in(2, 5), in(2, 5), in(1, 6), groups * in(1, 6)};
  return {{in(1, 2), in(9, 12), in(9, 12), groups * filter[2]},
          filter,
          {1, in(1, 3), in(1, 3), 1},
          {1, dilate ? in(1, 2) : 1, dilate ? in(1, 2) : 1, 1},
          {0, 0, in(0, 1), in(0, 1), in(0, 1), in(0, 1), 0, 0}};
}

TEST(Convolution, AndItsGradientsMatchNaiveLoops) {
  std::mt19937 random(4);
  for (int round = 0; round < 30; ++round) {
    const Layer layer = AnyLayer(random, /*dilate=*/true);
    const DType dtype = round % 3 == 0 ? DType::kFloat64 : DType::kFloat32;
    const Dims shape = layer.result(layer.filter[3]);
    const Tensor x = RandomTensor(random, dtype, layer.image);
    const Tensor w = RandomTensor(random, dtype, layer.filter);
    const Tensor dy = RandomTensor(random, dtype, shape);
    Doubles y(dy.size());
    Doubles dx(x.size());
    Doubles dw(w.size());
    for (int64_t i = 0; i < dy.size(); ++i) {
      const Dims at = Unflatten(i, shape);
      const int64_t group = at[3] / (shape[3] / (layer.image[3] / layer.filter[2]));
      layer.ForEachTap(at, [&](int64_t pixel, int64_t tap) {
        for (int64_t c = 0; c < layer.filter[2]; ++c) {
          const int64_t xi = pixel * layer.image[3] + group * layer.filter[2] + c;
          const int64_t wi = (tap * layer.filter[2] + c) * shape[3] + at[3];
          y[i] += x.AsDouble(xi) * w.AsDouble(wi);
          dx[xi] += dy.AsDouble(i) * w.AsDouble(wi);
          dw[wi] += dy.AsDouble(i) * x.AsDouble(xi);
        }
      });
    }
    EXPECT_TRUE(AreClose(ResultOf("Conv2D", {x, w}, layer.attrs()), y, 1e-4)) << round;
    EXPECT_TRUE(
        AreClose(ResultOf("Conv2DBackpropInput",
                          {Tensor::Vector(DType::kInt32, layer.image), w, dy}, layer.attrs()),
                 dx, 1e-4))
        << round;
    EXPECT_TRUE(
        AreClose(ResultOf("Conv2DBackpropFilter",
                          {x, Tensor::Vector(DType::kInt32, layer.filter), dy}, layer.attrs()),
                 dw, 1e-4))
        << round;
  }
}

TEST(MaxPool, AndItsGradientMatchNaiveLoopsThroughTies) {
  std::mt19937 random(5);
  for (int round = 0; round < 20; ++round) {
    const Layer layer = AnyLayer(random, /*dilate=*/false);
    const Dims shape = layer.result(layer.image[3]);
    const Tensor x = MakeTensor(DType::kFloat32, layer.image,
                                ValuesOf(RandomTensor(random, DType::kInt32, layer.image, -9, 0)));
    const Tensor dy = RandomTensor(random, DType::kFloat32, shape);
    Doubles y;
    Doubles dx(x.size());
    for (int64_t i = 0; i < dy.size(); ++i) {
      int64_t best = -1;
      layer.ForEachTap(Unflatten(i, shape), [&](int64_t pixel, int64_t) {
        const int64_t xi = pixel * shape[3] + i % shape[3];
        if (best < 0 || x.AsDouble(xi) > x.AsDouble(best)) best = xi;
      });
      y.push_back(x.AsDouble(best));
      dx[best] += dy.AsDouble(i);
    }
    EXPECT_EQ(ResultOf("MaxPool", {x}, layer.attrs()), y) << round;
    EXPECT_TRUE(AreClose(ResultOf("MaxPoolGrad", {x, dy, dy}, layer.attrs()), dx, 1e-5)) << round;
  }
}

TEST(AvgPool, LeavesPaddingOutOfTheCount) {
  EXPECT_EQ(
      ResultOf("AvgPool", {Floats({1, 1, 3, 1}, {1, 2, 6})},
               {{"ksize", Dims{1, 1, 2, 1}}, {"strides", Dims{1, 1, 1, 1}}, {"padding", "SAME"}}),
      (Doubles{1.5, 4, 6}));
}

TEST(Convolution, RefusesAnImageOfTheWrongRank) {
  EXPECT_THAT(Evaluate("Conv2D", {Floats({1, 1}, {1}), Floats({1, 1, 1, 1}, {1})},
                       {{"strides", Dims{1, 1, 1, 1}}, {"padding", "SAME"}}),
              IsInvalid("must have rank 4"));
}

TEST(BatchNorm, NormalizesAndTracksAnUnbiasedVariance) {
  const auto one = [](double value) { return Floats({1}, {value}); };
  const auto results = Must(
      Evaluate("FusedBatchNormV3", {Floats({2, 1, 1, 1}, {1, 5}), one(3), one(10), one(1), one(2)},
               {{"epsilon", 0.0F}, {"exponential_avg_factor", 0.5F}}));
  EXPECT_EQ(ValuesOf(results[0]), (Doubles{7, 13}));
  EXPECT_EQ(ValuesOf(results[1]), Doubles{2});
  EXPECT_EQ(ValuesOf(results[2]), Doubles{5});
}

TEST(Resize, PlacesSamplesByEachConvention) {
  const std::vector<Tensor> inputs = {Floats({1, 1, 2, 1}, {0, 12}), Int32s({2}, {1, 4})};
  EXPECT_EQ(ResultOf("ResizeBilinear", inputs), (Doubles{0, 6, 12, 12}));
  EXPECT_EQ(ResultOf("ResizeBilinear", inputs, {{"half_pixel_centers", true}}),
            (Doubles{0, 3, 9, 12}));
  EXPECT_TRUE(
      AreClose(ResultOf("ResizeBilinear", inputs, {{"align_corners", true}}), {0, 4, 8, 12}, 1e-6));
  EXPECT_EQ(ResultOf("ResizeNearestNeighbor", inputs), (Doubles{0, 0, 12, 12}));
}

}  // namespace

}  // namespace tensorweir::test
