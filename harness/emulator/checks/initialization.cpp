#include "emulator/checks/initialization.h"

#include "emulator/checks/places.h"
#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

// Null if all its bytes have been written.
WrittenBytes* partly_written(const Buffer* buffer) {
  return buffer == nullptr ? nullptr : buffer->attachments.find<WrittenBytes>();
}

struct AttachedValues final : Attachment {
  static constexpr auto place = unwritten_values_place;
  std::array<UnwrittenValues, warp_size> warps;
};

UnwrittenValues& unwritten_values_of(const Warp& warp) {
  auto& attachments = warp.block->attachments;
  auto* const known = attachments.find<AttachedValues>();
  return (known != nullptr ? *known : attachments.add<AttachedValues>()).warps[warp.index];
}

// Only an access of which no byte was written counts: copies of structs read their padding.
Mask unwritten_lanes(const WarpAccess& access, const Site& site, const WrittenBytes& written) {
  // Libraries move whole tiles through shared memory, and ignore the part beyond the data.
  if (access.buffer->is_shared && site.in_library) {
    return 0;
  }
  if (access.shape == WarpAccess::Shape::contiguous &&
      written.all(access.offset(0), std::uint64_t{warp_size} * site.bytes)) {
    return 0;
  }
  Mask lanes = 0;
  for_each_lane(access.lanes, [&](unsigned lane) {
    if (!written.any(access.offset(lane), site.bytes)) {
      lanes |= lane_bit(lane);
    }
  });
  return lanes;
}

}  // namespace

void InitializationCheck::report_use(Warp& warp, const UnwrittenLoad& load, unsigned lane) {
  auto& tally = tallies_[load.site];
  tally.is_used = true;
  if (tally.unreported == 0) {
    return;
  }
  const Findings::Occurrence occurrence{.rule = Rule::uninitialized_read,
                                        .severity = Severity::warning,
                                        .kernel = warp.grid->kernel.info.name,
                                        .site = load.site,
                                        .count = std::exchange(tally.unreported, 0)};
  warp.worker->findings.add(occurrence, [&] {
    return Finding{
        .cause = load.is_shared ? Cause::shared : Cause::global,
        .values = findings::UninitializedRead{access_of(warp, lane, *load.site), load.buffer,
                                              load.offsets[lane], load.is_shared}};
  });
}

// Once one value of an instruction has been used, its further reads are only counted.
[[gnu::noinline]] void InitializationCheck::note_unwritten(Warp& warp, const WarpAccess& access,
                                                           const Site& site, Mask lanes) {
  UnwrittenLoad load{&site, buffer_of(*access.buffer), access.buffer->is_shared};
  for_each_lane(lanes, [&](unsigned lane) { load.offsets[lane] = access.offset(lane); });
  auto& tally = tallies_[&site];
  tally.unreported += std::popcount(lanes);
  if (tally.is_used || !UnwrittenValues::can_follow(warp)) {
    report_use(warp, load, first_lane(lanes));
    return;
  }
  unwritten_values_of(warp).add(warp, lanes, load);
  warp.is_traced = true;
}

void InitializationCheck::on_step(Warp& warp, const MicroOp& op, Mask lanes) {
  auto& values = unwritten_values_of(warp);
  values.step(warp, op, lanes,
              [&](const UnwrittenLoad& load, unsigned lane) { report_use(warp, load, lane); });
  warp.is_traced = !values.empty();
}

void InitializationCheck::on_block_end(ThreadBlock& block) {
  block.attachments.remove<AttachedValues>();
}

// Apart from on_access, so that the usual access, to a buffer that is all written, is a bare test.
[[gnu::noinline]] void InitializationCheck::follow_access(Warp& warp, const WarpAccess& access,
                                                          const Site& site, WrittenBytes& written) {
  if (const auto lanes = site.reads ? unwritten_lanes(access, site, written) : 0; lanes != 0) {
    note_unwritten(warp, access, site, lanes);
  }
  if (site.writes) {
    access.for_each_range(site.bytes, [&](auto offset, auto bytes) { written.set(offset, bytes); });
    if (written.complete()) {
      access.buffer->attachments.remove<WrittenBytes>();
    }
  }
}

void InitializationCheck::on_allocate(Buffer& buffer) {
  if (buffer.is_shared || buffer.kind == MemoryKind::device || buffer.kind == MemoryKind::heap) {
    buffer.attachments.add<WrittenBytes>(buffer.bytes);
  }
}

// A copy is no read: it passes on which bytes are written.
void InitializationCheck::on_transfer(const Transfer& transfer) {
  auto* written = partly_written(transfer.to.buffer);
  if (written == nullptr) {
    return;
  }
  const auto* source = partly_written(transfer.from.buffer);
  if (source != nullptr) {
    written->copy(transfer.to.offset, *source, transfer.from.offset, transfer.bytes);
  } else {
    written->set(transfer.to.offset, transfer.bytes);
  }
  if (written->complete()) {
    transfer.to.buffer->attachments.remove<WrittenBytes>();
  }
}

// At its start, for the reason that on_async_store gives.
void InitializationCheck::on_bulk_copy(const Transfer& transfer) { on_transfer(transfer); }

void InitializationCheck::on_access(Warp& warp, const WarpAccess& access, const Site& site,
                                    const StoredValues* /*values*/) {
  if (site.is_async) {
    return;
  }
  if (auto* written = access.buffer->attachments.find<WrittenBytes>()) {
    follow_access(warp, access, site, *written);
  }
}

// To read its target too early is a race, and a second finding would give the wrong advice.
void InitializationCheck::on_async_store(Warp& warp, const WarpAccess& access, const Site& site,
                                         const StoredValues& values) {
  if (settings_.check_races) {
    on_access(warp, access, site, &values);
  }
}

void count_as_unwritten(Buffer& buffer) { buffer.attachments.add<WrittenBytes>(buffer.bytes); }

std::vector<bool> written_flags(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes) {
  std::vector<bool> flags(bytes, true);
  const auto* written = partly_written(&buffer);
  if (written != nullptr && !written->all(offset, bytes)) {
    for (std::uint64_t at = 0; at < bytes; ++at) {
      flags[at] = written->any(offset + at, 1);
    }
  }
  return flags;
}

}  // namespace twinptx::emulator
