// Convolutions and pooling. A convolution with several channels in each group is a matmul whose
// first operand is the patches of an image (implicit im2col). The rest are in templates/windows.cl.
#include <algorithm>

#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
namespace {

using Role = ir::Convolution::Role;

// Coordinates may be far outside a small image.
void NoteCoordinates(const ir::Window& window, const Dims& result, LaunchListBuilder& builder) {
  for (int i : {0, 1}) {
    builder.NoteIndex(2 * window.size[i] * window.dilations[i]);
    builder.NoteIndex(2 * result[i + 1] * window.strides[i]);
    builder.NoteIndex(2 * std::abs(window.pad_before[i]));
  }
}

Source Describe(const ir::Window& window, const Dims& image, const Dims& result,
                LaunchListBuilder& builder) {
  NoteCoordinates(window, result, builder);
  Source source(builder);
  for (int i : {0, 1}) {
    const std::string axis = i == 0 ? "_y" : "_x";
    source.Axis("image" + axis, image[i + 1]);
    source.Axis("result" + axis, result[i + 1]);
    source.Axis("taps" + axis, window.size[i]);
    source.Axis("stride" + axis, window.strides[i]);
    source.Axis("gap" + axis, window.dilations[i]);
    source.Index("pad" + axis, window.pad_before[i]);
  }
  source.Axis("channels", image[3]);
  source.Axis("features", result[3]);
  return source;
}

// The three arrays of a convolution, of which one is its output.
struct Convolving {
  Role yields;
  ir::Window window;
  Array image, filter, result;
  ir::Epilogue epilogue;

  int64_t inputs() const { return filter.dim(2); }  // This counts the channels of one group.
  int64_t groups() const { return image.dim(3) / inputs(); }
  int64_t outputs() const { return result.dim(3) / groups(); }
};

void Directly(const Convolving& c, LaunchListBuilder& builder) {
  Source source = Describe(c.window, c.image.layout.shape, c.result.layout.shape, builder);
  source.Axis("group_inputs", c.inputs());
  source.Axis("group_outputs", c.outputs());
  if (c.yields != Role::kImage) source.ReadsDense("image", c.image);
  if (c.yields != Role::kFilter) source.ReadsDense("filter", c.filter);
  if (c.yields != Role::kResult) source.ReadsDense("result", c.result);
  if (c.yields != Role::kFilter) {
    DefineEpilogue(c.epilogue, builder, source);
    source.Writes("out", builder.output());
    return builder.Add(source.ForEach(templates::windows,
                                      c.yields == Role::kImage ? "convolve_back" : "convolve",
                                      builder.output().size()));
  }
  // A filter has too few elements to fill the device, so each takes the pixels in parts.
  const int64_t pixels = c.result.size() / c.result.dim(3);
  const int64_t wanted = std::max(builder.capacity() / c.filter.size(), pixels >> 12);
  const int64_t parts = std::max<int64_t>(std::min(wanted, pixels / 64), 1);
  const Array sums =
      parts > 1 ? builder.Scratch(DType::kFloat32, {1, parts, c.filter.size()}) : c.filter;
  source.Writes("out", sums);
  source.Index("pixels", pixels);
  source.Index("part_pixels", CeilDiv(pixels, parts));
  builder.Add(source.ForEach(templates::windows, "correlate", sums.size()));
  if (parts > 1) ReduceColumns(ir::Reduction::kSum, sums, c.filter, builder);
}

void AsMatMul(const Convolving& c, LaunchListBuilder& builder) {
  NoteCoordinates(c.window, c.result.layout.shape, builder);
  const bool backwards = c.yields == Role::kImage;
  // The patches are of `source`, and there is one for each pixel of `target`.
  const Array& source = backwards ? c.result : c.image;
  const Array& target = backwards ? c.image : c.result;
  const int64_t depth = backwards ? c.outputs() : c.inputs();
  const auto [size, strides, gaps, pads] = c.window;
  const Dims shape = {c.groups(), target.dim(0), target.dim(1), target.dim(2),
                      size[0],    size[1],       depth};
  const auto split = [&](Dims steps, int64_t offset) {
    return StridedMatMul::Operand::Split({shape, std::move(steps), offset}, 3, 3,
                                         /*lines_first=*/true);
  };
  const auto coordinate = [&](int axis) {
    Dims steps(shape.size(), 0);
    steps[2 + axis] = backwards ? 1 : strides[axis];
    steps[4 + axis] = backwards ? -gaps[axis] : gaps[axis];
    return split(steps, backwards ? pads[axis] : -pads[axis]);
  };
  StridedMatMul matmul{.first = source, .out = builder.output()};
  matmul.a = split({depth, source.size() / source.dim(0), 0, 0, 0, 0, 1}, source.layout.offset);
  matmul.patches = {coordinate(0), coordinate(1), backwards ? strides : ir::Window::Pair{1, 1},
                    source.layout.shape};
  if (c.yields == Role::kFilter) {
    for (StridedMatMul::Operand* operand : {&matmul.a, &matmul.patches->y, &matmul.patches->x})
      std::swap(operand->lines, operand->depth);
  }
  matmul.second = c.yields == Role::kFilter ? c.result : c.filter;
  const int64_t features = c.result.dim(3);
  const Layout& second = matmul.second.layout;
  matmul.b = {{{c.groups()}, {c.outputs()}, second.offset},
              {{c.outputs()}, {1}},
              {{second.size() / features}, {features}}};
  if (backwards) {
    matmul.b.lines = {{c.inputs()}, {features}};
    matmul.b.depth = {{size[0] * size[1], c.outputs()}, {c.inputs() * features, 1}};
  }
  matmul.out_batch_stride = matmul.b.lines.size();
  matmul.out_row_stride = matmul.out.dim(3);
  Multiply(matmul, builder);
}

}  // namespace

