// A stretch of memory with bounds of its own: an allocation, a variable, one block's copy of a
// shared variable, or a launch's parameters.
#pragma once

#include <cstdlib>
#include <memory>

#include "emulator/core/address_space.h"
#include "emulator/core/attachments.h"

namespace twinptx::emulator {

struct ThreadBlock;

struct FreeMemory {
  void operator()(void* pointer) const { std::free(pointer); }
};

// Zeros whose pages take memory only once they are touched. Throws Error if there is no room.
void* allocate_zeros(std::uint64_t bytes);

struct Buffer : Allocation {
  std::shared_ptr<void> storage;  // null for memory that the program owns
  bool is_shared = false;
  ThreadBlock* owner = nullptr;  // if it is
  bool read_only = false;
  Attachments attachments;

  [[nodiscard]] bool holds(Address at) const { return at - address < bytes; }
  [[nodiscard]] bool is_on_host() const {
    return kind == MemoryKind::managed || kind == MemoryKind::pinned ||
           kind == MemoryKind::registered;
  }
  // Gives it `bytes` zeros of its own.
  void own_zeros();
  void use_storage(std::shared_ptr<void> given);
};

}  // namespace twinptx::emulator
