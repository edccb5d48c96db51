#include "pipeline/portability.h"

#include <algorithm>
#include <array>

#include "analysis/rules.h"

namespace twinptx::pipeline {
namespace {

struct Gap {
  std::string_view sign;  // in clang's message
  std::string_view need;
};

// The first that matches counts.
constexpr std::array<Gap, 8> portability_gaps{{
    {"'__ld", "its own definitions of the cache-hint loads and stores, in inline PTX"},
    {"'__st", "its own definitions of the cache-hint loads and stores, in inline PTX"},
    {"'__nv_", "its own definitions of nvcc's built-in functions"},
    {"'__NV_", "its own definitions of nvcc's built-in functions"},
    {"'omp.h'", "clang's omp.h (Debian: libomp-dev)"},
    {"'register'", "-Wno-register"},
    {"narrow", "explicit casts in braced initializers, or -Wno-c++11-narrowing"},
    {"", "standard headers and std:: names, where nvcc declares host functions unasked"},
}};

Finding portability_finding(const Evaluation& evaluation) {
  return analysis::with_severity({.rule = "portability", .variant = evaluation.variant.name});
}

// "/src/k.cu:12:3"
Location diagnostic_location(std::string_view prefix) {
  const auto with_line = prefix.substr(0, prefix.rfind(':'));
  const auto colon = with_line.rfind(':');
  const auto line = parse_integer<int>(with_line.substr(colon + 1));
  if (!line) {
    return {};
  }
  return {fs::path(with_line.substr(0, colon)).lexically_normal(), *line};
}

Finding code_finding(const Evaluation& evaluation, const std::string& source) {
  constexpr std::size_t most_shown = 6;
  auto finding = portability_finding(evaluation);
  finding.source = source;
  finding.cause = "compatibility-header";
  finding.message = "clang builds this file only through twinptx's compatibility header";
  Strings needs;
  for (const auto line : split_lines(evaluation.compiled.portability_errors)) {
    const auto message = before(after(line, " error: "), "; did you mean");
    if (message.empty() || message.starts_with("too many errors")) {
      continue;
    }
    if (finding.details.empty()) {
      finding.location = diagnostic_location(before(before(line, ": error: "), ": fatal error: "));
    }
    if (finding.details.size() < most_shown) {
      add_unique(finding.details, fmt::format("without it: {}", message));
    }
    add_unique(needs, std::ranges::find_if(portability_gaps, [&](const Gap& gap) {
                        return contains(message, gap.sign);
                      })->need);
  }
  finding.hint = "a real clang build would need " + join(needs, "; and ");
  return finding;
}

Finding flags_finding(const Evaluation& evaluation) {
  Strings flags;
  for (const auto& flag : evaluation.job.options.untranslated) {
    add_unique(flags, flag);
  }
  auto finding = portability_finding(evaluation);
  finding.cause = "untranslated-flag";
  finding.message = fmt::format("{} has no equivalent of {}, and built without {}",
                                evaluation.job.compiler.label(), prose_list(flags),
                                flags.size() == 1 ? "it" : "them");
  finding.hint = fmt::format("if that changes device code, give what it needs with --flags {}=...",
                             before(finding.variant, "@"));
  return finding;
}

}  // namespace

std::vector<Finding> portability_findings(const Evaluation& evaluation, const std::string& source) {
  std::vector<Finding> findings;
  if (!evaluation.compiled.portability_errors.empty()) {
    findings.push_back(code_finding(evaluation, source));
  }
  if (!evaluation.job.options.untranslated.empty()) {
    findings.push_back(flags_finding(evaluation));
  }
  return findings;
}

}  // namespace twinptx::pipeline
