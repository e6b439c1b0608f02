// Cutting boxes out of images at one size, as detectors do. Positions are float32, as in
// TensorFlow.

#include <cmath>

#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

// Says where one pixel of a crop lies along one axis of the image.
struct Sample {
  // The ends of the box are fractions of the image's size.
  Sample(float begin, float end, int64_t pixel, int64_t pixels, int64_t size, bool is_nearest) {
    const auto last = static_cast<float>(size - 1);
    const auto gaps = static_cast<float>(pixels - 1);
    float position = pixels > 1
                         ? begin * last + static_cast<float>(pixel) * ((end - begin) * last / gaps)
                         : 0.5F * (begin + end) * last;
    is_inside = position >= 0 && position <= last;
    if (!is_inside) return;
    if (is_nearest) position = std::round(position);
    lower = std::min(static_cast<int64_t>(position), size - 1);
    upper = std::min(static_cast<int64_t>(std::ceil(position)), size - 1);
    weight = position - std::floor(position);
    by_end = pixels > 1 ? static_cast<float>(pixel) * (last / gaps) : last / 2;
    by_begin = last - by_end;
  }

  bool is_inside;
  int64_t lower = 0;
  int64_t upper = 0;
  float weight = 0;  // This weights `upper`.
  // These are the derivatives of the position by the box's ends.
  float by_begin = 0;
  float by_end = 0;
};

// Holds one element of a crop that lies inside the image, and its four neighbours there.
struct Element {
  int64_t box;
  int64_t index;
  std::array<int64_t, 4> corners;  // They are in reading order.
  const Sample& y;
  const Sample& x;
};

// The host function's last two inputs are the boxes and the images that they are in.
absl::Status ForEachElement(const HostCall& call, const Dims& image, const Dims& crops,
                            const auto& visit) {
  const int last = static_cast<int>(call.inputs.size()) - 1;
  const bool is_nearest = call.attr<std::string>("method") == "nearest";
  const int64_t channels = crops[3];
  for (int64_t box = 0; box < crops[0] && channels > 0; ++box) {
    const float* ends = &call.tensor(last - 1).elements<float>()[4 * box];
    const int64_t number = call.tensor(last).elements<int32_t>()[box];
    if (number < 0 || number >= image[0])
      return absl::OutOfRangeError(
          absl::StrCat("box ", box, " is in image ", number, " of ", image[0]));
    for (int64_t row = 0; row < crops[1]; ++row) {
      const Sample y(ends[0], ends[2], row, crops[1], image[1], is_nearest);
      for (int64_t column = 0; column < crops[2]; ++column) {
        const Sample x(ends[1], ends[3], column, crops[2], image[2], is_nearest);
        Pacer::Count(8 + channels);
        if (!y.is_inside || !x.is_inside) continue;
        const int64_t first = ((box * crops[1] + row) * crops[2] + column) * channels;
        const int64_t top = (number * image[1] + y.lower) * image[2] * channels;
        const int64_t bottom = (number * image[1] + y.upper) * image[2] * channels;
        for (int64_t c = 0; c < channels; ++c) {
          const int64_t left = x.lower * channels + c;
          const int64_t right = x.upper * channels + c;
          visit(Element{
              box, first + c, {top + left, top + right, bottom + left, bottom + right}, y, x});
        }
      }
    }
  }
  return absl::OkStatus();
}

float Between(float a, float b, float weight) { return a + (b - a) * weight; }

absl::Status Crop(HostCall& call, Tensor& result) {
  const float* image = call.tensor(0).elements<float>().data();
  const std::span<float> crops = result.mutable_elements<float>();
  std::ranges::fill(crops, call.attr<float>("extrapolation_value"));
  return ForEachElement(call, call.tensor(0).shape(), result.shape(), [&](const Element& e) {
    crops[e.index] =
        Between(Between(image[e.corners[0]], image[e.corners[1]], e.x.weight),
                Between(image[e.corners[2]], image[e.corners[3]], e.x.weight), e.y.weight);
  });
}

absl::Status ImageGradient(HostCall& call, Tensor& result) {
  const float* grads = call.tensor(0).elements<float>().data();
  float* image = result.mutable_elements<float>().data();
  return ForEachElement(call, result.shape(), call.tensor(0).shape(), [&](const Element& e) {
    for (int i = 0; i < 4; ++i)
      image[e.corners[i]] += grads[e.index] * (i < 2 ? 1 - e.y.weight : e.y.weight) *
                             (i % 2 == 0 ? 1 - e.x.weight : e.x.weight);
  });
}

absl::Status BoxGradient(HostCall& call, Tensor& result) {
  const float* grads = call.tensor(0).elements<float>().data();
  const float* image = call.tensor(1).elements<float>().data();
  return ForEachElement(
      call, call.tensor(1).shape(), call.tensor(0).shape(), [&](const Element& e) {
        const auto rise = [&](int from, int to) {
          return image[e.corners[to]] - image[e.corners[from]];
        };
        const float down = grads[e.index] * Between(rise(0, 2), rise(1, 3), e.x.weight);
        const float across = grads[e.index] * Between(rise(0, 1), rise(2, 3), e.y.weight);
        float* ends = result.mutable_elements<float>().data() + 4 * e.box;
        for (const float term :
             {down * e.y.by_begin, across * e.x.by_begin, down * e.y.by_end, across * e.x.by_end})
          *ends++ += term;
      });
}

