#include "emulator/checks/races/race_report.h"

#include "emulator/core/faults.h"
#include "model/findings/races.h"

namespace twinptx::emulator {
namespace {

findings::RacingAccess racing_thread(const LaunchRecord& launch, const ThreadTime& thread,
                                     const Site& site) {
  return {
      .kind = access_kind_of(site),
      .thread = {thread.warp * warp_size + thread.lane, thread.block, launch.block, launch.grid},
      .instruction = instruction_of(site)};
}

findings::RacingAccess racing_access(const CheckedAccess& access, unsigned lane) {
  return racing_thread(access.state.history.current(),
                       {access.warp.block->number, access.warp.index, lane}, access.site);
}

findings::RacingAccess racing_access(const RaceState& state, ShadowCell cell) {
  const auto& epoch = state.history.epoch_of(cell);
  return racing_thread(state.history.launch_of(epoch), epoch.of_lane(lane_of(cell)),
                       state.program.site(epoch.site));
}

findings::RacingAccess racing_access(const TransferRecord& transfer) {
  return {.kind = transfer.writes ? findings::GpuAccessKind::write : findings::GpuAccessKind::read,
          .transfer = transfer.kind};
}

// Its diagnosis is that they are in different streams, unless it is given another.
findings::DataRace race_of_lane(const CheckedAccess& access, unsigned lane,
                                findings::RacingAccess other, bool same_value) {
  return {.buffer = buffer_of(*access.where.buffer),
          .offset = access.where.offset(lane),
          .access = racing_access(access, lane),
          .other = std::move(other),
          .same_value = same_value};
}

findings::DataRace race_in(const TransferOverlap& overlap, findings::RacingAccess access,
                           findings::RacingAccess other) {
  return {.buffer = buffer_of(overlap.buffer),
          .offset = overlap.offset,
          .access = std::move(access),
          .other = std::move(other),
          .same_value = overlap.same_value};
}

Finding race_finding(const findings::DataRace& race) {
  Finding finding{.related = related_places(race), .cause = cause_of(race), .values = race};
  if (!race.buffer.name.empty()) {
    finding.variables.push_back(race.buffer.name);
  }
  return finding;
}

Findings::Occurrence race_occurrence(bool harmless, std::string_view kernel, const Site* site,
                                     const Site* other = nullptr) {
  return {Rule::data_race, harmless ? Severity::warning : Severity::error, kernel, site, other};
}

std::string_view running_kernel(const CheckedAccess& access) {
  return access.state.history.current().kernel->name;
}

// Whether a store leaves what the earlier one wrote: in memory, or in another lane of this access.
bool stores_same_value(const CheckedAccess& access, unsigned lane,
                       std::optional<unsigned> other_lane) {
  if (access.values == nullptr) {
    return false;
  }
  std::array<std::byte, widest_access_bytes> mine{};
  std::array<std::byte, widest_access_bytes> theirs{};
  access.values->get(lane, mine.data());
  if (other_lane) {
    access.values->get(*other_lane, theirs.data());
  } else {
    std::memcpy(theirs.data(), access.where.at(lane), access.site.bytes);
  }
  return mine == theirs;
}

// The block has polled a flag, so that is how the two were meant to be ordered.
findings::RaceDiagnosis diagnose_flag(const WarpOrder& warp, unsigned lane,
                                      const ThreadTime& earlier) {
  const auto& block = *warp.block;
  const auto& launch = *block.launch;
  const bool same_block = earlier.block == block.number;
  if (!same_block && launch.block_fence != nullptr) {
    return {findings::RaceReason::block_scope_fence, instruction_of(*launch.block_fence)};
  }
  if (!same_block && launch.block_flag != nullptr) {
    return {findings::RaceReason::block_scope_flag, instruction_of(*launch.block_flag)};
  }
  if (has_observed(warp, lane, earlier)) {
    return {findings::RaceReason::missing_acquire, instruction_of(*block.flag_read), same_block};
  }
  return {findings::RaceReason::missing_release, instruction_of(*block.flag_read), same_block};
}

// For two threads of one launch.
findings::RaceDiagnosis diagnose(const CheckedAccess& access, unsigned lane,
                                 const ThreadTime& earlier, const Site& other) {
  const auto& block = *access.warp.block;
  if (access.site.is_strong() && other.is_strong()) {
    return {findings::RaceReason::block_scope_access};
  }
  if (access.site.is_strong() || other.is_strong()) {
    return {findings::RaceReason::plain_and_atomic};
  }
  if (block.flag_read != nullptr && !block.flag_read->in_library) {
    return diagnose_flag(access.warp, lane, earlier);
  }
  if (earlier.block != block.number) {
    return {findings::RaceReason::between_blocks};
  }
  if (earlier.warp != access.warp.index) {
    return {findings::RaceReason::between_warps};
  }
  return {findings::RaceReason::between_lanes};
}

// Two things that hold on GPUs, that PTX does not promise, and that the toolkit's libraries use.
bool is_library_idiom(const CheckedAccess& access, const Epoch& earlier, const Site& other,
                      bool same_value) {
  const auto& block = *access.warp.block;
  if (!access.site.in_library || !other.in_library) {
    return false;
  }
  // The lanes of a warp stay together. They exchange data in shared memory: in global memory, the
  // addresses are the user's, and so is a functor's store that has lost its line.
  if (earlier.block == block.number) {
    return earlier.warp == access.warp.index && (access.where.buffer->is_shared || same_value);
  }
  // A compaction in place overwrites the input of earlier blocks, at an offset that it cannot know
  // before they have read it.
  const auto* flag = block.flag_read;
  const bool has_looked_back = flag != nullptr && flag->in_library && !flag->writes;
  return has_looked_back && !other.writes && earlier.block < block.number;
}

// Returns whether it is reported.
bool judge_pair(const CheckedAccess& access, unsigned lane, ShadowCell earlier, bool same_value) {
  auto& state = access.state;
  const auto& epoch = state.history.epoch_of(earlier);
  const auto& site = access.site;
  const auto& other = state.program.site(epoch.site);
  const bool same_launch = state.history.is_current(epoch);
  if (same_launch && is_library_idiom(access, epoch, other, same_value)) {
    return false;
  }
  const bool same_block = same_launch && epoch.block == access.warp.block->number;
  const auto needed_scope = same_block ? Scope::block : Scope::device;
  // PTX's term for a pair that is no race, though its order is left to chance.
  const bool morally_strong = std::min(site.scope, other.scope) >= needed_scope;
  const bool volatile_data =
      carries_volatile_data(site) && carries_volatile_data(other) && site.writes != other.writes;
  if (morally_strong && !volatile_data) {
    return false;
  }
  const bool harmless = same_value || morally_strong;
  state.findings.add(race_occurrence(harmless, running_kernel(access), &site, &other), [&] {
    auto race = race_of_lane(access, lane, racing_access(state, earlier), same_value);
    if (!same_launch) {
      race.other.other_kernel = state.history.launch_of(epoch).kernel->name;
    }
    if (morally_strong) {
      race.diagnosis = {findings::RaceReason::volatile_data};
    } else if (same_launch) {
      race.diagnosis = diagnose(access, lane, epoch.of_lane(lane_of(earlier)), other);
    }
    return race_finding(race);
  });
  return true;
}

}  // namespace

bool judge_race(const CheckedAccess& access, unsigned lane, ShadowCell earlier,
                bool in_this_access) {
  const auto& other = access.state.program.site(access.state.history.epoch_of(earlier).site);
  std::optional<unsigned> other_lane;
  if (in_this_access) {
    other_lane = lane_of(earlier);
  }
  const bool same_value =
      other.writes && !other.reads && stores_same_value(access, lane, other_lane);
  return judge_pair(access, lane, earlier, same_value) && same_value;
}

void judge_replaced_access(const CheckedAccess& access, unsigned lane, ShadowCell replaced) {
  judge_pair(access, lane, replaced, false);
}

// A non-coherent one is only a warning: the write shows unless the cache has held that line before.
void report_stale_read(const CheckedAccess& access, unsigned lane, ShadowCell write) {
  auto& state = access.state;
  const auto& other = state.program.site(state.history.epoch_of(write).site);
  state.findings.add(
      race_occurrence(!access.is_overtaken, running_kernel(access), &access.site, &other), [&] {
        auto race = race_of_lane(access, lane, racing_access(state, write), false);
        race.diagnosis = {access.is_overtaken ? findings::RaceReason::missing_wait
                                              : findings::RaceReason::non_coherent_load};
        return race_finding(race);
      });
}

void report_race(const CheckedAccess& access, unsigned lane, const PendingCopy& copy) {
  auto& state = access.state;
  // Two copies may well bring the same bytes.
  const bool is_warning = access.site.is_async_copy;
  state.findings.add(
      race_occurrence(is_warning, running_kernel(access), &access.site, copy.site), [&] {
        const ThreadTime copier{access.warp.block->number, copy.warp, copy.lane};
        auto race = race_of_lane(access, lane,
                                 racing_thread(state.history.current(), copier, *copy.site), false);
        race.diagnosis = {findings::RaceReason::missing_wait};
        return race_finding(race);
      });
}

void report_race(const CheckedAccess& access, unsigned lane, const TransferRecord& earlier) {
  const bool is_guess = earlier.kind == TransferKind::launch;
  const bool same_value =
      earlier.writes && !is_guess && stores_same_value(access, lane, std::nullopt);
  const bool is_warning = same_value || is_guess;
  access.state.findings.add(race_occurrence(is_warning, running_kernel(access), &access.site), [&] {
    return race_finding(race_of_lane(access, lane, racing_access(earlier), same_value));
  });
}

// The finding stands at the kernel's line, since a transfer has none.
void report_race(RaceState& state, const TransferOverlap& overlap, ShadowCell earlier) {
  const auto& epoch = state.history.epoch_of(earlier);
  const auto& kernel = state.history.launch_of(epoch).kernel->name;
  const auto& site = state.program.site(epoch.site);
  state.findings.add(race_occurrence(overlap.same_value, kernel, &site), [&] {
    return race_finding(
        race_in(overlap, racing_access(state, earlier), racing_access(overlap.transfer)));
  });
}

void report_race(RaceState& state, const TransferOverlap& overlap, const TransferRecord& earlier) {
  const bool is_warning = overlap.same_value || earlier.kind == TransferKind::launch;
  state.findings.add(race_occurrence(is_warning, "", nullptr), [&] {
    return race_finding(race_in(overlap, racing_access(overlap.transfer), racing_access(earlier)));
  });
}

}  // namespace twinptx::emulator
