#include "emulator/assembler/inquiry.h"

#include "emulator/assembler/first_store.h"

namespace twinptx::emulator::assembler {
namespace {

using findings::OpenResult;

constexpr std::uint64_t other_seeds = 3;
constexpr std::array<std::uint8_t, 2> poisons{0x6d, 0xb2};

// Up, down, and then up or down by the bits of each value, since two nudges may cancel.
constexpr unsigned nudges = 8;

class Inquiry {
 public:
  Inquiry(const EndedLaunch& launch, Twin& twin, std::string_view ptx)
      : launch_(launch),
        snapshot_(launch.snapshot),
        twin_(twin),
        ptx_(ptx),
        symbol_(launch.grid.kernel.info.symbol),
        shipped_(twin.kernel(symbol_)),
        sass_(launch.trial({.kernel = &shipped_, .observer = launch.sass_observer})) {}

  Verdict run() && {
    if (sass_.fault == Fault::none) {
      differing_ = differences(Results(snapshot_), sass_);
      suspect_ = without_nans(Results(snapshot_), sass_, differing_);
    }
    Verdict verdict;
    if (!is_explained()) {
      literal_ = launch_.trial(literal_options());
      verdict.open = explain();
    }
    if (!verdict.open && !is_explained()) {
      verdict = describe_mismatch();
    }
    const bool is_what_ships =
        !verdict.open && (!verdict.mismatch || verdict.mismatch->has_evidence());
    if (is_what_ships && sass_.fault == Fault::none && !snapshot_.has_changed_heap()) {
      adopt(snapshot_, sass_, differing_);
    }
    return verdict;
  }

 private:
  [[nodiscard]] bool is_explained() const { return suspect_.empty() && sass_.fault == Fault::none; }

  [[nodiscard]] TrialOptions literal_options() const {
    return {&launch_.grid.kernel, Decoding::literal};
  }

  [[nodiscard]] Words differences(const Results& ptx, const Outcome& trial) const {
    const Results sass(snapshot_, trial);
    auto words = ptx.differences_from(sass);
    std::erase_if(words, [&](Address word) { return are_own_addresses(ptx, sass, word); });
    return words;
  }

  [[nodiscard]] Words without_nans(const Results& ptx, const Outcome& trial, Words words) const {
    const Results sass(snapshot_, trial);
    std::erase_if(words, [&](Address word) { return are_nans(ptx, sass, word); });
    return words;
  }

  // From the PTX taken literally.
  [[nodiscard]] Words departures_of(const Outcome& trial) const {
    const Results literal(snapshot_, literal_);
    return without_nans(literal, trial, differences(literal, trial));
  }

  std::optional<OpenResult> explain() {
    if (literal_.fault != Fault::none ||
        (literal_.status & (status_read_clock | status_unspecified)) != 0) {
      return OpenResult::unspecified;
    }
    if (literal_.has_atomics && depends_on_schedule()) {
      return OpenResult::schedule;
    }
    const bool has_unwritten = set_aside_unwritten();
    const bool can_rule_out_fusing = is_explained() || set_aside_fusing();
    set_aside_approximations();
    if (is_explained()) {
      return has_unwritten_results_ ? std::optional(OpenResult::unwritten) : std::nullopt;
    }
    if (has_findings()) {
      return OpenResult::finding;
    }
    if (!literal_.has_atomics && depends_on_schedule()) {
      return OpenResult::schedule;
    }
    if (has_unwritten && (has_unwritten_results_ || sass_.fault != Fault::none)) {
      return OpenResult::unwritten;
    }
    return can_rule_out_fusing ? std::nullopt : std::optional(OpenResult::fusing);
  }

