#include "emulator/checks/races/pending_copies.h"

#include <cassert>

#include "emulator/core/buffer.h"

namespace twinptx::emulator {

void PendingCopies::set(std::uint64_t offset, unsigned bytes, const PendingCopy& copy) {
  for (auto word = offset / word_bytes; word * word_bytes < offset + bytes; ++word) {
    if (words_[word].site != nullptr) {
      --pending_words_;
    }
    if (copy.site != nullptr) {
      ++pending_words_;
    }
    words_[word] = copy;
  }
}

void PendingCopies::start(const WarpAccess& access, const Site& site, unsigned warp, Time now) {
  words_.resize(access.buffer->bytes / word_bytes + 1);
  for_each_lane(access.lanes, [&](unsigned lane) {
    set(access.offset(lane), site.bytes, {&site, warp, lane, now});
  });
}

void PendingCopies::complete(const WarpAccess& access, const Site& site) {
  assert(!empty());
  for_each_lane(access.lanes, [&](unsigned lane) { set(access.offset(lane), site.bytes, {}); });
}

const PendingCopy* PendingCopies::find(std::uint64_t offset, unsigned bytes) const {
  assert(!empty());
  for (auto word = offset / word_bytes; word * word_bytes < offset + bytes; ++word) {
    if (words_[word].site != nullptr) {
      return &words_[word];
    }
  }
  return nullptr;
}

}  // namespace twinptx::emulator
