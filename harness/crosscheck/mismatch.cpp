#include "crosscheck/mismatch.h"

#include <cassert>

#include "crosscheck/approximations.h"
#include "crosscheck/host_source.h"
#include "crosscheck/replay.h"
#include "model/findings/programs.h"
#include "model/symbol_name.h"
#include "results/array_compare.h"
#include "results/scalars.h"

namespace twinptx {
namespace {

struct Diagnosis {
  Cause cause = Cause::none;
  findings::CauseEvidence evidence;
};

// A side is 0 or 1: an index into the arrays of the Mismatch.
class Explainer {
 public:
  Explainer(const ProgramCheck& check, const Mismatch& mismatch)
      : check_(check), mismatch_(mismatch), difference_(mismatch.difference) {}

  Finding run() && {
    const auto& blamed = launch(difference_.launches[1] ? 1 : 0);
    finding_ = {.rule = Rule::result_mismatch,
                .kernel = canonical_name(blamed.symbol).name,
                .source = check_.name,
                .variant = variant(1),
                .location = place_of(blamed.site)};
    if (!difference_.memory) {
      explain_launches();
    } else if (!difference_.memory->regions[0] || !difference_.memory->regions[1]) {
      explain_allocation(*difference_.memory);
    } else {
      explain_memory(*difference_.memory);
    }
    return make_finding(std::move(finding_));
  }

 private:
  const Program& program(std::size_t side) const {
    return check_.builds.at(mismatch_.builds.at(side));
  }
  const std::string& variant(std::size_t side) const { return program(side).variant; }
  const TracedLaunch& launch(std::size_t side) const {
    assert(difference_.launches.at(side));
    return *difference_.launches.at(side);
  }
  Location place_of(const HostStack& stack) const {
    return host_location(stack, check_.options.orders.system_folders);
  }

  findings::LaunchOutcome launch_outcome(std::size_t side) const {
    if (!difference_.launches.at(side)) {
      return {};
    }
    auto [name, parameters] = canonical_name(launch(side).symbol);
    const auto& other = difference_.launches.at(1 - side);
    const bool both_finished = other && other->fault.empty() && launch(side).fault.empty();
    if (both_finished && canonical_name(other->symbol).name == name) {
      name += parameters;  // they are overloads
    }
    return {name, launch(side).fault};
  }

  void explain_launches() {
    const findings::UnlikeLaunches unlike{
        difference_.name(), {variant(0), variant(1)}, launch_outcome(0), launch_outcome(1)};
    const bool left_faulted = !unlike.left.fault.empty();
    const bool right_faulted = !unlike.right.fault.empty();
    finding_.cause = left_faulted || right_faulted ? Cause::kernel_failed : Cause::launches_differ;
    if (left_faulted && !right_faulted) {
      finding_.variant = variant(0);
    }
    if (left_faulted && unlike.left == unlike.right) {
      finding_.rule = Rule::program_failed;
    }
    finding_.values = unlike;
  }

  void explain_allocation(const MemoryDifference& memory) {
    const std::size_t owner = memory.regions[0] ? 0 : 1;
    finding_.cause = Cause::allocations_differ;
    finding_.values =
        findings::UnpairedAllocation{difference_.name(), memory.region_name, variant(owner)};
  }

  void explain_memory(const MemoryDifference& memory) {
    if (!memory.variable.empty()) {
      finding_.variables = {memory.variable};
    }
    add_places(memory);
    const auto [cause, evidence] = diagnose(memory);
    finding_.cause = cause;
    if (cause == Cause::contraction) {
      finding_.remedies = {"-fmad=false"};
    }
    auto values = unequal_memory(memory);
    values.evidence = evidence;
    finding_.values = std::move(values);
  }

  findings::UnequalMemory unequal_memory(const MemoryDifference& memory) const {
    findings::UnequalMemory values{
        .launch = difference_.name(),
        .variants = {variant(0), variant(1)},
        .region = memory.region_name,
        .offset = memory.offset,
        .argument = memory.argument,
        .element = memory.offset_from_argument / memory.type.scalar_bytes,
        .values = memory.values,
        .count = static_cast<std::int64_t>(memory.count),
        .type = type_name(memory.type),
        .type_basis = memory.type_basis,
        .is_floating = is_floating(memory.type),
        .shapes_differ = launch(0).grid != launch(1).grid || launch(0).block != launch(1).block};
    if (!check_.tolerance.bitwise) {
      values.tolerance = tolerance_text(check_.tolerance);
    }
    return values;
  }

  Location store_of(std::size_t side, const MemoryDifference& memory) const {
    auto options = check_.options;
    options.orders.watched_region = memory.regions.at(side).value_or(ThreadOrdinal{});
    options.orders.watched_offset = memory.offset;
    const Replay replay(program(side), options, launch(side).id);
    TraceReader trace(replay.folder());
    Location store;
    while (const auto traced = trace.next_launch()) {
      store = traced->watched_store;
    }
    return store;
  }

