#include "model/findings/costs.h"

#include "support/text.h"

namespace twinptx::findings {
namespace {

std::string_view accesses_word(const DearLines& lines) {
  if (lines.has_loads && lines.has_stores) {
    return "loads and stores";
  }
  return lines.has_stores ? "stores" : "loads";
}

Sentences describe_fence(const DearLines& lines) {
  if (lines.rival.empty()) {
    return {.message = "the compiler puts a fence before each compare-and-swap",
            .hint =
                "call compare_exchange_strong of cuda::atomic_ref with cuda::memory_order_relaxed, "
                "which every compiler leaves unfenced, as nvcc does atomicCAS"};
  }
  return {.message = fmt::format("a fence that {} does not have here, or has with a narrower scope",
                                 lines.rival),
          .hint =
              "fence once, in the one thread that publishes the data, and with the narrowest "
              "scope that its readers need"};
}

Strings small_launch_details(double latency_ratio) {
  if (latency_ratio < least_felt_ratio) {
    return {};
  }
  return {"in a launch too small to fill the card, it is " + estimate_text(latency_ratio)};
}

}  // namespace

Sentences describe(const EstimatedSlowdown& slowdown, const Finding& finding) {
  assert(finding.cost);
  const auto reference = slowdown.reference.empty() ? "its golden" : slowdown.reference;
  const auto lead = fmt::format("{} times slower than {} by estimate",
                                ratio_text(finding.cost.value_or(1)), reference);
  auto growth = fmt::format("more time goes to {}", resource_text(slowdown.resource));
  if (!slowdown.count.empty()) {
    growth += fmt::format(": {} {} to {}", slowdown.count, slowdown.before, slowdown.after);
  }
  if (slowdown.explanation.empty()) {
    return {.message = fmt::format("{}: {}", lead, growth),
            .hint = "`twinptx profile` shows the counts of each line"};
  }
  return {.message = fmt::format("{}: {}", lead, slowdown.explanation),
          .details = {growth},
          .hint = slowdown.advice};
}

Sentences describe(const DearLines& lines, const Finding& finding) {
  const auto factor = ratio_text(lines.factor);
  switch (static_cast<Rule>(finding.rule)) {
    case Rule::bank_conflict:
      return {.message = fmt::format("shared {} have {:.0f}-way bank conflicts",
                                     accesses_word(lines), lines.factor),
              .hint =
                  "let neighbouring lanes use neighbouring words; for a column of a tile, pad each "
                  "row by one element and index with the padded pitch"};
    case Rule::uncoalesced_access:
      return {.message = fmt::format("global {} are not coalesced: a warp touches {} times the "
                                     "sectors that its bytes would fill",
                                     accesses_word(lines), factor),
              .hint =
                  "let threadIdx.x choose the index that is contiguous in memory; give a row to a "
                  "warp and not to a thread; or turn the data round in shared memory"};
    case Rule::scattered_constant:
      return {
          .message = fmt::format("a warp reads {:.0f} different addresses of constant memory, "
                                 "one after the other",
                                 lines.factor),
          .hint = "declare the table __device__, with no const, or copy it to shared memory first"};
    case Rule::divergence:
      return {.message = fmt::format("lanes part at this branch, and the code behind it runs with "
                                     "{:.0f} of a warp's 32",
                                     32 / lines.factor),
              .hint =
                  "let whole warps take one side, as by a test of threadIdx.x / 32, or share the "
                  "work of the few lanes among all"};
    case Rule::atomic_contention:
      return {.message = "atomics queue for one address",
              .hint =
                  "combine the values within the warp or the block first, and let one thread "
                  "update the total"};
    case Rule::cas_loop:
      return {.message = "a value is updated by a loop of compare-and-swap",
              .hint =
                  "call atomicAdd, atomicMin, atomicMax or their kin, which need no loop; for the "
                  "maximum of floats, combine the values within the warp first"};
    case Rule::added_fence:
      return describe_fence(lines);
    case Rule::aliasing:
      return {.message = fmt::format("{} of one address stay in the loop, since the pointers may "
                                     "overlap",
                                     accesses_word(lines)),
              .hint =
                  "keep the value in a local variable and store it after the loop, or put "
                  "__restrict__ on the pointers"};
    case Rule::lost_unrolling:
      return {.message = fmt::format("this loop is unrolled less than under {}, and goes round {} "
                                     "times as often",
                                     lines.rival, factor),
              .details = small_launch_details(lines.latency_ratio),
              .hint = "ask for the factor with #pragma unroll N"};
    default:
      assert(finding.rule == Rule::narrow_access);
      return {.message = "a copy has become a loop over single bytes",
              .hint =
                  "copy through an aligned type such as int4, or declare the struct with "
                  "alignas(16) and copy it member by member"};
  }
}

Sentences describe(const CompilerRemark& remark, const Finding& finding) {
  Sentences sentences{.message = fmt::format("{} says: {}", remark.tool, remark.text)};
  if (finding.cause == Cause::rolled_loop) {
    sentences.hint = "give the loop a constant count, or give the pragma a factor";
  } else if (contains(remark.text, "wgmma")) {
    sentences.hint =
        "let nothing but wgmma touch the accumulators between its fence and its wait; if the "
        "compiler has unrolled the loop around them, try #pragma unroll 1";
  } else if (finding.cause == Cause::launch_bounds) {
    sentences.hint = "ask __launch_bounds__ for no more than a multiprocessor holds";
  }
  return sentences;
}

Sentences describe(const ChangedResults& results) {
  return {.message = fmt::format("it gives other results than {}, from the same inputs",
                                 results.reference.empty() ? "its golden" : results.reference),
          .hint = "`twinptx crosscheck --base REF` names the first value that differs"};
}

}  // namespace twinptx::findings
