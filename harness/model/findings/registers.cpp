#include "model/findings/registers.h"

#include <cassert>

#include "model/finding.h"
#include "support/text.h"

namespace twinptx::findings {
namespace {

std::string spill_size_text(const RegisterSpill& spill) {
  if (spill.store_bytes && spill.load_bytes) {
    return fmt::format("{} bytes stored, {} loaded", *spill.store_bytes, *spill.load_bytes);
  }
  return count_of(spill.instructions, "instruction");
}

std::string launch_bounds_text(const RegisterSpill& spill) {
  assert(spill.launch_bound_threads);
  if (spill.launch_bound_blocks) {
    return fmt::format("__launch_bounds__({}, {})", *spill.launch_bound_threads,
                       *spill.launch_bound_blocks);
  }
  return fmt::format("__launch_bounds__({})", *spill.launch_bound_threads);
}

Sentences describe_register_limit(const RegisterSpill& spill, Cause cause) {
  if (!spill.registers) {
    return {.message = "the cubin does not say how many registers it has",
            .hint = "keep fewer values live at once"};
  }
  if (cause == Cause::launch_bounds) {
    return {.message =
                fmt::format("{} allows {} registers", launch_bounds_text(spill), *spill.registers),
            .hint = "lower the launch bounds, or keep fewer values live at once"};
  }
  if (cause == Cause::register_cap) {
    return {.message =
                fmt::format("-maxrregcount or __maxnreg__ allows {} registers", *spill.registers),
            .hint = "raise the cap, or keep fewer values live at once"};
  }
  if (cause == Cause::register_file) {
    return {.message = "a thread can have 255 registers",
            .hint = "keep fewer values live at once: use smaller tiles, or unroll less"};
  }
  assert(cause == Cause::ptxas_choice);
  return {.message = fmt::format("ptxas chose to stay at {} registers", *spill.registers),
          .hint =
              "state the block size and a minimum of 1 block in __launch_bounds__, so that "
              "ptxas may take more registers"};
}

std::string_view resource_unit(Cause cause) {
  if (cause == Cause::shared_memory) {
    return "bytes of shared memory";
  }
  return cause == Cause::named_barriers ? "named barriers" : "registers";
}

}  // namespace

Sentences describe(const RegisterSpill& spill, const Finding& finding) {
  auto sentences = describe_register_limit(spill, finding.cause);
  sentences.message = fmt::format("registers spill to local memory ({}): {}",
                                  spill_size_text(spill), sentences.message);
  if (!spill.largest_variable.empty()) {
    sentences.details.push_back(fmt::format("the largest value in registers is `{}` ({} bytes)",
                                            spill.largest_variable, spill.largest_variable_bytes));
  }
  return sentences;
}

Sentences describe(const LowerOccupancy& occupancy, const Finding& finding) {
  const auto& [own, rival, rival_variant, block_threads, is_block_assumed, safe_bound] = occupancy;
  const auto unit = resource_unit(finding.cause);
  auto message = fmt::format(
      "{} {}, against {}, lower occupancy to {}% from {}'s {}% at {} threads a block", own.resource,
      unit, rival.resource, own.percent, rival_variant, rival.percent, block_threads);
  if (is_block_assumed) {
    message += " (assumed)";
  }
  if (finding.cause == Cause::named_barriers) {
    return {.message = message,
            .hint =
                "number the barriers from 0, with constants: a number that is known only at "
                "run time takes all 16"};
  }
  if (!safe_bound) {
    return {.message = message,
            .hint =
                "if the kernel waits on memory, give it __launch_bounds__ with the largest block "
                "that you launch it in, and the number of blocks that are to fit"};
  }
  return {.message = message,
          .hint = fmt::format(
              "if the kernel waits on memory, ask for the step with __launch_bounds__({}, {})",
              *safe_bound, rival.blocks_per_sm)};
}

}  // namespace twinptx::findings
