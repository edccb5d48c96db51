#include "experiments/reduce/measures.h"

#include "model/findings/costs.h"

namespace twinptx::experiments::reduce {
namespace {

struct MeasureRow {
  std::array<Rule, 3> rules;
  MeasureSource source;
  const char* what;
  const char* pattern;  // as grep -E takes it
};

using enum MeasureSource;

// Of a rule's rows, the first that differs counts.
// clang-format off
constexpr std::array<MeasureRow, 23> measure_table{{
  {{Rule::register_spill}, log, "bytes of spill stores", "[0-9]+ bytes spill stores"},
  {{Rule::local_memory, Rule::param_copy}, log, "bytes of stack frame", "[0-9]+ bytes stack frame"},
  {{Rule::local_memory, Rule::param_copy}, ptx, "local loads and stores", R"((ld|st)\.local)"},
  {{Rule::occupancy}, log, "registers", "[0-9]+ registers"},
  {{Rule::occupancy}, log, "bytes of shared memory", "[0-9]+ bytes smem"},
  {{Rule::narrow_access}, ptx, "loads and stores of one byte", R"((ld|st)\.[a-z.]*[bsu]8)"},
  {{Rule::narrow_access}, ptx, "loads and stores of 16 bytes", R"((ld|st)\.[a-z.]*(v4\..32|v2\..64))"},
  {{Rule::lost_readonly, Rule::aliasing}, ptx, "read-only loads", R"(ld\.global\.nc)"},
  {{Rule::narrow_access, Rule::uncoalesced_access, Rule::aliasing}, ptx, "global loads and stores", R"((ld|st)\.global)"},
  {{Rule::narrow_access, Rule::bank_conflict}, ptx, "shared loads and stores", R"((ld|st)\.shared)"},
  {{Rule::generic_address}, ptx, "generic loads and stores", R"((ld|st)\.(v[24]\.)?[bsuf][0-9])"},
  {{Rule::scattered_constant}, ptx, "loads of constants", R"(ld\.const)"},
  {{Rule::fp64}, ptx, "instructions on doubles", R"(\.f64)"},
  {{Rule::call}, ptx, "calls", "^[[:space:]]*call"},
  {{Rule::slow_division}, ptx, "64-bit divisions", R"((div|rem)\.[su]64)"},
  {{Rule::precision}, ptx, "approximate instructions", R"(\.(approx|full))"},
  {{Rule::precision}, ptx, "instructions that flush to zero", R"(\.ftz)"},
  {{Rule::precision}, ptx, "fused multiply-adds", R"(fma\.)"},
  {{Rule::added_fence}, ptx, "fences", R"((fence|membar)\.)"},
  {{Rule::cas_loop}, ptx, "compare-and-swaps", R"(atom\..*cas)"},
  {{Rule::lost_atomic, Rule::atomic_contention}, ptx, "atomics", R"((atom|red)\.)"},
  {{Rule::unpaired_kernel}, ptx, "kernels", R"(\.entry)"},
  {{Rule::lost_unrolling, Rule::divergence, Rule::slowdown}, ptx, "instructions", "^[[:space:]]+[a-z@].*;"},
}};
// clang-format on

// As check.sh takes it: the number of lines of the PTX, or the largest number in the log.
std::int64_t figure_of(const MeasureRow& row, const fs::path& stem, const Workspace& workspace) {
  const auto file = stem.string() + (row.source == ptx ? ".ptx" : ".log");
  const auto found =
      workspace.runner->run({{"grep", row.source == ptx ? "-cE" : "-oE", row.pattern, file}});
  std::int64_t figure = 0;
  for (const auto line : split_lines(found.out)) {
    figure = std::max(figure, leading_integer(line).value_or(0));
  }
  return figure;
}

}  // namespace

std::optional<Measure> choose_measure(const Finding& finding, const fs::path& folder,
                                      const Workspace& workspace) {
  const auto* const slowdown = finding.values.get_if<findings::EstimatedSlowdown>();
  const bool is_explained = slowdown != nullptr && slowdown->explaining_rule != Rule::none;
  const Rule rule = is_explained ? slowdown->explaining_rule : Rule(finding.rule);
  for (const auto& row : measure_table) {
    if (!is_in(rule, row.rules)) {
      continue;
    }
    const auto bad = figure_of(row, folder / "bad", workspace);
    const auto good = figure_of(row, folder / "good", workspace);
    if (bad != good) {
      return Measure{row.source, row.what, row.pattern, bad, good};
    }
  }
  return std::nullopt;
}

}  // namespace twinptx::experiments::reduce
