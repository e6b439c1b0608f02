// Mutexes whose use clang checks, in `make lint`. Mark each field with ABSL_GUARDED_BY, and each
// function that needs a lock with ABSL_EXCLUSIVE_LOCKS_REQUIRED. docs/architecture.md gives the
// order in which locks are taken.
//
// They wrap the standard library's, since ThreadSanitizer cannot see into a prebuilt absl::Mutex.
#pragma once

#include <mutex>
#include <shared_mutex>

#include "absl/base/thread_annotations.h"

namespace tensorweir {

class ABSL_LOCKABLE Mutex : private std::mutex {
 public:
  // Tells the analysis that the lock is held where it cannot see that, as in a callback.
  void AssertHeld() const ABSL_ASSERT_EXCLUSIVE_LOCK() {}

 private:
  friend class MutexLock;
};

// Holds a Mutex until the end of its scope. A condition variable can wait on it.
class ABSL_SCOPED_LOCKABLE MutexLock : public std::unique_lock<std::mutex> {
 public:
  explicit MutexLock(Mutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : unique_lock(static_cast<std::mutex&>(mutex)) {}
  ~MutexLock() ABSL_UNLOCK_FUNCTION() {}

  void lock() ABSL_EXCLUSIVE_LOCK_FUNCTION() { unique_lock::lock(); }
  void unlock() ABSL_UNLOCK_FUNCTION() { unique_lock::unlock(); }
};

class ABSL_LOCKABLE SharedMutex : private std::shared_mutex {
 private:
  friend class ReaderLock;
  friend class WriterLock;
};

class ABSL_SCOPED_LOCKABLE ReaderLock {
 public:
  explicit ReaderLock(SharedMutex& mutex) ABSL_SHARED_LOCK_FUNCTION(mutex)
      : lock_(static_cast<std::shared_mutex&>(mutex)) {}
  ~ReaderLock() ABSL_UNLOCK_FUNCTION() {}

 private:
  std::shared_lock<std::shared_mutex> lock_;
};

class ABSL_SCOPED_LOCKABLE WriterLock {
 public:
  explicit WriterLock(SharedMutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex)
      : lock_(static_cast<std::shared_mutex&>(mutex)) {}
  ~WriterLock() ABSL_UNLOCK_FUNCTION() {}

 private:
  std::lock_guard<std::shared_mutex> lock_;
};

}  // namespace tensorweir
