#include "report/json.h"

#include <nlohmann/json.hpp>

namespace twinptx::report {
namespace {

using Json = nlohmann::ordered_json;

constexpr int schema_version = 1;

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json json_of(const std::optional<std::int64_t>& figure) { return figure ? Json(*figure) : Json(); }

template <class Item, class Convert>
Json json_list(const std::vector<Item>& items, const Convert& convert) {
  auto list = Json::array();
  for (const auto& item : items) {
    list.push_back(convert(item));
  }
  return list;
}

Json with_location(const Location& location, const Json& rest) {
  Json json{{"file", text_or_null(location.file)},
            {"line", location.line > 0 ? Json(location.line) : Json()}};
  json.update(rest);
  return json;
}

Json json_of(const std::optional<AccessCounts>& counts) {
  auto list = counts ? Json::array() : Json();
  for (const auto& [access, count] : counts.value_or(AccessCounts{})) {
    list.push_back({{"space", space_name(access.space)},
                    {"kind", access.is_store ? "store" : "load"},
                    {"bits", access.bits},
                    {"count", count}});
  }
  return list;
}

Json json_of(const std::optional<Traits>& traits) {
  if (!traits) {
    return {};
  }
  return {{"fp64", traits->fp64},
          {"calls", traits->calls},
          {"wide_division", traits->wide_division},
          {"readonly_loads", traits->readonly_loads}};
}

Json json_of(const KernelFacts& facts) {
  return {{"registers", json_of(facts.registers)},
          {"frame_bytes", json_of(facts.frame_bytes)},
          {"stack_bytes", json_of(facts.stack_bytes)},
          {"spill_store_bytes", json_of(facts.spill_store_bytes)},
          {"spill_load_bytes", json_of(facts.spill_load_bytes)},
          {"shared_bytes", json_of(facts.shared_bytes)},
          {"depot_bytes", json_of(facts.depot_bytes)},
          {"launch_bound_threads", json_of(facts.launch_bound_threads)},
          {"register_cap", json_of(facts.register_cap)},
          {"block_threads", json_of(facts.block_threads)},
          {"blocks_per_sm", json_of(facts.blocks_per_sm)},
          {"occupancy_percent", json_of(facts.occupancy_percent)},
          {"ptx_accesses", json_of(facts.ptx_accesses)},
          {"sass_accesses", json_of(facts.sass_accesses)},
          {"traits", json_of(facts.traits)},
          {"incomplete", text_or_null(facts.incomplete)}};
}

Json kernel_json(const KernelReport& kernel) {
  auto variants = Json::object();
  for (const auto& [variant, facts] : kernel.variants) {
    variants[variant] = json_of(facts);
  }
  return {{"name", kernel.name},
          {"source", kernel.source},
          {"arch", kernel.arch},
          {"variants", variants}};
}

Json finding_json(const Finding& finding) {
  Json json{{"rule", finding.rule},
            {"severity", severity_name(finding.severity)},
            {"kernel", text_or_null(finding.kernel)},
            {"source", text_or_null(finding.source)},
            {"arch", text_or_null(finding.arch)},
            {"variant", text_or_null(finding.variant)}};
  json.update(with_location(
      finding.location,
      {{"source_line", finding.source_line},
       {"variables", finding.variables},
       {"inferred", finding.inferred && !finding.variables.empty()},
       {"related", json_list(finding.related,
                             [](const Related& r) {
                               return with_location(r.location, {{"label", r.label}});
                             })},
       {"slots", json_list(finding.slots,
                           [](const FrameSlot& s) {
                             return with_location(s.declared,
                                                  {{"bytes", s.bytes}, {"variables", s.variables}});
                           })},
       {"cause", text_or_null(finding.cause)},
       {"message", finding.message},
       {"details", finding.details},
       {"hint", finding.hint},
       {"avoided_by", finding.avoided_by},
       {"remedies", finding.remedies},
       {"measured", text_or_null(finding.measured)},
       {"library", text_or_null(finding.library)},
       {"accepted", text_or_null(finding.accepted)},
       {"loop_depth", finding.loop_depth},
       {"bytes", finding.bytes}}));
  return json;
}

Json hunk_json(const Hunk& hunk) {
  return {{"left_start", hunk.left_start},
          {"right_start", hunk.right_start},
          {"lines", json_list(hunk.lines, [](const DiffLine& line) {
             return Json{
                 {"mark", std::string(1, line.mark)}, {"left", line.left}, {"right", line.right}};
           })}};
}

Json row_json(const SourceRow& row) {
  return with_location(row.location, {{"text", row.text},
                                      {"loop_depth", row.loop_depth},
                                      {"left", row.left},
                                      {"right", row.right}});
}

Json diff_json(const KernelDiff& diff) {
  return {{"kernel", diff.kernel},
          {"source", diff.source},
          {"arch", diff.arch},
          {"left", diff.left},
          {"right", diff.right},
          {"level", level_name(diff.level)},
          {"verdict", verdict_name(diff.verdict)},
          {"added", diff.added},
          {"removed", diff.removed},
          {"causes", diff.causes},
          {"hunks", json_list(diff.hunks, hunk_json)},
          {"rows", json_list(diff.rows, row_json)}};
}

Json variant_json(const VariantInfo& variant) {
  return {{"name", variant.name},
          {"compiler", text_or_null(variant.compiler)},
          {"version", text_or_null(variant.version)},
          {"ptxas_version", text_or_null(variant.ptxas_version)},
          {"flags", variant.flags}};
}

Json case_json(const CaseResult& result) {
  return {{"name", result.name},       {"backend", result.backend},
          {"verdict", result.verdict}, {"approximations", result.approximations},
          {"outputs", result.outputs}, {"elements", result.elements}};
}

Json timing_json(const Timing& timing) {
  const auto number = [](const std::optional<double>& x) { return x ? Json(*x) : Json(); };
  auto variants = Json::object();
  for (const auto& own : timing.variants) {
    variants[own.variant] = {{"samples", own.samples},
                             {"median_us", own.median_us},
                             {"spread_percent", own.spread_percent},
                             {"gb_per_s", number(own.gb_per_s)},
                             {"memcpy_percent", number(own.memcpy_percent)},
                             {"time_ratio", own.time_ratio},
                             {"verdict", own.verdict}};
  }
  Json json{{"case", timing.case_name}, {"name", timing.name}, {"kernels", timing.kernels}};
  json.update(with_location(
      timing.location,
      {{"device", timing.device}, {"bytes", json_of(timing.bytes)}, {"variants", variants}}));
  return json;
}

Json failure_json(const Failure& failure) {
  return {{"source", text_or_null(failure.source)},
          {"variant", text_or_null(failure.variant)},
          {"message", failure.message},
          {"hint", failure.hint}};
}

}  // namespace

std::string to_json(const Report& report) {
  const Json json{{"schema", schema_version},
                  {"command", report.command},
                  {"variants", json_list(report.variants, variant_json)},
                  {"kernels", json_list(report.kernels, kernel_json)},
                  {"findings", json_list(report.findings, finding_json)},
                  {"diffs", json_list(report.diffs, diff_json)},
                  {"cases", json_list(report.cases, case_json)},
                  {"timings", json_list(report.timings, timing_json)},
                  {"failures", json_list(report.failures, failure_json)},
                  {"not_checked", report.not_checked},
                  {"remarks", report.remarks}};
  // Source lines need not be UTF-8.
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace twinptx::report
