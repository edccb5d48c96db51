#include "emulator/core/mbarriers.h"

#include <cassert>

#include "emulator/core/access.h"
#include "emulator/core/bulk_copies.h"
#include "emulator/core/faults.h"
#include "emulator/core/suspension.h"
#include "model/findings/async_work.h"

namespace twinptx::emulator {
namespace {

constexpr std::uint32_t count_mask = (1 << 20) - 1;
constexpr std::uint32_t byte_count_mask = (1 << 21) - 1;
constexpr unsigned expected_shift = 1;
constexpr unsigned bytes_shift = 21;
constexpr unsigned pending_shift = 43;
constexpr unsigned phase_shift = 63;

// One that lies in a variable which has been touched.
class MbarrierAt {
 public:
  MbarrierAt(Cluster& cluster, Address address)
      : cluster_(cluster),
        address_(address),
        buffer_(*find_shared_buffer(cluster.blocks[0].warps[0], address)) {}

  [[nodiscard]] std::uint64_t bits() const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, data(), sizeof bits);
    return bits;
  }

  // Ends its phase if that is due.
  void store(Mbarrier barrier) const {
    if (barrier.pending == 0 && barrier.pending_bytes <= 0) {
      end_phase(barrier);
    }
    const auto bits = pack_mbarrier(barrier);
    std::memcpy(data(), &bits, sizeof bits);
  }

  void report_count(Rule rule) const {
    const auto& phase = cluster_.phases.at(address_);
    report(*phase.warp, rule, Severity::error, *phase.site, [&] {
      findings::WrongTransactionCount wrong{.thread = thread_of(*phase.warp, phase.lane),
                                            .buffer = buffer_of(buffer_),
                                            .offset = address_ - buffer_.address,
                                            .expected_bytes = phase.expected_bytes,
                                            .copied_bytes = phase.copied_bytes};
      if (phase.copy != nullptr) {
        wrong.copy = instruction_of(*phase.copy);
      }
      return Finding{
          .related = related_places(wrong), .cause = Cause::transaction_count, .values = wrong};
    });
  }

 private:
  [[nodiscard]] std::byte* data() const { return buffer_.data + (address_ - buffer_.address); }

  // With more bytes than it expects, a GPU ends the phase early or never. Here they all land.
  void end_phase(Mbarrier& barrier) const {
    if (const auto phase = cluster_.phases.find(address_); phase != cluster_.phases.end()) {
      const bool has_surplus = land_copies_for(cluster_, address_) > 0 || barrier.pending_bytes < 0;
      if (has_surplus && phase->second.site != nullptr) {
        report_count(Rule::data_race);
      }
      cluster_.phases.erase(phase);
    }
    barrier = {barrier.expected, barrier.expected, 0, !barrier.phase};
    for (auto& warp : buffer_.owner->warps) {
      wake(warp, Suspension::mbarrier);
    }
  }

  Cluster& cluster_;
  Address address_;
  Buffer& buffer_;
};

}  // namespace

Mbarrier unpack_mbarrier(std::uint64_t bits) {
  const auto negated = [&](unsigned shift) {
    return 0 - static_cast<std::uint32_t>(bits >> shift);
  };
  constexpr unsigned unused_bits = 32 - std::popcount(byte_count_mask);
  return {.expected = negated(expected_shift) & count_mask,
          .pending = negated(pending_shift) & count_mask,
          .pending_bytes =
              static_cast<std::int32_t>(negated(bytes_shift) << unused_bits) >> unused_bits,
          .phase = bits >> phase_shift != 0};
}

std::uint64_t pack_mbarrier(const Mbarrier& barrier) {
  const auto negated = [](std::uint32_t count, std::uint32_t mask) {
    return std::uint64_t{(0 - count) & mask};
  };
  return negated(barrier.expected, count_mask) << expected_shift |
         negated(static_cast<std::uint32_t>(barrier.pending_bytes), byte_count_mask)
             << bytes_shift |
         negated(barrier.pending, count_mask) << pending_shift |
         std::uint64_t{barrier.phase} << phase_shift;
}

