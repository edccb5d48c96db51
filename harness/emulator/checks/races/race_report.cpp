#include "emulator/checks/races/race_report.h"

#include "emulator/checks/races/hand_off.h"
#include "emulator/core/faults.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

using findings::RaceReason;
using findings::RaceScope;

constexpr unsigned most_inquiries = 256;

findings::RacingAccess racing_thread(const LaunchRecord& launch, const ThreadTime& thread,
                                     const Site& site) {
  if (const auto blocks = volume(launch.grid); thread.block >= blocks) {
    const auto& origin = launch.agents->at(thread.block - blocks);
    auto access = racing_thread(launch, origin.thread, site);
    access.async = async_work_of(origin.queue);
    return access;
  }
  return {
      .kind = access_kind_of(site),
      .thread = {thread.warp * warp_size + thread.lane, thread.block, launch.block, launch.grid},
      .instruction = instruction_of(site),
      .is_near = site.borrows_line};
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
  const auto& settings = access.state.settings;
  std::optional<Schedule> schedule;
  if (settings.is_other_schedule) {
    schedule = {settings.seed, settings.order};
  }
  return {.buffer = buffer_of(*access.where.buffer),
          .offset = access.where.offset(lane),
          .access = racing_access(access, lane),
          .other = std::move(other),
          .same_value = same_value,
          .schedule = schedule};
}

findings::DataRace race_in(const TransferOverlap& overlap, findings::RacingAccess access,
                           findings::RacingAccess other) {
  return {.buffer = buffer_of(overlap.buffer),
          .offset = overlap.offset,
          .access = std::move(access),
          .other = std::move(other),
          .same_value = overlap.same_value};
}

// The race is between the work that began last and an earlier one.
findings::DataRace with_kinship(findings::DataRace race, const RaceState& state,
                                const Work& earlier) {
  if (state.streams.shares_graph_with_current(earlier)) {
    race.diagnosis.kinship = findings::Kinship::graph_nodes;
  }
  return race;
}