  [[nodiscard]] bool depends_on_schedule() const {
    auto options = literal_options();
    for (options.seed = 1; options.seed <= other_seeds; ++options.seed) {
      const auto other = launch_.trial(options);
      if (other.fault != Fault::none || !departures_of(other).empty()) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool has_findings() const {
    auto options = literal_options();
    options.checks_races = true;
    return !launch_.trial(options).findings.all().empty();
  }

  // Padding is such a value, and no result. Its words keep what the PTX left, which is the same
  // under every compiler. Returns whether anything depended on one.
  bool set_aside_unwritten() {
    bool depends = false;
    auto options = literal_options();
    for (const auto poison : poisons) {
      options.perturbation.poison = poison;
      const auto poisoned = launch_.trial(options);
      const auto changed = departures_of(poisoned);
      has_unwritten_results_ = has_unwritten_results_ || poisoned.fault != Fault::none ||
                               has_computed(poisoned, changed);
      depends = depends || has_unwritten_results_ || !changed.empty();
      suspect_ = without(suspect_, changed);
      differing_ = without(differing_, changed);
      if (is_explained() || !depends) {
        break;
      }
    }
    return depends;
  }

  // Whether the PTX did more with such a value than to copy it: it has computed what it stored from
  // it, or where to store.
  [[nodiscard]] bool has_computed(const Outcome& poisoned, const Words& words) const {
    const Results literal(snapshot_, literal_);
    const Results other(snapshot_, poisoned);
    return std::ranges::any_of(words, [&](Address word) {
      const bool has_moved = is_store(literal.mark_at(word)) != is_store(other.mark_at(word));
      return has_moved || (literal.mark_at(word) >= StoredAs::integer &&
                           literal.mark_at(word + 3) >= StoredAs::integer);
    });
  }

  // False if there is no build that could tell.
  bool set_aside_fusing() {
    if ((literal_.status & status_fusable) == 0) {
      return true;
    }
    const auto* const unfused = twin_.reassembled(ptx_, symbol_, {.fuses = false});
    if (unfused == nullptr) {
      return false;
    }
    const auto trial = launch_.trial({unfused});
    if (trial.fault == Fault::none) {
      suspect_ = common_to(suspect_, departures_of(trial));
    }
    return (literal_.status & status_fusable_pair) == 0;
  }

  void set_aside_approximations() {
    if (launch_.grid.program.approximations(literal_.status).empty()) {
      return;
    }
    auto options = literal_options();
    auto& nudge = options.perturbation.nudge;
    for (nudge = 1; nudge <= nudges && !suspect_.empty(); ++nudge) {
      suspect_ = without(suspect_, departures_of(launch_.trial(options)));
    }
  }

  // Nothing if there is no such build, or it cannot be run.
  std::optional<bool> agrees(Build build) {
    build.fuses = (literal_.status & status_fusable) == 0;
    const auto* const kernel = twin_.reassembled(ptx_, symbol_, build);
    if (kernel == nullptr) {
      return std::nullopt;
    }
    try {
      const auto trial = launch_.trial({kernel});
      return trial.fault == Fault::none && common_to(suspect_, departures_of(trial)).empty();
    } catch (const Error&) {
      return std::nullopt;
    }
  }

  void gather_evidence(findings::AssemblerMismatch& mismatch) {
    const auto& assemblers = launch_.grid.settings.tools.assemblers;
    for (int level = 0; level <= 3; ++level) {
      const auto is_right = agrees({.level = level});
      if (is_right) {
        mismatch.assembler = assemblers.front();
      }
      if (is_right.value_or(false)) {
        mismatch.right_levels.push_back(level);
      }
    }
    for (std::size_t other = 1; other < assemblers.size(); ++other) {
      if (const auto is_right = agrees({.assembler = other})) {
        (*is_right ? mismatch.right_assemblers : mismatch.wrong_assemblers)
            .push_back(assemblers[other]);
      }
    }
  }

  Verdict describe_mismatch() {
    findings::AssemblerMismatch mismatch{.arch = twin_.arch(),
                                         .is_measured = is_measured(twin_.capability())};
    const Site* site = sass_.faulting_site;
    if (sass_.fault == Fault::none) {
      site = find_first_store(launch_, shipped_, suspect_, mismatch);
    } else {
      const auto findings = sass_.findings.all();
      const auto fault = std::ranges::find(findings, Severity::error, &Finding::severity);
      mismatch.sass_fault = fault == findings.end() ? "" : fault->message;
      mismatch.sass_lines = excerpt_of(site);
    }
    gather_evidence(mismatch);
    return {.mismatch = std::move(mismatch), .site = site};
  }

  const EndedLaunch& launch_;
  const Snapshot& snapshot_;
  Twin& twin_;
  std::string_view ptx_;
  std::string_view symbol_;
  const LoadedKernel& shipped_;
  Outcome sass_;
  Outcome literal_;
  Words differing_;  // and for which the SASS's value is the one to keep
  Words suspect_;    // of those, the ones that nothing has explained
  bool has_unwritten_results_ = false;
};

}  // namespace

Verdict hold_to_ptx(const EndedLaunch& launch, Twin& twin, std::string_view ptx) {
  return Inquiry(launch, twin, ptx).run();
}

bool depends_on_approximations(const EndedLaunch& launch) {
  TrialOptions options{&launch.grid.kernel, Decoding::literal};
  const auto plain = launch.trial(options);
  for (auto& nudge = ++options.perturbation.nudge; nudge <= nudges; ++nudge) {
    const auto nudged = launch.trial(options);
    if (nudged.fault != plain.fault || !Results(launch.snapshot, plain)
                                            .differences_from(Results(launch.snapshot, nudged))
                                            .empty()) {
      return true;
    }
  }
  return false;
}

}  // namespace twinptx::emulator::assembler