void Generate(const ir::Convolution& convolution, LaunchListBuilder& builder) {
  const auto array = [&](Role role) {
    const int position = static_cast<int>(role) - (role > convolution.yields ? 1 : 0);
    return role == convolution.yields ? builder.output() : builder.input(position);
  };
  const Array filter = array(Role::kFilter);
  const Convolving c{convolution.yields,
                     {{filter.dim(0), filter.dim(1)},
                      convolution.strides,
                      convolution.dilations,
                      convolution.pad_before},
                     array(Role::kImage),
                     filter,
                     array(Role::kResult)};
  constexpr int64_t kMinColumns = 8;
  const int64_t columns = c.yields == Role::kImage ? c.inputs() : c.outputs();
  columns >= kMinColumns ? AsMatMul(c, builder) : Directly(c, builder);
}

void Generate(const ir::Depthwise& depthwise, LaunchListBuilder& builder) {
  const Array filter = builder.input(1);
  Directly({Role::kResult, depthwise.window, builder.input(0),
            filter.Reshaped({filter.dim(0), filter.dim(1), 1, filter.dim(2)}), builder.output(),
            depthwise.epilogue},
           builder);
}

void Generate(const ir::MaxPool& pool, LaunchListBuilder& builder) {
  const Array out = builder.output();
  Source source = Describe(pool.window, builder.input(0).layout.shape, out.layout.shape, builder);
  source.ReadsDense("image", builder.input(0));
  source.Writes("out", out);
  builder.Add(source.ForEach(templates::windows, "max_pool", out.size()));
}

// Windows overlap. So one launch finds each window's maximum, and in a second each pixel sums the
// values of the windows whose maximum it is.
void Generate(const ir::MaxUnpool& unpool, LaunchListBuilder& builder) {
  const Array image = builder.input(0);
  const Array values = builder.input(1);
  Source find = Describe(unpool.window, image.layout.shape, values.layout.shape, builder);
  const Array winners =
      builder.Scratch(builder.is_wide() ? DType::kInt64 : DType::kInt32, values.layout.shape);
  Source collect = find;
  find.ReadsDense("image", image);
  find.Writes("winners", winners);
  find.Index("only_positive", unpool.only_positive ? 1 : 0);
  builder.Add(find.ForEach(templates::windows, "find_maxima", values.size()));
  collect.ReadsDense("values", values);
  collect.Reads("winners", winners);
  collect.Writes("out", builder.output());
  builder.Add(collect.ForEach(templates::windows, "max_unpool", image.size()));
}

}  // namespace tensorweir::gpu
