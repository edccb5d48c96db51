// Keeps what the steps of an inquiry have found, and ties it to the symptoms that it explains.
#pragma once

#include "experiments/causes/inquiry.h"
#include "model/findings/explanations.h"

namespace twinptx::experiments {

class Symptoms {
 public:
  // The arguments must outlive this.
  Symptoms(const Inquiry& inquiry, const Rerun& rerun, Clues& clues)
      : inquiry_(inquiry), rerun_(rerun), clues_(clues) {}

  // Those that nothing explains yet.
  [[nodiscard]] std::vector<Finding*> open() const;
  [[nodiscard]] std::vector<Finding*> open_mismatches() const;

  // The lines that lead to the symptom. For a mismatch whose store is not known, those of all its
  // kernels.
  std::set<Location> lines_involved(const Finding& symptom);

  // Adds an undefined-behaviour finding that has its sentences. It explains the mismatches of its
  // subjects, and those of their faults that its lines lead to.
  void add(Sighting sighting);
  // Likewise, of one whose cure has changed whether a kernel faults or depends on the schedule. It
  // explains any symptom of its subjects.
  void add_decisive(Sighting sighting);
  // Under Cause::schedule it stays open.
  void explain_otherwise(Finding& symptom, Cause cause);
  void add_warnings(const Finding& symptom, const Strings& warnings);

  // Rewrites the symptoms. `unexplained` lacks only what is particular to each.
  std::vector<Finding> conclude(const findings::Unexplained& unexplained) &&;

 private:
  struct Evidence {
    Sighting sighting;
    bool is_decisive = false;
  };

  [[nodiscard]] const Evidence* best_evidence(const Finding& symptom) const;
  [[nodiscard]] bool is_on_lines_behind(const Finding& finding, const Finding& symptom) const;
  [[nodiscard]] std::vector<Rule> other_findings(const Finding& symptom) const;
  [[nodiscard]] bool only_repeats_a_fault(const Finding& finding) const;
  void rewrite(Finding& symptom, findings::Unexplained unexplained);

  const Inquiry& inquiry_;
  const Rerun& rerun_;
  Clues& clues_;
  std::vector<Evidence> evidence_;
  std::set<const Finding*> explained_otherwise_;
  std::map<const Finding*, Strings> warnings_;
};

}  // namespace twinptx::experiments
