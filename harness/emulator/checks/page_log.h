// Lists the pages of global memory that kernels and copies write, so that a record of a launch
// costs as much as the launch touches. For a kernel it says which bytes, and as what type.
#pragma once

#include <unordered_map>
#include <vector>

#include "emulator/core/listener.h"
#include "emulator/core/memory.h"
#include "model/stored_as.h"

namespace twinptx::emulator {

class PageLog final : public Listener {
 public:
  [[nodiscard]] Topics topics() const override { return {.accesses = true}; }

  void on_transfer(const Transfer& transfer) override;
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;

  // Those since the last call that are still allocated, by address.
  std::vector<TouchedPage> take(Memory& memory);

 private:
  // The one that holds the byte at `offset`.
  TouchedPage& page_at(const Buffer& buffer, std::uint64_t offset);
  void mark_stores(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes,
                   const Site& site);

  std::unordered_map<Address, TouchedPage> pages_;
  TouchedPage* latest_ = nullptr;
};

}  // namespace twinptx::emulator
