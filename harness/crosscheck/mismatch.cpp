#include "crosscheck/mismatch.h"

#include "crosscheck/approximations.h"
#include "crosscheck/host_source.h"
#include "crosscheck/replay.h"
#include "model/symbol_name.h"
#include "results/array_compare.h"
#include "results/scalars.h"

namespace twinptx {
namespace {

struct Cause {
  std::string id;
  std::string text;
  std::string hint;
};

constexpr const char* tolerance_hint = "if so small a difference will do, pass --tolerance";

class Explainer {
 public:
  Explainer(const ProgramCheck& check, const Mismatch& mismatch)
      : check_(check), mismatch_(mismatch), difference_(mismatch.difference) {}

  Finding run() && {
    const auto& launch = *difference_.launches.at(difference_.launches[1] ? 1 : 0);
    finding_ = {.rule = "result-mismatch",
                .severity = Severity::error,
                .kernel = canonical_name(launch.symbol).name,
                .source = check_.name,
                .variant = variant(1),
                .location = place_of(launch.site)};
    if (!difference_.memory) {
      describe_course();
    } else if (is_in(0U, difference_.memory->regions)) {
      finding_.cause = "allocations-differ";
      finding_.message = fmt::format("launch {} writes to {}, which only {} has made",
                                     difference_.number, difference_.memory->region_name,
                                     variant(difference_.memory->regions[0] == 0 ? 1 : 0));
      finding_.hint = "allocations are paired in the order in which they are made";
    } else {
      describe_values(*difference_.memory);
      describe_places(*difference_.memory);
      describe_cause(find_cause(*difference_.memory));
    }
    return std::move(finding_);
  }

 private:
  const Program& program(std::size_t side) const {
    return check_.builds.at(mismatch_.builds.at(side));
  }
  const std::string& variant(std::size_t side) const { return program(side).variant; }
  const TracedLaunch& launch(std::size_t side) const { return *difference_.launches.at(side); }
  Location place_of(const HostStack& stack) const {
    return host_location(stack, check_.options.orders.system_folders);
  }

  std::string course_text(std::size_t side) const {
    if (!difference_.launches.at(side)) {
      return "the program ended before it";
    }
    const auto& fault = launch(side).fault;
    return canonical_name(launch(side).symbol).name +
           (fault.empty() ? " ran" : " failed: " + fault);
  }

  void describe_course() {
    const auto faulted = [&](std::size_t side) {
      return difference_.launches.at(side) && !launch(side).fault.empty();
    };
    finding_.cause = faulted(0) || faulted(1) ? "kernel-failed" : "launches-differ";
    finding_.variant = variant(faulted(0) && !faulted(1) ? 0 : 1);
    finding_.message = course_text(0) == course_text(1)
                           ? fmt::format("launch {} fails under {} and {}", difference_.number,
                                         variant(0), variant(1))
                           : fmt::format("launch {} is the first that differs between {} and {}",
                                         difference_.number, variant(0), variant(1));
    for (const std::size_t side : {0, 1}) {
      finding_.details.push_back(fmt::format("{}: {}", variant(side), course_text(side)));
    }
    if (faulted(0) != faulted(1)) {
      finding_.hint =
          "look for undefined behaviour, or else suspect a miscompile: see `twinptx diff`";
    }
  }

  void describe_values(const MemoryDifference& memory) {
    const auto index = memory.offset_from_argument / memory.type.scalar_bytes;
    finding_.message = fmt::format(
        "launch {} is the first that differs between {} and {}: at offset {} of {}{}",
        difference_.number, variant(0), variant(1), memory.offset, memory.region_name,
        memory.argument.empty() ? "" : fmt::format(" ({}, element {})", memory.argument, index));
    finding_.details = {
        fmt::format("{}: {}", variant(0), memory.values[0]),
        fmt::format("{}: {}", variant(1), memory.values[1]),
        fmt::format("{} {}{}{}", count_of(memory.count, type_name(memory.type) + " element"),
                    memory.count == 1 ? "differs" : "differ",
                    check_.tolerance.bitwise || !is_floating(memory.type)
                        ? ""
                        : " by more than " + tolerance_text(check_.tolerance),
                    memory.type_is_guessed ? "; the type is a guess from the bits" : "")};
    if (memory.region_name.starts_with("variable ")) {
      finding_.variables = {std::string(after(memory.region_name, " "))};
    }
    if (launch(0).grid != launch(1).grid || launch(0).block != launch(1).block) {
      finding_.details.emplace_back("the variants launched it with different grids or blocks");
    }
  }

