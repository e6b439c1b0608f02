// Numbering categories, by a list of them or by a hash.

#include <bit>
#include <cmath>
#include <cstring>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "base/account.h"
#include "core/ops/ml/prepared.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

// Returns a key that equal elements share. All NaNs count as equal.
template <typename T>
auto KeyOf(const T& element) {
  if constexpr (std::is_same_v<T, std::string>) {
    return std::string_view(element);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<uint64_t>(element);
  } else {
    const auto value = Convert<double>(element);
    return std::isnan(value) ? UINT64_MAX : value == 0 ? 0 : std::bit_cast<uint64_t>(value);
  }
}

class Vocabulary {
 public:
  absl::Status Build(const Node& node) {
    constexpr int64_t kBytesPerKey = 48;
    ASSIGN_OR_RETURN(keys_, node.attr<Literal>("keys").Expand());
    RETURN_IF_ERROR(charge_.Add(keys_.size() * kBytesPerKey));
    VisitElement(keys_.dtype(), [&]<typename T>(const T&) {
      int64_t position = 0;
      for (const T& key : keys_.elements<T>()) std::get<Table<T>>(tables_)[KeyOf(key)] = position++;
    });
    return absl::OkStatus();
  }

  absl::Status Find(HostCall& call) const {
    const Tensor& x = call.tensor(0);
    ASSIGN_OR_RETURN(Tensor result, call.Allocate(x.shape()));
    const std::span<int64_t> positions = result.mutable_elements<int64_t>();
    const int64_t absent = keys_.size();
    VisitElement(x.dtype(), [&]<typename T>(const T&) {
      const auto& table = std::get<Table<T>>(tables_);
      std::ranges::transform(x.elements<T>(), positions.begin(), [&](const T& element) {
        Pacer::Count(Pacer::kLookup);
        const auto found = table.find(KeyOf(element));
        return found == table.end() ? absent : found->second;
      });
    });
    if (!call.attr<bool>("must_find")) return absl::OkStatus();
    const auto unknown = std::ranges::find(positions, absent);
    REQUIRE(unknown == positions.end(),
            Quote(Summarize(Piece(x, unknown - positions.begin(), {}), 1)), " is none of the ",
            absent, " known categories");
    return absl::OkStatus();
  }

 private:
  // The keys of this table point into keys_.
  using Strings = absl::flat_hash_map<std::string_view, int64_t>;
  using Numbers = absl::flat_hash_map<uint64_t, int64_t>;
  template <typename T>
  using Table = std::conditional_t<std::is_same_v<T, std::string>, Strings, Numbers>;

  Charge charge_;
  Tensor keys_;
  std::tuple<Strings, Numbers> tables_;
};

absl::Status IndexShape(ShapeContext& c) {
  const auto& keys = c.attr<Literal>("keys");
  REQUIRE(keys.shape.size() == 1 && keys.listed.dtype() == c.input(0).dtype, "the keys are ",
          TensorType{keys.listed.dtype(), keys.shape},
          ", but must be a vector of the input's type, ", c.input(0).dtype);
  return c.SetShape(c.shape(0));
}

// Computes the 32-bit MurmurHash3.
uint32_t Murmur(std::string_view bytes, uint32_t hash) {
  const auto scrambled = [](std::string_view four) {
    uint32_t word = 0;
    std::memcpy(&word, four.data(), four.size());
    return std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
  };
  const auto length = static_cast<uint32_t>(bytes.size());
  for (; bytes.size() >= 4; bytes.remove_prefix(4))
    hash = std::rotl(hash ^ scrambled(bytes.substr(0, 4)), 13) * 5 + 0xE6546B64U;
  hash ^= scrambled(bytes) ^ length;
  hash = (hash ^ hash >> 16) * 0x85EBCA6BU;
  hash = (hash ^ hash >> 13) * 0xC2B2AE35U;
  return hash ^ hash >> 16;
}

absl::Status HashElements(HostCall& call) {
  const Tensor& x = call.tensor(0);
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(x.shape()));
  const auto salt = static_cast<uint32_t>(call.attr<int64_t>("salt"));
  const size_t size = SizeOf(x.dtype());
  size_t i = 0;
  for (uint32_t& hash : result.mutable_elements<uint32_t>()) {
    hash = x.dtype() == DType::kString ? Murmur(x.elements<std::string>()[i], salt)
                                       : Murmur(x.bytes().substr(i * size, size), salt);
    ++i;
    Pacer::Count(8);
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  ops.Add("IndexOf(x: T) -> (index: int64)")
      .Summary("The last position of each element in `keys`, or else the number of keys.")
      .Type("T", kPlainOrStringTypes)
      .Required<Literal>("keys")
      .Optional("must_find", false)
      .Shape(IndexShape)
      .Lower([](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const auto vocabulary, Prepared<Vocabulary>(l));
        return l.Compute([vocabulary](HostCall& call) { return vocabulary->Find(call); });
      })
      .Batches(kFirstInput);

  ops.Add("MurmurHash3(x: T) -> (hash: uint32)")
      .Summary("The 32-bit MurmurHash3 of each element's bytes, with `salt` as its seed.")
      .Type("T", kPlainOrStringTypes)
      .Optional("salt", int64_t{0})
      .Shape([](ShapeContext& c) { return c.SetShape(c.shape(0)); })
      .Lower(OnHost(HashElements))
      .Batches(kFirstInput);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
