#include "model/findings/dependent_launches.h"

#include "support/text.h"

namespace twinptx::findings {
namespace {

std::string plain_load_advice(const Strings& pointers = {}) {
  const auto pointer = pointers.size() == 1 ? "`" + pointers.front() + "`" : "its pointer";
  return fmt::format(
      "make it a plain load: take __restrict__ off {}, const or not, and use no __ldg or "
      "ld.global.nc for it",
      pointer);
}

std::string_view overlap_reason(const EarlyAccess& race) {
  if (!race.is_awaited) {
    return "it follows only an event that comes before the end of that kernel, and no "
           "griddepcontrol.wait can wait for that end";
  }
  if (race.access.transfer) {
    return "a programmatic event does not wait for the end of that kernel";
  }
  if (race.is_moved) {
    return "ptxas has moved the load above griddepcontrol.wait, and under a dependent launch that "
           "kernel may still be running";
  }
  return "under a dependent launch that kernel may still be running, and no griddepcontrol.wait "
         "comes first";
}

std::string overlap_advice(const EarlyAccess& race) {
  if (!race.is_awaited || race.access.transfer) {
    return "call cudaEventRecord behind that kernel, and wait for that event";
  }
  if (race.is_moved) {
    return plain_load_advice();
  }
  if (race.is_of_library) {
    return "the race lies within the library, so try a newer CUDA Toolkit";
  }
  std::string advice =
      "call cudaGridDependencySynchronize() before this access, in this thread or before a "
      "barrier that it passes; or make it an ordinary launch";
  if (race.is_readonly) {
    advice += ". If the call is there, a compiler has moved this read-only load above it, so " +
              plain_load_advice();
  }
  return advice;
}

std::string other_phrase(const EarlyAccess& race) {
  return fmt::format("kernel {} {} it", race.other_kernel, racing_verb(race.other_kind));
}

std::string_view mover_name(EarlyLoad::Mover mover) {
  if (mover == EarlyLoad::Mover::ptxas) {
    return "ptxas";
  }
  return mover == EarlyLoad::Mover::compiler ? "the compiler" : "the compiler or ptxas";
}

}  // namespace

Sentences describe(const EarlyAccess& race) {
  return {.message = fmt::format("{} offset {} of {}, and {} at {}: {}", racing_phrase(race.access),
                                 race.offset, phrase(race.buffer), other_phrase(race),
                                 phrase(race.other), overlap_reason(race)),
          .hint = overlap_advice(race)};
}

Finding early_access_finding(const EarlyAccess& race) {
  Finding finding{.cause = Cause::dependent_launch, .values = race};
  if (!race.access.transfer) {
    finding.related = {{race.other.location, other_phrase(race) + " here"}};
  }
  if (!race.buffer.name.empty()) {
    finding.variables = {race.buffer.name};
  }
  return finding;
}

Sentences describe(const EarlyLoad& load, const Finding& finding) {
  if (load.mover == EarlyLoad::Mover::nobody_known) {
    return {.message =
                "a read-only load runs before griddepcontrol.wait, and this code does not "
                "tell whether the source has it there",
            .hint =
                "check the source, or code with its PTX; if the load is meant to follow the "
                "wait, " +
                plain_load_advice()};
  }
  Sentences sentences{
      .message = fmt::format("{} has moved this load above griddepcontrol.wait, so under a "
                             "dependent launch it can miss what the kernel before writes",
                             mover_name(load.mover)),
      .hint = plain_load_advice(finding.variables) +
              "; if no kernel that may still be running writes it, put it above the wait yourself"};
  if (load.is_line_guessed) {
    sentences.details = {"the SASS has no lines, so it may be a later read-only load"};
  }
  return sentences;
}

}  // namespace twinptx::findings