  Location store_of(std::size_t side, const MemoryDifference& memory) const {
    auto options = check_.options;
    options.orders.watched_region = memory.regions.at(side);
    options.orders.watched_offset = memory.offset;
    const Replay replay(program(side), options, difference_.number);
    Location store;
    for (TraceReader trace(replay.folder()); const auto traced = trace.next_launch();) {
      store = traced->watched_store;
    }
    return store;
  }

  // The finding stands at the store if that is known, and else at the launch.
  void describe_places(const MemoryDifference& memory) {
    std::vector<Related> places;
    for (const std::size_t side : {1, 0}) {
      if (check_.options.emulated) {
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

  std::optional<Cause> schedule_cause(const MemoryDifference& memory) const {
    std::optional<Cause> cause;
    for (std::size_t side = 0; side < 2 && !cause; ++side) {
      try_other_schedules(
          program(side), check_.options, mismatch_.traces.at(side), difference_.number,
          [&](std::uint64_t seed, const LaunchDifference& change) {
            if (change.number == difference_.number && change.memory &&
                change.memory->region_name == memory.region_name) {
              cause = {
                  "schedule",
                  check_.options.emulated
                      ? fmt::format("with --seed {}, {} itself gives another result", seed,
                                    variant(side))
                      : fmt::format("run again, {} itself gives another result", variant(side)),
                  "look for a race, or for atomics whose order matters"};
            }
            return !cause;
          });
    }
    return cause;
  }

  std::optional<Cause> approximation_cause() const {
    for (const std::size_t side : {1, 0}) {
      const auto opcodes = only_in(launch(side).approximations, launch(1 - side).approximations);
      if (!opcodes.empty()) {
        return Cause{"approximation",
                     fmt::format("only {} uses {}", variant(side), prose_list(opcodes)),
                     fmt::format("call the exact function, such as __fsqrt_rn or __fdiv_rn; {}",
                                 tolerance_hint)};
      }
    }
    return std::nullopt;
  }

  bool agrees_without_contraction(const MemoryDifference& memory) const {
    const auto replay = [&](std::size_t side) {
      return Replay(check_.without_contraction(mismatch_.builds.at(side)), check_.options,
                    difference_.number);
    };
    const auto left = replay(0);
    const auto right = replay(1);
    TraceComparison comparison(left.folder(), right.folder(), check_.tolerance);
    while (const auto other = comparison.next_difference()) {
      if (!other->memory || other->memory->region_name == memory.region_name) {
        return false;
      }
    }
    return comparison.launches == difference_.number;
  }

  Cause find_cause(const MemoryDifference& memory) {
    const auto fuse_hint =
        fmt::format("write fmaf where you want one rounding, and __fmul_rn where you want two; {}",
                    tolerance_hint);
    if (auto cause = schedule_cause(memory)) {
      return *cause;
    }
    // Whatever the type: a rounded value may have been converted, compared or hashed.
    if (mismatch_.may_be_contraction && check_.without_contraction &&
        agrees_without_contraction(memory)) {
      finding_.remedies = {"-fmad=false"};
      return {"contraction", "they fuse different multiplications and additions", fuse_hint};
    }
    if (auto cause = approximation_cause()) {
      return *cause;
    }
    if (!difference_.differing_input.empty()) {
      return {"inputs-differ",
              "the host gave them different values in " + difference_.differing_input,
              "give random inputs a constant seed, and look at the host code that computes them"};
    }
    if (memory.is_rounding && !check_.without_contraction) {
      return {"rounding", "the values are within a few ULP, as when compilers fuse differently",
              fuse_hint};
    }
    if (!check_.options.emulated) {
      return {memory.is_rounding ? "rounding" : "values-differ", "",
              "`--on cpu` finds the line of the store and the likely cause"};
    }
    return {"suspected-miscompile", "neither rounding nor another schedule explains it",
            "look for undefined behaviour first, then compare the code with `twinptx diff`"};
  }

  void describe_cause(const Cause& cause) {
    finding_.cause = cause.id;
    finding_.hint = cause.hint;
    if (!cause.text.empty()) {
      finding_.details.push_back(
          fmt::format("likely cause: {}; {}", replace_all(cause.id, "-", " "), cause.text));
    }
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
