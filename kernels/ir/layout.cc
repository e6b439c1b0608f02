#include "kernels/ir/layout.h"

#include <algorithm>

namespace tensorweir {

int64_t NumElements(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (int64_t size : shape) count *= size;
  return count;
}

Layout Layout::Dense(Dims shape) {
  Dims strides(shape.size());
  int64_t stride = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    strides[i] = stride;
    stride *= shape[i];
  }
  return {std::move(shape), std::move(strides)};
}

bool Layout::IsDense() const {
  int64_t expected = 1;
  for (int i = rank() - 1; i >= 0; --i) {
    if (shape[i] != 1 && strides[i] != expected) return size() == 0;
    expected *= shape[i];
  }
  return true;
}

bool Layout::IsUniform() const {
  for (int i = 0; i < rank(); ++i) {
    if (shape[i] != 1 && strides[i] != 0) return false;
  }
  return true;
}

Layout Layout::Broadcast(const Dims& to) const {
  Layout result{to, Dims(to.size(), 0), offset};
  const size_t added = to.size() - shape.size();
  for (int i = 0; i < rank(); ++i) {
    if (shape[i] == to[added + i]) result.strides[added + i] = strides[i];
  }
  return result;
}

Layout Layout::Permute(std::span<const int64_t> order) const {
  Layout result = *this;
  for (int i = 0; i < rank(); ++i) {
    result.shape[i] = shape[order[i]];
    result.strides[i] = strides[order[i]];
  }
  return result;
}

Layout Layout::Slice(int axis, int64_t start, int64_t count, int64_t step) const {
  Layout result = *this;
  if (count > 0) result.offset += start * strides[axis];
  if (count > 1) result.strides[axis] *= step;
  result.shape[axis] = count;
  return result;
}

std::optional<Layout> Layout::Reshape(const Dims& to) const {
  Layout result = Dense(to);
  result.offset = offset;
  if (IsDense()) return result;

  // Each run of consecutive elements must split into whole new dimensions.
  Layout runs = *this;
  Coalesce({&runs, 1});
  int axis = result.rank() - 1;
  for (int run = runs.rank() - 1; run >= 0; --run) {
    int64_t covered = 1;
    for (; covered < runs.shape[run]; --axis) {
      result.strides[axis] = runs.strides[run] * covered;
      covered *= to[axis];
    }
    if (covered != runs.shape[run]) return std::nullopt;
  }
  return result;
}

void Coalesce(std::span<Layout> layouts) {
  const Dims shape = layouts[0].shape;
  int kept = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    const bool merges = kept > 0 && std::ranges::all_of(layouts, [&](const Layout& layout) {
                          return layout.strides[kept - 1] == layout.strides[axis] * shape[axis];
                        });
    if (!merges) ++kept;
    for (Layout& layout : layouts) {
      layout.shape[kept - 1] = merges ? layout.shape[kept - 1] * shape[axis] : shape[axis];
      layout.strides[kept - 1] = layout.strides[axis];
    }
  }
  for (Layout& layout : layouts) {
    layout.shape.resize(kept);
    layout.strides.resize(kept);
    if (kept == 0) layout.shape = layout.strides = {1};
  }
}

}  // namespace tensorweir
