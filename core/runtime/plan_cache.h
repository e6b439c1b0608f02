#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/ir/plan.h"

namespace tensorweir {

// Spells out what a plan was compiled for. Different sequences of parts give different bytes.
class PlanKey {
 public:
  PlanKey() { bytes_.reserve(256); }

  void Add(int64_t number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number));
  }
  void Add(const void* identity) { Add(reinterpret_cast<intptr_t>(identity)); }
  void Add(std::string_view text) {
    Add(std::ssize(text));
    bytes_.append(text);
  }
  void Add(const TensorType& type) {
    Add(static_cast<int64_t>(type.dtype));
    Add(std::ssize(type.shape));
    for (int64_t size : type.shape) Add(size);
  }
  void Add(const std::vector<bool>& flags) {
    Add(std::ssize(flags));
    bytes_.append(flags.begin(), flags.end());
  }
  // What Compile specialises on.
  void Add(const Value& value) {
    if (value.tensor) return Add(value.tensor.type());
    Add(int64_t{-1});
    Add(static_cast<int64_t>(value.is_dead() ? DType::kInvalid : value.object->dtype()));
    Add(dynamic_cast<const Variable*>(value.object.get()));
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Keeps the plans that were used last. It can be used from any thread.
class PlanCache {
 public:
  explicit PlanCache(size_t capacity) : capacity_(capacity) {}

  // Null if there is none.
  std::shared_ptr<const Plan> Find(const PlanKey& key);
  // Replaces any plan under `key`. A refusal is returned but not kept, since its cause may pass.
  std::shared_ptr<const Plan> Insert(const PlanKey& key, Plan plan);
  // Returns how many plans there were.
  int64_t Clear();
  int64_t size() const;
  std::vector<std::shared_ptr<const Plan>> plans() const;

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const Plan> plan;
  };

  const size_t capacity_;
  mutable std::mutex mutex_;  // Guards the rest.
  std::list<Entry> entries_;  // The latest first.
  absl::flat_hash_map<std::string_view, std::list<Entry>::iterator> by_key_;
};

}  // namespace tensorweir
