// Reports reads of memory that nothing has written.
//
// It keeps one shadow bit for each byte of device, heap and shared memory. Memory that the host can
// write directly, and variables, count as written from the start.
#pragma once

#include "emulator/core/listener.h"

namespace twinptx::emulator {

class InitializationCheck final : public Listener {
 public:
  [[nodiscard]] Topics topics() const override { return {.accesses = true}; }

  void on_allocate(Buffer& buffer) override;
  void on_transfer(const Transfer& transfer) override;
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;
};

// From now on no byte of the buffer counts as written.
void count_as_unwritten(Buffer& buffer);

// One flag for each byte of the range: has anything written it? All are true if no check listened.
std::vector<bool> written_flags(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes);

}  // namespace twinptx::emulator
