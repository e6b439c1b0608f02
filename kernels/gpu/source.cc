#include "kernels/gpu/source.h"

#include <algorithm>
#include <bit>

#include "absl/strings/str_join.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
namespace {

// Returns a bound on the addresses that a layout reaches, and on their partial sums.
int64_t ExtentOf(const Layout& layout) {
  int64_t extent = layout.offset;
  for (int i = 0; i < layout.rank(); ++i)
    extent += std::max<int64_t>(layout.shape[i] - 1, 0) * std::abs(layout.strides[i]);
  return std::max(extent, layout.size());
}

// Returns the fields of an axis_t. Below 2^31, n / size is (mul_hi(n, factor) + n) >> shift
// (Granlund and Montgomery).
Dims AxisFields(int64_t size, int64_t stride, bool is_wide) {
  if (is_wide) return {size, stride, 0, 0};
  const auto divisor = static_cast<uint64_t>(size);
  const int shift = std::countr_zero(std::bit_ceil(divisor));
  const uint64_t factor = ((std::bit_ceil(divisor) - divisor) << 32) / divisor + 1;
  return {size, stride, static_cast<int32_t>(factor), shift};
}

std::vector<Array> Numbered(std::span<const View> views, int first) {
  std::vector<Array> arrays;
  for (const View& view : views) arrays.push_back({first++, view.dtype, view.layout});
  return arrays;
}

}  // namespace

int CountArguments(std::span<const ir::Call> calls) {
  size_t count = 0;
  for (const ir::Call& call : calls) count += call.inputs.size() + call.outputs.size();
  return static_cast<int>(count);
}

LaunchListBuilder::LaunchListBuilder(std::span<const ir::Call> calls, const Limits& limits)
    : limits(limits), calls_(calls) {
  for (const ir::Call& call : calls) {
    for (const View& view : call.inputs) NoteIndex(ExtentOf(view.layout));
    for (const View& view : call.outputs) NoteIndex(ExtentOf(view.layout));
  }
}

std::vector<Array> LaunchListBuilder::InputsOf(int call) const {
  return Numbered(calls_[call].inputs, CountArguments(calls_.first(call)));
}

std::vector<Array> LaunchListBuilder::OutputsOf(int call) const {
  return Numbered(calls_[call].outputs, CountArguments(calls_.first(call)) +
                                            static_cast<int>(calls_[call].inputs.size()));
}

Array LaunchListBuilder::Scratch(DType dtype, Dims shape) {
  NoteIndex(NumElements(shape));
  const int number = CountArguments(calls_) + static_cast<int>(scratch_bytes.size());
  scratch_bytes.push_back(NumElements(shape) * SizeOf(dtype));
  return {number, dtype, Layout::Dense(std::move(shape))};
}

std::string_view TypeName(DType dtype) {
  if (dtype == DType::kFloat32) return "float";
  if (dtype == DType::kFloat64) return "double";
  return WordName(SizeOf(dtype)).substr(kSignedTypes.contains(dtype) ? 1 : 0);
}

std::string_view WordName(int64_t bytes) {
  constexpr std::array kNames = {"uchar", "ushort", "uint", "ulong", "uint4"};
  return kNames[std::countr_zero(static_cast<uint64_t>(bytes))];
}

Layout Coalesced(Layout layout) {
  Coalesce({&layout, 1});
  return layout;
}

std::optional<Layout> InRuns(Layout layout, int64_t factor) {
  Coalesce({&layout, 1});
  if (layout.strides.back() != 1 || layout.shape.back() % factor != 0 ||
      layout.offset % factor != 0)
    return std::nullopt;
  for (int64_t& stride : std::span(layout.strides).first(layout.rank() - 1)) {
    if (stride % factor != 0) return std::nullopt;
    stride /= factor;
  }
  layout.shape.back() /= factor;
  layout.offset /= factor;
  return layout;
}

void Source::Pointer(std::string_view qualifiers, std::string_view name, const Array& array,
                     std::string_view type) {
  parameters_.push_back({absl::StrCat(qualifiers, type.empty() ? TypeName(array.dtype) : type, "*"),
                         std::string(name)});
  arguments_.push_back({array.buffer});
}

void Source::Reads(std::string_view name, const Array& array, std::string_view type) {
  Pointer("global const ", name, array, type);
}

void Source::Writes(std::string_view name, const Array& array, std::string_view type) {
  Pointer("global ", name, array, type);
}

