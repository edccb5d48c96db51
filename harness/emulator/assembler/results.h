// Compares what the launch and its trials have left in global memory.
#pragma once

#include "emulator/assembler/trial.h"

namespace twinptx::emulator::assembler {

// The memory after a trial, or after the launch itself.
class Results {
 public:
  explicit Results(const Snapshot& snapshot) : snapshot_(snapshot) {}
  Results(const Snapshot& snapshot, const Outcome& trial) : snapshot_(snapshot), trial_(&trial) {}

  // Of 1 to 8 bytes, as far as they lie in the buffer that holds the address.
  [[nodiscard]] std::uint64_t bits_at(Address address, unsigned bytes) const;
  // `none` if this run did not store there.
  [[nodiscard]] StoredAs mark_at(Address address) const;

  // Those in which a byte that either has stored differs.
  [[nodiscard]] Words differences_from(const Results& other) const;

 private:
  [[nodiscard]] const ShadowBuffers& stores() const;
  [[nodiscard]] const ShadowBuffer* stores_to(const Allocation& buffer) const;
  [[nodiscard]] const std::byte* granule_of(const Allocation& buffer, std::uint64_t granule) const;
  void add_differences(const Results& other, const Allocation& buffer, std::uint64_t granule,
                       Words& words) const;

  const Snapshot& snapshot_;
  const Outcome* trial_ = nullptr;
};

// The two forms of a kernel give functions, shared, local and constant memory other addresses, and
// may get other blocks from the heap.
bool are_own_addresses(const Results& ptx, const Results& sass, Address word);

// Where the PTX stored floats that it had computed, each differs only as one NaN from another.
bool are_nans(const Results& ptx, const Results& sass, Address word);

// Makes the real memory hold the trial's values in these words.
void adopt(const Snapshot& snapshot, const Outcome& trial, const Words& words);

Words without(const Words& words, const Words& others);
Words common_to(const Words& words, const Words& others);

}  // namespace twinptx::emulator::assembler
