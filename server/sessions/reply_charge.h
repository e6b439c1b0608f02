// Makes a reply count against its tenant's memory until it has been sent.
#pragma once

#include <utility>

#include "base/account.h"

namespace tensorweir {

// While a ReplyScope lives, `charge` pays for the results that its thread delivers.
class ReplyScope {
 public:
  explicit ReplyScope(Charge& charge) : outer_(std::exchange(current_, &charge)) {}
  ReplyScope(const ReplyScope&) = delete;
  ReplyScope& operator=(const ReplyScope&) = delete;
  ~ReplyScope() { current_ = outer_; }

  // Returns the charge of the thread's innermost scope, or null outside a call.
  static Charge* Current() { return current_; }

 private:
  static inline thread_local Charge* current_ = nullptr;

  Charge* const outer_;
};

}  // namespace tensorweir
