#include "analysis/stack_frame.h"

#include <cassert>
#include <set>

#include "analysis/blame.h"

namespace twinptx::analysis {
namespace {

std::vector<StackSlot> depot_slots(const Build& build) {
  std::vector<StackSlot> slots;
  for (const auto& flow : build.flows) {
    const std::string symbol(flow.body->function.declaration->name);
    std::vector<LayoutSlot> layout;
    if (build.debug != nullptr && build.debug->layouts.contains(symbol)) {
      layout = build.debug->layouts.at(symbol);
    }
    append(slots, find_stack_slots(flow, layout));
  }
  return slots;
}

// Whether every local access in the SASS is one that ptxas marked as a spill.
bool sass_only_spills(const Build& build) {
  if (build.sass == nullptr || build.binary->spill_sites == 0) {
    return false;
  }
  const auto reaches_stack = [](const ListingLine& line) {
    return line.access &&
           (line.access->space == Space::local || line.access->space == Space::generic);
  };
  return std::ranges::count_if(build.sass->lines, reaches_stack) <= build.binary->spill_sites;
}

// Callees that are never active together share their bytes, so each function gets the whole budget.
// ptxas can only remove a slot whose address stays in the function, and removes small ones first.
void keep_what_fits(std::vector<StackSlot> slots, const Build& build, StackFrame& frame) {
  std::ranges::stable_sort(slots, std::greater{}, [](const StackSlot& slot) {
    return std::pair(slot.escapes, slot.bytes);
  });
  constexpr std::int64_t slack_bytes = 8;  // ptxas may drop the padding of the last slot
  std::map<const Dataflow*, std::int64_t> used_bytes;
  const bool only_spills = sass_only_spills(build);
  for (auto& slot : slots) {
    const bool fits =
        frame.bytes > 0 && used_bytes[slot.flow] + slot.bytes < frame.bytes + slack_bytes;
    if (fits && (slot.escapes || !only_spills)) {
      used_bytes[slot.flow] += slot.bytes;
      frame.other_bytes -= slot.bytes;
      frame.slots.push_back(std::move(slot));
    } else if (slot.cause != StackCause::library) {
      frame.removed_bytes += slot.bytes;
    }
  }
  frame.other_bytes = std::max<std::int64_t>(frame.other_bytes, 0);
  std::ranges::sort(frame.slots, {},
                    [](const StackSlot& slot) { return std::pair(slot.flow, slot.offset); });
}

std::string_view use_label(const Site& use) {
  if (writes_slot(use)) {
    return "written";
  }
  return use.instruction().space == ptx::StateSpace::param ? "passed by address" : "read";
}

void add_related(const std::vector<const StackSlot*>& slots, const SourceFiles& sources,
                 Finding& finding) {
  std::map<Location, Related> by_line;
  for (const auto* slot : slots) {
    for (const auto& variable : slot->variables) {
      add_declaration(by_line[variable.location], variable.name);
    }
    for (const auto& use : slot->uses) {
      add_use(by_line[use_location(use, *slot, sources)], use_label(use));
    }
  }
  for (auto& [location, related] : by_line) {
    if (location.line > 0) {
      related.location = location;
      finding.related.push_back(std::move(related));
    }
  }
}

// Its declaration, or for want of a name its first use that is to blame.
Location slot_location(const StackSlot& slot) {
  if (slot.variables.empty()) {
    return slot.culprits.front().location();
  }
  return slot.variables.front().location;
}

FrameSlot reported_slot(const StackSlot& slot) {
  FrameSlot reported{.bytes = slot.bytes};
  if (!slot.variables.empty()) {
    reported.declared = slot.variables.front().location;
  }
  for (const auto& variable : slot.variables) {
    add_unique(reported.variables, variable.name);
  }
  return reported;
}

bool reaches_itself(const ptx::Kernel& kernel, std::size_t function) {
  std::set<std::size_t> reached;
  for (auto pending = kernel.bodies[function].callees; !pending.empty();) {
    const auto callee = pending.back();
    pending.pop_back();
    if (reached.insert(callee).second) {
      append(pending, kernel.bodies[callee].callees);
    }
  }
  return reached.contains(function);
}

}  // namespace

StackFrame explain_stack(const Build& build, const SourceFiles& sources) {
  const auto& facts = build.facts;
  StackFrame frame{
      .bytes = std::max(facts.frame_bytes.value_or(0), facts.stack_bytes.value_or(0)),
      .spills = facts.spill_store_bytes.value_or(0) > 0 || build.binary->spill_sites > 0};
  frame.other_bytes = frame.bytes;
  keep_what_fits(depot_slots(build), build, frame);
  name_slots(frame.slots, build, sources);
  return frame;
}

Location use_location(const Site& use, const StackSlot& slot, const SourceFiles& sources) {
  if (use.has_own_line() || slot.variables.empty() ||
      !sources.contains(slot.variables[0].location.file)) {
    return use.location();
  }
  const auto& variable = slot.variables[0];
  const int last = source::function_end(sources.at(variable.location.file), variable.function_line);
  for (auto at = variable.location; ++at.line <= last;) {
    const auto names = names_at(sources, at);
    if (is_in(variable.name, writes_slot(use) ? names.stored : names.loaded)) {
      return at;
    }
  }
  return {};
}

Finding slot_finding(std::vector<const StackSlot*> slots, const SourceFiles& sources) {
  assert(!slots.empty());
  std::ranges::stable_sort(slots, {}, [](const StackSlot* slot) {
    return std::pair(slot->variables.empty(), slot_location(*slot));
  });
  Finding finding{.location = slot_location(*slots.front())};
  for (const auto* slot : slots) {
    finding.bytes += slot->bytes;
    finding.inferred = finding.inferred || slot->inferred;
    finding.loop_depth = std::max(finding.loop_depth, deepest_loop(slot->uses));
    finding.slots.push_back(reported_slot(*slot));
    for (const auto& variable : slot->variables) {
      add_unique(finding.variables, variable.name);
    }
  }
  add_related(slots, sources, finding);
  return finding;
}

std::vector<const ptx::Body*> recursive_functions(const Build& build) {
  std::vector<const ptx::Body*> recursive;
  if (!build.ptx) {
    return recursive;
  }
  for (std::size_t callee = 1; callee < build.ptx->bodies.size(); ++callee) {
    if (reaches_itself(*build.ptx, callee)) {
      recursive.push_back(&build.ptx->bodies[callee]);
    }
  }
  return recursive;
}

}  // namespace twinptx::analysis
