#include "golden/ratchet.h"

namespace twinptx::golden {
namespace {

using Value = std::optional<std::int64_t>;

// Registers are allocated in steps of 8 a thread, so only a new step can cost anything.
Value register_ceiling(const KernelFacts& facts) {
  return facts.registers ? Value((*facts.registers + 7) / 8 * 8) : std::nullopt;
}

// Widths come from the PTX, so that a golden needs no disassembler.
template <bool is_store, bool widest>
Value global_bits(const KernelFacts& facts) {
  Value bits;
  for (const auto& [access, count] : facts.ptx_accesses.value_or(AccessCounts{})) {
    if (access.space == Space::global && access.is_store == is_store &&
        (!bits || (access.bits > *bits) == widest)) {
      bits = access.bits;
    }
  }
  return bits;
}

Value has_generic_accesses(const KernelFacts& facts) {
  const auto is_generic = [](const auto& entry) { return entry.first.space == Space::generic; };
  return facts.ptx_accesses ? Value(std::ranges::any_of(*facts.ptx_accesses, is_generic))
                            : std::nullopt;
}

template <auto member>
Value figure(const KernelFacts& facts) {
  return facts.*member;
}

template <auto member>
Value trait(const KernelFacts& facts) {
  return facts.traits ? Value((*facts.traits).*member) : std::nullopt;
}

struct FactRow {
  std::string_view name;
  Value (*value)(const KernelFacts&);
  bool more_is_worse = true;
  bool may_be_absent = false;
};

constexpr FactRow fact_rows[] = {
    {"registers_at_most", register_ceiling},
    {"frame_bytes", figure<&KernelFacts::frame_bytes>},
    {"stack_bytes", figure<&KernelFacts::stack_bytes>},
    {"spill_store_bytes", figure<&KernelFacts::spill_store_bytes>},
    {"spill_load_bytes", figure<&KernelFacts::spill_load_bytes>},
    {"shared_bytes", figure<&KernelFacts::shared_bytes>},
    {"narrowest_load_bits", global_bits<false, false>, false, true},
    {"widest_load_bits", global_bits<false, true>, false, true},
    {"narrowest_store_bits", global_bits<true, false>, false, true},
    {"widest_store_bits", global_bits<true, true>, false, true},
    {"has_generic_accesses", has_generic_accesses},
    {"has_fp64", trait<&Traits::fp64>},
    {"has_calls", trait<&Traits::calls>},
    {"has_64_bit_division", trait<&Traits::wide_division>},
    {"has_readonly_loads", trait<&Traits::readonly_loads>, false},
};

Value lookup(const FactValues& values, std::string_view name) {
  const auto found = values.find(name);
  return found == values.end() ? std::nullopt : Value(found->second);
}

std::string accepts_fact(const Finding& finding) { return "accepts." + finding.rule; }

}  // namespace

FactValues golden_facts(const KernelFacts& facts, const std::vector<Finding*>& findings) {
  FactValues values;
  for (const auto& row : fact_rows) {
    if (const auto value = row.value(facts)) {
      values.emplace(row.name, *value);
    }
  }
  for (const auto* finding : findings) {
    if (finding->severity != Severity::note) {
      ++values[accepts_fact(*finding)];
    }
  }
  return values;
}

Strings fact_names() {
  Strings names;
  for (const auto& row : fact_rows) {
    names.emplace_back(row.name);
  }
  return names;
}

Drift compare_facts(const FactValues& golden, const FactValues& now) {
  Drift drift;
  for (const auto& row : fact_rows) {
    const auto before = lookup(golden, row.name);
    const auto after = lookup(now, row.name);
    if (before && !after && !row.may_be_absent) {
      drift.worse.push_back(fmt::format("{} {} to unknown", row.name, *before));
    } else if (before && after && before != after) {
      auto& list = (after > before) == row.more_is_worse ? drift.worse : drift.better;
      list.push_back(fmt::format("{} {} to {}", row.name, *before, *after));
    }
  }
  return drift;
}

void accept_known_findings(const FactValues& golden, const FactValues& now,
                           const std::vector<Finding*>& findings) {
  for (auto* finding : findings) {
    const auto fact = accepts_fact(*finding);
    if (finding->severity != Severity::note &&
        lookup(now, fact) <= lookup(golden, fact).value_or(0)) {
      finding->severity = Severity::note;
      finding->accepted = "the golden accepts it";
    }
  }
}

}  // namespace twinptx::golden
