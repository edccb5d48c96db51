#include "emulator/checks/races/race_report.h"

#include "emulator/core/faults.h"

namespace twinptx::emulator {
namespace {

struct Diagnosis {
  std::string cause;
  std::string reason;
  std::string hint;
};

// One side of a race.
struct Party {
  std::string who;
  std::string_view verb;
  const Site* site = nullptr;  // null for a transfer
};

std::string_view verb_of(const Site& site) {
  if (site.writes && site.reads) {
    return "atomically updates";
  }
  return site.writes ? "writes" : "reads";
}

Party party_of(const LaneAccess& access) {
  return {describe_thread(access.warp, access.lane), verb_of(access.site), &access.site};
}

Party party_of(const Machine& machine, ShadowCell cell, bool names_kernel) {
  const auto& event = machine.history.event(cell);
  const auto& launch = machine.history.launch_of(event);
  const auto& site = machine.program.site(event.site);
  return {describe_thread(event.warp * warp_size + cell % warp_size, launch.block, event.block,
                          launch.grid) +
              (names_kernel ? " of kernel " + launch.kernel->name : ""),
          verb_of(site), &site};
}

Party party_of(const Transfer& transfer) {
  return {std::string(transfer.name), transfer.writes ? "writes" : "reads"};
}

Diagnosis between_streams() {
  return {
      "between-streams", "they run in different streams, and no event orders them",
      "record an event after the first and make the other stream wait for it, or use one stream"};
}

Finding race_finding(const Buffer& buffer, std::uint64_t offset, const Party& one,
                     const Party& other, Diagnosis diagnosis, bool same_value) {
  Finding finding{
      .cause = same_value ? "same-value" : std::move(diagnosis.cause),
      .message = fmt::format(
          "{} {} offset {} of {}, and {} {} {}{}: {}", one.who, one.verb, offset, describe(buffer),
          other.who, other.verb, same_value ? "the same value there" : "it",
          other.site == nullptr ? "" : " at " + describe(*other.site), diagnosis.reason),
      .hint = same_value ? "let only one of them store it" : std::move(diagnosis.hint)};
  if (other.site != nullptr) {
    finding.related.push_back(
        {*other.site->location, fmt::format("{} {} it here", other.who, other.verb)});
  }
  if (!buffer.name.empty()) {
    finding.variables.push_back(variable_name(buffer));
  }
  return finding;
}

Severity severity_of(bool harmless) { return harmless ? Severity::warning : Severity::error; }

// Whether a store leaves what the earlier one wrote: in memory, or in another lane of this access.
bool stores_same_value(const LaneAccess& access, std::optional<unsigned> other_lane) {
  if (access.values == nullptr) {
    return false;
  }
  std::array<std::byte, 32> mine{};
  std::array<std::byte, 32> theirs{};
  access.values->get(access.lane, mine.data());
  if (other_lane) {
    access.values->get(*other_lane, theirs.data());
  } else {
    std::memcpy(theirs.data(), access.whole.at(access.lane), access.site.bytes);
  }
  return mine == theirs;
}

// Whether the earlier access came with a flag that this thread has read, but not acquired.
bool was_observed(const LaneAccess& access, const AccessEvent& event, unsigned lane) {
  const auto holds = [&](const ThreadClocks& clocks) {
    return event.time < std::max(clocks.observed.block.time_of(event.block, event.warp, lane),
                                 clocks.observed.device.time_of(event.block, event.warp, lane));
  };
  const auto& threads = access.warp.order.threads;
  return holds(access.warp.block->order.common) ||
         (!threads.empty() && holds(threads[access.lane]));
}

// The block has looked at a flag, so that is how it was meant to be ordered.
Diagnosis diagnose_flag(const LaneAccess& access, const AccessEvent& event, unsigned lane) {
  const auto& grid = access.warp.grid->order;
  const auto flag = describe(*access.warp.block->order.flag_read);
  const bool same_block = event.block == access.warp.block->number;
  const auto* fence = same_block ? "__threadfence_block()" : "__threadfence()";
  if (!same_block && grid.block_fence != nullptr) {
    return {
        "fence-scope",
        fmt::format("they are in different blocks, and the fence at {} orders only its own block",
                    describe(*grid.block_fence)),
        "use __threadfence() on both sides of the flag"};
  }
  if (!same_block && grid.block_flag != nullptr) {
    return {"atomic-scope",
            fmt::format("they are in different blocks, and the atomic at {} has block scope",
                        describe(*grid.block_flag)),
            "give the flag's atomics device scope"};
  }
  if (was_observed(access, event, lane)) {
    return {"missing-fence", fmt::format("no fence follows the read of the flag at {}", flag),
            fmt::format("put {} after that read, or make it an acquire", fence)};
  }
  return {"missing-fence",
          fmt::format("no fence puts the earlier access before the flag that is read at {}", flag),
          fmt::format("put {} before the flag is set, or make that a release; threads that do not "
                      "set or read the flag themselves need __syncthreads() as well",
                      fence)};
}

Diagnosis diagnose(const LaneAccess& access, ShadowCell earlier) {
  const auto& machine = access.warp.grid->machine;
  const auto& event = machine.history.event(earlier);
  const auto& other = machine.program.site(event.site);
  const bool strong = access.site.scope != Scope::none;
  if (event.work != machine.history.current().work.number) {
    return between_streams();
  }
  if (strong && other.scope != Scope::none) {
    return {"atomic-scope", "they are in different blocks, and an atomic has only block scope",
            "use atomics of device scope, such as atomicAdd for atomicAdd_block"};
  }
  if (strong || other.scope != Scope::none) {
    return {"plain-and-atomic", "one of them is a plain access, and nothing orders the two",
            "make both accesses atomic, or put a barrier between them"};
  }
  if (access.warp.block->order.flag_read != nullptr &&
      !access.warp.block->order.flag_read->in_library) {
    return diagnose_flag(access, event, earlier % warp_size);
  }
  if (event.block != access.warp.block->number) {
    return {"between-blocks", "nothing orders different blocks, and __syncthreads() cannot",
            "give each element to one block, use two launches or a grid sync, or use atomics"};
  }
  if (event.warp != access.warp.index) {
    return {"between-warps", "no __syncthreads() comes between them",
            "put __syncthreads() between the two accesses, or use atomics"};
  }
  return {"between-lanes", "they are lanes of one warp, and no __syncwarp() comes between them",
          "put __syncthreads() between the two accesses, or use atomics; if no other warp shares "
          "the data, __syncwarp() or a shuffle will do"};
}

// Two things that hold on GPUs, that PTX does not promise, and that the toolkit's libraries use.
bool is_library_idiom(const LaneAccess& access, const AccessEvent& event, const Site& other) {
  const auto& block = *access.warp.block;
  if (!access.site.in_library || !other.in_library) {
    return false;
  }
  // The lanes of a warp stay together.
  if (event.block == block.number) {
    return event.warp == access.warp.index;
  }
  // A compaction in place overwrites the input of earlier blocks, at an offset that it cannot know
  // before they have read it.
  const auto* flag = block.order.flag_read;
  return !other.writes && event.block < block.number && flag != nullptr && flag->in_library &&
         !flag->writes;
}

}  // namespace

void judge_race(const LaneAccess& access, ShadowCell earlier, bool in_this_access) {
  auto& grid = *access.warp.grid;
  auto& machine = grid.machine;
  const auto& event = machine.history.event(earlier);
  const auto& site = access.site;
  const auto& other = machine.program.site(event.site);
  const bool same_launch = event.work == machine.history.current().work.number;
  if (same_launch && is_library_idiom(access, event, other)) {
    return;
  }
  const auto needed =
      same_launch && event.block == access.warp.block->number ? Scope::block : Scope::device;
  // PTX calls these "morally strong": no race, though their order is left to chance.
  const bool both_strong = std::min(site.scope, other.scope) >= needed;
  const bool volatile_data =
      carries_volatile_data(site) && carries_volatile_data(other) && site.writes != other.writes;
  if (both_strong && !volatile_data) {
    return;
  }
  const bool same_value =
      other.writes && !other.reads &&
      stores_same_value(access, in_this_access ? std::optional(earlier % warp_size) : std::nullopt);
  machine.findings.add(
      "data-race", severity_of(same_value || both_strong), grid.kernel.info.name, &site, &other,
      [&] {
        return race_finding(
            *access.whole.buffer, access.whole.offset(access.lane), party_of(access),
            party_of(machine, earlier, !same_launch),
            both_strong ? Diagnosis{"volatile-data",
                                    "both are volatile, but nothing decides which comes first",
                                    "put __syncwarp(), __syncthreads(), or a flag with fences "
                                    "between the two"}
                        : diagnose(access, earlier),
            same_value);
      });
}

void report_race_with_transfer(const LaneAccess& access, const Transfer& earlier) {
  auto& grid = *access.warp.grid;
  const bool same_value = earlier.writes && stores_same_value(access, std::nullopt);
  grid.machine.findings.add(
      "data-race", severity_of(same_value), grid.kernel.info.name, &access.site, nullptr, [&] {
        return race_finding(*access.whole.buffer, access.whole.offset(access.lane),
                            party_of(access), party_of(earlier), between_streams(), same_value);
      });
}

void report_race_with_launch(Machine& machine, const Buffer& buffer, std::uint64_t offset,
                             const Transfer& transfer, ShadowCell earlier, bool same_value) {
  const auto& event = machine.history.event(earlier);
  machine.findings.add("data-race", severity_of(same_value),
                       machine.history.launch_of(event).kernel->name,
                       &machine.program.site(event.site), nullptr, [&] {
                         return race_finding(buffer, offset, party_of(machine, earlier, false),
                                             party_of(transfer), between_streams(), same_value);
                       });
}

void report_race_of_transfers(Machine& machine, const Buffer& buffer, std::uint64_t offset,
                              const Transfer& transfer, const Transfer& earlier, bool same_value) {
  machine.findings.add("data-race", severity_of(same_value), "", nullptr, nullptr, [&] {
    return race_finding(buffer, offset, party_of(transfer), party_of(earlier), between_streams(),
                        same_value);
  });
}

}  // namespace twinptx::emulator
