#include "analysis/stack_frame.h"

#include <set>

#include "analysis/blame.h"

namespace twinptx::analysis {
namespace {

std::vector<StackSlot> depot_slots(const Build& build) {
  std::vector<StackSlot> slots;
  for (const auto& flow : build.flows) {
    const std::string symbol(flow.body->function.declaration->name);
    const bool has_layout = build.debug != nullptr && build.debug->layouts.contains(symbol);
    append(slots, find_stack_slots(flow, has_layout ? build.debug->layouts.at(symbol)
                                                    : std::vector<LayoutSlot>{}));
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
  std::map<const Dataflow*, std::int64_t> used;
  const bool only_spills = sass_only_spills(build);
  for (auto& slot : slots) {
    const bool fits = used[slot.flow] + slot.bytes < frame.bytes + 8 && frame.bytes > 0;
    if (fits && (slot.escapes || !only_spills)) {
      used[slot.flow] += slot.bytes;
      frame.other_bytes -= slot.bytes;
      frame.slots.push_back(std::move(slot));
    } else {
      frame.removed_bytes += slot.cause == StackCause::library ? 0 : slot.bytes;
    }
  }
  frame.other_bytes = std::max<std::int64_t>(frame.other_bytes, 0);
  std::ranges::sort(frame.slots, {},
                    [](const StackSlot& slot) { return std::pair(slot.flow, slot.offset); });
}

std::string touch_label(const Site& site) {
  if (ptx::has_modifier(site.instruction(), ".param")) {
    return "passed by address";
  }
  return ptx::base_opcode(site.instruction()) == "st" ? "written" : "read";
}

void add_related(const std::vector<const StackSlot*>& slots, const SourceFiles& sources,
                 Finding& finding) {
  std::map<Location, Strings> labels;
  for (const auto* slot : slots) {
    for (const auto& variable : slot->variables) {
      add_unique(labels[variable.location], fmt::format("`{}` declared", variable.name));
    }
    for (const auto& site : slot->touches) {
      add_unique(labels[touch_location(site, *slot, sources)], touch_label(site));
      finding.loop_depth = std::max(finding.loop_depth, site.loop_depth());
    }
  }
  for (const auto& [location, words] : labels) {
    if (location.line > 0) {
      finding.related.push_back({location, join(words, "; ")});
    }
  }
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

Location touch_location(const Site& touch, const StackSlot& slot, const SourceFiles& sources) {
  if (touch.has_own_line() || slot.variables.empty() ||
      !sources.contains(slot.variables[0].location.file)) {
    return touch.location();
  }
  const auto& variable = slot.variables[0];
  const int last = source::function_end(sources.at(variable.location.file), variable.function_line);
  for (auto at = variable.location; ++at.line <= last;) {
    const auto names = names_at(sources, at);
    if (is_in(variable.name, touch_label(touch) == "written" ? names.stored : names.loaded)) {
      return at;
    }
  }
  return {};
}

Finding slot_finding(const std::vector<const StackSlot*>& slots, const SourceFiles& sources) {
  auto ordered = slots;
  const auto place = [](const StackSlot* slot) {
    return slot->variables.empty() ? slot->culprits.front().location()
                                   : slot->variables.front().location;
  };
  std::ranges::stable_sort(ordered, {}, [&](const StackSlot* slot) {
    return std::pair(slot->variables.empty(), place(slot));
  });
  Finding finding{.location = place(ordered.front())};
  for (const auto* slot : ordered) {
    finding.bytes += slot->bytes;
    finding.inferred = finding.inferred || slot->inferred;
    finding.slots.push_back(
        {.bytes = slot->bytes, .declared = slot->variables.empty() ? Location{} : place(slot)});
    for (const auto& variable : slot->variables) {
      add_unique(finding.slots.back().variables, variable.name);
      add_unique(finding.variables, variable.name);
    }
  }
  add_related(ordered, sources, finding);
  return finding;
}

std::string describe_slots(const Finding& finding) {
  const auto size = count_of(finding.bytes, "byte");
  if (finding.slots.size() > 1) {
    const auto named = std::ranges::none_of(
        finding.slots, [](const FrameSlot& slot) { return slot.variables.empty(); });
    return fmt::format("{} {} ({})", finding.slots.size(), named ? "variables" : "objects", size);
  }
  return finding.variables.empty() ? fmt::format("an unnamed object ({})", size)
                                   : fmt::format("`{}` ({})", finding.variables[0], size);
}

std::vector<const ptx::Body*> recursive_functions(const ptx::Kernel& kernel) {
  std::vector<const ptx::Body*> recursive;
  for (std::size_t start = 1; start < kernel.bodies.size(); ++start) {
    std::set<std::size_t> reached;
    for (auto pending = kernel.bodies[start].callees; !pending.empty();) {
      const auto callee = pending.back();
      pending.pop_back();
      if (reached.insert(callee).second) {
        append(pending, kernel.bodies[callee].callees);
      }
    }
    if (reached.contains(start)) {
      recursive.push_back(&kernel.bodies[start]);
    }
  }
  return recursive;
}

}  // namespace twinptx::analysis
