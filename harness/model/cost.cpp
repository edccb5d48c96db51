#include "model/cost.h"

#include "support/text.h"

namespace twinptx {

std::string_view resource_text(Resource resource) {
  static constexpr std::string_view texts[resource_count] = {"nothing that is known",
                                                             "instruction issue",
                                                             "the FP32 pipe",
                                                             "the integer and logic pipe",
                                                             "the integer multiplier",
                                                             "the FP64 pipe",
                                                             "the special-function unit",
                                                             "the tensor cores",
                                                             "L1 and shared memory",
                                                             "the constant cache",
                                                             "loads from L2",
                                                             "stores to L2",
                                                             "memory bandwidth",
                                                             "the rate of atomics",
                                                             "atomics on one address",
                                                             "fences",
                                                             "the start of blocks",
                                                             "latency"};
  return texts[static_cast<std::size_t>(resource)];
}

std::string ratio_text(double ratio) {
  return ratio < 9.95 ? fmt::format("{:.1f}", ratio) : fmt::format("{:.0f}", ratio);
}

std::string estimate_text(double ratio) {
  constexpr double least_shown_ratio = 1.05;
  if (ratio >= least_shown_ratio) {
    return ratio_text(ratio) + " times slower by estimate";
  }
  if (ratio <= 1 / least_shown_ratio) {
    return ratio_text(1 / ratio) + " times faster by estimate";
  }
  return "no slower by estimate";
}

}  // namespace twinptx
