#include "golden/ratchet.h"

namespace twinptx::golden {
namespace {

using Value = std::optional<std::int64_t>;

// Registers are allocated in steps of 8 a thread, so only a new step can cost anything.
Value register_ceiling(const KernelFacts& facts) {
  return facts.registers ? Value((*facts.registers + 7) / 8 * 8) : std::nullopt;
}

Value has_generic_accesses(const KernelFacts& facts) {
  const auto is_generic = [](const auto& entry) { return entry.first.space == Space::generic; };
  return facts.ptx_accesses ? Value(std::ranges::any_of(*facts.ptx_accesses, is_generic))
                            : std::nullopt;
}

// Widths come from the PTX, so that a golden needs no disassembler. Those that also count generic
// accesses are left out where there are none, since they would repeat the others.
template <bool is_store, bool widest, bool with_generic = false>
Value global_bits(const KernelFacts& facts) {
  Value bits;
  for (const auto& [access, count] : facts.ptx_accesses.value_or(AccessCounts{})) {
    const bool counts =
        access.space == Space::global || (with_generic && access.space == Space::generic);
    if (counts && access.is_store == is_store && (!bits || (access.bits > *bits) == widest)) {
      bits = access.bits;
    }
  }
  return !with_generic || has_generic_accesses(facts) == 1 ? bits : std::nullopt;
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
  std::string_view group;  // a golden has all the facts of a group, or none
  bool more_is_worse = true;
  bool may_be_absent = false;
};

constexpr std::string_view always_known = "cubin";

constexpr FactRow fact_rows[] = {
    {"registers_at_most", register_ceiling, always_known},
    {"frame_bytes", figure<&KernelFacts::frame_bytes>, always_known},
    {"stack_bytes", figure<&KernelFacts::stack_bytes>, "stack"},
    {"spill_store_bytes", figure<&KernelFacts::spill_store_bytes>, "ptxas"},
    {"spill_load_bytes", figure<&KernelFacts::spill_load_bytes>, "ptxas"},
    {"shared_bytes", figure<&KernelFacts::shared_bytes>, always_known},
    {"narrowest_load_bits", global_bits<false, false>, "loads", false, true},
    {"widest_load_bits", global_bits<false, true>, "loads", false, true},
    {"narrowest_store_bits", global_bits<true, false>, "stores", false, true},
    {"widest_store_bits", global_bits<true, true>, "stores", false, true},
    {"narrowest_load_bits_with_generic", global_bits<false, false, true>, "all loads", false, true},
    {"widest_load_bits_with_generic", global_bits<false, true, true>, "all loads", false, true},
    {"narrowest_store_bits_with_generic", global_bits<true, false, true>, "all stores", false,
     true},
    {"widest_store_bits_with_generic", global_bits<true, true, true>, "all stores", false, true},
    {"has_generic_accesses", has_generic_accesses, "ptx"},
    {"has_fp64", trait<&Traits::fp64>, "ptx"},
    {"has_calls", trait<&Traits::calls>, "ptx"},
    {"has_64_bit_division", trait<&Traits::wide_division>, "ptx"},
    {"has_readonly_loads", trait<&Traits::readonly_loads>, "ptx", false},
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

Strings lost_facts(const FactValues& golden, const FactValues& now) {
  Strings lost;
  for (const auto& row : fact_rows) {
    const auto is_kept_sibling = [&](const FactRow& other) {
      return other.group == row.group && golden.contains(other.name);
    };
    if (now.contains(row.name) && !golden.contains(row.name) &&
        (row.group == always_known || std::ranges::any_of(fact_rows, is_kept_sibling))) {
      lost.emplace_back(row.name);
    }
  }
  return lost;
}

Drift compare_facts(const FactValues& golden, const FactValues& now) {
  Drift drift;
  for (const auto& row : fact_rows) {
    const auto before = lookup(golden, row.name);
    const auto after =
        lookup(now, now.contains(row.name) ? row.name : twinptx::before(row.name, "_with_generic"));
    if (before && !after && !row.may_be_absent) {
      drift.worse.push_back(fmt::format("{} {} to unknown", row.name, *before));
    } else if (!before && after > 0 && row.more_is_worse && row.group != "stack") {
      // The golden accepts none of it. Only a stack that recursion had hidden is a gain.
      drift.worse.push_back(fmt::format("{} unknown to {}", row.name, *after));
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
    if (lookup(now, fact) <= lookup(golden, fact).value_or(0)) {
      accept(*finding, "the golden accepts it");
    }
  }
}

}  // namespace twinptx::golden
