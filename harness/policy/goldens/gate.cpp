#include "policy/goldens/gate.h"

#include "model/findings/goldens.h"
#include "model/selector.h"
#include "policy/goldens/drift.h"
#include "policy/goldens/ratchet.h"
#include "policy/goldens/unbuilt.h"
#include "policy/selection.h"
#include "policy/weights.h"
#include "support/error.h"
#include "support/process.h"

namespace twinptx::policy {
namespace {

// twinptx_check() of CMake names its own target.
std::string update_command() {
  const auto named = environment_value("TWINPTX_UPDATE_COMMAND");
  return named.empty() ? "twinptx check --update" : named;
}

template <class Value>
Value entry_of(const std::map<std::string, Value>& by_name, const std::string& name) {
  const auto found = by_name.find(name);
  return found == by_name.end() ? Value{} : found->second;
}

Strings changed_digests(const golden::Digests& golden, const golden::Digests& now) {
  auto both = golden;
  both.insert(now.begin(), now.end());
  Strings names;
  for (const auto& [name, value] : both) {
    if (entry_of(golden, name) != entry_of(now, name)) {
      names.push_back(name);
    }
  }
  return names;
}

// "13.0", or empty if the golden does not say.
std::string ptxas_release(const golden::Golden& golden) {
  for (const auto& line : golden.header) {
    if (line.starts_with("ptxas: ")) {
      const auto version = after(line, " ");
      return fmt::format("{}.{}", before(version, "."), before(after(version, "."), "."));
    }
  }
  return "";
}

class Gate {
 public:
  Gate(const Coverage& coverage, const Lineage& lineage, bool exact, Report& report)
      : coverage_(coverage), lineage_(lineage), exact_(exact), report_(report) {
    for (auto& finding : report.findings) {
      findings_[place_of(finding)].push_back(&finding);
    }
  }

  void run(const std::vector<Snapshot>& snapshots) {
    for (const auto& [variant, wanted] : coverage_.variant_folders) {
      for (const auto& arch : coverage_.archs) {
        if (const auto folder = choose_folder(variant, wanted, arch)) {
          used_folders_.insert(*folder);
          check_folder(variant, *folder, arch, snapshots);
        }
      }
      for (const auto& arch : architectures_without_inputs(wanted, coverage_)) {
        check_folder(variant, wanted, arch, {});
      }
    }
    if (coverage_.covers_config && !has_failed_inputs_) {
      check_leftovers("", {.unvisited = goldens_of_absent_kind(coverage_)});
    }
    if (lacks_goldens_ && used_folders_.empty()) {
      accept_debt_of_base(report_);
    }
    if (lacks_goldens_) {
      report_.not_checked.emplace_back(fmt::format(
          "the facts of variants that have no goldens, and were held to the base alone; `{}` "
          "writes them",
          update_command()));
    }
    append(report_.findings, added_);
    report_older_goldens();
    // A build that failed has no snapshot either.
    if (report_.failures.empty()) {
      report_unbuilt_goldens(snapshots, used_folders_, coverage_, report_);
    }
  }

 private:
  std::optional<golden::VariantFolder> choose_folder(const std::string& variant,
                                                     const golden::VariantFolder& wanted,
                                                     const std::string& arch) {
    auto folder = golden::nearest_variant_folder(coverage_.folder, wanted, arch);
    if (!folder && coverage_.has_base && !exact_) {
      lacks_goldens_ = true;
      return std::nullopt;
    }
    if (!folder || (exact_ && folder != wanted)) {
      const auto compiler = folder ? wanted.name() : wanted.compiler;
      report_.failures.push_back(make_failure(
          NoGoldens{shown_path(coverage_.folder), variant, compiler, arch, update_command()}));
      return std::nullopt;
    }
    if (folder != wanted) {
      add_unique(
          report_.remarks,
          fmt::format(
              "There is no golden of {}, so its facts were held against the nearest version, {}.",
              wanted.name(), folder->name()));
    }
    return folder;
  }

  void check_folder(const std::string& variant, const golden::VariantFolder& folder,
                    const std::string& arch, const std::vector<Snapshot>& snapshots) {
    for (const auto& snapshot : snapshots) {
      if (snapshot.variant == variant && snapshot.key.arch == arch) {
        const golden::Key key{folder, arch, snapshot.key.source};
        check_source(snapshot, stored_key(key, coverage_));
      }
    }
    // An input that could not be read has no sources to show for it.
    if (!has_failed_inputs_) {
      check_leftovers(variant, find_leftovers(folder, arch, coverage_));
    }
  }

