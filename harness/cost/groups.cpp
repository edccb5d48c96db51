#include "cost/groups.h"

#include "cost/cures.h"
#include "support/text.h"

namespace twinptx::cost {
namespace {

struct Consequence {
  Rule cause = Rule::none;
  std::initializer_list<Rule> symptoms;
  bool needs_shared_line = true;
};

// An earlier row wins.
const Consequence consequences[] = {
    {Rule::local_memory,
     {Rule::narrow_access, Rule::generic_address, Rule::lost_readonly, Rule::call,
      Rule::uncoalesced_access, Rule::lost_unrolling, Rule::compiler_remark}},
    {Rule::param_copy,
     {Rule::narrow_access, Rule::generic_address, Rule::call, Rule::lost_unrolling,
      Rule::compiler_remark}},
    {Rule::call, {Rule::generic_address, Rule::lost_readonly}, false},
    {Rule::narrow_access, {Rule::lost_readonly, Rule::uncoalesced_access, Rule::lost_unrolling}},
    {Rule::generic_address, {Rule::lost_readonly}},
    {Rule::cas_loop, {Rule::atomic_contention}},
    {Rule::cas_loop, {Rule::divergence}, false},
    {Rule::atomic_contention, {Rule::divergence, Rule::bank_conflict, Rule::uncoalesced_access}},
    {Rule::aliasing, {Rule::uncoalesced_access, Rule::lost_readonly, Rule::lost_unrolling}},
    {Rule::lost_unrolling, {Rule::compiler_remark}},
};

// Each of these names its own variables, and has its own cure.
bool stands_alone(Rule rule) { return rule == Rule::local_memory || rule == Rule::param_copy; }

bool share_line(const Finding& cause, const Finding& symptom) {
  const auto lines = lines_of(cause);
  // It lists every scattered access of the kernel, and the worst has to be the cause's.
  if (symptom.rule == Rule::uncoalesced_access) {
    return is_in(symptom.location, lines);
  }
  return std::ranges::any_of(lines_of(symptom),
                             [&](const Location& line) { return is_in(line, lines); });
}

// Findings of one rule count as one, since unrolled code has the same finding on line after line.
const Finding* first_of_its_kind(const Finding& finding, std::span<Finding* const> findings) {
  if (stands_alone(finding.rule)) {
    return &finding;
  }
  const Finding* first = &finding;
  for (const auto* other : findings) {
    if (other->rule == finding.rule && other->library == finding.library &&
        other->location < first->location) {
      first = other;
    }
  }
  return first;
}

const Finding* cause_of(const Finding& symptom, std::span<Finding* const> findings) {
  for (const auto& [rule, symptoms, needs_shared_line] : consequences) {
    for (const auto* cause : findings) {
      if (cause->rule == rule && cause->library.empty() && is_in(symptom.rule, symptoms) &&
          (!needs_shared_line || share_line(*cause, symptom))) {
        return cause;
      }
    }
  }
  return nullptr;
}

}  // namespace

void assign_groups(std::span<Finding* const> findings) {
  std::map<const Finding*, const Finding*> causes;  // by the first of a kind
  for (const auto* finding : findings) {
    if (const auto* const cause = cause_of(*finding, findings)) {
      causes.try_emplace(first_of_its_kind(*finding, findings),
                         first_of_its_kind(*cause, findings));
    }
  }
  for (auto* finding : findings) {
    if (!has_price(finding->rule) && finding->rule != Rule::compiler_remark) {
      continue;
    }
    // The table has no cycle.
    const auto* root = first_of_its_kind(*finding, findings);
    while (causes.contains(root)) {
      root = causes.at(root);
    }
    finding->group =
        fmt::format("{} {}:{}", name_of(root->rule), root->location.file, root->location.line);
    if (root->location.line == 0) {
      finding->group += " " + finding->kernel;
    }
  }
}

}  // namespace twinptx::cost