  // The finding stands at the store if that is known, and else at the launch.
  void add_places(const MemoryDifference& memory) {
    std::vector<Related> places;
    if (check_.options.emulated) {
      for (const std::size_t side : {1, 0}) {
        places.push_back({store_of(side, memory), "stored here under " + variant(side)});
      }
    }
    places.push_back({finding_.location, "launched here"});
    places.push_back({place_of(memory.allocation_site), "allocated here"});
    finding_.location = {};
    for (auto& place : places) {
      if (finding_.location.line == 0) {
        finding_.location = place.location;
      } else if (place.location.line > 0 && place.location != finding_.location) {
        finding_.related.push_back(std::move(place));
      }
    }
  }

  // With threads, another run may give the same work to another one, or reach it later.
  ThreadOrdinal end_of_replay() const {
    return mismatch_.has_threads ? ThreadOrdinal{} : launch(0).id;
  }

  // A seed under which this side itself leaves other values in the same region.
  std::optional<std::uint64_t> seed_that_changes(std::size_t side,
                                                 const MemoryDifference& memory) const {
    std::optional<std::uint64_t> found;
    const auto keep_looking = [&](std::uint64_t seed, const LaunchDifference& change) {
      const bool is_same_launch =
          mismatch_.has_threads || change.name().number == difference_.name().number;
      if (is_same_launch && change.memory && change.memory->region_name == memory.region_name) {
        found = seed;
      }
      return !found;
    };
    try_other_schedules(program(side), check_.options, mismatch_.traces.at(side), end_of_replay(),
                        keep_looking);
    return found;
  }

  std::optional<Diagnosis> schedule_cause(const MemoryDifference& memory) const {
    for (const std::size_t side : {0, 1}) {
      if (const auto seed = seed_that_changes(side, memory)) {
        Diagnosis diagnosis{Cause::schedule, {.variant = variant(side)}};
        if (check_.options.emulated) {
          diagnosis.evidence.seed = seed;  // a GPU takes no seed: it was only run again
        }
        return diagnosis;
      }
    }
    return std::nullopt;
  }

  std::optional<Diagnosis> approximation_cause() const {
    for (const std::size_t side : {1, 0}) {
      const auto opcodes = only_in(launch(side).approximations, launch(1 - side).approximations);
      if (!opcodes.empty()) {
        return Diagnosis{Cause::approximation, {.variant = variant(side), .opcodes = opcodes}};
      }
    }
    return std::nullopt;
  }

  bool agrees_without_contraction(const MemoryDifference& memory) const {
    const auto replay = [&](std::size_t side) {
      return Replay(check_.without_contraction(mismatch_.builds.at(side)), check_.options,
                    end_of_replay());
    };
    const auto left = replay(0);
    const auto right = replay(1);
    ProgramStores left_stores(check_.without_contraction(mismatch_.builds[0]).path);
    ProgramStores right_stores(check_.without_contraction(mismatch_.builds[1]).path);
    ComparisonOptions options{.tolerance = check_.tolerance,
                              .types = {mismatch_.declared},
                              .system_folders = check_.options.orders.system_folders};
    if (!check_.options.emulated) {
      options.types.stores = {&left_stores, &right_stores};
    }
    TraceComparison comparison(left.folder(), right.folder(), options);
    while (const auto other = comparison.next_difference()) {
      if (!other->memory || other->memory->region_name == memory.region_name) {
        return false;
      }
    }
    return comparison.launches >= difference_.name().number;
  }

  Diagnosis diagnose(const MemoryDifference& memory) const {
    for (const std::size_t side : {1, 0}) {
      if (is_in(canonical_name(launch(side).symbol).name, mismatch_.miscompiled.at(side))) {
        return {Cause::ptxas_fault, {.variant = variant(side)}};
      }
    }
    if (auto diagnosis = schedule_cause(memory)) {
      return *diagnosis;
    }
    // Whatever the type: a rounded value may have been converted, compared or hashed.
    if (mismatch_.may_be_contraction && check_.without_contraction &&
        agrees_without_contraction(memory)) {
      return {Cause::contraction};
    }
    if (auto diagnosis = approximation_cause()) {
      return *diagnosis;
    }
    if (!difference_.differing_input.empty()) {
      return {Cause::inputs_differ, {.input = difference_.differing_input}};
    }
    if (memory.is_rounding && !check_.without_contraction) {
      return {Cause::rounding};
    }
    if (!check_.options.emulated) {
      const auto cause = memory.is_rounding ? Cause::rounding : Cause::values_differ;
      return {cause, {.needs_emulator = true}};
    }
    return {Cause::suspected_miscompile};
  }

  const ProgramCheck& check_;
  const Mismatch& mismatch_;
  const LaunchDifference& difference_;
  Finding finding_;
};

}  // namespace

Finding explain_mismatch(const ProgramCheck& check, const Mismatch& mismatch) {
  return Explainer(check, mismatch).run();
}

}  // namespace twinptx
