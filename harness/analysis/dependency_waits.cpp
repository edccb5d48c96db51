#include "analysis/dependency_waits.h"

#include "analysis/instruction_kinds.h"

namespace twinptx::analysis {
namespace {

struct WaitStep {
  bool is_wait = false;
  std::string_view guard;  // "P0" or "!P0", where that is known
};

// The blocks in an order in which only the back edges of loops lead to earlier ones.
std::vector<std::size_t> reverse_postorder(const ControlFlow& flow) {
  std::vector<std::size_t> order;
  std::vector<bool> is_seen(flow.blocks.size());
  for (std::size_t root = 0; root < flow.blocks.size(); ++root) {
    if (is_seen[root]) {
      continue;
    }
    is_seen[root] = true;
    std::vector<std::pair<std::size_t, std::size_t>> path{{root, 0}};  // a block, and its next edge
    while (!path.empty()) {
      const auto [block, edge] = path.back();
      const auto& successors = flow.blocks[block].successors;
      if (edge == successors.size()) {
        order.push_back(block);
        path.pop_back();
        continue;
      }
      ++path.back().second;
      if (const auto next = successors[edge]; next < is_seen.size() && !is_seen[next]) {
        is_seen[next] = true;
        path.emplace_back(next, 0);
      }
    }
  }
  std::ranges::reverse(order);
  return order;
}

// Whether a wait lies in a block that can come before each block, and in one that can come after.
struct WaitsAround {
  std::vector<bool> before;
  std::vector<bool> after;
};

WaitsAround waits_around(const ControlFlow& flow, const std::vector<WaitStep>& steps) {
  const auto count = flow.blocks.size();
  std::vector<bool> has_wait(count);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    if (steps[at].is_wait) {
      has_wait[flow.block_of[at]] = true;
    }
  }
  std::vector<std::pair<std::size_t, std::size_t>> forward_edges;
  std::vector<bool> is_passed(count);
  for (const auto block : reverse_postorder(flow)) {
    is_passed[block] = true;
    for (const auto next : flow.blocks[block].successors) {
      if (next < count && !is_passed[next]) {
        forward_edges.emplace_back(block, next);
      }
    }
  }
  WaitsAround waits{std::vector<bool>(count), std::vector<bool>(count)};
  for (const auto& [from, to] : forward_edges) {
    waits.before[to] = waits.before[to] || waits.before[from] || has_wait[from];
  }
  std::ranges::reverse(forward_edges);
  for (const auto& [from, to] : forward_edges) {
    waits.after[from] = waits.after[from] || waits.after[to] || has_wait[to];
  }
  return waits;
}

// ptxas puts both arms of a short `if` into one block.
bool exclude_each_other(std::string_view a, std::string_view b) {
  return !a.empty() && !b.empty() && (after(a, "!") == b || after(b, "!") == a);
}

std::vector<WaitSide> sides_of(const ControlFlow& flow, const std::vector<WaitStep>& steps) {
  const auto around = waits_around(flow, steps);
  std::vector<WaitSide> sides(steps.size());
  for (std::size_t number = 0; number < flow.blocks.size(); ++number) {
    const auto& block = flow.blocks[number];
    std::vector<std::size_t> waits;
    for (auto at = block.first; at < block.last; ++at) {
      if (steps[at].is_wait) {
        waits.push_back(at);
      }
    }
    for (auto at = block.first; at < block.last; ++at) {
      bool is_behind = around.before[number];
      bool is_ahead = around.after[number];
      for (const auto wait : waits) {
        if (!exclude_each_other(steps[wait].guard, steps[at].guard)) {
          (wait < at ? is_behind : is_ahead) = true;
        }
      }
      if (is_behind) {
        sides[at] = WaitSide::behind;
      } else if (is_ahead) {
        sides[at] = WaitSide::ahead;
      }
    }
  }
  return sides;
}

bool is_wait_instruction(const ptx::Instruction& instruction) {
  return instruction.opcode == ptx::Opcode::griddepcontrol && instruction.has(ptx::Modifier::wait);
}

bool holds_wait(const Dataflow& flow) {
  return std::ranges::any_of(flow.instructions(), is_wait_instruction);
}

ControlFlow control_flow_of(const Listing& sass) {
  std::map<int, std::size_t> label_lines;
  for (std::size_t at = 0; at < sass.lines.size(); ++at) {
    if (const auto& line = sass.lines[at]; !line.is_instruction() && !line.names.empty()) {
      label_lines[line.names[0].id] = at;
    }
  }
  std::vector<Jump> jumps;
  for (const auto& line : sass.lines) {
    auto& jump = jumps.emplace_back();
    const auto opcode = before(line.opcode, ".");
    if (is_one_of(opcode, {"EXIT", "RET"})) {
      jump.falls_through = line.guarded;
    } else if (is_one_of(opcode, {"BRA", "BRX"})) {
      const bool has_condition =
          opcode == "BRA" && (line.opcode != opcode || line.names.size() > 1);
      jump.falls_through = line.guarded || has_condition;
      for (const auto& name : line.names) {
        if (name.is_label && label_lines.contains(name.id)) {
          jump.targets.push_back(label_lines.at(name.id));
        }
      }
    }
  }
  return control_flow(jumps);
}

// Disassembling a whole library takes minutes. From sm_90 on an instruction has 16 bytes, and those
// of ACQBULK start with these 12 bits, as ptxas 13.0 has it for sm_90, sm_100 and sm_120.
bool may_hold_acqbulk(std::string_view code) {
  for (std::size_t at = 0; at + 16 <= code.size(); at += 16) {
    if (code[at] == 0x2e && (code[at + 1] & 0xf) == 0x8) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool is_dependency_wait(const Build& build, const Site& site) {
  const auto* const callee = ptx::call_target(site.instruction());
  if (callee == nullptr) {
    return is_wait_instruction(site.instruction());
  }
  return std::ranges::any_of(build.flows, [&](const Dataflow& flow) {
    return flow.body->function.declaration->name == callee->text && holds_wait(flow);
  });
}

std::vector<WaitSide> wait_sides(const Build& build, const Dataflow& flow) {
  std::vector<WaitStep> steps;
  for (Site site{&flow}; site.index < flow.instructions().size(); ++site.index) {
    steps.push_back({is_dependency_wait(build, site)});
  }
  return sides_of(flow.body->flow, steps);
}

std::vector<WaitSide> wait_sides(const Listing& sass) {
  const auto first_callee = std::ranges::find_if(
      sass.lines, [](const ListingLine& line) { return line.text.starts_with(".func "); });
  const bool callee_waits = std::ranges::find(first_callee, sass.lines.end(), "ACQBULK",
                                              &ListingLine::opcode) != sass.lines.end();
  std::vector<WaitStep> steps;
  steps.reserve(sass.lines.size());
  for (const auto& line : sass.lines) {
    steps.push_back({line.opcode == "ACQBULK" || (line.is_call && callee_waits),
                     line.guarded ? before(after(line.text, "@"), " ") : ""});
  }
  return sides_of(control_flow_of(sass), steps);
}

bool may_load_early(const Build& build) {
  if (!build.ptx) {
    return leading_integer<int>(after(build.cubin->arch, "_")) >= 90 &&
           may_hold_acqbulk(build.binary->code);
  }
  return std::ranges::any_of(build.flows, holds_wait) &&
         std::ranges::any_of(build.flows, [](const Dataflow& flow) {
           return std::ranges::any_of(flow.instructions(), is_readonly_load);
         });
}

}  // namespace twinptx::analysis
