#include "experiments/fixes/problems.h"

#include "diff/text_diff.h"
#include "rewrites/rewrites.h"

namespace twinptx::experiments {
namespace {

bool is_of_frame(const Finding& finding) { return rule_info(finding.rule).wants.names; }

bool has_rewrite(const Finding& finding) {
  return finding.library.empty() &&
         std::ranges::any_of(rewrites::rewrite_table(), [&](const rewrites::Rewrite& rewrite) {
           return is_in(static_cast<Rule>(finding.rule), rewrite.rules);
         });
}

bool is_like(const Finding& a, const Finding& b) {
  return kind_of(a) == kind_of(b) && std::tie(a.kernel, a.source, a.arch, a.variant) ==
                                         std::tie(b.kernel, b.source, b.arch, b.variant);
}

// `later` has the lines of the earlier text.
bool is_still(const Finding& earlier, const Finding& later) {
  if (!is_of_frame(earlier) || earlier.variables.empty() || later.variables.empty()) {
    return earlier.location == later.location;
  }
  return std::ranges::find_first_of(earlier.variables, later.variables) != earlier.variables.end();
}

}  // namespace

Rule kind_of(const Finding& finding) {
  return is_of_frame(finding) ? Rule::local_memory : static_cast<Rule>(finding.rule);
}

Strings Problem::kernels() const {
  Strings kernels;
  for (const auto& finding : findings) {
    add_unique(kernels, finding.kernel);
  }
  return kernels;
}

bool is_real(const Finding& finding) {
  return finding.severity != Severity::note || finding.accepted_by != AcceptedBy::other;
}

std::vector<Problem> problems_among(const Findings& findings) {
  std::map<std::tuple<std::string, std::string, Rule>, Location> first_lines;
  for (const auto& finding : findings) {
    auto& first =
        first_lines
            .try_emplace({finding.source, finding.kernel, kind_of(finding)}, finding.location)
            .first->second;
    first = std::min(first, finding.location);
  }
  std::map<std::tuple<std::string, Location, Rule>, Problem> by_place;
  for (const auto& finding : findings) {
    const auto& anchor = is_of_frame(finding)
                             ? finding.location
                             : first_lines.at({finding.source, finding.kernel, kind_of(finding)});
    if (has_rewrite(finding)) {
      by_place[{finding.source, anchor, kind_of(finding)}].findings.push_back(finding);
    }
  }
  std::vector<Problem> problems;
  for (auto& [place, problem] : by_place) {
    std::ranges::stable_sort(problem.findings, is_worse);
    problems.push_back(std::move(problem));
  }
  std::ranges::stable_sort(problems, std::greater(), [](const Problem& problem) {
    return std::pair(is_of_frame(problem.first()), problem.first().cost.value_or(1));
  });
  return problems;
}

bool is_same_finding(const Finding& a, const Finding& b) {
  return is_like(a, b) && a.location == b.location && a.variables == b.variables;
}

Location earlier_location(Location location, const rewrites::Texts& before,
                          const rewrites::Texts& after) {
  if (const auto text = after.find(location.file); text != after.end()) {
    location.line =
        diff::old_line_of(location.line, diff::line_changes(before.at(text->first), text->second));
  }
  return location;
}

Findings cured_findings(const Findings& before, const Findings& after, const std::string& source,
                        const Strings& kernels, const rewrites::Texts& before_texts,
                        const rewrites::Texts& after_texts) {
  Findings later;
  for (auto finding : after) {
    if (is_real(finding)) {
      finding.location = earlier_location(finding.location, before_texts, after_texts);
      later.push_back(std::move(finding));
    }
  }
  const auto is_new = [&](const Finding& finding) {
    return std::ranges::none_of(before, [&](const Finding& old) {
      return is_like(old, finding) && is_still(old, finding);
    });
  };
  Findings cured;
  for (const auto& old : before) {
    const auto keeps_it = [&](const Finding& finding) {
      return is_like(old, finding) && (is_still(old, finding) || is_new(finding));
    };
    if (old.source == source && is_in(old.kernel, kernels) && has_rewrite(old) &&
        std::ranges::none_of(later, keeps_it)) {
      cured.push_back(old);
    }
  }
  return cured;
}

}  // namespace twinptx::experiments
