#include "experiments/causes/inquiry.h"

#include "experiments/causes/builds.h"
#include "experiments/causes/circumstances.h"
#include "experiments/causes/placement.h"
#include "experiments/causes/symptoms.h"

namespace twinptx::experiments {
namespace {

using findings::Suspicion;
using toolchain::Family;

const std::vector suspicions_of_flags{Suspicion::strict_aliasing, Suspicion::wrapping,
                                      Suspicion::locals};

// Any change of the code may cause these, but none makes a result steady.
bool is_noise(const Sighting& difference) {
  using enum Cause;
  return !difference.is_steady_on_left &&
         is_in(static_cast<Cause>(difference.finding.cause),
               std::array{contraction, rounding, approximation, schedule, inputs_differ});
}

bool concerns(const std::vector<Sighting>& sightings, const std::string& subject) {
  return std::ranges::any_of(
      sightings, [&](const Sighting& sighting) { return is_in(subject, sighting.subjects); });
}

class Inquirer {
 public:
  Inquirer(const Inquiry& inquiry, Rerun& rerun, const Workspace& workspace)
      : inquiry_(inquiry),
        rerun_(rerun),
        workspace_(workspace),
        clues_(inquiry.sources, inquiry.variants.back(), inquiry.kernels, workspace),
        symptoms_(inquiry, rerun, clues_) {}

  Answers run() && {
    attempt({Suspicion::arithmetic}, [&] { rule_out_arithmetic(); });
    if (goes_on() || !inquiry_.blind_spots.empty()) {
      take_steps();
    }
    answers_.findings = std::move(symptoms_).conclude(unexplained());
    return std::move(answers_);
  }

 private:
  [[nodiscard]] bool goes_on() const {
    return inquiry_.takes_all_steps || !symptoms_.open().empty();
  }

  // A step that cannot be taken clears nothing, and stops no other.
  bool attempt(const std::vector<Suspicion>& suspicions, const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      note_unchecked(suspicions, error.what());
      return false;
    }
  }

  void note_unchecked(const std::vector<Suspicion>& suspicions, std::string_view why) {
    for (const auto suspicion : suspicions) {
      add_unique(not_checked_, suspicion);
    }
    std::string reason(before(why, "\n"));
    for (const auto& diagnostic : toolchain::parse_diagnostics(why)) {
      if (diagnostic.is_error) {
        reason += ": " + diagnostic.text;
        break;
      }
    }
    add_unique(answers_.obstacles,
               fmt::format("{} in {}: {}", findings::suspicions_text(suspicions), inquiry_.source,
                           reason));
  }

  void take_steps() {
    std::vector needing_clang{Suspicion::checked_operations};
    if (goes_on()) {
      append(needing_clang, suspicions_of_flags);
      needing_clang.push_back(Suspicion::warnings);
    }
    attempt(needing_clang, [&] { stand_ins_ = clang_stand_ins(inquiry_.variants, workspace_); });
    std::erase_if(stand_ins_, [&](const Variant& clang) {
      return !attempt({Suspicion::checked_operations}, [&] { run_checks(clang); }) && goes_on() &&
             !builds_plainly(clang);
    });
    if (goes_on()) {
      read_warnings();
    }
    for (const auto& clang : stand_ins_) {
      attempt(suspicions_of_flags, [&] { try_flags(clang); });
    }
    if (goes_on()) {
      match_warnings();
    }
    attempt({Suspicion::restrict_overlap}, [&] { try_without_restrict(); });
  }

  // If it does not, the other steps would only fail as slowly.
  bool builds_plainly(const Variant& clang) {
    auto suspicions = suspicions_of_flags;
    suspicions.push_back(Suspicion::warnings);
    return attempt(suspicions, [&] { clues_.warnings_of(clang); });
  }

  // The variant that a mismatch names, and the one that it was held against.
  [[nodiscard]] std::array<const Variant*, 2> variants_of(const Finding& mismatch) const {
    const auto& variants = inquiry_.variants;
    const auto named = std::ranges::find(variants, mismatch.variant, &Variant::name);
    const bool is_first = named == variants.begin() || named == variants.end();
    return {&variants.front(), is_first ? &variants.back() : &*named};
  }

  // Programs and launches have been through this already, and cases have not.
  void rule_out_arithmetic() {
    std::map<std::array<const Variant*, 2>, std::vector<Sighting>> compared;
    for (auto* symptom : symptoms_.open_mismatches()) {
      if (symptom->cause != Cause::values_differ) {
        continue;
      }
      const auto pair = variants_of(*symptom);
      if (!compared.contains(pair)) {
        compared[pair] = rerun_.compare(*pair[0], *pair[1]);
      }
      const auto found = std::ranges::find_if(compared[pair], [&](const Sighting& difference) {
        using enum Cause;
        return difference.finding.kernel == symptom->kernel &&
               is_in(static_cast<Cause>(difference.finding.cause),
                     std::array{contraction, approximation, schedule});
      });
      if (found != compared[pair].end()) {
        symptoms_.explain_otherwise(*symptom, found->finding.cause);
      }
    }
  }

