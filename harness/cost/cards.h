// The card that stands for each architecture in the estimate.
#pragma once

#include <string_view>

namespace twinptx::cost {

struct Card {
  int capability = 0;
  std::string_view name;
  bool is_measured = false;
  int multiprocessors = 0;
  double megahertz = 0;
  double dram_gb_per_s = 0;  // that a copy reaches
  // The cycles of one multiprocessor for one slot.
  double fp32_cycles = 0;
  double fp64_cycles = 0;
  double tensor_cycles = 0;
};

// That of the architecture, such as "sm_90a", or else of the nearest older one.
const Card& card_for(std::string_view arch);

}  // namespace twinptx::cost
