// Copies of windows, and transpositions.
#include <algorithm>
#include <bit>

#include "absl/strings/substitute.h"
#include "kernels/gpu/generators.h"
#include "kernels/gpu/templates.h"

namespace tensorweir::gpu {
namespace {

constexpr int64_t kWordBytes = 16;

// The windows must not overlap.
Launch CopyWindows(std::vector<CopiedWindow> windows, const Array& out,
                   const LaunchListBuilder& builder) {
  int64_t bytes = SizeOf(out.dtype);
  const int64_t factor = kWordBytes / bytes;
  if (out.size() >= kLarge && std::ranges::all_of(windows, [&](const CopiedWindow& window) {
        return InRuns(window.from.layout, factor) && InRuns(window.to, factor);
      })) {
    bytes = kWordBytes;
    for (auto& [from, to] : windows) {
      from.layout = *InRuns(from.layout, factor);
      to = *InRuns(to, factor);
    }
  }
  // Rounding up the number of windows, and giving all one rank, keeps the programs few.
  int rank = 1;
  for (const auto& [from, to] : windows)
    rank = std::max({rank, Coalesced(from.layout).rank(), Coalesced(to).rank()});
  const size_t real = windows.size();
  windows.resize(std::bit_ceil(real), CopiedWindow(windows[0]));

  Source source(builder);
  source.Writes("out", out, WordName(bytes));
  std::string body;
  int64_t count = 0;
  for (size_t i = 0; i < windows.size(); ++i) {
    const int64_t size = i < real ? windows[i].to.size() : 0;
    source.Reads(absl::StrCat("in", i), windows[i].from, WordName(bytes));
    source.Index(absl::StrCat("size", i), size);
    source.Address(absl::StrCat("from", i), windows[i].from.layout, rank);
    source.Address(absl::StrCat("to", i), windows[i].to, rank);
    absl::SubstituteAndAppend(&body, "WINDOW(size$0, out[to$0(item)] = in$0[from$0(item)]) ", i);
    count += size;
  }
  source.Define("BODY", body);
  return source.ForEach(templates::copy, "copy", count);
}

}  // namespace

Launch CopyOf(const Array& in, const Array& out, LaunchListBuilder& builder) {
  Launch launch = CopyWindows({{in, out.layout}}, out, builder);
  launch.only_copies = true;
  return launch;
}

std::vector<Launch> CopyAll(const std::vector<CopiedWindow>& windows, bool overlap,
                            const Array& out, const LaunchListBuilder& builder) {
  // A window's parameters take about 128 bytes.
  const size_t fitting =
      std::bit_floor<size_t>(std::clamp(builder.limits.parameter_bytes / 128, 8, 32));
  std::vector<Launch> launches;
  std::vector<CopiedWindow> some;
  for (const CopiedWindow& window : windows) {
    if (window.to.size() > 0) some.push_back(window);
    if (some.size() == (overlap ? 1 : fitting) || (&window == &windows.back() && !some.empty()))
      launches.push_back(CopyWindows(std::exchange(some, {}), out, builder));
  }
  return launches;
}

void Generate(const ir::Copy& copy, LaunchListBuilder& builder) {
  // The windows cover the output, so they overlap if together they are larger than it.
  int64_t covered = 0;
  std::vector<CopiedWindow> windows;
  for (int i = 0; i < builder.inputs(); ++i) {
    covered += copy.windows[i].size();
    windows.push_back({builder.input(i), copy.windows[i]});
  }
  const Array out = builder.output();
  for (Launch& launch : CopyAll(windows, covered > out.size(), out, builder))
    builder.Add(std::move(launch));
}

bool Transpose(const Array& in, const Array& out, LaunchListBuilder& builder) {
  constexpr int64_t kTile = 32;
  const Layout from = Coalesced(in.layout);
  const Layout to = Layout::Dense(from.shape);
  const int last = from.rank() - 1;
  const auto axis = static_cast<int>(std::ranges::find(from.strides, 1) - from.strides.begin());
  if (in.size() < kLarge || builder.limits.group_size < kTile || axis >= last ||
      std::min(from.shape[axis], from.shape[last]) < kTile / 2)
    return false;
  const auto others = [&](const Layout& layout) {
    return layout.Slice(axis, 0, 1).Slice(last, 0, 1);
  };
  const int64_t row_tiles = CeilDiv(from.shape[axis], kTile);
  const int64_t column_tiles = CeilDiv(from.shape[last], kTile);
  Source source(builder);
  source.Define("T", WordName(SizeOf(in.dtype)));
  source.Define("TILE", kTile);
  source.Reads("in", in, "T");
  source.Writes("out", out, "T");
  source.Address("from", others(from));
  source.Address("to", others(to));
  source.Index("rows", from.shape[axis]);
  source.Index("columns", from.shape[last]);
  source.Index("row_stride", to.strides[axis]);
  source.Index("column_stride", from.strides[last]);
  source.Axis("row_tiles", row_tiles);
  source.Axis("column_tiles", column_tiles);
  builder.Add(
      source.InGroups(templates::copy, "transpose", others(to).size() * row_tiles * column_tiles));
  return true;
}

}  // namespace tensorweir::gpu
