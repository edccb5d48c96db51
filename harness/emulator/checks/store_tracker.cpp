#include "emulator/checks/store_tracker.h"

#include <algorithm>
#include <unordered_map>

#include "emulator/checks/places.h"

namespace twinptx::emulator {
namespace {

// For each byte, the number of a site plus 1, or else 0. Pages appear when a kernel writes them.
class StoreSites final : public Attachment {
 public:
  static constexpr auto place = store_sites_place;

  void set(std::uint64_t offset, std::uint64_t bytes, std::uint32_t entry) {
    while (bytes > 0) {
      const auto page = offset / page_entries;
      const auto count = std::min(bytes, page_entries - offset % page_entries);
      if (entry != 0 || pages_.contains(page)) {
        std::fill_n(&pages_[page][offset % page_entries], count, entry);
      }
      offset += count;
      bytes -= count;
    }
  }

  [[nodiscard]] std::uint32_t entry(std::uint64_t offset) const {
    const auto page = pages_.find(offset / page_entries);
    return page == pages_.end() ? 0 : page->second[offset % page_entries];
  }

 private:
  static constexpr std::uint64_t page_entries = 1024;
  std::unordered_map<std::uint64_t, std::array<std::uint32_t, page_entries>> pages_;
};

}  // namespace

void StoreTracker::on_transfer(const Transfer& transfer) {
  if (transfer.to.buffer == nullptr) {
    return;
  }
  if (auto* sites = transfer.to.buffer->attachments.find<StoreSites>()) {
    sites->set(transfer.to.offset, transfer.bytes, 0);
  }
}

void StoreTracker::on_access(Warp& /*warp*/, const WarpAccess& access, const Site& site,
                             const StoredValues* /*values*/) {
  if (!site.writes || access.buffer->is_shared) {
    return;
  }
  auto* sites = access.buffer->attachments.find<StoreSites>();
  if (sites == nullptr) {
    sites = &access.buffer->attachments.add<StoreSites>();
  }
  access.for_each_range(
      site.bytes, [&](auto offset, auto bytes) { sites->set(offset, bytes, site.number + 1); });
}

std::optional<std::uint32_t> last_store_site(const Buffer& buffer, std::uint64_t offset) {
  const auto* sites = buffer.attachments.find<StoreSites>();
  if (sites == nullptr || sites->entry(offset) == 0) {
    return std::nullopt;
  }
  return sites->entry(offset) - 1;
}

}  // namespace twinptx::emulator
