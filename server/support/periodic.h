// Runs background work at intervals.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <thread>

#include "base/mutex.h"
#include "spdlog/spdlog.h"

namespace tensorweir {

// Returns a thread that does `work` after each pause, until it is destroyed.
inline std::jthread Periodically(std::chrono::milliseconds pause, std::function<void()> work) {
  return std::jthread([pause, work = std::move(work)](const std::stop_token& stop) {
    Mutex mutex;
    std::condition_variable_any never;
    MutexLock lock(mutex);
    while (!never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
      try {
        work();
      } catch (const std::bad_alloc&) {
        spdlog::error("out of memory in the background; it will be tried again");
      }
    }
  });
}

}  // namespace tensorweir
