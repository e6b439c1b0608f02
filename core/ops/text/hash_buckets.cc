// Hashes of strings, as ids for what no vocabulary lists.

#include <cstring>

#include "core/ops/text/each_string.h"
#include "core/ops/text/fingerprint.h"

namespace tensorweir {
namespace {

absl::Status SetBuckets(HostCall& call,
                        absl::FunctionRef<absl::StatusOr<uint64_t>(std::string_view)> hash) {
  const auto buckets = static_cast<uint64_t>(call.attr<int64_t>("num_buckets"));
  return MapStrings<int64_t>(call, [&](const std::string& text) -> absl::StatusOr<int64_t> {
    ASSIGN_OR_RETURN(const uint64_t value, hash(text));
    return static_cast<int64_t>(value % buckets);
  });
}

// A row of several strings has the fingerprint of their fingerprints.
absl::Status FingerprintRows(HostCall& call) {
  const Tensor& data = call.tensor(0);
  const std::string& method = call.tensor(1).elements<std::string>()[0];
  REQUIRE(method == "farmhash64", "the method is ", Quote(method), ", but must be 'farmhash64'");
  ASSIGN_OR_RETURN(Tensor result, call.Allocate({data.shape()[0], 8}));
  for (int64_t i = 0; i < data.shape()[0]; ++i) {
    const Tensor row = Row(data, i);
    std::vector<uint64_t> parts;
    for (int64_t j = 0; data.dtype() == DType::kString && j < row.size(); ++j) {
      parts.push_back(Fingerprint64(row.elements<std::string>()[j]));
      Pacer::Count(8 + std::ssize(row.elements<std::string>()[j]) / 8);
    }
    const std::string_view bytes =
        data.dtype() == DType::kString
            ? std::string_view(reinterpret_cast<const char*>(parts.data()), 8 * parts.size())
            : row.bytes();
    const uint64_t hash = parts.size() == 1 ? parts[0] : Fingerprint64(bytes);
    std::memcpy(result.mutable_elements<uint8_t>().data() + 8 * i, &hash, 8);
    Pacer::Count(Pacer::kLookup + std::ssize(bytes) / 8);
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  const auto add = [&](const std::string& head, const std::string& name,
                       HostFunction function) -> OpDef& {
    return ops.Add(head + ": string) -> (output: int64)")
        .Summary("Each string's " + name + " modulo `num_buckets`.")
        .Required<int64_t>("num_buckets")
        .AtLeast(1)
        .Shape(SameAsInput)
        .Lower(OnHost(std::move(function)))
        .Batches(kAnyInputs);
  };
  add("StringToHashBucket(string_tensor", "MurmurHash",
      [](HostCall& call) { return SetBuckets(call, MurmurHash64); });
  add("StringToHashBucketFast(input", "FarmHash",
      [](HostCall& call) { return SetBuckets(call, Fingerprint64); });
  add("StringToHashBucketStrong(input", "SipHash under `key`", [](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(const KeyedHash hash, KeyedHash::Make(call.attr<Dims>("key")));
    return SetBuckets(call, hash);
  }).Required<Dims>("key");

  ops.Add("Fingerprint(data: T, method: string) -> (fingerprint: uint8)")
      .Summary("The 8 bytes of each row's FarmHash.")
      .Type("T", kTensorTypes)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRankAtLeast(0, 1));
        RETURN_IF_ERROR(c.RequireRank(1, 0));
        return c.SetShape(Dims{c.shape(0).dim(0), 8});
      })
      .Lower(OnHost(FingerprintRows))
      .Batches(kFirstInput);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
