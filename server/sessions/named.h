// A map from names to objects, such as a session's data sets, that any thread may use.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/mutex.h"

namespace tensorweir {

template <typename T>
class Named {
 public:
  using Map = std::map<std::string, std::shared_ptr<T>>;

  // Returns the object with this name, or null if there is none.
  std::shared_ptr<T> Find(const std::string& name) const {
    const MutexLock lock(mutex_);
    const auto found = map_.find(name);
    return found == map_.end() ? nullptr : found->second;
  }
  // Sets the name's object, or removes the name if `value` is null. Returns the previous object, so
  // that it is freed outside the lock.
  std::shared_ptr<T> Exchange(const std::string& name, std::shared_ptr<T> value) {
    const MutexLock lock(mutex_);
    map_[name].swap(value);
    if (map_[name] == nullptr) map_.erase(name);
    return value;
  }
  Map List() const {
    const MutexLock lock(mutex_);
    return map_;
  }

 private:
  mutable Mutex mutex_;
  Map map_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
