// Numbers in comments are sections of the OASIS standard.
#include "report/ci/sarif.h"

#include <nlohmann/json.hpp>

#include "model/unit_label.h"
#include "report/common/finding_groups.h"
#include "report/common/gaps.h"
#include "report/common/places.h"
#include "report/common/plain_text.h"
#include "report/common/rule_help.h"
#include "support/hash.h"
#include "support/interner.h"

namespace twinptx::report {
namespace {

using Sarif = nlohmann::ordered_json;

// GitHub rejects a file with more.
constexpr std::size_t most_results = 25'000;
constexpr std::size_t most_related_locations = 999;

// Braces would be placeholders (3.11.5), and "[text](target)" a link (3.11.6).
Sarif sarif_message(std::string_view text) {
  const auto braced = replace_all(replace_all(printable(text), "{", "{{"), "}", "}}");
  return {{"text", replace_all(braced, "](", "] (")}};
}

std::string uri_path(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = (byte < 0x80 && is_word(c)) || contains("/-.~", {&c, 1});
    if (is_plain) {
      uri += c;
    } else {
      uri += fmt::format("%{:02X}", byte);
    }
  }
  return uri;
}

Sarif sarif_location(const Report& report, const Location& location) {
  const auto path = without_unit_label(repository_path(report, location.file));
  Sarif physical;
  if (path.starts_with('/')) {
    physical["artifactLocation"]["uri"] = "file://" + uri_path(path);
  } else {
    physical["artifactLocation"]["uri"] = uri_path(path);
    physical["artifactLocation"]["uriBaseId"] = "%SRCROOT%";
  }
  if (location.line > 0) {
    physical["region"]["startLine"] = location.line;
  }
  return {{"physicalLocation", physical}};
}

Sarif sarif_locations(const Report& report, const Location& place) {
  auto list = Sarif::array();
  if (!place.file.empty()) {
    list.push_back(sarif_location(report, place));
  }
  return list;
}

// The ids keep the entries unique, as 3.27.22 demands.
Sarif related_locations(const Report& report, const Finding& finding) {
  auto list = Sarif::array();
  for (const auto& related : finding.related) {
    if (!related.location.file.empty() && list.size() < most_related_locations) {
      auto entry = sarif_location(report, related.location);
      entry["id"] = list.size() + 1;
      entry["message"] = sarif_message(related.label);
      list.push_back(std::move(entry));
    }
  }
  return list;
}

// Each replaces whole lines; an empty region is a place to insert at (3.57.1).
Sarif sarif_replacements(const std::vector<PatchHunk>& hunks) {
  auto list = Sarif::array();
  for (const auto& hunk : hunks) {
    int line = hunk.old_start;
    for (auto next = hunk.lines.begin(); next != hunk.lines.end(); ++next, ++line) {
      const int first = line;
      std::string inserted;
      for (; next != hunk.lines.end() && !next->empty() && !next->starts_with(' '); ++next) {
        line += next->starts_with('-') ? 1 : 0;
        inserted += next->starts_with('+') ? next->substr(1) : "";
      }
      if (line > first || !inserted.empty()) {
        const Sarif region{
            {"startLine", first}, {"startColumn", 1}, {"endLine", line}, {"endColumn", 1}};
        list.push_back({{"deletedRegion", region}, {"insertedContent", {{"text", inserted}}}});
      }
      if (next == hunk.lines.end()) {
        break;
      }
    }
  }
  return list;
}

Sarif sarif_fix(const Report& report, const Fix& fix) {
  Sarif entry;
  entry["description"] = sarif_message(fmt::format("{} ({})", fix.title, fix.evidence));
  for (const auto& [file, hunks] : fix.patches) {
    const auto place = sarif_location(report, {file})["physicalLocation"]["artifactLocation"];
    entry["artifactChanges"].push_back(
        {{"artifactLocation", place}, {"replacements", sarif_replacements(hunks)}});
  }
  return entry;
}

// Nothing that changes when lines move, figures drift or a compiler is upgraded. Findings that
// agree in all of it are numbered in the order of their lines.
Strings fingerprints(const Report& report, const std::vector<FindingGroup>& groups) {
  std::map<std::string, std::multimap<int, std::size_t>> alike;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    const auto& f = groups[at].first();
    auto statement = printable(f.source_line);
    std::erase_if(statement, is_space);
    const Strings parts{std::string(name_of(f.rule)),
                        std::string(name_of(f.cause)),
                        f.kernel,
                        repository_path(report, f.source),
                        repository_path(report, f.location.file),
                        statement};
    alike[digest(printable(join(parts, "\n")))].emplace(f.location.line, at);
  }
  Strings prints(groups.size());
  for (const auto& [hash, members] : alike) {
    int number = 0;
    for (const auto& [line, at] : members) {
      prints[at] = fmt::format("{}:{}", hash, ++number);
    }
  }
  return prints;
}

