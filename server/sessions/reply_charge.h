// Makes a reply count against its tenant's memory until it has been sent.
#pragma once

#include <utility>

#include "base/account.h"

namespace tensorweir {

// While a ReplyScope lives, `charge` pays for the results that its thread delivers.
class ReplyScope {
 public:
  // Form says how the results are sent.
  enum class Form : bool { kOneMessage, kChunks };

  explicit ReplyScope(Charge& charge, Form form = Form::kOneMessage)
      : charge_(charge), form_(form), outer_(std::exchange(current_, this)) {}
  ReplyScope(const ReplyScope&) = delete;
  ReplyScope& operator=(const ReplyScope&) = delete;
  ~ReplyScope() { current_ = outer_; }

  // Returns the charge of the thread's innermost scope, or null outside a call.
  static Charge* Current() { return current_ == nullptr ? nullptr : &current_->charge_; }
  static bool IsChunked() { return current_ != nullptr && current_->form_ == Form::kChunks; }

 private:
  static inline thread_local const ReplyScope* current_ = nullptr;

  Charge& charge_;
  const Form form_;
  const ReplyScope* const outer_;
};

}  // namespace tensorweir
