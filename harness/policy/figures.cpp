#include "policy/figures.h"

#include <algorithm>
#include <array>

namespace twinptx::policy {
namespace {

// What `fact` is less the loads of the math library, where that differs.
Figure figure_of_own_loads(Fact fact, const KernelFacts& facts) {
  if (fact == Fact::widest_load_bits || fact == Fact::widest_load_bits_with_generic) {
    return facts.widest_own_load_bits;
  }
  if (fact == Fact::has_readonly_loads) {
    return facts.has_own_readonly_loads;
  }
  return std::nullopt;
}

}  // namespace

Figures::Figures(const Report& report) {
  for (const auto& finding : report.findings) {
    if (const auto* const spill = finding.values.get_if<findings::RegisterSpill>()) {
      spills_[place_of(finding)] = *spill;
    }
  }
}

// A figure that `fact` must count too, or none.
Figure Figures::wider_figure(Fact fact, const Place& place, const KernelFacts& facts) const {
  const auto spill = spills_.find(place);
  if (fact == Fact::spill_store_bytes && spill != spills_.end()) {
    return spill->second.store_bytes;
  }
  if (fact == Fact::spill_load_bytes && spill != spills_.end()) {
    return spill->second.load_bytes;
  }
  if (fact == Fact::frame_bytes) {
    return facts.stack_bytes;
  }
  if (fact == Fact::has_fp64) {
    return fact_value(facts, Fact::has_special_fp64);
  }
  return std::nullopt;
}

Figure Figures::of(Fact fact, const Place& place, const KernelFacts& facts) const {
  const auto own = fact_value(facts, fact);
  if (!own || !facts.incomplete.empty()) {
    return std::nullopt;
  }
  if (const auto without_tables = figure_of_own_loads(fact, facts)) {
    return std::min(own, without_tables);
  }
  return std::max(own, wider_figure(fact, place, facts));
}

void report_unbounded_stack(Fact fact, const Place& place, const KernelFacts& facts,
                            Report& report) {
  const bool is_on_stack =
      is_in(fact, std::array{Fact::frame_bytes, Fact::spill_store_bytes, Fact::spill_load_bytes});
  if (is_on_stack && !facts.stack_bytes) {
    add_unique(report.not_checked,
               Limit(fmt::format("what calls or alloca add to {} of {}, whose stack has no "
                                 "known size",
                                 name_of(fact), place.kernel)));
  }
}

}  // namespace twinptx::policy
