// Pointers as numbers: a device's addresses mean nothing to the host.
#pragma once

#include <cstdint>

namespace twinptx::runtime {

inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

inline void* pointer_to(std::uint64_t address) { return reinterpret_cast<void*>(address); }

}  // namespace twinptx::runtime