  void run_checks(const Variant& clang) {
    for (auto& sighting : rerun_.run(with_checks(clang))) {
      const auto& finding = sighting.finding;
      const bool is_sought = is_in(static_cast<Cause>(finding.cause), inquiry_.blind_spots);
      const bool is_guess = sighting.launch && !sighting.launch->is_stated;
      // What any kernel of a program did may have led to a symptom, but launches stand alone.
      const bool may_matter =
          sighting.launch ? !sighting.subjects.empty() : !inquiry_.symptoms.empty();
      if (finding.rule == Rule::undefined_behaviour &&
          (inquiry_.takes_all_steps || may_matter || (is_sought && !is_guess))) {
        symptoms_.add(std::move(sighting));
      }
    }
  }

  void read_warnings() {
    auto variants = stand_ins_;
    std::ranges::copy_if(inquiry_.variants, std::back_inserter(variants),
                         [](const Variant& each) { return each.compiler.family == Family::nvcc; });
    for (const auto& variant : variants) {
      attempt({Suspicion::warnings}, [&] { append(warnings_, clues_.warnings_of(variant)); });
    }
  }

  std::vector<Sighting> changes_between(const Variant& plain, const Variant& flagged) {
    auto changes = rerun_.compare(flagged, plain);
    for (const auto* symptom : symptoms_.open_mismatches()) {
      const auto hides_it = [&](const Sighting& change) {
        return change.finding.cause == Cause::schedule && is_noise(change) &&
               is_in(symptom->kernel, change.subjects);
      };
      if (std::ranges::any_of(changes, hides_it)) {
        note_unchecked(suspicions_of_flags, "the results depend on the schedule");
      }
    }
    std::erase_if(changes, is_noise);
    return changes;
  }

  // Zeros can differ from both what clang makes of an unset variable and the pattern, and are what
  // nvcc's code often finds there.
  void try_flags(const Variant& clang) {
    if (!goes_on()) {
      return;
    }
    const bool has_effect = !changes_between(clang, with_all_flags(clang)).empty();
    for (const auto& flag : defining_flags()) {
      const bool needs_zeros = inquiry_.takes_all_steps || !symptoms_.open_mismatches().empty();
      if (flag.is_alternative ? needs_zeros : has_effect && goes_on()) {
        for (auto& change : changes_between(clang, with_flag(clang, flag))) {
          add_change(std::move(change), clang, flag);
        }
      }
    }
  }

  bool cures(const Sighting& change, const Variant& clang, const DefiningFlag& flag) {
    for (const auto* symptom : symptoms_.open_mismatches()) {
      const auto [left, right] = variants_of(*symptom);
      const auto* const rival = right->name == clang.name ? left : right;
      if (is_in(symptom->kernel, change.subjects) &&
          (left->name == clang.name || right->name == clang.name)) {
        return !concerns(rerun_.compare(*rival, with_flag(clang, flag)), symptom->kernel);
      }
    }
    return false;
  }

  void add_change(Sighting change, const Variant& clang, const DefiningFlag& flag) {
    if (!explained_.emplace(change.finding.kernel, flag.cause).second) {
      return;
    }
    // Zeros would only hide the fault.
    const bool is_cure = flag.cause != Cause::uninitialized_local && cures(change, clang, flag);
    add_result(std::move(change), {flag.cause, flag.spelling(), is_cure});
  }

  void add_result(Sighting change, ChangedResult result) {
    const auto seen = std::move(change.finding);
    result.kernels = rerun_.kernels_of(seen.kernel);
    result.store = seen.location;
    if (clues_.lines_of(result.kernels).empty() && !is_in(seen.kernel, inquiry_.kernels)) {
      result.kernels = inquiry_.kernels;
    }
    change.finding = finding_for(result, warnings_, clues_);
    // A case has named its mismatch, and a kernel is to name the cause.
    const auto kernel = std::ranges::find_if(result.kernels, [&](const std::string& each) {
      return clues_.lines_of({each}).contains(real_location(change.finding.location));
    });
    change.finding.kernel = kernel == result.kernels.end() ? seen.kernel : *kernel;
    explained_.emplace(change.finding.kernel, result.cause);
    change.finding.source = seen.source;
    if (seen.cause == Cause::kernel_failed || seen.cause == Cause::case_failed ||
        change.is_steady_on_left) {
      symptoms_.add_decisive(std::move(change));
    } else {
      symptoms_.add(std::move(change));
    }
  }

