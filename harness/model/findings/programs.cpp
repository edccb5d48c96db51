#include "model/findings/programs.h"

#include <cassert>

#include "model/findings/explanations.h"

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

std::string launch_text(const LaunchName& launch) {
  if (launch.thread.empty()) {
    return fmt::format("launch {}", launch.number);
  }
  return fmt::format("launch {} of thread {}", launch.number, launch.thread);
}

std::string first_difference_text(const LaunchName& launch, const VariantPair& variants) {
  return fmt::format("{} is the first that differs between {} and {}", launch_text(launch),
                     variants.left, variants.right);
}

// Why the values had to be equal to the bit, unless that goes without saying.
std::string exactness_text(const UnequalMemory& memory) {
  if (memory.type_basis == TypeBasis::unknown) {
    return "; bytes of unknown type are compared exactly, and neither the source nor the stores "
           "give one";
  }
  if (memory.type_basis == TypeBasis::stored_as_integer) {
    return "; the kernel stored integers in floating-point memory, so they are compared exactly";
  }
  if (!memory.is_floating && !memory.tolerance.empty()) {
    return "; integers are compared exactly, whatever the tolerance";
  }
  return "";
}

std::string unequal_count_text(const UnequalMemory& memory) {
  auto noun = memory.type + " element";
  if (memory.type_basis == TypeBasis::unknown) {
    noun = "word";
  }
  auto text =
      fmt::format("{} {}", count_of(memory.count, noun), memory.count == 1 ? "differs" : "differ");
  if (memory.is_floating && !memory.tolerance.empty()) {
    text += " by more than " + memory.tolerance;
  }
  return text + exactness_text(memory);
}

void add_agreement(Strings& details, std::int64_t launches) {
  if (launches == 1) {
    details.emplace_back("the first launch agrees");
  } else if (launches > 1) {
    details.push_back(fmt::format("the first {} launches agree", launches));
  }
}

std::string_view printed_by(const FailedProgram& failed) { return after(failed.ending, "\n"); }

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
    case Cause::ptxas_fault:
      return {fmt::format("the SASS of {} disagrees with its own PTX", evidence.variant),
              "see the assembler-mismatch in this kernel"};
    case Cause::inputs_differ:
      return {"the host gave them different values in " + evidence.input,
              "give random inputs a constant seed, and look at the host code that computes them"};
    case Cause::rounding:
      return {"the values are within a few ULP, as when compilers fuse differently", fusing_hint};
    default:
      assert(cause == Cause::suspected_miscompile);
      return {"", unexamined_mismatch_hint};
  }
}

}  // namespace

Sentences describe(const FailedProgram& failed) {
  const auto printed = split_lines(printed_by(failed));
  Sentences sentences{.message = fmt::format("the program {}", before(failed.ending, "\n")),
                      .details = {printed.begin(), printed.end()}};
  if (!failed.variant.empty()) {
    sentences.message.insert(0, fmt::format("under {}, ", failed.variant));
  }
  add_agreement(sentences.details, failed.agreeing_launches);
  return sentences;
}

Sentences describe(const AlikeFailures& alike) {
  const auto& first = alike.builds.front();
  const bool printed_same = std::ranges::all_of(
      alike.builds, [&](const auto& build) { return printed_by(build) == printed_by(first); });
  Strings variants;
  Sentences sentences;
  for (const auto& build : alike.builds) {
    variants.push_back(build.variant);
    for (const auto line : split_lines(printed_by(build))) {
      if (!printed_same) {
        sentences.details.push_back(fmt::format("{}: {}", build.variant, line));
      } else if (&build == &first) {
        sentences.details.emplace_back(line);
      }
    }
  }
  sentences.message = fmt::format("the program fails alike under {} {}: it {}",
                                  variants.size() == 2 ? "both" : "all of", prose_list(variants),
                                  before(first.ending, "\n"));
  add_agreement(sentences.details, first.agreeing_launches);
  return sentences;
}

Sentences describe(const UnlikeLaunches& unlike) {
  const auto& [left, right] = unlike.variants;
  Sentences sentences{.details = {fmt::format("{}: {}", left, launch_outcome_text(unlike.left)),
                                  fmt::format("{}: {}", right, launch_outcome_text(unlike.right))}};
  if (unlike.left == unlike.right) {
    sentences.message =
        fmt::format("{} fails alike under both {} and {}", launch_text(unlike.launch), left, right);
  } else {
    sentences.message = first_difference_text(unlike.launch, unlike.variants);
  }
  if (unlike.left.fault.empty() != unlike.right.fault.empty()) {
    sentences.hint = unexamined_mismatch_hint;
  }
  return sentences;
}

Sentences describe(const UnpairedAllocation& allocation) {
  return {
      .message = fmt::format("{} writes to {}, which only {} has made",
                             launch_text(allocation.launch), allocation.region, allocation.made_by),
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
      fmt::format("another schedule changes the result of {}: replay it with --seed {}",
                  launch_text(shown.launch), shown.seed));
  return sentences;
}

}  // namespace twinptx::findings
