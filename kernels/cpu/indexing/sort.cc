// Sort and FirstOccurrence.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/account.h"
#include "kernels/cpu/indexing/kernels.h"

namespace tensorweir::cpu {
namespace {

// A comparison or a probe may miss the cache.
constexpr double kCostPerLookup = 25;
constexpr int64_t kPolledElements = 1 << 14;
// Shorter rows are sorted faster by comparisons than by digits.
constexpr int64_t kMinRadixLength = 128;
// A heap picks the first elements of a row that has this many times more.
constexpr int64_t kMinLengthPerPick = 32;

// An entry's key is an unsigned number that rises in the order of the result.
template <typename Key>
struct Entry {
  Key key;
  int64_t position;
  auto operator<=>(const Entry&) const = default;
};

template <typename T>
auto KeyOf(T value, bool descending) {
  using Key = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr Key kSign = Key{1} << (8 * sizeof(Key) - 1);
  Key key = 0;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return ~Key{0};
    key = std::bit_cast<Key>(value == 0 ? T{0} : value);  // The two zeros tie.
    key = (key & kSign) != 0 ? ~key : key | kSign;
  } else {
    key = static_cast<Key>(value) ^ (std::is_signed_v<T> ? kSign : 0);
  }
  return descending ? ~key : key;
}

// Sorts by one byte after another, from the lowest, which keeps ties in order. Returns whichever of
// the two arrays has the result.
template <typename Key>
const Entry<Key>* RadixSort(Entry<Key>* entries, Entry<Key>* spare, int64_t length,
                            ir::KernelTask& task) {
  const auto digit = [](Key key, size_t place) { return static_cast<uint8_t>(key >> 8 * place); };
  std::array<std::array<int64_t, 256>, sizeof(Key)> counts = {};
  for (const Entry<Key>& entry : std::span(entries, length)) {
    for (size_t place = 0; place < sizeof(Key); ++place) ++counts[place][digit(entry.key, place)];
    task.Poll(sizeof(Key));
  }
  for (size_t place = 0; place < sizeof(Key); ++place) {
    std::array<int64_t, 256>& next = counts[place];
    if (next[digit(entries[0].key, place)] == length) continue;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), int64_t{0});
    for (int64_t first = 0; first < length; first += kPolledElements) {
      const int64_t count = std::min(kPolledElements, length - first);
      for (const Entry<Key>& entry : std::span(entries + first, count))
        spare[next[digit(entry.key, place)]++] = entry;
      task.Poll(kCostPerLookup * static_cast<double>(count));
    }
    std::swap(entries, spare);
  }
  return entries;
}

template <typename T>
class Sorter {
 public:
  using Item = Entry<decltype(KeyOf(T{}, false))>;

  int64_t scratch_bytes() const { return (picks() ? count : 2 * length) * sizeof(Item); }

  // Returns the row's first `count` entries, in order.
  const Item* Sort(const T* row, ir::KernelTask& task) const {
    auto* items = reinterpret_cast<Item*>(task.scratch);
    const int64_t held = picks() ? count : length;
    for (int64_t i = 0; i < held; ++i) {
      items[i] = {KeyOf(row[i], descending), i};
      task.Poll(kCostPerLookup);
    }
    if (!picks() && length >= kMinRadixLength)
      return RadixSort(items, items + length, length, task);
    if (!picks()) {
      std::sort(items, items + length);
      return items;
    }
    const auto is_before = [&](const Item& a, const Item& b) {
      task.Poll(kCostPerLookup);
      return a < b;
    };
    std::make_heap(items, items + count, is_before);
    for (int64_t first = count; first < length; first += kPolledElements) {
      const int64_t end = std::min(length, first + kPolledElements);
      for (int64_t i = first; i < end; ++i) {
        while ((i & (kSkipped - 1)) == 0 && i + kSkipped < end &&
               AllLose(row + i, row[items[0].position]))
          i += kSkipped;
        const auto key = KeyOf(row[i], descending);
        if (key >= items[0].key) continue;
        std::pop_heap(items, items + count, is_before);
        items[count - 1] = {key, i};
        std::push_heap(items, items + count, is_before);
      }
      task.Poll(4 * static_cast<double>(end - first));
    }
    std::sort_heap(items, items + count, is_before);
    return items;
  }

  int64_t length;
  int64_t count;
  bool descending;

 private:
  static constexpr int64_t kSkipped = 16;

  // Returns true only if none of the next kSkipped values comes before `bound`. The loop has no
  // branch, so that the compiler can use vectors.
  bool AllLose(const T* values, T bound) const {
    int losers = 0;
    if (descending) {
      for (int64_t i = 0; i < kSkipped; ++i) losers += values[i] <= bound ? 1 : 0;
    } else {
      for (int64_t i = 0; i < kSkipped; ++i) losers += values[i] >= bound ? 1 : 0;
    }
    return losers == kSkipped;
  }

  bool picks() const { return count == 1 || count <= length / kMinLengthPerPick; }
};

template <typename T>
KernelOr MakeSort(bool descending, const ir::Call& call) {
  const Layout& layout = call.inputs[0].layout;
  const Sorter<T> sorter{layout.shape[1], call.outputs[0].layout.size() / layout.shape[0],
                         descending};
  return KernelFrom([sorter, layout, cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) {
    return context.RunTasks(
        layout.shape[0], cost, sorter.scratch_bytes(), [&](ir::KernelTask& task) {
          for (int64_t r = task.first; r < task.last; ++r) {
            const T* row = static_cast<const T*>(args[0]) + layout.offset + r * sorter.length;
            const auto* sorted = sorter.Sort(row, task);
            int64_t* out = static_cast<int64_t*>(args[1]) + r * sorter.count;
            for (int64_t i = 0; i < sorter.count; ++i) {
              out[i] = sorted[i].position;
              task.Poll(4);
            }
          }
        });
  });
}

}  // namespace

KernelOr MakeKernel(const ir::Sort& sort, const ir::Call& call, int /*threads*/) {
  switch (call.inputs[0].dtype) {
    case DType::kFloat32:
      return MakeSort<float>(sort.descending, call);
    case DType::kFloat64:
      return MakeSort<double>(sort.descending, call);
    case DType::kInt64:
      return MakeSort<int64_t>(sort.descending, call);
    case DType::kUint64:
      return MakeSort<uint64_t>(sort.descending, call);
    default:
      return absl::UnimplementedError(absl::StrCat("cannot sort ", call.inputs[0].dtype));
  }
}

KernelOr MakeKernel(const ir::FirstOccurrence&, const ir::Call& call, int /*threads*/) {
  return KernelFrom([list = call.inputs[0].layout, cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) -> absl::Status {
    const int64_t* values = static_cast<const int64_t*>(args[0]) + list.offset;
    const int64_t count = list.size();
    // A slot takes 17 bytes, and the table has up to twice as many as it needs.
    Charge table;
    RETURN_IF_ERROR(table.Add(2 * 17 * count));
    return context.RunTasks(1, cost, 0, [&](ir::KernelTask& task) {
      absl::flat_hash_map<int64_t, int64_t> positions(count);
      for (int64_t i = 0; i < count; ++i) {
        static_cast<int64_t*>(args[1])[i] = positions.try_emplace(values[i], i).first->second;
        task.Poll(kCostPerLookup);
      }
    });
  });
}

}  // namespace tensorweir::cpu