  std::vector<Warning> warnings_on(const std::set<Location>& lines) const {
    std::vector<Warning> found;
    std::ranges::copy_if(warnings_, std::back_inserter(found), [&](const Warning& warning) {
      return lines.contains(real_location(warning.place()));
    });
    return found;
  }

  void add_warning(const Warning& warning, const std::string& kernel, const Finding* symptom) {
    if (!warning.is_certain || !explained_.emplace(kernel, warning.cause).second) {
      return;
    }
    Sighting sighting{finding_for(warning)};
    sighting.finding.kernel = kernel;
    // No run has shown that it happens.
    sighting.finding.severity = Severity::warning;
    if (symptom != nullptr) {
      sighting.finding.severity = symptom->severity;
      sighting.subjects = {symptom->kernel};
    }
    symptoms_.add(std::move(sighting));
  }

  void match_warnings() {
    if (warnings_.empty()) {
      return;
    }
    for (const auto* symptom : symptoms_.open()) {
      for (const auto& warning : warnings_on(symptoms_.lines_involved(*symptom))) {
        if (symptom->cause != Cause::schedule && symptom->rule != Rule::program_failed) {
          add_warning(warning, symptom->kernel, symptom);
        }
        symptoms_.add_warnings(*symptom, {warning.text()});
      }
    }
    for (const auto& kernel : inquiry_.takes_all_steps ? inquiry_.kernels : Strings{}) {
      for (const auto& warning : warnings_on(clues_.lines_of({kernel}))) {
        add_warning(warning, kernel, nullptr);
      }
    }
  }

  // nvcc may rely on it too, so here both variants lose it.
  void try_without_restrict() {
    const std::string flag(no_restrict_flag);
    for (const auto* symptom : symptoms_.open_mismatches()) {
      if (clues_.suspects(rerun_.kernels_of(symptom->kernel), Cause::restrict_overlap).empty()) {
        continue;
      }
      has_restrict_ = true;
      const auto [left, right] = variants_of(*symptom);
      if (!concerns(rerun_.compare(with_nvcc_flag(*left, flag), with_nvcc_flag(*right, flag)),
                    symptom->kernel)) {
        add_result({*symptom, {symptom->kernel}}, {Cause::restrict_overlap, flag, true});
      }
    }
  }

  findings::Unexplained unexplained() {
    findings::Unexplained values{.not_checked = not_checked_};
    if (symptoms_.open_mismatches().empty()) {
      return values;
    }
    values.ruled_out = {Suspicion::checked_operations};
    append(values.ruled_out, suspicions_of_flags);
    if (has_restrict_) {
      values.ruled_out.push_back(Suspicion::restrict_overlap);
    }
    values.ruled_out.push_back(Suspicion::warnings);
    std::erase_if(values.ruled_out, [&](Suspicion each) { return is_in(each, not_checked_); });
    Strings kernels;
    for (const auto* symptom : symptoms_.open_mismatches()) {
      append(kernels, rerun_.kernels_of(symptom->kernel));
    }
    add_circumstances(inquiry_, clues_.lines_of(kernels), workspace_, values);
    return values;
  }

  const Inquiry& inquiry_;
  Rerun& rerun_;
  const Workspace& workspace_;
  Clues clues_;
  Symptoms symptoms_;
  std::vector<Variant> stand_ins_;
  std::vector<Warning> warnings_;
  std::set<std::pair<std::string, Cause>> explained_;  // one finding of a kind for each subject
  std::vector<Suspicion> not_checked_;
  bool has_restrict_ = false;
  Answers answers_;
};

}  // namespace

bool is_memory_fault(const Finding& finding) {
  return (finding.rule == Rule::out_of_bounds || finding.rule == Rule::misaligned) &&
         !is_in(static_cast<Cause>(finding.cause),
                std::array{Cause::host_call, Cause::stack_overflow, Cause::invalid_free});
}

bool is_open_mismatch(const Finding& finding) {
  using enum Cause;
  return finding.rule == Rule::result_mismatch &&
         is_in(static_cast<Cause>(finding.cause), std::array{suspected_miscompile, values_differ,
                                                             kernel_failed, case_failed, schedule});
}

Answers inquire(const Inquiry& inquiry, Rerun& rerun, const Workspace& workspace) {
  assert(!inquiry.variants.empty());
  return Inquirer(inquiry, rerun, workspace).run();
}

}  // namespace twinptx::experiments