  void check_leftovers(const std::string& variant, const Leftovers& leftovers) {
    const auto place = [&](const golden::Key& key) {
      return Place{"", shown_path(coverage_.root / key.source), key.arch, variant};
    };
    for (const auto& key : leftovers.gone) {
      const auto heir = lineage_.succeeded.lower_bound({key, ""});
      const bool has_heir = heir != lineage_.succeeded.end() && heir->key.stem() == key.stem();
      if (coverage_.kernel_globs.empty() && !has_heir) {
        add(place(key), Severity::error, Cause::vanished);
        // Its kernels may be in a source of another shard.
        if (report_.shard &&
            golden::format_of(coverage_.folder, key) >= golden::format_with_costs) {
          add_unmatched(std::move(added_.back()), report_);
          added_.pop_back();
        }
      } else {
        check_source({place(key).source, variant, key}, key);
      }
    }
    const auto list = [&](const std::vector<golden::Key>& keys, std::string_view reason) {
      for (const auto& key : keys) {
        add_unique(report_.not_checked,
                   Limit(fmt::format("{}, which has a golden, but {}", place(key).source, reason)));
      }
    };
    list(leftovers.passed_over, "which the search of its folder skips");
    list(leftovers.unlisted, "no entry in the compile database");
    list(leftovers.absent, "is not on the disk");
    for (const auto& key : leftovers.unvisited) {
      const auto at = place(key);
      const findings::UnvisitedGolden values{shown_path(coverage_.folder), key.source};
      added_.push_back(finding_at(Rule::golden, at, {at.source}, values, Cause::unvisited));
      added_.back().severity = Severity::warning;
    }
  }

  void check_source(const Snapshot& now, const golden::Key& key) {
    const auto golden = inherited_golden(now, key, lineage_, coverage_, exact_);
    Place place{"", now.source, now.key.arch, now.variant};
    if (!golden) {
      if (!now.golden.facts.empty()) {
        add(place, may_lack_golden(key) ? Severity::warning : Severity::error, Cause::missing);
      }
      return;
    }
    const bool is_own = key.variant_folder == now.key.variant_folder;
    if (is_own) {
      check_toolkit(*golden, now);
    }
    for (const auto& [kernel, facts] : golden->facts) {
      if (!now.golden.facts.contains(kernel) && kernel_matches(coverage_.kernel_globs, kernel)) {
        place.kernel = kernel;
        add(place, Severity::error, Cause::vanished);
      }
    }
    Strings unknown;
    for (const auto& [kernel, facts] : now.golden.facts) {
      place.kernel = kernel;
      if (!golden->facts.contains(kernel)) {
        unknown.push_back(kernel);
        add(place, exact_ ? Severity::error : Severity::warning, Cause::new_kernel);
      } else if (const auto lost = golden::lost_facts(golden->facts.at(kernel), facts);
                 !lost.empty()) {
        throw golden::damaged(coverage_.folder, key,
                              fmt::format("it lacks {} of {}", prose_list(names_of(lost)), kernel));
      } else {
        report_renaming(place);
        check_kernel(place, *golden, now,
                     is_own ? golden::GoldenOf::this_version : golden::GoldenOf::another_version);
      }
    }
    golden::require_unlisted(coverage_.folder, key, unknown);
  }

  // Its findings keep their severity, so only a clean source passes.
  bool may_lack_golden(const golden::Key& key) {
    const auto [known, is_new] = is_current_.try_emplace({key.variant_folder, key.arch});
    if (is_new) {
      known->second = !exact_ && has_only_current_goldens(key, coverage_);
    }
    return known->second;
  }

  void report_renaming(const Place& place) {
    if (const auto old = lineage_.predecessors.find(place); old != lineage_.predecessors.end()) {
      const auto& [key, kernel] = old->second;
      const findings::RenamedKernel values{update_command(), kernel, key.source};
      added_.push_back(finding_at(Rule::golden, place, {place.source}, values, Cause::renamed));
      added_.back().severity = exact_ ? Severity::error : Severity::note;
    }
  }

  // clang's goldens lie in one folder, whichever toolkit it used.
  void check_toolkit(const golden::Golden& golden, const Snapshot& now) {
    const auto stored = ptxas_release(golden);
    const auto used = ptxas_release(now.golden);
    if (stored.empty() || used.empty() || stored == used) {
      return;
    }
    const auto text = fmt::format("The goldens of {} were made with CUDA {}, and this is {}.",
                                  now.key.variant_folder.name(), stored, used);
    if (exact_ && !is_in(text, report_.remarks)) {
      report_.failures.push_back(
          {"", now.variant, fmt::format("--exact needs goldens that were made with CUDA {}", used),
           fmt::format("run `{}`, or choose the toolkit as in --with clang@{}", update_command(),
                       stored)});
    }
    add_unique(report_.remarks, text);
  }

