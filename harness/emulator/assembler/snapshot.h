// Global memory as it was before a launch, kept as what the launch overwrites or frees. From it the
// same launch can be tried again, any number of times, without a trace in the real memory.
#pragma once

#include <map>

#include "emulator/assembler/shadow_buffer.h"
#include "emulator/core/listener.h"
#include "emulator/core/memory.h"

namespace twinptx::emulator::assembler {

using ShadowBuffers = std::map<Address, ShadowBuffer>;

class Snapshot final : public Listener {
 public:
  // For the launch that comes next. Until then, and after `drop`, it keeps nothing.
  void take(Memory& memory);
  void drop();

  [[nodiscard]] Topics topics() const override { return {.accesses = true}; }
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;
  void on_free(const Buffer& buffer) override;

  // The buffer that held the address before the launch, or null. Its bytes are those of now.
  [[nodiscard]] const Allocation* find(Address address) const;
  // By buffer: the granules that the launch wrote, as they were, and its marks.
  [[nodiscard]] const ShadowBuffers& overwritten() const { return overwritten_; }
  [[nodiscard]] const HeapState& heap() const { return heap_; }
  // Whether the address is that of memory from a kernel's malloc in this launch.
  [[nodiscard]] bool is_new(Address address) const;
  [[nodiscard]] bool has_changed_heap() const;

 private:
  Memory* memory_ = nullptr;
  HeapState heap_;
  ShadowBuffers overwritten_;
  ShadowBuffer* latest_ = nullptr;
  std::map<Address, std::pair<Allocation, std::shared_ptr<void>>> freed_;
};

}  // namespace twinptx::emulator::assembler
