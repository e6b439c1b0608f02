// A bound on the text that kernels make. A string's characters lie outside its tensor's buffer, so
// without this, repeating one long string could exhaust the machine.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace tensorweir::ir {

// While one lives, its thread may make only so many bytes of text. Without one, it may make any.
class TextAllowance {
 public:
  explicit TextAllowance(int64_t bytes) : bytes_(bytes), outer_(std::exchange(current_, this)) {}
  TextAllowance(const TextAllowance&) = delete;
  TextAllowance& operator=(const TextAllowance&) = delete;
  ~TextAllowance() { current_ = outer_; }

  // Returns the bytes asked for. If that is more than was allowed, the results are incomplete and
  // must be dropped.
  int64_t wanted() const { return wanted_; }

  // Returns whether so many more bytes may be made. Once it has said no, it always does.
  static bool Spend(int64_t bytes) {
    if (current_ == nullptr) return true;
    if (__builtin_add_overflow(current_->wanted_, bytes, &current_->wanted_))
      current_->wanted_ = INT64_MAX;
    return current_->wanted_ <= current_->bytes_;
  }

 private:
  static inline thread_local TextAllowance* current_ = nullptr;

  const int64_t bytes_;
  TextAllowance* const outer_;
  int64_t wanted_ = 0;
};

// These two do nothing past the allowance.
inline void AssignText(std::string_view from, std::string& to) {
  if (TextAllowance::Spend(std::ssize(from))) to = from;
}
inline void AppendText(std::string_view from, std::string& to) {
  if (TextAllowance::Spend(std::ssize(from))) to += from;
}

}  // namespace tensorweir::ir
