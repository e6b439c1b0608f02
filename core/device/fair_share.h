#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>

#include "base/account.h"
#include "base/stop_token.h"

namespace tensorweir {

// Divides one device's time among accounts, in proportion to their weights.
//
// A run takes some of the device's slots. While only one account uses the device, nobody waits.
// Once two do, runs wait for free slots, and those of the account that has had the least go first.
class FairShare {
 private:
  struct Party;

 public:
  using Clock = StopToken::Clock;

  // A run's hold on the device.
  struct Turn {
    Party* party = nullptr;  // Null if it has none.
    int slots = 0;
    Clock::time_point since;
  };

  // Before the first run.
  void set_slots(int slots) { slots_ = slots; }
  int slots() const { return slots_; }

  // Succeeds only if there is no need to wait.
  bool TryEnter(Account& account, int slots, Turn& turn);
  absl::Status Enter(Account& account, int slots, const StopToken& stop, Turn& turn);
  void Leave(Turn& turn);
  // Whether a run should leave and enter again, so that another gets a turn.
  bool IsWanted(const Turn& turn) {
    return waiting_.load(std::memory_order_relaxed) > 0 && IsOver(turn);
  }

  // The account's time so far. A run on half the slots counts half.
  double SecondsOf(const Account& account);

 private:
  struct Waiter {
    int slots;
    Turn& turn;
    std::condition_variable wake;
  };
  struct Party {
    const Account* account;
    double seconds = 0;
    double rank = 0;  // Seconds over weight, raised for time that it did not want.
    int slots = 0;
    Clock::time_point left = {};
    double last_turn_seconds = 0;
    std::list<Waiter*> waiters = {};
  };

  Party& Arrive(const Account& account);
  void Accrue();
  bool Fits(const Party& party, int slots) const;
  void Grant(Party& party, int slots, Turn& turn);
  Party* Neediest();
  void GrantWaiters();
  bool IsOver(const Turn& turn);

  int slots_ = 1;
  std::mutex mutex_;  // Guards the rest, and changes to waiting_.
  std::atomic<int> waiting_ = 0;
  std::deque<Party> parties_;
  int taken_ = 0;
  double rank_ = 0;  // The highest that an account has had when it got a turn.
  Clock::time_point now_;
};

}  // namespace tensorweir
