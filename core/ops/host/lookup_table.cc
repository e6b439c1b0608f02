#include "core/ops/host/lookup_table.h"
#include "core/ops/support/pacer.h"

#include <cstring>

#include "core/ops/support/dims.h"
#include "core/ops/support/op.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir {
namespace {

// The bytes of item number `index`, where each has `width` elements.
std::string_view Item(const Tensor& tensor, int64_t index, int64_t width = 1) {
  if (tensor.dtype() == DType::kString) return tensor.elements<std::string>()[index];
  const int64_t bytes = width * SizeOf(tensor.dtype());
  return tensor.bytes().substr(index * bytes, bytes);
}

void SetItem(Tensor& tensor, int64_t index, std::string_view bytes) {
  if (tensor.dtype() == DType::kString) {
    ir::AssignText(bytes, tensor.mutable_elements<std::string>()[index]);
  } else {
    std::ranges::copy(bytes, static_cast<char*>(tensor.data()) + index * bytes.size());
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<LookupTable>> LookupTable::DeclaredBy(const Node& handle) {
  TensorType values{handle.attr<DType>("value_dtype")};
  if (handle.op->FindAttr("value_shape") >= 0) {
    const auto& shape = handle.attr<PartialShape>("value_shape");
    REQUIRE(shape.is_known() && (values.dtype != DType::kString || shape.rank() == 0),
            "its values cannot be ", values.dtype, shape);
    RETURN_IF_ERROR(CheckShape(values.dtype, values.shape = shape.dims()));
  }
  return std::make_shared<LookupTable>(handle.attr<DType>("key_dtype"), values,
                                       /*is_mutable=*/handle.op->name != "HashTableV2");
}

int64_t LookupTable::BytesOf(const Entries& entries) {
  int64_t bytes = 0;
  for (const auto& entry : entries) bytes += BytesOf(entry);
  return bytes;
}

absl::Status LookupTable::CheckKeys(const Tensor& keys) const {
  REQUIRE(keys.dtype() == key_type_, "the table's keys are ", key_type_, ", not ", keys.dtype());
  return absl::OkStatus();
}

absl::Status LookupTable::CheckMutable() const {
  return is_mutable_ ? absl::OkStatus() : Unimplemented("only a MutableHashTableV2 can be changed");
}

absl::Status LookupTable::CheckTakes(const Entries& entries) const {
  if (!is_ready_ || is_mutable_ || entries == entries_) return absl::OkStatus();
  return FailedPrecondition("the table is already initialized, with other entries");
}

absl::StatusOr<LookupTable::Entries> LookupTable::Pair(const Tensor& keys,
                                                       const Tensor& values) const {
  RETURN_IF_ERROR(CheckKeys(keys));
  const TensorType needed{value_type_.dtype, Join(keys.shape(), value_type_.shape)};
  REQUIRE(values.type() == needed, "the values are ", values.type(), ", but must be ", needed);
  Entries entries;
  entries.reserve(keys.size());
  for (int64_t i = 0, size = keys.size(); i < size; ++i) {
    const std::string_view value = Item(values, i, NumElements(value_type_.shape));
    Pacer::Count(2 * Pacer::kLookup + std::ssize(value) / 8);
    const auto [entry, is_new] = entries.try_emplace(Item(keys, i), value);
    if (is_new || entry->second == value) continue;
    if (!is_mutable_)
      return FailedPrecondition("key number ", i, " came before with another value");
    entry->second = value;
  }
  return entries;
}

absl::Status LookupTable::Fill(const Tensor& keys, const Tensor& values) {
  ASSIGN_OR_RETURN(Entries entries, Pair(keys, values));
  const WriterLock lock(mutex_);
  RETURN_IF_ERROR(CheckTakes(entries));
  RETURN_IF_ERROR(charge_.Set(BytesOf(entries)));
  entries_.swap(entries);
  is_ready_ = true;
  ++revision_;
  return absl::OkStatus();
}

absl::Status LookupTable::Insert(const Tensor& keys, const Tensor& values) {
  RETURN_IF_ERROR(CheckMutable());
  ASSIGN_OR_RETURN(Entries entries, Pair(keys, values));
  const WriterLock lock(mutex_);
  RETURN_IF_ERROR(charge_.Add(BytesOf(entries)));
  ++revision_;
  for (auto& [key, value] : entries) {
    const auto [entry, is_new] = entries_.try_emplace(key);
    if (!is_new) charge_.Remove(BytesOf(*entry));
    entry->second = std::move(value);
  }
  return absl::OkStatus();
}

absl::Status LookupTable::Remove(const Tensor& keys) {
  RETURN_IF_ERROR(CheckMutable());
  RETURN_IF_ERROR(CheckKeys(keys));
  const WriterLock lock(mutex_);
  ++revision_;
  for (int64_t i = 0, size = keys.size(); i < size; ++i) {
    if (const auto found = entries_.find(Item(keys, i)); found != entries_.end()) {
      charge_.Remove(BytesOf(*found));
      entries_.erase(found);
    }
  }
  return absl::OkStatus();
}

absl::Status LookupTable::CheckTakes(const LookupTable& other) const {
  other.AssertUnshared();
  const ReaderLock lock(mutex_);
  return CheckTakes(other.entries_);
}

void LookupTable::Take(LookupTable& other) {
  other.AssertUnshared();
  const WriterLock lock(mutex_);
  entries_.swap(other.entries_);
  std::swap(charge_, other.charge_);
  is_ready_ = true;
  ++revision_;
}

absl::StatusOr<std::shared_ptr<LookupTable>> LookupTable::Clone() const {
  auto clone = std::make_shared<LookupTable>(key_type_, value_type_, is_mutable_);
  clone->AssertUnshared();
  const ReaderLock lock(mutex_);
  RETURN_IF_ERROR(clone->charge_.Set(charge_.bytes()));
  clone->entries_ = entries_;
  clone->is_ready_ = is_ready_;
  return clone;
}

absl::StatusOr<Tensor> LookupTable::Find(const Tensor& keys, const Tensor& fallback) const {
  RETURN_IF_ERROR(CheckKeys(keys));
  const TensorType type{value_type_.dtype, Join(keys.shape(), value_type_.shape)};
  const bool is_shared = fallback.type() == value_type_;
  REQUIRE(is_shared || fallback.type() == type, "the default is ", fallback.type(),
          ", but the table's values are ", value_type_);
  ASSIGN_OR_RETURN(Tensor values, Tensor::Allocate(type));
  const int64_t width = NumElements(value_type_.shape);
  const ReaderLock lock(mutex_);
  if (!is_ready_)
    return FailedPrecondition("the table is not initialized: run its initializer first");
  for (int64_t i = 0, size = keys.size(); i < size; ++i) {
    Pacer::Count(Pacer::kLookup + width);
    const auto found = entries_.find(Item(keys, i));
    SetItem(values, i,
            found != entries_.end() ? found->second : Item(fallback, is_shared ? 0 : i, width));
  }
  return values;
}

bool LookupTable::is_ready() const {
  const ReaderLock lock(mutex_);
  return is_ready_;
}

int64_t LookupTable::size() const {
  const ReaderLock lock(mutex_);
  return std::ssize(entries_);
}

absl::StatusOr<std::pair<Tensor, Tensor>> LookupTable::Export() const {
  const ReaderLock lock(mutex_);
  std::vector<std::pair<std::string_view, std::string_view>> sorted(entries_.begin(),
                                                                    entries_.end());
  std::ranges::sort(sorted, [](const auto& a, const auto& b) {
    Pacer::Count(8);
    return a.first < b.first;
  });
  ASSIGN_OR_RETURN(Tensor keys, Tensor::Allocate({key_type_, {std::ssize(sorted)}}));
  ASSIGN_OR_RETURN(Tensor values,
                   Tensor::Allocate({value_type_.dtype, Join(keys.shape(), value_type_.shape)}));
  for (int64_t i = 0; i < std::ssize(sorted); ++i) {
    SetItem(keys, i, sorted[i].first);
    SetItem(values, i, sorted[i].second);
  }
  return std::pair(keys, values);
}

}  // namespace tensorweir
