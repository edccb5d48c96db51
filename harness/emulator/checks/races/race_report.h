// Decides what two unordered accesses amount to, and says which synchronisation is missing.
#pragma once

#include "emulator/checks/races/race_state.h"

namespace twinptx::emulator {

inline constexpr std::size_t widest_access_bytes = 32;

// What an atomic or volatile access of the user's code is for. Those of flags and locks never race.
enum class StrongRole : std::uint8_t {
  other,
  data_store,    // volatile, like the next two; it may set a flag as well
  data_load,     // it decides no branch
  tested_load,   // it decides one, but ends no wait: data, or a look at a flag
  blind_update,  // an atomic that decides no branch, and is more than a way to read
};

inline StrongRole role_of(const Site& site) {
  if (!site.is_strong() || site.in_library || site.is_polled || site.is_guess) {
    return StrongRole::other;
  }
  if (!site.is_volatile) {
    const bool updates = !site.is_used || site.counts || site.is_exchange;
    return site.is_atomic && updates && !site.is_tested ? StrongRole::blind_update
                                                        : StrongRole::other;
  }
  if (site.writes) {
    return StrongRole::data_store;
  }
  if (site.precedes_wait) {
    return StrongRole::other;
  }
  return site.is_tested ? StrongRole::tested_load : StrongRole::data_load;
}

findings::AsyncWork async_work_of(AsyncQueue queue);

// Between the access and one of that epoch.
findings::RaceScope scope_between(const CheckedAccess& access, const Epoch& earlier);

// One lane against an earlier access by a thread. `in_this_access` says that this is another lane
// of the same store. Not every such pair is a race: two atomics are none. Returns whether it
// is reported as two stores of the same value.
bool judge_race(const CheckedAccess& access, unsigned lane, ShadowCell earlier,
                bool in_this_access);
// The same, against a cell of the plane `replaced_accesses`.
void judge_replaced_access(const CheckedAccess& access, unsigned lane, ShadowCell replaced);
// One lane of a non-coherent or overtaken load, against a write of its launch that is ordered
// before it.
void report_stale_read(const CheckedAccess& access, unsigned lane, ShadowCell write);
// A piece of an access by another proxy, against a thread's write that is ordered before it.
void judge_proxy_order(const CheckedAccess& access, unsigned lane, ShadowCell write);
// One lane against a copy of its block that has yet to arrive.
void report_race(const CheckedAccess& access, unsigned lane, const PendingCopy& copy);
// One lane against an earlier transfer.
void report_race(const CheckedAccess& access, unsigned lane, const TransferRecord& earlier);

// Where a transfer overlaps earlier work.
struct TransferOverlap {
  const TransferRecord& transfer;
  const Buffer& buffer;
  std::uint64_t offset = 0;
  bool same_value = false;  // both write, and the same bytes
};
void report_race(RaceState& state, const TransferOverlap& overlap, ShadowCell earlier);
void report_race(RaceState& state, const TransferOverlap& overlap, const TransferRecord& earlier);

}  // namespace twinptx::emulator