// Runs `function` on the first `count` inputs, with a result that starts as float32 zeros.
OpDef::LowerRule InFloat32(absl::Status (*function)(HostCall&, Tensor&), int count) {
  return [=](Lowering& l) {
    std::vector<Array> inputs = Inputs(l, 0, count);
    for (int i = 0; i < count - 1; ++i) inputs[i] = Cast(inputs[i], DType::kFloat32);
    const TensorType type{DType::kFloat32, l.output_shape()};
    const auto run = [=](HostCall& call) -> absl::Status {
      ASSIGN_OR_RETURN(call.outputs[0].tensor, Zeros(type));
      return function(call, call.outputs[0].tensor);
    };
    return SetResult(l, l.RunOnHost(run, inputs, {type})[0]);
  };
}

// Checks the images and the crops against each other and the boxes, and returns the crops' shape.
absl::StatusOr<PartialShape> CheckCrops(const ShapeContext& c, const PartialShape& image,
                                        const PartialShape& crops, int boxes) {
  REQUIRE(image.IsCompatible(PartialShape::OfRank(4)), "the images must have 4 axes, but are ",
          image);
  RETURN_IF_ERROR(c.RequireRank(boxes + 1, 1));
  const int64_t count = c.shape(boxes + 1).dim(0);
  if (!c.shape(boxes).IsCompatible(Dims{count, 4}))
    return c.BadShape(boxes, "have four numbers for each box");
  ASSIGN_OR_RETURN(PartialShape shape,
                   MergeShapes(crops, Dims{count, kUnknown, kUnknown, image.dim(3)}));
  REQUIRE(image.dim(1) != 0 && image.dim(2) != 0 && shape.dim(1) != 0 && shape.dim(2) != 0,
          "cannot crop from or to no pixels");
  return shape;
}

void Declare(OpRegistry& ops) {
  const auto add = [&](const std::string& signature) -> OpDef& {
    return ops.Add(signature)
        .Type("T", kNumberTypes)
        .Optional("method", "bilinear")
        .OneOf({"bilinear", "nearest"});
  };
  add("CropAndResize(image: T, boxes: float32, box_ind: int32, crop_size: const int32) -> (crops: "
      "float32)")
      .Summary(
          "Boxes of images, each resized to `crop_size`. Their corners are fractions of the "
          "image's size.")
      .Optional("extrapolation_value", 0.0F)
      .Shape([](ShapeContext& c) -> absl::Status {
        if (!c.shape(3).IsCompatible(Dims{2})) return c.BadShape(3, "be a height and a width");
        ASSIGN_OR_RETURN(const PartialShape size, ShapeFromInput(c, 3));
        ASSIGN_OR_RETURN(
            c.output(0).shape,
            CheckCrops(c, c.shape(0), Dims{kUnknown, size.dim(0), size.dim(1), kUnknown}, 1));
        return absl::OkStatus();
      })
      .Lower(InFloat32(Crop, 3))
      .Gradient([](Backprop& g) {
        NamedAttrs attrs = g.options();
        if (g.attr<std::string>("method") == "bilinear")
          g.Set(1, Op("CropAndResizeGradBoxes", {g.grad(), g.input(0), g.input(1), g.input(2)},
                      attrs));
        attrs.emplace_back("T", g.input().dtype());
        g.Set(0, Op("CropAndResizeGradImage",
                    {g.grad(), g.input(1), g.input(2), ShapeOf(g.input())}, attrs));
      });
  add("CropAndResizeGradImage(grads: float32, boxes: float32, box_ind: int32, image_size: const "
      "int32) -> (output: T)")
      .Summary("The gradient of CropAndResize by its images.")
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(c.output(0).shape, ShapeFromInput(c, 3));
        return CheckCrops(c, c.output(0).shape, c.shape(0), 1).status();
      })
      .Lower(InFloat32(ImageGradient, 3))
      .Gradient([](Backprop& g) {
        const Expr size = SizeOfImage(g);
        g.Set(0, Op("CropAndResize", {g.grad(), g.input(1), g.input(2), size}, g.options()));
        if (g.attr<std::string>("method") == "bilinear")
          g.Set(1, Op("CropAndResizeGradBoxes", {g.input(0), g.grad(), g.input(1), g.input(2)}));
      });
  add("CropAndResizeGradBoxes(grads: float32, image: T, boxes: float32, box_ind: int32) -> "
      "(output: float32)")
      .Summary("The gradient of CropAndResize by its boxes.")
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(const PartialShape crops, CheckCrops(c, c.shape(1), c.shape(0), 2));
        return c.SetShape(Dims{crops.dim(0), 4});
      })
      .Lower(InFloat32(BoxGradient, 4));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