  void check_kernel(const Place& place, const golden::Golden& golden, const Snapshot& snapshot,
                    golden::GoldenOf version) {
    const auto& now = snapshot.golden;
    const auto cost = entry_of(snapshot.costs, place.kernel);
    const auto& old_facts = golden.facts.at(place.kernel);
    const auto& new_facts = now.facts.at(place.kernel);
    golden::accept_known_findings(old_facts, new_facts, findings_[place]);
    const auto drift = golden::compare_facts(old_facts, new_facts, version);
    const auto old_digests = entry_of(golden.digests, place.kernel);
    const bool knows_digests = golden::knows_operations(old_facts) || !old_digests.empty();
    Strings changed;
    if (exact_ && knows_digests) {
      changed = changed_digests(old_digests, entry_of(now.digests, place.kernel));
    }
    if (!golden::knows_operations(old_facts) &&
        (golden::knows_operations(new_facts) || !knows_digests)) {
      has_older_goldens_ = true;
    }
    report_unwatched(place.kernel, old_facts, new_facts);
    apply_cost(place, cost);
    const auto severity = drift.worse.empty() ? Severity::note : severity_of(drift.worse, cost);
    if (severity == Severity::error || (severity == Severity::warning && !exact_)) {
      add(place, severity, Cause::worse, drift.worse, cost.ratio, drift.better);
    } else if (exact_ &&
               entry_of(golden.listings, place.kernel) != entry_of(now.listings, place.kernel)) {
      add(place, Severity::error, Cause::listing);
    } else if (!changed.empty()) {
      const findings::ChangedDigests values{update_command(), changed};
      added_.push_back(finding_at(Rule::golden, place, {place.source}, values, Cause::listing));
    } else if (!drift.doubtful.empty()) {
      add(place, Severity::warning, Cause::fewer_instructions, drift.doubtful);
    } else if (!drift.better.empty() || cost.ratio.value_or(1) * least_felt_ratio <= 1) {
      add(place, Severity::note, Cause::better, drift.better, cost.ratio);
    }
  }

  void apply_cost(const Place& place, const CostAgainstGolden& cost) {
    for (const auto& finding : cost.findings) {
      const auto says_more = [&](const Finding* known) {
        return known->rule == Rule::result_changed && known->rule == finding.rule;
      };
      if (std::ranges::none_of(findings_[place], says_more)) {
        added_.push_back(finding);
      }
    }
    for (auto* finding : findings_[place]) {
      excuse_slowdown(*finding, cost);
    }
    if (!cost.obstacle.empty()) {
      add_unique(
          report_.not_checked,
          Limit(fmt::format("the cost of {} against its golden, as {}; `{}` measures it anew",
                            place.kernel, cost.obstacle, update_command())));
    }
  }

  void report_unwatched(const std::string& kernel, const golden::FactValues& golden,
                        const golden::FactValues& now) {
    if (golden::has_unwatched_stack(now)) {
      add_unique(report_.not_checked,
                 Limit(fmt::format("the stack of {}, which has no known size and no PTX", kernel)));
    }
    if (const auto own = name_of(Fact::widest_own_load_bits);
        now.contains(own) && !golden.contains(own)) {
      add_unique(report_.not_checked,
                 Limit(fmt::format("the loads of kernels that call sin, cos or their kin, where a "
                                   "golden does not record them apart yet; `{}` adds them",
                                   update_command())));
    }
  }

  void report_older_goldens() {
    if (!has_older_goldens_) {
      return;
    }
    const auto* digests = exact_ ? ", SASS, initial data" : "";
    report_.not_checked.emplace_back(
        fmt::format("synchronisation, asynchronous copies{} and matrix instructions, where a "
                    "golden does not record them yet; `{}` adds them",
                    digests, update_command()));
  }

  void add(const Place& place, Severity severity, Cause cause, std::vector<FactChange> changes = {},
           std::optional<double> ratio = {}, std::vector<FactChange> gains = {}) {
    const findings::GoldenDifference values{update_command(), std::move(changes), ratio,
                                            std::move(gains)};
    added_.push_back(finding_at(Rule::golden, place, {place.source}, values, cause));
    added_.back().severity = severity;
    if (cause == Cause::worse && !loses_safety(values.changes)) {
      added_.back().cost = ratio;
    }
  }

  const Coverage& coverage_;
  const Lineage& lineage_;
  bool exact_;
  Report& report_;
  bool has_failed_inputs_ = !report_.failures.empty();
  std::map<Place, std::vector<Finding*>> findings_;
  std::vector<Finding> added_;
  std::set<golden::VariantFolder> used_folders_;
  bool has_older_goldens_ = false;
  bool lacks_goldens_ = false;
  std::map<std::pair<golden::VariantFolder, std::string>, bool> is_current_;
};

}  // namespace

void hold_against_goldens(const std::vector<Snapshot>& snapshots, const Coverage& coverage,
                          const Lineage& lineage, bool exact, Report& report) {
  Gate(coverage, lineage, exact, report).run(snapshots);
}

}  // namespace twinptx::policy
