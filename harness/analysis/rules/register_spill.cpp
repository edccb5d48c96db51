// register-spill: ptxas ran out of registers and evicted some to local memory.
#include "analysis/blame.h"
#include "analysis/rules/checks.h"
#include "analysis/stack_frame.h"
#include "model/findings/registers.h"

namespace twinptx::analysis {
namespace {

// A thread can have 255 registers, and ptxas may stop one short of that.
bool fills_register_file(const KernelFacts& facts) { return facts.registers >= 254; }

// ptxas also counts the registers that a callee saves as spills, so a callee's figures are added
// only where registers were short, and never under recursion, which local-memory reports.
binary::FunctionUsage total_spills(const Build& build) {
  binary::FunctionUsage total{.spill_store_bytes = build.facts.spill_store_bytes.value_or(0),
                              .spill_load_bytes = build.facts.spill_load_bytes.value_or(0)};
  const bool is_short = build.facts.register_cap || fills_register_file(build.facts);
  if (!build.ptx || build.log == nullptr || !is_short || !recursive_functions(build).empty()) {
    return total;
  }
  for (const auto& body : std::span(build.ptx->bodies).subspan(1)) {
    const auto symbol = body.function.declaration->name;
    const auto* usage = build.log->find(build.binary->symbol, symbol);
    if (usage != nullptr && !ptx::is_library_function(symbol)) {
      total.spill_store_bytes += usage->spill_store_bytes;
      total.spill_load_bytes += usage->spill_load_bytes;
    }
  }
  return total;
}

// Nothing if the kernel does not spill. Of ready-made code only the instructions can be counted.
std::optional<findings::RegisterSpill> find_spills(const Build& build) {
  if (build.facts.spill_store_bytes) {
    const auto total = total_spills(build);
    if (total.spill_store_bytes + total.spill_load_bytes == 0) {
      return std::nullopt;
    }
    return findings::RegisterSpill{total.spill_store_bytes, total.spill_load_bytes};
  }
  if (build.binary->spill_sites == 0 || !recursive_functions(build).empty()) {
    return std::nullopt;
  }
  return findings::RegisterSpill{.instructions = build.binary->spill_sites};
}

// The second argument of __launch_bounds__.
Figure minimum_blocks(const Build& build) {
  if (!build.ptx) {
    return std::nullopt;
  }
  for (const auto& directive : build.ptx->bodies[0].function.declaration->directives) {
    if (directive.name == ".minnctapersm" && !directive.values.empty()) {
      return directive.values[0];
    }
  }
  return std::nullopt;
}

Cause register_limit(const KernelFacts& facts) {
  if (facts.register_cap) {
    return facts.launch_bound_threads ? Cause::launch_bounds : Cause::register_cap;
  }
  return fills_register_file(facts) ? Cause::register_file : Cause::ptxas_choice;
}

// The finding goes to the line with the most.
void add_spill_lines(const Listing& sass, Finding& finding) {
  std::map<Location, int> counts;
  for (const auto& line : sass.lines) {
    if (line.access && line.access->space == Space::local) {
      ++counts[sass.location_of(line)];
      finding.loop_depth = std::max(finding.loop_depth, line.loop_depth);
    }
  }
  int most = 0;
  for (const auto& [location, count] : counts) {
    if (location.line <= 0) {
      continue;
    }
    finding.related.push_back({location, "spilled or reloaded"});
    if (count > most) {
      finding.location = location;
      most = count;
    }
  }
}

}  // namespace

Findings check_register_spill(const Build& build, const Subject& subject) {
  auto spill = find_spills(build);
  if (!spill) {
    return {};
  }
  const auto& facts = build.facts;
  spill->registers = facts.register_cap ? facts.register_cap : facts.registers;
  spill->launch_bound_threads = facts.launch_bound_threads;
  spill->launch_bound_blocks = minimum_blocks(build);

  Finding finding{.cause = register_limit(facts), .bytes = spill->store_bytes.value_or(0)};
  if (build.sass != nullptr) {
    add_spill_lines(*build.sass, finding);
  }
  if (finding.cause == Cause::launch_bounds) {
    finding.location = {};  // the kernel's head, where they stand
  }
  const auto frame = explain_stack(build, *subject.sources);
  if (const auto largest = largest_register_aggregate(build, frame.slots, *subject.sources)) {
    finding.location = largest->location;
    finding.variables = {largest->name};
    finding.inferred = true;
    spill->largest_variable = largest->name;
    spill->largest_variable_bytes = largest->bytes;
  }
  finding.values = *spill;
  return {finding};
}

}  // namespace twinptx::analysis
