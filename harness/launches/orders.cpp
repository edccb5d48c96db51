#include "launches/orders.h"

#include "results/json_types.h"

namespace twinptx {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, bitwise, ulps, absolute, relative)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredType::Member, offset, type, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredType, kind, bytes, element, leads_to_const, members)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeclaredTypes, types, kernels, variables, parameter_names)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchSite, grid, block)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LineRange, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchReport, kernel, origin, grid, block, shared_bytes,
                                   arguments, backend, verdict, coverage, unreached)

namespace launches {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SideOrder, variant, ptx_files, system_folders, contracts,
                                   is_base, base_side, has_ptx, missing_sass, tools, is_experiment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelSource, symbol, parameter_names, sites, kept_launches)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Statement, text, location)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FixedPointer, word, buffer, offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FixedBytes, size, words, pointers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FixedBuffer, name, is_variable, contents, padding)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FixedLaunch, grid, block, arguments, buffers, cluster)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FixedDifference, buffer, offset, bytes, expected_bits, bits,
                                   expected_text, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReplayedSide, has_finished, has_open_result, findings, verdict,
                                   cause, difference)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Replayed, sides, used_bytes, steps, shared_bytes, is_cooperative)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelOrder, name, sides, statements, replayed, repeats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchSettings, goal, seed, check_races, code, tolerance,
                                   stated_steps, writes_cases, holds_kept_clean, rounds, samples,
                                   flag_schedules)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchOrders, settings, sides, types, base_types, kernels)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimedLaunch, launch, is_stated, variants, samples_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StatementFailure, location, message, hint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RepeatedLaunch, launch, is_troubled, findings, obstacle)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelOutcome, name, location, launches, findings, not_run,
                                   not_checked, failures, has_open_regions, case_text,
                                   fixed_launches, replayed, timings, work, kept_work,
                                   search_seconds, repeats)

namespace {

template <class T>
T parse_message(std::string_view text) {
  try {
    return Json::parse(text).get<T>();
  } catch (const Json::exception& error) {
    throw Error("a file of the launcher is damaged: {:.300}", error.what()).hint(scratch_hint);
  }
}

}  // namespace

std::string orders_text(const LaunchOrders& orders) { return json_lines(orders); }

LaunchOrders parse_orders(std::string_view text) { return parse_message<LaunchOrders>(text); }

std::string outcomes_text(const std::vector<KernelOutcome>& outcomes) {
  return json_lines(outcomes);
}

std::vector<KernelOutcome> parse_outcomes(std::string_view text) {
  return parse_message<std::vector<KernelOutcome>>(text);
}

std::string types_text(const DeclaredTypes& types) { return json_lines(types); }

DeclaredTypes parse_types(std::string_view text) { return parse_message<DeclaredTypes>(text); }

}  // namespace launches
}  // namespace twinptx
