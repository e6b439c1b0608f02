// Shows the progress of long work on standard error.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "absl/strings/str_format.h"

namespace tensorweir::cli {

// The bar is redrawn in place on a terminal. Elsewhere it is a line for each tenth of the work, and
// at least every ten seconds.
class ProgressBar {
 public:
  // Work that is over within `delay` is not shown.
  explicit ProgressBar(std::chrono::milliseconds delay = {}) : due_at_(Clock::now() + delay) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (terminal_ && shown_ >= 0) std::fputc('\n', stderr);
  }

  void Show(int64_t done, int64_t total, std::string_view note) {
    const auto now = Clock::now();
    const int percent = done >= total
                            ? 100
                            : std::clamp(static_cast<int>(100.0 * static_cast<double>(done) /
                                                          static_cast<double>(total)),
                                         0, 99);
    const bool is_milestone = terminal_ ? percent == 100 : percent / 10 > shown_ / 10;
    if (now < due_at_ && (shown_ < 0 || !is_milestone)) return;
    due_at_ = now + std::chrono::milliseconds(terminal_ ? 50 : 10'000);
    shown_ = percent;
    constexpr int kWidth = 30;
    absl::FPrintF(stderr, "%s[%-*s] %3d%%  %s%s", terminal_ ? "\r" : "", kWidth,
                  std::string(percent * kWidth / 100, '#'), percent, note,
                  terminal_ ? "\x1b[K" : "\n");
  }

  // Prints a line that stays, above the bar.
  void Print(std::string_view line) {
    absl::FPrintF(stderr, "%s%s\n", terminal_ ? "\r\x1b[K" : "", line);
    if (terminal_) due_at_ = Clock::now();
  }

 private:
  using Clock = std::chrono::steady_clock;

  const bool terminal_ = isatty(STDERR_FILENO) != 0;
  int shown_ = -1;
  Clock::time_point due_at_;
};

// Counts the seconds on a terminal for as long as it lives. It suits work of unknown length.
class Stopwatch {
 public:
  explicit Stopwatch(const char* note) {
    if (isatty(STDERR_FILENO) == 0) return;
    thread_ = std::jthread([note](const std::stop_token& stop) {
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any sleeper;
      int seconds = 0;
      while (!sleeper.wait_for(lock, stop, std::chrono::seconds(1),
                               [&] { return stop.stop_requested(); }))
        absl::FPrintF(stderr, "\r%s: %d s\x1b[K", note, ++seconds);
      if (seconds > 0) std::fputs("\r\x1b[K", stderr);
    });
  }

 private:
  std::jthread thread_;
};

// A transfer may take this long before it gets a bar.
inline constexpr std::chrono::milliseconds kTransferDelay(500);

}  // namespace tensorweir::cli
