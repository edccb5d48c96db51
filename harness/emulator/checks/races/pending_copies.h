// The parts of a shared variable to which an asynchronous copy is on its way. Until its thread has
// waited for it, it races with every access, even with those of that very thread.
#pragma once

#include <vector>

#include "emulator/checks/races/vector_clock.h"
#include "emulator/core/site.h"
#include "emulator/core/warp_access.h"

namespace twinptx::emulator {

struct PendingCopy {
  const Site* site = nullptr;  // null if there is none
  unsigned warp = 0;
  unsigned lane = 0;
  Time started = 0;
};

class PendingCopies {
 public:
  [[nodiscard]] bool empty() const { return pending_words_ == 0; }

  void start(const WarpAccess& access, const Site& site, unsigned warp, Time now);
  void complete(const WarpAccess& access, const Site& site);
  // One that writes some of these bytes, or null. Needs !empty().
  [[nodiscard]] const PendingCopy* find(std::uint64_t offset, unsigned bytes) const;

 private:
  static constexpr unsigned word_bytes = 4;  // no copy is narrower

  void set(std::uint64_t offset, unsigned bytes, const PendingCopy& copy);

  std::vector<PendingCopy> words_;
  std::size_t pending_words_ = 0;
};

}  // namespace twinptx::emulator
