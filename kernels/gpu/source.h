// The tools that the generators share: a builder of launch lists, and a writer of OpenCL C source.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernels/gpu/launch_list.h"

namespace tensorweir::gpu {

// From this many elements on, kernels take vectors and special cases, each of which is one more
// program to build. Smaller calls take the time of their launch anyway.
inline constexpr int64_t kLarge = 1 << 14;

// Describes elements in one of a launch list's buffers.
struct Array {
  int buffer;
  DType dtype;
  Layout layout;

  int64_t dim(int axis) const { return layout.shape[axis]; }
  int64_t size() const { return layout.size(); }
  // The array must be dense.
  Array Reshaped(const Dims& shape) const { return {buffer, dtype, *layout.Reshape(shape)}; }
};

int CountArguments(std::span<const ir::Call> calls);

// Collects the launches and the scratch buffers of one chain's calls.
class LaunchListBuilder {
 public:
  LaunchListBuilder(std::span<const ir::Call> calls, const Limits& limits);

  // These three describe the first call.
  int inputs() const { return static_cast<int>(calls_[0].inputs.size()); }
  Array input(int i) const { return {i, calls_[0].inputs[i].dtype, calls_[0].inputs[i].layout}; }
  Array output(int i = 0) const {
    return {inputs() + i, calls_[0].outputs[i].dtype, calls_[0].outputs[i].layout};
  }
  std::vector<Array> InputsOf(int call) const;
  std::vector<Array> OutputsOf(int call) const;
  Array Scratch(DType dtype, Dims shape);
  // Adds a launch that follows all those before it.
  void Add(Launch launch) { rounds.emplace_back().push_back(std::move(launch)); }
  // Adds a launch that may run at the same time as the last one.
  void AddBeside(Launch launch) { rounds.back().push_back(std::move(launch)); }

  // Notes a value that indices may reach, beyond those of the arrays.
  void NoteIndex(int64_t index) { is_wide_ |= index >= limits.max_narrow_index; }
  bool is_wide() const { return is_wide_; }
  // Returns how many work-items keep the device busy.
  int64_t capacity() const { return int64_t{limits.compute_units} * limits.group_size * 4; }

  const Limits& limits;
  std::vector<int64_t> scratch_bytes;
  std::vector<std::vector<Launch>> rounds;

 private:
  const std::span<const ir::Call> calls_;
  bool is_wide_ = false;
};

// Returns the OpenCL C type that holds an element. Bool and the 16-bit floats are held as their
// bits.
std::string_view TypeName(DType dtype);
// Returns the type of that many bytes, for kernels that only move elements.
std::string_view WordName(int64_t bytes);

// Returns the value of an argument that is not a buffer.
template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}
// Returns the most that a parameter of this size takes of Limits::parameter_bytes, with its
// padding.
inline size_t ParameterBytes(size_t size) { return 2 * size - 4; }

// Returns a layout of the same elements in runs of `factor`, if those are consecutive and aligned.
std::optional<Layout> InRuns(Layout layout, int64_t factor);
Layout Coalesced(Layout layout);

// Fills in what a template leaves open: its parameters and macros. templates/prelude.cl has the
// types and functions that these use.
class Source {
 public:
  explicit Source(const LaunchListBuilder& builder) : builder_(builder) {}

  const Limits& limits() const { return builder_.limits; }

  // These declare a pointer to the buffer's start. `type` replaces the array's own.
  void Reads(std::string_view name, const Array& array, std::string_view type = "");
  void Writes(std::string_view name, const Array& array, std::string_view type = "");
  // These declare a pointer to a dense array's first element.
  void ReadsDense(std::string_view name, const Array& array);
  void WritesDense(std::string_view name, const Array& array);

  void Index(std::string_view name, int64_t value);
  void Float(std::string_view name, float value);
  // Declares an axis_t, by which `take` and `quotient` divide.
  void Axis(std::string_view name, int64_t size, int64_t stride = 0);
  // Defines the macro name(i), which gives the address of element i. All layouts of up to
  // `min_rank` give the same text.
  void Address(std::string_view name, const Layout& layout, int min_rank = 1);

  void Define(std::string_view name, const auto&... value) {
    absl::StrAppend(&text_, "#define ", name, " ", value..., "\n");
  }
  // Adds the text of a helper function, unless it has been added.
  void Include(std::string_view helper);
  // Says how much local memory the kernel's SHARED tables take in all.
  void Shares(int64_t bytes) { shared_bytes_ = bytes; }

  // Returns a launch of `kernel`, which `text` defines with the parameters PARAMETERS.
  Launch InGroups(std::string_view text, std::string_view kernel, int64_t groups) const;
  // Returns such a launch with a work-item for each of `count` items, and declares the index
  // `count`.
  Launch ForEach(std::string_view text, std::string_view kernel, int64_t count);

 private:
  struct Value {
    std::string name;
    Dims numbers;  // This holds an index, or an axis's size and stride.
  };
  void Pointer(std::string_view qualifiers, std::string_view name, const Array& array,
               std::string_view type);
  void DefineStart(std::string_view name, const Array& array);

  const LaunchListBuilder& builder_;
  // These declare the pointers and floats, whose values are in `arguments_`.
  std::vector<Parameter> parameters_;
  std::vector<Argument> arguments_;
  std::vector<Value> values_;
  std::string text_;
  std::vector<std::string> helpers_;
  int64_t shared_bytes_ = 0;
};

}  // namespace tensorweir::gpu
