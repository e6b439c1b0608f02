#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_format.h"

namespace tensorweir::cli {

// Shows progress on standard error: redrawn in place on a terminal, and elsewhere as a line for
// each tenth of the work.
class ProgressBar {
 public:
  explicit ProgressBar(int64_t total) : total_(total) {}

  void Show(int64_t done, std::string_view note) {
    const auto now = std::chrono::steady_clock::now();
    const bool due = terminal_ ? now - shown_at_ > std::chrono::milliseconds(50)
                               : done * 10 / total_ > shown_ * 10 / total_;
    if (!due && done < total_) return;
    shown_at_ = now;
    shown_ = done;
    constexpr int kWidth = 30;
    absl::FPrintF(stderr, "%s[%-*s] %3d%%  %s%s%s", terminal_ ? "\r" : "", kWidth,
                  std::string(done * kWidth / total_, '#'), done * 100 / total_, note,
                  terminal_ ? "\x1b[K" : "", terminal_ && done < total_ ? "" : "\n");
  }

 private:
  const int64_t total_;
  const bool terminal_ = isatty(STDERR_FILENO) != 0;
  int64_t shown_ = 0;
  std::chrono::steady_clock::time_point shown_at_;
};

}  // namespace tensorweir::cli
