// Remembers which instruction last stored to each byte of global memory, so that a wrong result can
// be traced to its line.
#pragma once

#include <optional>

#include "emulator/core/listener.h"

namespace twinptx::emulator {

class StoreTracker final : public Listener {
 public:
  [[nodiscard]] Topics topics() const override { return {.accesses = true}; }

  void on_transfer(const Transfer& transfer) override;
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;
};

// Its Site::number. Nothing if the host wrote the byte last, or if no tracker listened.
std::optional<std::uint32_t> last_store_site(const Buffer& buffer, std::uint64_t offset);

}  // namespace twinptx::emulator