Finding race_finding(const findings::DataRace& race) {
  Finding finding{.related = related_places(race), .cause = cause_of(race), .values = race};
  if (!race.buffer.name.empty() && race.buffer.name != condition_name) {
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

// One lane's access, and an earlier one that it is not ordered with.
struct UnorderedPair {
  const CheckedAccess& access;
  unsigned lane;
  ThreadTime earlier;
  const Site& other;
  RaceScope scope;
  bool same_value;
  bool in_this_access;

  [[nodiscard]] std::optional<IntendedOrder> intended() const {
    if (scope == RaceScope::streams || in_this_access) {
      return std::nullopt;
    }
    return intended_order(access, lane, earlier, other);
  }
  // PTX's term for a pair that is no race, though its order is left to chance.
  [[nodiscard]] bool is_morally_strong() const {
    auto needed = Scope::block;
    if (scope >= RaceScope::blocks) {
      needed = is_between_blocks_of_cluster() ? Scope::cluster : Scope::device;
    }
    return std::min(access.site.scope, other.scope) >= needed;
  }
  [[nodiscard]] bool is_between_blocks_of_cluster() const {
    return scope == RaceScope::blocks && access.warp.block->cluster->has_block(earlier.block);
  }
};

findings::RaceDiagnosis diagnose(const UnorderedPair& pair) {
  const auto& site = pair.access.site;
  const bool is_volatile = pair.is_morally_strong();
  findings::RaceDiagnosis diagnosis{.scope = pair.scope,
                                    .is_volatile = is_volatile,
                                    .is_in_cluster = pair.is_between_blocks_of_cluster()};
  const bool is_in_launch = pair.scope != RaceScope::streams;
  if (is_in_launch && pair.other.is_async_copy && !pair.in_this_access) {
    const bool is_late = is_in(&pair.other, pair.access.warp.block->late_copies);
    diagnosis.reason = is_late ? RaceReason::late_wait : RaceReason::unshared_wait;
  } else if (is_in_launch && !is_volatile && site.is_strong() && pair.other.is_strong()) {
    diagnosis.reason = RaceReason::block_scope_access;
  } else if (const auto intended = pair.intended()) {
    diagnosis.reason = intended->reason;
    diagnosis.hand_off = intended->hand_off;
  } else if (is_volatile) {
    diagnosis.reason = RaceReason::volatile_data;
  } else if (is_in_launch && (site.is_strong() || pair.other.is_strong())) {
    diagnosis.reason = RaceReason::plain_and_atomic;
  }
  return diagnosis;
}

bool is_any_order(const IntendedOrder& /*order*/) { return true; }
bool is_awaited(const IntendedOrder& order) { return order.is_awaited; }
bool is_faulty_lock(const IntendedOrder& order) {
  return order.is_awaited && order.hand_off.is_lock;
}

// Whether a flag or a lock was meant to order these two instructions, in a way that `counts`.
bool is_meant_to_be_ordered(const UnorderedPair& pair, bool (*counts)(const IntendedOrder&)) {
  auto& inquiry = pair.access.state.inquiries[{&pair.access.site, &pair.other, pair.scope}];
  if (!inquiry.is_confirmed && inquiry.tries < most_inquiries) {
    const auto intended = pair.intended();
    inquiry.is_confirmed = intended && counts(*intended);
    ++inquiry.tries;
  }
  return inquiry.is_confirmed;
}

bool leaves_another_value(const UnorderedPair& pair) {
  if (const auto* const outcome = pair.access.outcome) {
    return (outcome->changed & lane_bit(pair.lane)) != 0;
  }
  return !pair.same_value;
}

// For a pair that is no race by itself.
std::optional<Severity> error_if_meant(const UnorderedPair& pair,
                                       bool (*counts)(const IntendedOrder&)) {
  if (pair.access.warp.block->flag_read != nullptr && is_meant_to_be_ordered(pair, counts)) {
    return Severity::error;
  }
  return std::nullopt;
}

Severity warning_unless_meant(const UnorderedPair& pair) {
  return is_meant_to_be_ordered(pair, is_any_order) ? Severity::error : Severity::warning;
}

std::optional<Severity> severity_of_strong_writes(const UnorderedPair& pair) {
  if (pair.access.site.precedes_wait && pair.other.precedes_wait) {
    return std::nullopt;
  }
  if (!leaves_another_value(pair)) {
    return error_if_meant(pair, is_faulty_lock);
  }
  // Lanes that stay together do store in the order of the code, and flags between streams are not
  // followed.
  if (pair.in_this_access || pair.scope == RaceScope::warps || pair.scope == RaceScope::blocks) {
    return Severity::error;
  }
  return warning_unless_meant(pair);
}

// For two volatile or atomic accesses. Nothing if their order is rightly left to chance.
std::optional<Severity> severity_of_strong_pair(const UnorderedPair& pair) {
  using enum StrongRole;
  const auto ours = role_of(pair.access.site);
  const auto theirs = role_of(pair.other);
  const auto are = [&](StrongRole a, StrongRole b) {
    return (ours == a && theirs == b) || (ours == b && theirs == a);
  };
  if (are(data_store, data_store) || are(data_store, blind_update)) {
    return severity_of_strong_writes(pair);
  }
  if (are(data_store, data_load)) {
    return warning_unless_meant(pair);
  }
  // By itself, such a read may be a look at a flag or a counter.
  if ((ours == tested_load || ours == data_load) &&
      (theirs == data_store || theirs == blind_update)) {
    return error_if_meant(pair, is_awaited);
  }
  return std::nullopt;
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

std::optional<Severity> severity_of(const UnorderedPair& pair) {
  const auto& access = pair.access;
  if (pair.scope != RaceScope::streams && access.site.is_strong() &&
      is_handed_over(access.warp, pair.lane, pair.earlier)) {
    return std::nullopt;
  }
  if (pair.is_morally_strong()) {
    return severity_of_strong_pair(pair);
  }
  return pair.same_value ? Severity::warning : Severity::error;
}

// One of the two, or both, is an agent's. Two operations may well write the same bytes.
bool judge_async_pair(const CheckedAccess& access, unsigned lane, ShadowCell earlier,
                      const Site& other) {
  auto& state = access.state;
  const auto& site = access.site;
  if (site.is_strong() && other.is_strong()) {
    return false;
  }
  for (const std::uint64_t block :
       {access.warp.block->number, std::uint64_t{state.history.epoch_of(earlier).block}}) {
    if (auto* const agent = state.agents.is_agent(block) ? state.agents.find(block) : nullptr) {
      agent->has_raced = true;
    }
  }
  const bool may_be_harmless = site.is_async && other.is_async && !site.reads && !other.reads;
  state.findings.add(race_occurrence(may_be_harmless, running_kernel(access), &site, &other), [&] {
    auto race = race_of_lane(access, lane, racing_access(state, earlier), false);
    race.diagnosis = {.scope = RaceScope::warps, .reason = RaceReason::async_work};
    return race_finding(race);
  });
  return true;
}

// Returns whether it is reported.
bool judge_pair(const CheckedAccess& access, unsigned lane, ShadowCell earlier, bool same_value,
                bool in_this_access) {
  auto& state = access.state;
  const auto& epoch = state.history.epoch_of(earlier);
  const auto& other = state.program.site(epoch.site);
  const auto scope = scope_between(access, epoch);
  const bool is_in_launch = scope != RaceScope::streams;
  if (is_in_launch && (access.site.is_async || other.is_async)) {
    return judge_async_pair(access, lane, earlier, other);
  }
  if (is_in_launch && is_library_idiom(access, epoch, other, same_value)) {
    return false;
  }
  const UnorderedPair pair{access,     lane,          epoch.of_lane(lane_of(earlier)), other, scope,
                           same_value, in_this_access};
  const auto severity = severity_of(pair);
  if (!severity) {
    return false;
  }
  const Findings::Occurrence occurrence{Rule::data_race, *severity, running_kernel(access),
                                        &access.site,    &other,    static_cast<unsigned>(scope),
                                        !is_in_launch};
  state.findings.add(occurrence, [&] {
    const bool is_harmless = same_value && *severity != Severity::error;
    auto race = race_of_lane(access, lane, racing_access(state, earlier), is_harmless);
    if (!is_in_launch) {
      race.other.other_kernel = state.history.launch_of(epoch).kernel->name;
    }
    race.diagnosis = diagnose(pair);
    if (state.history.past_of_ancestor(epoch) != nullptr) {
      race.diagnosis.kinship = findings::Kinship::parent_and_child;
    }
    return race_finding(with_kinship(race, state, state.history.launch_of(epoch).work));
  });
  return true;
}

}  // namespace

findings::AsyncWork async_work_of(AsyncQueue queue) {
  switch (queue) {
    case AsyncQueue::mbarrier:
      return findings::AsyncWork::signalling_copy;
    case AsyncQueue::warpgroup:
      return findings::AsyncWork::wgmma;
    default:
      return findings::AsyncWork::grouped_copy;
  }
}

RaceScope scope_between(const CheckedAccess& access, const Epoch& earlier) {
  if (!access.state.history.is_current(earlier)) {
    return RaceScope::streams;
  }
  if (earlier.block != access.warp.block->number) {
    return RaceScope::blocks;
  }
  return earlier.warp == access.warp.index ? RaceScope::lanes : RaceScope::warps;
}

bool judge_race(const CheckedAccess& access, unsigned lane, ShadowCell earlier,
                bool in_this_access) {
  const auto& other = access.state.program.site(access.state.history.epoch_of(earlier).site);
  std::optional<unsigned> other_lane;
  if (in_this_access) {
    other_lane = lane_of(earlier);
  }
  const bool only_stores = !other.reads || (access.site.is_volatile && other.is_exchange);
  const bool same_value =
      other.writes && only_stores && stores_same_value(access, lane, other_lane);
  return judge_pair(access, lane, earlier, same_value, in_this_access) && same_value;
}

void judge_replaced_access(const CheckedAccess& access, unsigned lane, ShadowCell replaced) {
  judge_pair(access, lane, replaced, false, false);
}

// A non-coherent one is only a warning: the write shows unless the cache has held that line before.
void report_stale_read(const CheckedAccess& access, unsigned lane, ShadowCell write) {
  auto& state = access.state;
  const auto& other = state.program.site(state.history.epoch_of(write).site);
  state.findings.add(
      race_occurrence(!access.is_overtaken, running_kernel(access), &access.site, &other), [&] {
        auto race = race_of_lane(access, lane, racing_access(state, write), false);
        race.diagnosis.reason =
            access.is_overtaken ? RaceReason::missing_wait : RaceReason::non_coherent_load;
        return race_finding(race);
      });
}

// CUTLASS gives wgmma what cp.async has brought, with no proxy fence. And to overwrite a plain
// store without one is only a warning, since the store has as a rule been read before.
void judge_proxy_order(const CheckedAccess& access, unsigned lane, ShadowCell write) {
  auto& state = access.state;
  const auto& epoch = state.history.epoch_of(write);
  const auto& other = state.program.site(epoch.site);
  const auto& agent = *access.warp.block;
  if (other.is_async_copy || other.is_mbarrier ||
      state.proxy_fences.lies_between(epoch.of_lane(lane_of(write)), *agent.cluster,
                                      agent.common.acquired, access.site,
                                      access.where.buffer->is_shared)) {
    return;
  }
  state.findings.add(
      race_occurrence(!access.site.reads, running_kernel(access), &access.site, &other), [&] {
        auto race = race_of_lane(access, lane, racing_access(state, write), false);
        const bool is_map = access.site.proxy == Proxy::tensor_map;
        race.diagnosis = {
            .scope = RaceScope::warps,
            .reason = is_map ? RaceReason::tensor_map_fence : RaceReason::proxy_fence};
        return race_finding(race);
      });
}

void report_race(const CheckedAccess& access, unsigned lane, const PendingCopy& copy) {
  auto& state = access.state;
  // Two copies may well bring the same bytes.
  const bool is_warning = access.site.is_async_copy;
  auto occurrence = race_occurrence(is_warning, running_kernel(access), &access.site, copy.site);
  occurrence.rank = static_cast<unsigned>(RaceScope::blocks);  // no barrier cures it
  state.findings.add(occurrence, [&] {
    const auto& block = order_of(*access.where.buffer->owner);
    const ThreadTime copier{block.number, copy.warp, copy.lane};
    auto race = race_of_lane(access, lane,
                             racing_thread(state.history.current(), copier, *copy.site), false);
    const bool is_late = copy.started < block.floor && !access.site.is_async_copy;
    race.diagnosis.reason = is_late ? RaceReason::late_wait : RaceReason::missing_wait;
    return race_finding(race);
  });
}

void report_race(const CheckedAccess& access, unsigned lane, const TransferRecord& earlier) {
  const bool is_guess = earlier.kind == TransferKind::launch;
  const bool same_value = earlier.leaves_value() && stores_same_value(access, lane, std::nullopt);
  const bool is_warning = same_value || is_guess;
  access.state.findings.add(race_occurrence(is_warning, running_kernel(access), &access.site), [&] {
    const auto race = race_of_lane(access, lane, racing_access(earlier), same_value);
    return race_finding(with_kinship(race, access.state, earlier.work));
  });
}

// The finding stands at the kernel's line, since a transfer has none.
void report_race(RaceState& state, const TransferOverlap& overlap, ShadowCell earlier) {
  const auto& epoch = state.history.epoch_of(earlier);
  const auto& kernel = state.history.launch_of(epoch).kernel->name;
  const auto& site = state.program.site(epoch.site);
  state.findings.add(race_occurrence(overlap.same_value, kernel, &site), [&] {
    const auto race =
        race_in(overlap, racing_access(state, earlier), racing_access(overlap.transfer));
    return race_finding(with_kinship(race, state, state.history.launch_of(epoch).work));
  });
}

void report_race(RaceState& state, const TransferOverlap& overlap, const TransferRecord& earlier) {
  const bool is_warning = overlap.same_value || earlier.kind == TransferKind::launch;
  state.findings.add(race_occurrence(is_warning, "", nullptr), [&] {
    const auto race = race_in(overlap, racing_access(overlap.transfer), racing_access(earlier));
    return race_finding(with_kinship(race, state, earlier.work));
  });
}

}  // namespace twinptx::emulator