void Source::ReadsDense(std::string_view name, const Array& array) {
  Reads(absl::StrCat(name, "_block"), array);
  DefineStart(name, array);
}

// Only the tiles of an ir::Tiled have an offset, so other launches save the parameter.
void Source::WritesDense(std::string_view name, const Array& array) {
  if (array.layout.offset == 0) return Writes(name, array);
  Writes(absl::StrCat(name, "_block"), array);
  DefineStart(name, array);
}

void Source::DefineStart(std::string_view name, const Array& array) {
  Index(absl::StrCat(name, "_offset"), array.layout.offset);
  Define(name, "(", name, "_block + ", name, "_offset)");
}

void Source::Index(std::string_view name, int64_t value) {
  values_.push_back({std::string(name), {value}});
}

void Source::Float(std::string_view name, float value) {
  parameters_.push_back({"float", std::string(name)});
  arguments_.push_back({.bytes = BytesOf(value)});
}

void Source::Axis(std::string_view name, int64_t size, int64_t stride) {
  values_.push_back({std::string(name), {std::max<int64_t>(size, 1), stride}});
}

void Source::Address(std::string_view name, const Layout& layout, int min_rank) {
  Layout axes = Coalesced(layout);
  axes.shape.resize(std::max(axes.rank(), min_rank), 1);
  axes.strides.resize(axes.rank(), 0);
  Index(absl::StrCat(name, "_offset"), axes.offset);
  Index(absl::StrCat(name, "_stride"), axes.strides[0]);
  std::string walk = absl::StrCat("(index2)((index_t)(i), ", name, "_offset)");
  for (int axis = axes.rank() - 1; axis > 0; --axis) {
    Axis(absl::StrCat(name, "_axis", axis), axes.shape[axis], axes.strides[axis]);
    walk = absl::StrCat("along(", walk, ", ", name, "_axis", axis, ")");
  }
  Define(absl::StrCat(name, "(i)"), "arrive(", walk, ", ", name, "_stride)");
}

void Source::Include(std::string_view helper) {
  if (std::ranges::count(helpers_, helper) == 0) helpers_.emplace_back(helper);
}

Launch Source::ForEach(std::string_view text, std::string_view kernel, int64_t count) {
  Index("count", count);
  return InGroups(text, kernel, CeilDiv(count, builder_.limits.group_size));
}

Launch Source::InGroups(std::string_view text, std::string_view kernel, int64_t groups) const {
  const Limits& limits = builder_.limits;
  const auto is_large = [&](int64_t number) { return std::abs(number) >= limits.max_narrow_index; };
  const bool is_wide = builder_.is_wide() || is_large(groups * limits.group_size) ||
                       std::ranges::any_of(values_, [&](const Value& value) {
                         return std::ranges::any_of(value.numbers, is_large);
                       });
  Launch launch{.helpers = helpers_,
                .kernel = std::string(kernel),
                .parameters = parameters_,
                .arguments = arguments_,
                .groups = groups,
                .shared_bytes = shared_bytes_};
  std::string literals;
  size_t used = sizeof(uint64_t) * arguments_.size();
  for (const auto& [name, numbers] : values_) {
    const bool is_axis = numbers.size() > 1;
    const Dims fields = is_axis ? AxisFields(numbers[0], numbers[1], is_wide) : numbers;
    const std::string_view type = is_axis ? "axis_t" : "index_t";
    std::string bytes;
    for (int64_t field : fields)
      bytes += is_wide ? BytesOf(field) : BytesOf(static_cast<int32_t>(field));
    // What does not fit is written into the program.
    used += ParameterBytes(bytes.size());
    if (std::cmp_less_equal(used, limits.parameter_bytes)) {
      launch.parameters.push_back({std::string(type), name});
      launch.arguments.push_back({.bytes = std::move(bytes)});
    } else {
      absl::StrAppend(&literals, "#define ", name, " ((", type, ")(", absl::StrJoin(fields, ", "),
                      "))\n");
    }
  }
  launch.prelude =
      absl::StrCat("#define WIDE ", is_wide ? 1 : 0, "\n#define GROUP ", limits.group_size,
                   "\n#define UNROLLS ", limits.unrolls ? 1 : 0, "\n#define FLOAT64 ",
                   limits.has_float64 ? 1 : 0, "\n", templates::prelude);
  launch.text = absl::StrCat(literals, text_, "#define KERNEL_", kernel, "\n", text);
  return launch;
}

}  // namespace tensorweir::gpu