std::uint64_t change_mbarrier(Warp& warp, unsigned lane, const Site& site, Address address,
                              const MbarrierChange& change) {
  auto& cluster = *warp.block->cluster;
  const MbarrierAt place(cluster, address);
  const auto before = place.bits();
  auto barrier = unpack_mbarrier(before);
  if (change.arrivals > barrier.pending) {
    stop_launch(warp, Fault::trap,
                {.rule = Rule::kernel_abort,
                 .cause = Cause::barrier,
                 .values = findings::SurplusArrival{thread_of(warp, lane), change.arrivals,
                                                    barrier.pending, barrier.expected}});
  }
  if (change.expected_bytes != 0 || change.completed_bytes != 0) {
    auto& phase = cluster.phases[address];
    phase.expected_bytes += change.expected_bytes;
    phase.copied_bytes += change.completed_bytes;
    phase.warp = &warp;
    phase.lane = lane;
    phase.site = &site;
  }
  barrier.pending_bytes =
      static_cast<std::int32_t>(static_cast<std::uint32_t>(barrier.pending_bytes) +
                                change.expected_bytes - change.completed_bytes);
  barrier.pending -= change.arrivals;
  barrier.expected -= change.drops ? change.arrivals : 0;
  if (change.arrivals != 0 || change.expected_bytes != change.completed_bytes) {
    place.store(barrier);
  }
  ++warp.worker->progress;
  return before;
}

void note_new_mbarrier(Warp& warp, Address address) { warp.block->cluster->phases.erase(address); }

void note_mbarrier_wait(Warp& warp, Address address) {
  warp.block->cluster->phases[address].is_awaited = true;
}

void note_copy_for_mbarrier(const BulkCopy& copy) {
  const auto& [queue, warp, lane, address, sequence] = copy.ticket;
  const auto& site = *copy.sites.barrier;
  WarpAccess access;
  locate(access, *warp, nullptr, {.offset = address}, site, lane_bit(lane));
  observe(*warp, access, site);
  auto& phase = warp->block->cluster->phases[address];
  phase.copied_bytes += copy.bytes;
  phase.copy = &site;
  if (phase.site == nullptr) {
    phase.warp = warp;
    phase.lane = lane;
    phase.site = &site;
  }
}

bool land_awaited_copies(Cluster& cluster) {
  const auto awaited = std::ranges::find_if(cluster.copies, [&](const BulkCopy& copy) {
    const auto phase = cluster.phases.find(copy.ticket.barrier);
    return phase != cluster.phases.end() && phase->second.is_awaited;
  });
  if (awaited == cluster.copies.end()) {
    return false;
  }
  const auto address = awaited->ticket.barrier;
  const auto bytes = land_copies_for(cluster, address);
  const MbarrierAt place(cluster, address);
  auto barrier = unpack_mbarrier(place.bits());
  barrier.pending_bytes -= static_cast<std::int32_t>(bytes & byte_count_mask);
  place.store(barrier);
  return true;
}

void stop_if_bytes_are_missing(Cluster& cluster) {
  for (const auto& [address, phase] : cluster.phases) {
    const MbarrierAt place(cluster, address);
    const auto barrier = unpack_mbarrier(place.bits());
    if (phase.is_awaited && phase.site != nullptr && barrier.pending == 0 &&
        barrier.pending_bytes > 0) {
      place.report_count(Rule::deadlock);
      throw LaunchStopped(Fault::deadlock);
    }
  }
}

void note_round_of_waits(Cluster& cluster) {
  constexpr unsigned most_starved_rounds = 32;
  for (auto& [address, phase] : cluster.phases) {
    const auto barrier = unpack_mbarrier(MbarrierAt(cluster, address).bits());
    if (barrier.pending == 0 && barrier.pending_bytes > 0 &&
        ++phase.starved_rounds > most_starved_rounds) {
      stop_if_bytes_are_missing(cluster);
    }
  }
}

void check_unexpected_copies(Cluster& cluster) {
  for (const auto& [address, phase] : cluster.phases) {
    if (phase.copied_bytes > phase.expected_bytes) {
      MbarrierAt(cluster, address).report_count(Rule::data_race);
    }
  }
}

}  // namespace twinptx::emulator
