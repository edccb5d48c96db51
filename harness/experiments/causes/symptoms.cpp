#include "experiments/causes/symptoms.h"

namespace twinptx::experiments {
namespace {

void retell(Finding& finding, FindingValues values) {
  finding.values = std::move(values);
  write_sentences(finding);
}

// A case may fail under every variant, by a plain mistake.
bool blames_a_variant(const Finding& symptom) {
  return is_open_mismatch(symptom) && symptom.cause != Cause::case_failed &&
         symptom.cause != Cause::schedule;
}

source::LinePart part_at_fault(const Finding& symptom) {
  return is_memory_fault(symptom) ? source::LinePart::addresses : source::LinePart::everything;
}

// As with any finding, an invented launch may be one that the kernel is not meant for.
Finding shown_with_launch(Sighting sighting) {
  auto& finding = sighting.finding;
  if (auto& launch = sighting.launch) {
    launch->values = findings::as_told(finding);
    finding.rests_on_guess = !launch->is_stated;
    if (finding.rests_on_guess) {
      finding.severity = std::min(finding.severity, Severity::warning);
    }
    retell(finding, *launch);
  }
  return std::move(finding);
}

}  // namespace

std::vector<Finding*> Symptoms::open() const {
  auto open = inquiry_.symptoms;
  std::erase_if(open, [&](const Finding* symptom) {
    return explained_otherwise_.contains(symptom) || best_evidence(*symptom) != nullptr;
  });
  return open;
}

std::vector<Finding*> Symptoms::open_mismatches() const {
  auto mismatches = open();
  std::erase_if(mismatches, [](const Finding* symptom) { return !blames_a_variant(*symptom); });
  return mismatches;
}

std::set<Location> Symptoms::lines_involved(const Finding& symptom) {
  const auto kernels = rerun_.kernels_of(symptom.kernel);
  auto lines = clues_.lines_behind(kernels, symptom.location, part_at_fault(symptom));
  if (lines.empty()) {
    lines = clues_.lines_of(kernels);
  }
  lines.insert(real_location(symptom.location));
  return lines;
}

void Symptoms::add(Sighting sighting) {
  auto& finding = sighting.finding;
  if (finding.source.empty()) {
    finding.source = inquiry_.source;
  }
  finding.variant.clear();
  const auto known = std::ranges::find_if(evidence_, [&](const Evidence& evidence) {
    const auto& other = evidence.sighting.finding;
    return other.kernel == finding.kernel && other.cause == finding.cause &&
           real_location(other.location) == real_location(finding.location);
  });
  if (known == evidence_.end()) {
    evidence_.push_back({std::move(sighting)});
  } else if (known->sighting.subjects.empty() && !sighting.subjects.empty()) {
    known->sighting = std::move(sighting);
  } else {
    append(known->sighting.subjects, sighting.subjects);
  }
}

void Symptoms::add_decisive(Sighting sighting) {
  const auto earlier = evidence_.size();
  add(std::move(sighting));
  if (evidence_.size() > earlier) {
    evidence_.back().is_decisive = true;
  }
}

void Symptoms::explain_otherwise(Finding& symptom, Cause cause) {
  symptom.cause = cause;
  if (cause == Cause::contraction) {
    symptom.remedies = {"-fmad=false"};
  }
  retell(symptom, findings::ExplainedOtherwise{findings::as_told(symptom)});
  if (cause != Cause::schedule) {
    explained_otherwise_.insert(&symptom);
  }
}

void Symptoms::add_warnings(const Finding& symptom, const Strings& warnings) {
  constexpr std::size_t most_shown = 5;
  auto& shown = warnings_[&symptom];
  for (const auto& warning : warnings) {
    if (shown.size() < most_shown) {
      add_unique(shown, warning);
    }
  }
}

// Where the source cannot be read, any line may be.
bool Symptoms::is_on_lines_behind(const Finding& finding, const Finding& symptom) const {
  if (real_location(finding.location) == real_location(symptom.location)) {
    return true;
  }
  const auto lines = clues_.lines_behind(rerun_.kernels_of(symptom.kernel), symptom.location,
                                         part_at_fault(symptom));
  return lines.empty() || lines.contains(real_location(finding.location));
}

// The first that ran on the lines behind it. Undefined behaviour elsewhere in a kernel may still
// have let a compiler change its results.
const Symptoms::Evidence* Symptoms::best_evidence(const Finding& symptom) const {
  const Evidence* elsewhere = nullptr;
  for (const auto& evidence : evidence_) {
    if (!is_in(symptom.kernel, evidence.sighting.subjects) ||
        (symptom.cause == Cause::schedule && !evidence.is_decisive)) {
      continue;
    }
    if (is_on_lines_behind(evidence.sighting.finding, symptom)) {
      return &evidence;
    }
    if (elsewhere == nullptr && (evidence.is_decisive || !is_memory_fault(symptom))) {
      elsewhere = &evidence;
    }
  }
  return elsewhere;
}

std::vector<Rule> Symptoms::other_findings(const Finding& symptom) const {
  using enum Rule;
  constexpr std::array causes{data_race,       out_of_bounds,      misaligned,        deadlock,
                              collective_mask, uninitialized_read, assembler_mismatch};
  const auto kernels = rerun_.kernels_of(symptom.kernel);
  std::vector<Rule> rules;
  for (const auto& other : inquiry_.others) {
    // A fault that only one build has may well be that compiler's.
    const bool is_the_difference = symptom.cause == Cause::kernel_failed &&
                                   other.variant == symptom.variant && other.rule != data_race &&
                                   other.rule != uninitialized_read;
    if (is_in(static_cast<Rule>(other.rule), causes) && is_in(other.kernel, kernels) &&
        other.severity > Severity::note && !is_the_difference) {
      add_unique(rules, static_cast<Rule>(other.rule));
    }
  }
  return rules;
}

// The fault then tells of the index itself.
bool Symptoms::only_repeats_a_fault(const Finding& finding) const {
  return !inquiry_.takes_all_steps && finding.cause == Cause::array_index &&
         std::ranges::any_of(inquiry_.symptoms, [&](const Finding* symptom) {
           return is_memory_fault(*symptom) && symptom->kernel == finding.kernel &&
                  real_location(symptom->location) == real_location(finding.location);
         });
}

void Symptoms::rewrite(Finding& symptom, findings::Unexplained unexplained) {
  if (const auto* const evidence = best_evidence(symptom)) {
    const auto& cause = evidence->sighting.finding;
    if (is_open_mismatch(symptom) && symptom.cause != Cause::kernel_failed &&
        symptom.cause != Cause::case_failed) {
      symptom.cause = cause.cause;
    }
    symptom.remedies = cause.remedies;
    retell(symptom, findings::ExplainedBy{findings::as_told(symptom), findings::as_told(cause),
                                          cause.location});
    return;
  }
  if (!warnings_[&symptom].empty()) {
    retell(symptom, findings::WithWarnings{findings::as_told(symptom), warnings_[&symptom]});
  }
  if (blames_a_variant(symptom)) {
    unexplained.told = findings::as_told(symptom);
    const auto kernels = rerun_.kernels_of(symptom.kernel);
    unexplained.kernel = kernels.size() == 1 ? kernels[0] : symptom.kernel;
    unexplained.other_findings = other_findings(symptom);
    retell(symptom, std::move(unexplained));
  }
}

std::vector<Finding> Symptoms::conclude(const findings::Unexplained& unexplained) && {
  for (auto* symptom : inquiry_.symptoms) {
    if (!explained_otherwise_.contains(symptom) && symptom->rule != Rule::program_failed) {
      rewrite(*symptom, unexplained);
    }
  }
  std::vector<Finding> found;
  for (auto& evidence : evidence_) {
    if (!only_repeats_a_fault(evidence.sighting.finding)) {
      found.push_back(shown_with_launch(std::move(evidence.sighting)));
    }
  }
  return found;
}

}  // namespace twinptx::experiments
