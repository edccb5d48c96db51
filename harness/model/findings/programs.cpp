#include "model/findings/programs.h"

#include <cassert>

namespace twinptx::findings {
namespace {

std::string launch_outcome_text(const LaunchOutcome& outcome) {
  if (!outcome.kernel) {
    return "the program ended before it";
  }
  if (outcome.fault.empty()) {
    return *outcome.kernel + " ran";
  }
  return fmt::format("{} failed: {}", *outcome.kernel, outcome.fault);
}

std::string first_difference_text(std::int64_t launch, const VariantPair& variants) {
  return fmt::format("launch {} is the first that differs between {} and {}", launch, variants.left,
                     variants.right);
}

std::string unequal_count_text(const UnequalMemory& memory) {
  auto text = fmt::format("{} {}", count_of(memory.count, memory.type + " element"),
                          memory.count == 1 ? "differs" : "differ");
  if (!memory.tolerance.empty()) {
    text += " by more than " + memory.tolerance;
  }
  if (memory.type_is_guessed) {
    text += "; the type is a guess from the bits";
  }
  return text;
}

struct LikelyCause {
  std::string reason;  // empty if there is nothing to add to the name of the cause
  std::string hint;
};

std::string other_schedule_text(const CauseEvidence& evidence) {
  if (evidence.seed) {
    return fmt::format("with --seed {}, {} itself gives another result", *evidence.seed,
                       evidence.variant);
  }
  return fmt::format("run again, {} itself gives another result", evidence.variant);
}

LikelyCause likely_cause(Cause cause, const CauseEvidence& evidence) {
  const std::string or_tolerate = "; if so small a difference will do, pass --tolerance";
  const auto fusing_hint =
      "write fmaf where you want one rounding, and __fmul_rn where you want two" + or_tolerate;
  if (evidence.needs_emulator) {
    return {"", "`--on cpu` finds the line of the store and the likely cause"};
  }
  switch (cause) {
    case Cause::schedule:
      return {other_schedule_text(evidence), "look for a race, or for atomics whose order matters"};
    case Cause::contraction:
      return {"they fuse different multiplications and additions", fusing_hint};
    case Cause::approximation:
      return {fmt::format("only {} uses {}", evidence.variant, prose_list(evidence.opcodes)),
              "call the exact function, such as __fsqrt_rn or __fdiv_rn" + or_tolerate};
    case Cause::inputs_differ:
      return {"the host gave them different values in " + evidence.input,
              "give random inputs a constant seed, and look at the host code that computes them"};
    case Cause::rounding:
      return {"the values are within a few ULP, as when compilers fuse differently", fusing_hint};
    default:
      assert(cause == Cause::suspected_miscompile);
      return {"neither rounding nor another schedule explains it",
              "look for undefined behaviour first, then compare the code with `twinptx diff`"};
  }
}

}  // namespace

Sentences describe(const FailedProgram& failed) {
  const auto printed = split_lines(after(failed.ending, "\n"));
  return {.message =
              fmt::format("under {}, the program {}", failed.variant, before(failed.ending, "\n")),
          .details = {printed.begin(), printed.end()}};
}

Sentences describe(const UnlikeLaunches& unlike) {
  const auto& [left, right] = unlike.variants;
  Sentences sentences{.details = {fmt::format("{}: {}", left, launch_outcome_text(unlike.left)),
                                  fmt::format("{}: {}", right, launch_outcome_text(unlike.right))}};
  if (unlike.left == unlike.right) {
    sentences.message = fmt::format("launch {} fails under {} and {}", unlike.launch, left, right);
  } else {
    sentences.message = first_difference_text(unlike.launch, unlike.variants);
  }
  if (unlike.left.fault.empty() != unlike.right.fault.empty()) {
    sentences.hint =
        "look for undefined behaviour, or else suspect a miscompile: see `twinptx diff`";
  }
  return sentences;
}

Sentences describe(const UnpairedAllocation& allocation) {
  return {.message = fmt::format("launch {} writes to {}, which only {} has made",
                                 allocation.launch, allocation.region, allocation.made_by),
          .hint = "allocations are paired in the order in which they are made"};
}

Sentences describe(const UnequalMemory& memory, const Finding& finding) {
  Sentences sentences{.message = fmt::format("{}: at offset {} of {}",
                                             first_difference_text(memory.launch, memory.variants),
                                             memory.offset, memory.region),
                      .details = {fmt::format("{}: {}", memory.variants.left, memory.values[0]),
                                  fmt::format("{}: {}", memory.variants.right, memory.values[1]),
                                  unequal_count_text(memory)}};
  if (!memory.argument.empty()) {
    sentences.message += fmt::format(" ({}, element {})", memory.argument, memory.element);
  }
  if (memory.shapes_differ) {
    sentences.details.emplace_back("the variants launched it with different grids or blocks");
  }
  const auto [reason, hint] = likely_cause(finding.cause, memory.evidence);
  if (!reason.empty()) {
    const auto cause = replace_all(name_of(finding.cause), "-", " ");
    sentences.details.push_back(fmt::format("likely cause: {}; {}", cause, reason));
  }
  sentences.hint = hint;
  return sentences;
}

Sentences describe(const RaceThatShows& shown) {
  auto sentences = shown.race;
  sentences.details.push_back(
      fmt::format("another schedule changes the result of launch {}: replay it with --seed {}",
                  shown.launch, shown.seed));
  return sentences;
}

}  // namespace twinptx::findings
