// register-spill: ptxas ran out of registers and evicted some to local memory.
#include "analysis/blame.h"
#include "analysis/rules/checks.h"
#include "analysis/stack_frame.h"

namespace twinptx::analysis {
namespace {

// ptxas also counts the registers that a callee saves as spills, so a callee's figures are added
// only where registers were short, and never under recursion, which local-memory reports.
binary::FunctionUsage total_spills(const Build& build) {
  binary::FunctionUsage total{0, build.facts.spill_store_bytes.value_or(0),
                              build.facts.spill_load_bytes.value_or(0)};
  const bool is_short = build.facts.register_cap || build.facts.registers >= 254;
  if (!build.ptx || build.log == nullptr || !is_short || !recursive_functions(*build.ptx).empty()) {
    return total;
  }
  for (const auto& body : std::span(build.ptx->bodies).subspan(1)) {
    const auto symbol = body.function.declaration->name;
    if (const auto* usage = build.log->find(build.binary->symbol, symbol);
        usage && !ptx::is_library_function(symbol)) {
      total.spill_store_bytes += usage->spill_store_bytes;
      total.spill_load_bytes += usage->spill_load_bytes;
    }
  }
  return total;
}

std::optional<std::int64_t> minimum_blocks(const Build& build) {
  for (const auto& directive : build.ptx ? build.ptx->bodies[0].function.declaration->directives
                                         : std::vector<ptx::Directive>{}) {
    if (directive.name == ".minnctapersm" && !directive.values.empty()) {
      return directive.values[0];
    }
  }
  return std::nullopt;
}

// Sets the cause and the hint, and returns the limit in words.
std::string explain_limit(const Build& build, Finding& finding) {
  const auto& facts = build.facts;
  if (facts.register_cap && facts.launch_bound_threads) {
    const auto blocks = minimum_blocks(build);
    finding.cause = "launch-bounds";
    finding.hint = "lower the launch bounds, or keep fewer values live at once";
    return fmt::format("__launch_bounds__({}{}) allows {} registers", *facts.launch_bound_threads,
                       blocks ? fmt::format(", {}", *blocks) : "", *facts.register_cap);
  }
  if (facts.register_cap) {
    finding.cause = "register-cap";
    finding.hint = "raise the cap, or keep fewer values live at once";
    return fmt::format("-maxrregcount or __maxnreg__ allows {} registers", *facts.register_cap);
  }
  const bool is_full = facts.registers >= 254;
  finding.cause = is_full ? "register-file" : "ptxas-choice";
  finding.hint = is_full ? "keep fewer values live at once: use smaller tiles, or unroll less"
                         : "state the block size and a minimum of 1 block in __launch_bounds__, so "
                           "that ptxas may take more registers";
  return is_full ? "a thread can have 255 registers"
                 : fmt::format("ptxas chose to stay at {} registers", facts.registers.value_or(0));
}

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
    if (location.line > 0) {
      finding.related.push_back({location, "spilled or reloaded"});
      finding.location = count > most ? location : finding.location;
      most = std::max(most, count);
    }
  }
}

}  // namespace

Findings check_register_spill(const Build& build, const Subject& subject) {
  const auto spills = total_spills(build);
  const bool sizes_known = build.facts.spill_store_bytes.has_value();
  const bool is_recursive = build.ptx && !recursive_functions(*build.ptx).empty();
  if (sizes_known ? spills.spill_store_bytes + spills.spill_load_bytes == 0
                  : build.binary->spill_sites == 0 || is_recursive) {
    return {};
  }
  Finding finding{.bytes = spills.spill_store_bytes};
  const auto amount = sizes_known ? fmt::format("{} bytes stored, {} loaded",
                                                spills.spill_store_bytes, spills.spill_load_bytes)
                                  : count_of(build.binary->spill_sites, "instruction");
  finding.message = fmt::format("registers spill to local memory ({}): {}", amount,
                                explain_limit(build, finding));
  if (build.sass != nullptr) {
    add_spill_lines(*build.sass, finding);
  }
  if (finding.cause == "launch-bounds") {
    finding.location = {};  // the kernel's head, where they stand
  }
  if (const auto largest = largest_register_aggregate(
          build, explain_stack(build, *subject.sources).slots, *subject.sources)) {
    finding.location = largest->location;
    finding.variables = {largest->name};
    finding.inferred = true;
    finding.details.push_back(fmt::format("the largest value in registers is `{}` ({} bytes)",
                                          largest->name, largest->bytes));
  }
  return {finding};
}

}  // namespace twinptx::analysis