// GitHub rejects the whole file if one result is in no file. A finding about the run itself, such
// as a flag with no equivalent, stands at the top of the first source.
Location result_place(const Report& report, const Finding& finding) {
  auto place = place_in_source(finding);
  if (place.file.empty()) {
    place.file = report.kernels.empty() ? "twinptx.toml" : report.kernels[0].source;
  }
  return place;
}

// GitHub ignores `suppressions` and makes an alert of every result, so these must be none.
bool is_accepted(const FindingGroup& group) {
  return std::ranges::all_of(group.members, [](const Finding* finding) {
    return finding->severity == Severity::note && !finding->accepted.empty();
  });
}

Sarif sarif_result(const Report& report, const FindingGroup& group, const ShortNames& names) {
  const auto& finding = group.first();
  Sarif result;
  result["ruleId"] = name_of(finding.rule);
  result["level"] = name_of(finding.severity);
  result["message"] = sarif_message(group_text(group, names));
  result["locations"] = sarif_locations(report, result_place(report, finding));
  if (!finding.kernel.empty()) {
    result["locations"][0]["logicalLocations"][0] = {
        {"fullyQualifiedName", printable(finding.kernel)}, {"kind", "function"}};
  }
  result["relatedLocations"] = related_locations(report, finding);
  if (const auto* const fix = fix_for(finding, report.fixes);
      fix != nullptr && report.patch.empty()) {
    result["fixes"].push_back(sarif_fix(report, *fix));
  }
  result["suppressions"] = Sarif::array();  // it is known to have none (3.27.23)
  result["properties"]["variants"] = group.variants;
  result["properties"]["archs"] = group.archs;
  if (finding.cost) {
    result["properties"]["estimatedSlowdown"] = *finding.cost;
  }
  return result;
}

Sarif sarif_rule(const std::string& id) {
  auto help = rule_help(id);
  if (help.empty()) {
    help = id;
  }
  const auto summary = replace_all(before(help, "\n\n"), "\n", " ");
  Sarif rule;
  rule["id"] = id;
  rule["shortDescription"] = sarif_message(before(summary, ". "));
  rule["fullDescription"] = sarif_message(clipped(summary, 1000));
  rule["help"] = sarif_message(help);
  rule["help"]["markdown"] = rule["help"]["text"];
  return rule;
}

Sarif sarif_invocation(const Report& report, std::int64_t results_left_out) {
  auto notifications = Sarif::array();
  const auto notify = [&](const char* level, const std::string& text, const std::string& file) {
    Sarif entry;
    entry["level"] = level;
    entry["message"] = sarif_message("Not checked: " + text);
    entry["locations"] = sarif_locations(report, {file});
    notifications.push_back(std::move(entry));
  };
  for (const auto& failure : report.failures) {
    notify("error", failure_text(failure), failure.source);
  }
  for (const auto& limit : limits_of(report)) {
    notify("warning", limit, "");
  }
  if (results_left_out > 0) {
    auto& entry = notifications.emplace_back();
    entry["level"] = "warning";
    entry["message"] =
        sarif_message(fmt::format("{} left out, since GitHub takes at most {}",
                                  count_of(results_left_out, "more result"), most_results));
  }
  Sarif invocation;
  invocation["executionSuccessful"] = report.failures.empty();
  invocation["toolExecutionNotifications"] = std::move(notifications);
  return invocation;
}

}  // namespace

std::string to_sarif(const Report& report) {
  const auto names = short_names(report);
  const auto groups = finding_groups(report, Lines::apart);
  const auto prints = fingerprints(report, groups);
  Interner<std::string> rules;
  auto results = Sarif::array();
  std::int64_t left_out = 0;
  for (std::size_t at = 0; at < groups.size(); ++at) {
    if (is_accepted(groups[at])) {
      continue;
    }
    if (results.size() == most_results) {
      ++left_out;
      continue;
    }
    auto result = sarif_result(report, groups[at], names);
    result["ruleIndex"] = rules(std::string(name_of(groups[at].first().rule)));
    result["partialFingerprints"]["twinptxFinding/v1"] = prints[at];
    results.push_back(std::move(result));
  }
  Sarif log;
  log["version"] = "2.1.0";
  log["$schema"] =
      "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
  auto& run = log["runs"][0];
  auto& driver = run["tool"]["driver"];
  driver["name"] = "twinptx";
  driver["version"] = TWINPTX_VERSION;
  driver["rules"] = Sarif::array();
  for (const auto& id : rules.values()) {
    driver["rules"].push_back(sarif_rule(id));
  }
  run["invocations"][0] = sarif_invocation(report, left_out);
  run["results"] = std::move(results);
  return log.dump(1, ' ', false, Sarif::error_handler_t::replace) + "\n";
}

}  // namespace twinptx::report
