#include "report/html/html.h"

#include <map>

#include "report/common/embedded.h"
#include "report/common/fact_columns.h"
#include "report/common/gaps.h"
#include "report/common/outcome.h"
#include "report/common/rule_help.h"
#include "report/common/short_names.h"
#include "report/json/json.h"

namespace twinptx::report {
namespace {

constexpr std::string_view page_frame = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>twinptx: {outcome}</title>
<style>
{style}</style>
</head>
<body data-outcome="{outcome}">
<noscript>twinptx: {outcome}: {totals}. The rest of this page needs JavaScript.</noscript>
{data}<script>
'use strict';
{script}start();
</script>
{listings}</body>
</html>
)";

// In JSON, '<' stands only within strings; without it, nothing can end the element.
std::string data_element(std::string_view attributes, std::string_view json) {
  return fmt::format("<script type=\"application/json\" {}>{}</script>\n", attributes,
                     replace_all(json, "<", "\\u003c"));
}

// The facts that the page shows and sorts by, from facts.def.
std::string figures_element() {
  Strings rows;
  for (const auto fact : facts_in_views()) {
    const auto& info = fact_info(fact);
    rows.push_back(packed_json(TextsByName{{"key", std::string(name_of(fact))},
                                           {"title", fact_title(fact)},
                                           {"unit", std::string(info.unit)},
                                           {"worse", info.worse == Worse::less ? "less" : "more"},
                                           {"kind", info.is_hazard ? "hazard" : "figure"}}));
  }
  return data_element(R"(id="figures")", fmt::format("[{}]", join(rows, ",")));
}

// What the page would otherwise have to work out a second time.
std::string notes_element(const Report& report) {
  TextsByName notes;
  const auto names = short_names(report);
  for (const auto& [name, shown] : names) {
    if (shown != name) {
      notes["short " + name] = shown;
    }
  }
  for (const auto& finding : report.findings) {
    const auto id = name_of(finding.rule);
    if (const auto [entry, is_new] = notes.try_emplace(fmt::format("rule {}", id)); is_new) {
      entry->second = rule_help(id);
    }
  }
  const KernelGaps gaps(report);
  Strings variants;
  for (const auto& variant : report.variants) {
    variants.push_back(variant.name);
  }
  for (std::size_t at = 0; at < report.kernels.size(); ++at) {
    const auto& kernel = report.kernels[at];
    if (variants_differ(kernel)) {
      notes[fmt::format("differs {}", at)];
    }
    for (const auto& own : kernel.variants) {
      add_unique(variants, own.variant);
    }
    for (const auto& variant : variants) {
      if (!gaps.reason(kernel, variant).empty()) {
        notes[fmt::format("gap {} {}", at, variant)];
      }
    }
  }
  const auto limits = limits_of(report);
  for (std::size_t at = 0; at < limits.size(); ++at) {
    notes[fmt::format("limit {:09}", at)] = limits[at];
  }
  return data_element(R"(id="notes")", packed_json(notes));
}

// An element for each listing, which the page parses only when it shows that kernel.
std::string listing_elements(const Report& report) {
  struct Entry {
    std::size_t kernel = 0;
    int rank = 0;  // 0 if all is well, 1 if the variants differ, and from 2 on by severity
    std::vector<const KernelCode*> listings;
  };
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Key, Entry> entries;
  for (std::size_t at = 0; at < report.kernels.size(); ++at) {
    const auto& kernel = report.kernels[at];
    entries[{kernel.name, kernel.source, kernel.arch}] = {at, variants_differ(kernel) ? 1 : 0};
  }
  for (const auto& f : report.findings) {
    if (const auto at = entries.find({f.kernel, f.source, f.arch}); at != entries.end()) {
      at->second.rank = std::max(at->second.rank, 2 + static_cast<int>(f.severity));
    }
  }
  for (const auto& code : report.listings) {
    if (const auto at = entries.find({code.kernel, code.source, code.arch}); at != entries.end()) {
      at->second.listings.push_back(&code);
    }
  }
  std::multimap<int, const Entry*, std::greater<>> ranked;
  for (const auto& [key, entry] : entries) {
    ranked.emplace(entry.rank, &entry);
  }
  std::string elements;
  for (const auto& [rank, entry] : ranked) {
    const bool has_room = elements.size() < most_listing_bytes;
    for (const auto* code : entry->listings) {
      elements += data_element(fmt::format(R"(data-kernel="{}")", entry->kernel),
                               has_room ? packed_json(*code) : "null");
    }
  }
  return elements;
}

}  // namespace

std::string to_html(const Report& report) {
  const auto data = data_element(R"(id="report")", packed_json_less_listings(report)) +
                    notes_element(report) + figures_element();
  return fmt::format(page_frame, fmt::arg("outcome", name_of(conclusion_of(report))),
                     fmt::arg("totals", totals_text(report)), fmt::arg("style", page_style),
                     fmt::arg("data", data), fmt::arg("script", page_script),
                     fmt::arg("listings", listing_elements(report)));
}

}  // namespace twinptx::report
