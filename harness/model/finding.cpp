#include "model/finding.h"

#include <algorithm>
#include <cassert>
#include <tuple>

#include "model/cost.h"
#include "support/text.h"

namespace twinptx {
namespace {

// Stored reports are recognised by these words, so they are permanent.
constexpr std::pair<AcceptedBy, std::string_view> accepted_openings[] = {
    {AcceptedBy::waiver, "waived"},
    {AcceptedBy::expectation, "expected"},
    {AcceptedBy::golden, "the golden accepts it"},
    {AcceptedBy::base_commit, "this is the base commit"},
    {AcceptedBy::debt_of_base, "the base has it too"},
};

constexpr std::string_view declaration_ending = " declared";

Strings label_parts(std::string_view label) {
  Strings parts;
  for (const auto part : split(label, ';')) {
    parts.emplace_back(trim(part));
  }
  return parts;
}

std::string accepted_text(AcceptedBy by, std::string_view reason) {
  Strings parts;
  for (const auto& [kind, opening] : accepted_openings) {
    if (kind == by) {
      parts.emplace_back(opening);
    }
  }
  if (!reason.empty()) {
    parts.emplace_back(reason);
  }
  return join(parts, ": ");
}

std::string placeholder_value(std::string_view placeholder, const Finding& finding) {
  if (placeholder == "variables") {
    return prose_list(finding.variables);
  }
  if (placeholder == "bytes") {
    return std::to_string(finding.bytes);
  }
  assert(placeholder.starts_with("count:") && "rules.def has an unknown placeholder");
  return count_of(finding.bytes, after(placeholder, ":"));
}

std::string fill_placeholders(std::string_view pattern, const Finding& finding) {
  std::string text;
  while (contains(pattern, "{")) {
    text += before(pattern, "{");
    pattern = after(pattern, "{");
    text += placeholder_value(before(pattern, "}"), finding);
    pattern = after(pattern, "}");
  }
  text += pattern;
  return text;
}

Sentences sentences_of(const Finding& finding) {
  if (!finding.values.empty()) {
    return finding.values.sentences(finding);
  }
  const auto& info = rule_info(finding.rule);
  assert(!info.message.empty() && "a finding needs values, or a message in rules.def");
  return {.message = fill_placeholders(info.message, finding),
          .hint = fill_placeholders(info.hint, finding)};
}

}  // namespace

void add_use(Related& related, std::string_view use) {
  if (related.label.empty()) {
    related.label = use;
  } else if (!is_in(use, label_parts(related.label))) {
    related.label += fmt::format("; {}", use);
  }
}

void add_declaration(Related& related, std::string_view variable) {
  const auto part = fmt::format("`{}`{}", variable, declaration_ending);
  add_use(related, part);
  add_unique(related.declarations, part);
}

Strings uses_of(const Related& related) {
  auto parts = label_parts(related.label);
  std::erase_if(parts, [&](const std::string& part) { return is_in(part, related.declarations); });
  return parts;
}

Strings stored_declarations(std::string_view label) {
  auto parts = label_parts(label);
  std::erase_if(parts, [](const std::string& part) { return !part.ends_with(declaration_ending); });
  return parts;
}

void write_sentences(Finding& finding) {
  auto sentences = sentences_of(finding);
  finding.message = std::move(sentences.message);
  finding.details = std::move(sentences.details);
  finding.hint = std::move(sentences.hint);
}

Finding make_finding(Finding finding) {
  assert(finding.rule != Rule::none);
  finding.severity = rule_info(finding.rule).severity;
  write_sentences(finding);
  return finding;
}

void accept(Finding& finding, AcceptedBy by, std::string_view reason) {
  if (finding.severity != Severity::note) {
    finding.severity = Severity::note;
    finding.accepted = accepted_text(by, reason);
    finding.accepted_by = by;
  }
}

AcceptedBy stored_accepted_by(std::string_view accepted) {
  for (const auto& [kind, opening] : accepted_openings) {
    if (accepted.starts_with(opening)) {
      return kind;
    }
  }
  return AcceptedBy::other;
}

bool has_error(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
}

bool is_worse(const Finding& a, const Finding& b) {
  const auto weight = [](const Finding& f) {
    return std::tuple(f.severity, f.cost.value_or(least_felt_ratio), f.loop_depth, f.bytes);
  };
  if (weight(a) != weight(b)) {
    return weight(a) > weight(b);
  }
  const auto place = [](const Finding& f) {
    return std::tie(f.source, f.kernel, f.location, f.rule, f.arch);
  };
  return place(a) < place(b);
}

}  // namespace twinptx
