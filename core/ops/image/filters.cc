// Resizing with filters that have many taps: bicubic, by area, and anti-aliased. Each filter is
// applied along one axis after the other. As in TensorFlow, positions and weights are float32.

#include <cmath>
#include <numbers>

#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

struct Tap {
  int64_t pixel;
  float weight;
};

// Describes one axis: the size of the original image, that of the resized one, and which it is.
struct Axis {
  int64_t from;
  int64_t to;
  int number;  // It is 0 for the height.
};

// Appends the taps of one resized pixel. Their pixels lie inside the original.
using Filter = void (*)(const HostCall&, const Axis&, int64_t pixel, std::vector<Tap>&);

float StepOf(const HostCall& call, const Axis& axis) {
  const int64_t ends = call.attr<bool>("align_corners") && axis.to > 1 ? 1 : 0;
  return static_cast<float>(axis.from - ends) / static_cast<float>(axis.to - ends);
}

int64_t Inside(float position, const Axis& axis) {
  return std::clamp<int64_t>(Convert<int64_t>(std::min(position, 0x1p62F)), 0, axis.from - 1);
}

void Normalize(std::vector<Tap>& taps) {
  float total = 0;
  for (const Tap& tap : taps) total += tap.weight;
  for (Tap& tap : taps) tap.weight = std::abs(total) >= 1e-35F ? tap.weight / total : 0;
}

// This is Keys's kernel, for distances up to 2.
float Cubic(float x, float a) {
  return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : ((a * x - 5 * a) * x + 8 * a) * x - 4 * a;
}

void BicubicTaps(const HostCall& call, const Axis& axis, int64_t pixel, std::vector<Tap>& taps) {
  constexpr float kTableSize = 1024;  // TensorFlow looks its weights up, and so rounds positions.
  const bool has_centres = call.attr<bool>("half_pixel_centers");
  const float half = has_centres ? 0.5F : 0;
  const float position = (static_cast<float>(pixel) + half) * StepOf(call, axis) - half;
  const float fraction =
      std::nearbyint((position - std::floor(position)) * kTableSize) / kTableSize;
  for (const float offset : {-1.0F, 0.0F, 1.0F, 2.0F}) {
    const float source = std::floor(position) + offset;
    if (has_centres && (source < 0 || source >= static_cast<float>(axis.from))) continue;
    taps.push_back(
        {Inside(source, axis), Cubic(std::abs(offset - fraction), has_centres ? -0.5F : -0.75F)});
  }
  if (has_centres) Normalize(taps);
}

void AreaTaps(const HostCall& call, const Axis& axis, int64_t pixel, std::vector<Tap>& taps) {
  const float step = StepOf(call, axis);
  if (step == 0) return taps.push_back({0, 1});
  const float begin = static_cast<float>(pixel) * step;
  const float end = static_cast<float>(pixel + 1) * step;
  for (auto source = static_cast<int64_t>(begin); static_cast<float>(source) < end; ++source) {
    const auto edge = static_cast<float>(source);
    taps.push_back({Inside(edge, axis), (std::min(edge + 1, end) - std::max(edge, begin)) / step});
  }
}

struct Kernel {
  const char* name;
  float radius;
  float (*weigh)(float distance);
};

template <int kRadius>
float Lanczos(float x) {
  const float angle = std::numbers::pi_v<float> * x;
  return x <= 1e-3F ? 1 : kRadius * std::sin(angle) * std::sin(angle / kRadius) / (angle * angle);
}

constexpr Kernel kKernels[] = {
    {"lanczos1", 1, Lanczos<1>},
    {"lanczos3", 3, Lanczos<3>},
    {"lanczos5", 5, Lanczos<5>},
    {"gaussian", 1.5, [](float x) { return std::exp(-2 * x * x); }},
    {"box", 1, [](float x) { return x < 0.5F    ? 1
                                    : x == 0.5F ? 0.5F
                                                : 0; }},
    {"triangle", 1, [](float x) { return 1 - x; }},
    {"keyscubic", 2, [](float x) { return Cubic(x, -0.5F); }},
    {"mitchellcubic", 2, [](float x) {
       return x >= 1 ? ((-7.0F / 18 * x + 2) * x - 10.0F / 3) * x + 16.0F / 9
                     : (7.0F / 6 * x - 2) * x * x + 8.0F / 9;
     }}};

// The host function's second and third inputs are the scales and the translations.
void ScaledTaps(const HostCall& call, const Axis& axis, int64_t pixel, std::vector<Tap>& taps) {
  const Kernel& kernel =
      *std::ranges::find(kKernels, call.attr<std::string>("kernel_type"), &Kernel::name);
  const float step = 1 / call.tensor(1).elements<float>()[axis.number];
  const float centre = (static_cast<float>(pixel) + 0.5F) * step -
                       step * call.tensor(2).elements<float>()[axis.number];
  const bool is_inside = centre >= 0 && centre <= static_cast<float>(axis.from);
  if (!is_inside) return;
  const float spread = call.attr<bool>("antialias") ? std::max(step, 1.0F) : 1;
  const int64_t last = Inside(std::floor(centre + kernel.radius * spread - 0.5F), axis);
  for (int64_t source = Inside(std::ceil(centre - kernel.radius * spread - 0.5F), axis);
       source <= last; ++source) {
    const float distance = std::abs((static_cast<float>(source) + 0.5F - centre) * (1 / spread));
    if (distance < kernel.radius) taps.push_back({source, kernel.weigh(distance)});
  }
  Normalize(taps);
}

