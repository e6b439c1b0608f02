#include "core/device/fair_share.h"

#include <algorithm>
#include <cmath>

namespace tensorweir {
namespace {

using namespace std::chrono_literals;

// An account that was away this long no longer limits the others.
constexpr auto kAbsence = 1s;
// How much time an account can save up while it is away.
constexpr double kCreditSeconds = 0.1;
// One that is back within the gap was only between two runs, and keeps more of what it is owed.
constexpr auto kGap = 10ms;
constexpr double kOwedSeconds = 1;
// An account's batches come one at a time. If it is owed time, the device is kept for its next one
// this long, or else two accounts would simply alternate. That is worth it only after a long turn.
constexpr auto kGrace = 2ms;
constexpr double kLongTurnSeconds = 0.02;
// How far an account may be ahead of a waiting one. Each change of turn wakes a thread.
constexpr double kLeadSeconds = 0.001;
// A long run lets the other runs of its own account go after this.
constexpr auto kSlice = 20ms;
// Cancellation is a flag that nobody signals.
constexpr auto kPollInterval = 10ms;

}  // namespace

void FairShare::Accrue() {
  const Clock::time_point before = std::exchange(now_, Clock::now());
  if (taken_ == 0) return;
  const double per_slot =
      std::chrono::duration<double>(now_ - before).count() / std::max(taken_, slots_);
  for (Party& party : parties_) {
    party.seconds += per_slot * party.slots;
    party.rank += per_slot * party.slots / party.account->terms.weight;
  }
}

FairShare::Party& FairShare::Arrive(const Account& account) {
  Accrue();
  const auto found = std::ranges::find(parties_, &account, &Party::account);
  Party& party = found != parties_.end() ? *found : parties_.emplace_back(&account);
  if (party.slots > 0 || !party.waiters.empty()) return party;
  // A run that never leaves gets no new turn, so its progress has to be looked up.
  double least = INFINITY;
  for (const Party& other : parties_) {
    if (other.slots > 0 || !other.waiters.empty()) least = std::min(least, other.rank);
  }
  if (least != INFINITY) rank_ = std::max(rank_, least);
  const double credit = now_ - party.left < kGap ? kOwedSeconds : kCreditSeconds;
  party.rank = std::max(party.rank, rank_ - credit / account.terms.weight);
  return party;
}

bool FairShare::Fits(const Party& party, int slots) const {
  return taken_ + slots <= slots_ || std::ranges::none_of(parties_, [&](const Party& other) {
           return &other != &party &&
                  (other.slots > 0 || !other.waiters.empty() || now_ - other.left < kAbsence);
         });
}

void FairShare::Grant(Party& party, int slots, Turn& turn) {
  turn = {&party, slots, now_};
  party.slots += slots;
  taken_ += slots;
  rank_ = std::max(rank_, party.rank);
}

FairShare::Party* FairShare::Neediest() {
  Party* neediest = nullptr;
  for (Party& party : parties_) {
    if (!party.waiters.empty() && (neediest == nullptr || party.rank < neediest->rank))
      neediest = &party;
  }
  return neediest;
}

void FairShare::GrantWaiters() {
  while (waiting_ > 0) {
    Party& party = *Neediest();
    Waiter& waiter = *party.waiters.front();
    if (!Fits(party, waiter.slots)) return;
    const auto is_expected = [&](const Party& other) {
      return other.rank < party.rank && other.last_turn_seconds > kLongTurnSeconds &&
             now_ - other.left < kGrace;
    };
    if (std::ranges::any_of(parties_, is_expected)) return waiter.wake.notify_one();
    Grant(party, waiter.slots, waiter.turn);
    party.waiters.pop_front();
    --waiting_;
    waiter.wake.notify_one();
  }
}

bool FairShare::TryEnter(Account& account, int slots, Turn& turn) {
  const std::lock_guard lock(mutex_);
  Party& party = Arrive(account);
  if (waiting_ > 0 || !Fits(party, slots)) return false;
  Grant(party, slots, turn);
  return true;
}

absl::Status FairShare::Enter(Account& account, int slots, const StopToken& stop, Turn& turn) {
  std::unique_lock lock(mutex_);
  Party& party = Arrive(account);
  const Clock::time_point arrived = now_;
  Waiter self{slots, turn};
  const auto position = party.waiters.insert(party.waiters.end(), &self);
  ++waiting_;
  GrantWaiters();
  absl::Status status;
  for (auto pause = kPollInterval; status.ok() && turn.party == nullptr;) {
    // It is woken without a turn when it is next, but for another's grace.
    pause = self.wake.wait_for(lock, pause) == std::cv_status::timeout ? kPollInterval : kGrace;
    if (turn.party != nullptr) break;
    Accrue();
    if (status = stop.Check(); !status.ok()) {
      party.waiters.erase(position);
      --waiting_;
    }
    GrantWaiters();
  }
  Account::TimeQueued() += now_ - arrived;
  return status;
}

void FairShare::Leave(Turn& turn) {
  const std::lock_guard lock(mutex_);
  Accrue();
  Party& party = *std::exchange(turn.party, nullptr);
  party.slots -= turn.slots;
  party.left = now_;
  party.last_turn_seconds = std::chrono::duration<double>(now_ - turn.since).count();
  taken_ -= turn.slots;
  GrantWaiters();
}

bool FairShare::IsOver(const Turn& turn) {
  const std::lock_guard lock(mutex_);
  Accrue();
  const Party* next = Neediest();
  if (next == nullptr) return false;
  if (next == turn.party) return now_ - turn.since > kSlice;
  return (turn.party->rank - next->rank) * turn.party->account->terms.weight > kLeadSeconds;
}

double FairShare::SecondsOf(const Account& account) {
  const std::lock_guard lock(mutex_);
  Accrue();
  const auto found = std::ranges::find(parties_, &account, &Party::account);
  return found == parties_.end() ? 0 : found->seconds;
}

}  // namespace tensorweir
