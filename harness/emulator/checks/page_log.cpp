#include "emulator/checks/page_log.h"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "emulator/checks/written_bytes.h"

namespace twinptx::emulator {
namespace {

// No event tells of the host's own writes to such memory.
bool is_written_directly(const Buffer& buffer) {
  return buffer.kind == MemoryKind::managed || buffer.kind == MemoryKind::pinned ||
         buffer.kind == MemoryKind::registered;
}

// Fills in the marks of the bytes that no store of this launch reached.
void mark_earlier_writes(TouchedPage& page, const Buffer& buffer) {
  constexpr auto none = static_cast<char>(StoredAs::none);
  constexpr auto earlier = static_cast<char>(StoredAs::earlier);
  const auto offset = page.address - buffer.address;
  const auto bytes = std::min(trace_page_bytes, buffer.bytes - offset);
  const auto* const written = buffer.attachments.find<WrittenBytes>();
  if (written == nullptr || written->all(offset, bytes)) {
    std::ranges::replace(page.marks, none, earlier);
    return;
  }
  page.marks.resize(trace_page_bytes, none);
  for (std::uint64_t at = 0; at < bytes; ++at) {
    if (page.marks[at] == none && written->any(offset + at, 1)) {
      page.marks[at] = earlier;
    }
  }
}

}  // namespace

TouchedPage& PageLog::page_at(const Buffer& buffer, std::uint64_t offset) {
  const auto start = offset - offset % trace_page_bytes;
  const auto address = buffer.address + start;
  if (latest_ != nullptr && latest_->address == address) {
    return *latest_;
  }
  const auto [entry, is_new] = pages_.try_emplace(address, TouchedPage{.address = address});
  latest_ = &entry->second;
  if (is_new && is_written_directly(buffer)) {
    latest_->before.assign(reinterpret_cast<const char*>(buffer.data + start),
                           std::min(trace_page_bytes, buffer.bytes - start));
  }
  return *latest_;
}

void PageLog::on_transfer(const Transfer& transfer) {
  const auto* const buffer = transfer.to.buffer;
  if (buffer == nullptr || transfer.kind == TransferKind::free || is_written_directly(*buffer)) {
    return;
  }
  const auto first = transfer.to.offset / trace_page_bytes;
  const auto last = (transfer.to.offset + transfer.bytes - 1) / trace_page_bytes;
  for (auto page = first; page <= last; ++page) {
    page_at(*buffer, page * trace_page_bytes);
  }
}

// The range is that of one lane, or of several that follow each other.
void PageLog::mark_stores(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes,
                          const Site& site) {
  assert(site.bytes <= site.stored.size());
  for (std::uint64_t done = 0; done < bytes;) {
    auto& page = page_at(buffer, offset + done);
    if (!page.has_stores) {
      page.has_stores = true;
      page.marks.assign(trace_page_bytes, static_cast<char>(StoredAs::none));
    }
    // Registered memory may start anywhere, so that a page ends within a lane's bytes.
    const auto in_page = (offset + done) % trace_page_bytes;
    const auto in_lane = done & (site.bytes - 1U);
    const auto count = std::min(site.bytes - in_lane, trace_page_bytes - in_page);
    std::memcpy(&page.marks[in_page], &site.stored[in_lane], count);
    done += count;
  }
}

void PageLog::on_access(Warp& /*warp*/, const WarpAccess& access, const Site& site,
                        const StoredValues* /*values*/) {
  const auto& buffer = *access.buffer;
  const bool is_condition = buffer.kind == MemoryKind::variable && buffer.name == condition_name;
  if (buffer.is_shared || buffer.kind == MemoryKind::heap || is_condition) {
    return;
  }
  if (site.writes) {
    access.for_each_range(
        site.bytes, [&](auto offset, auto bytes) { mark_stores(buffer, offset, bytes, site); });
  } else if (is_written_directly(buffer)) {
    access.for_each_range(site.bytes, [&](auto offset, auto bytes) {
      page_at(buffer, offset);
      page_at(buffer, offset + bytes - 1);
    });
  }
}

std::vector<TouchedPage> PageLog::take(Memory& memory) {
  std::vector<TouchedPage> pages;
  // A new map, since clearing one costs as much as the most that it ever held.
  for (auto& [address, page] : std::exchange(pages_, {})) {
    if (const auto* const buffer = memory.find(address)) {
      mark_earlier_writes(page, *buffer);
      pages.push_back(std::move(page));
    }
  }
  latest_ = nullptr;
  std::ranges::sort(pages, {}, &TouchedPage::address);
  return pages;
}

}  // namespace twinptx::emulator
