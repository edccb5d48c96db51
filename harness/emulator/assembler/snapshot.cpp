#include "emulator/assembler/snapshot.h"

namespace twinptx::emulator::assembler {

void Snapshot::take(Memory& memory) {
  drop();
  memory_ = &memory;
  heap_ = memory.heap_state();
}

void Snapshot::drop() {
  memory_ = nullptr;
  latest_ = nullptr;
  overwritten_.clear();
  freed_.clear();
}

bool Snapshot::is_new(Address address) const {
  return address >= heap_window + heap_.used_addresses && address < device_window;
}

bool Snapshot::has_changed_heap() const {
  return !freed_.empty() || memory_->heap_state().used_addresses != heap_.used_addresses;
}

void Snapshot::on_access(Warp& /*warp*/, const WarpAccess& access, const Site& site,
                         const StoredValues* /*values*/) {
  const auto& buffer = *access.buffer;
  if (memory_ == nullptr || !site.writes || buffer.is_shared || is_new(buffer.address)) {
    return;
  }
  if (latest_ == nullptr || latest_->original().address != buffer.address) {
    latest_ = &overwritten_.try_emplace(buffer.address, buffer).first->second;
  }
  latest_->note_access(access, site, nullptr);
}

void Snapshot::on_free(const Buffer& buffer) {
  if (memory_ != nullptr && !is_new(buffer.address)) {
    freed_.try_emplace(buffer.address, buffer, buffer.storage);
  }
}

const Allocation* Snapshot::find(Address address) const {
  if (is_new(address)) {
    return nullptr;
  }
  if (const auto next = freed_.upper_bound(address); next != freed_.begin()) {
    const auto& freed = std::prev(next)->second.first;
    if (address - freed.address < std::max<std::uint64_t>(freed.bytes, 1)) {
      return &freed;
    }
  }
  const auto* const live = memory_->find(address);
  return live != nullptr ? live : memory_->starting_at(address);
}

}  // namespace twinptx::emulator::assembler