// Resizes one axis of an image, or with `is_gradient` spreads a resized one's back over `size`.
absl::StatusOr<Tensor> FilterAxis(const HostCall& call, Filter filter, const Tensor& x, int number,
                                  int64_t size, bool is_gradient) {
  const int64_t given = x.shape()[1 + number];
  ASSIGN_OR_RETURN(Tensor result, Zeros({DType::kFloat32, WithSize(x.shape(), 1 + number, size)}));
  if (result.size() == 0) return result;
  const Axis axis = is_gradient ? Axis{size, given, number} : Axis{given, size, number};
  const int64_t width = NumElements(Tail(x.shape(), 2 + number));
  Charge charge;
  std::vector<std::vector<Tap>> all;
  for (int64_t pixel = 0; pixel < axis.to; ++pixel) {
    filter(call, axis, pixel, all.emplace_back());
    RETURN_IF_ERROR(charge.Add(64 + 32 * std::ssize(all.back())));
    Pacer::Count(64 + 16 * std::ssize(all.back()));
  }
  const float* from = x.elements<float>().data();
  float* to = result.mutable_elements<float>().data();
  for (int64_t line = x.size() / (given * width); line-- > 0;
       from += given * width, to += size * width) {
    for (int64_t pixel = 0; pixel < axis.to; ++pixel) {
      for (const auto [source, weight] : all[pixel]) {
        const float* term = from + (is_gradient ? pixel : source) * width;
        float* __restrict sum = to + (is_gradient ? source : pixel) * width;
        for (int64_t i = 0; i < width; ++i) sum[i] += weight * term[i];
      }
      Pacer::Count(1 + std::ssize(all[pixel]) * (1 + width / 4));
    }
  }
  return result;
}

OpDef::LowerRule Filtering(Filter filter, bool is_gradient) {
  return [=](Lowering& l) {
    const Dims& shape = l.output_shape();
    std::vector<Array> inputs = Inputs(l, 2, l.num_inputs());
    if (!inputs.empty()) Ensure(inputs[0] > 0, "'scale' must be positive");
    inputs.insert(inputs.begin(), Cast(l.input(0), DType::kFloat32));
    const auto resize = [=](HostCall& call) -> absl::Status {
      ASSIGN_OR_RETURN(const Tensor half_done,
                       FilterAxis(call, filter, call.tensor(0), 0, shape[1], is_gradient));
      ASSIGN_OR_RETURN(call.outputs[0].tensor,
                       FilterAxis(call, filter, half_done, 1, shape[2], is_gradient));
      return absl::OkStatus();
    };
    return SetResult(l, l.RunOnHost(resize, inputs, {{DType::kFloat32, shape}})[0]);
  };
}

absl::Status FilteredShape(ShapeContext& c, bool is_gradient) {
  RETURN_IF_ERROR(c.RequireRank(0, 4));
  for (int i = is_gradient ? 2 : 1; i < c.num_inputs(); ++i) {
    if (!c.shape(i).IsCompatible(Dims{2}))
      return c.BadShape(i, "have an element for the height and the width");
  }
  const PartialShape& image = c.shape(0);
  Dims shape = {image.dim(0), kUnknown, kUnknown, image.dim(3)};
  if (!is_gradient) {
    ASSIGN_OR_RETURN(const PartialShape size, ShapeFromInput(c, 1));
    shape = {shape[0], size.dim(0), size.dim(1), shape[3]};
  }
  ASSIGN_OR_RETURN(const PartialShape result,
                   MergeShapes(shape, is_gradient ? c.shape(1) : PartialShape()));
  REQUIRE(image.dim(1) != 0 && image.dim(2) != 0 && result.dim(1) != 0 && result.dim(2) != 0,
          "cannot resize from or to no pixels");
  return c.SetShape(result);
}

// The two ops of a pair are linear, and each is the gradient of the other.
void DeclarePair(OpRegistry& ops, const std::string& name, const std::string& more, Filter filter,
                 const std::string& summary, void (*add_options)(OpDef&)) {
  for (const bool is_gradient : {false, true}) {
    OpDef& op =
        ops.Add(is_gradient
                    ? name + "Grad(grads: float32, original_image: T" + more + ") -> (output: T)"
                    : name + "(images: T, size: const int32" + more +
                          ") -> (resized_images: float32)")
            .Summary(is_gradient ? "The gradient of " + name + "." : summary)
            .Type("T", kNumberTypes)
            .Shape([=](ShapeContext& c) { return FilteredShape(c, is_gradient); })
            .Lower(Filtering(filter, is_gradient))
            .Gradient([=](Backprop& g) {
              std::vector<Expr> inputs = {g.grad(), is_gradient ? SizeOfImage(g) : g.input()};
              for (int i = 2; i < g.num_inputs(); ++i) inputs.push_back(g.input(i));
              g.Set(0, Op(is_gradient ? name : name + "Grad", inputs, g.options()));
            });
    add_options(op);
    if (!is_gradient) op.Batches(kFirstInput);
  }
}

void Declare(OpRegistry& ops) {
  DeclarePair(
      ops, "ResizeBicubic", "", BicubicTaps, "Resizes images by cubic interpolation.",
      [](OpDef& op) { op.Optional("align_corners", false).Optional("half_pixel_centers", false); });
  DeclarePair(ops, "ResizeArea", "", AreaTaps,
              "Resizes images to the mean of the area that each pixel covers.",
              [](OpDef& op) { op.Optional("align_corners", false); });
  DeclarePair(
      ops, "ScaleAndTranslate", ", scale: float32, translation: float32", ScaledTaps,
      "Scales and moves images, with a filter that is widened against aliasing.", [](OpDef& op) {
        std::vector<std::string> names;
        for (const Kernel& kernel : kKernels) names.emplace_back(kernel.name);
        op.Optional("antialias", true).Optional("kernel_type", "lanczos3").OneOf(std::move(names));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
