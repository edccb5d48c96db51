#include "launches/search/search.h"

#include <set>

#include "launches/search/frontier.h"
#include "launches/search/mutator.h"
#include "launches/search/selection.h"

namespace twinptx::launches {
namespace {

// In steps, of which the emulator does some 30 million a second.
constexpr std::uint64_t steps_of_trial = 1'500'000;  // at most
constexpr std::uint64_t steps_of_setup = 3'000;      // what a trial costs before it runs
constexpr std::uint64_t usual_budget = 200'000;
constexpr std::uint64_t full_budget = 8'000'000;
// A launch that ends under one variant gets this many times the limit under the others.
constexpr std::uint64_t patience_for_others = 8;

constexpr double good_coverage = 0.9;
constexpr int most_first_trials = 120;
constexpr int trials_of_change = 24;

std::uint64_t blocks_reached(const Run& run) {
  return std::ranges::count_if(run.blocks, [](const BlockTrace& trace) { return trace.visits > 0; });
}

class Search {
 public:
  Search(Subject& subject, SearchSpace& space, std::uint64_t stated_steps)
      : subject_(subject),
        space_(space),
        mutator_(space),
        coverage_(subject),
        suspects_(subject),
        most_steps_(space.constraints.is_stated ? stated_steps : steps_of_trial) {}

  SearchResult run() && {
    const auto base = subject_.base_of(0);
    bool is_changed = false;
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      is_changed = is_changed || differs_from_base(side);
    }
    // What is clean at the base is what a commit can break.
    if (base && is_changed) {
      find_first(*base);
    }
    if (!has_clean_run(0)) {
      find_first(0);
    }
    explore();
    clear_suspects();
    if (is_changed) {
      try_change();
    }
    return finish();
  }

 private:
  [[nodiscard]] bool differs_from_base(std::size_t side) const {
    const auto base = subject_.base_of(side);
    return base && subject_.sides[*base].code().digest != subject_.sides[side].code().digest;
  }

  [[nodiscard]] bool is_acceptable(const Run& run) const {
    return accepts_doubts_ ? run.is_sound() : run.is_clean();
  }

  [[nodiscard]] bool has_clean_run(std::size_t side) const {
    return std::ranges::any_of(kept_, [&](const auto& trial) { return is_acceptable(trial->run(side)); });
  }

  // False for a draft that it has tried on that side before.
  bool is_new(const Draft& draft, std::size_t side) { return tried_.emplace(side, draft).second; }

  void run_on(const TrialPointer& trial, std::size_t side, const RunOptions& options) {
    trial->runs[side] = subject_.sides[side].run(trial->launch, options);
    cost_ += steps_of_setup + trial->run(side).steps;
  }

  TrialPointer attempt(const Draft& draft, std::size_t side) {
    constexpr int most_lessons = 12;
    auto trial = std::make_shared<Trial>(Trial{draft});
    trial->runs.resize(subject_.sides.size());
    do {
      trial->launch = make_launch(space_, draft);
      run_on(trial, side, {.most_steps = most_steps_, .stops_at_error = true});
    } while (lessons_ < most_lessons && space_.regions.learn(trial->launch, trial->run(side)) && ++lessons_ > 0);
    suspects_.add(trial, side);
    if (const auto& run = trial->run(side); !first_failure_ && !run.is_sound()) {
      first_failure_ = {trial, side};
    }
    if (trial->run(side).ending == Ending::unsupported && unsupported_.empty()) {
      unsupported_ = trial->run(side).reason;
    }
    return trial;
  }

  // To its end on every side.
  void complete(const TrialPointer& trial) {
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      const auto& known = trial->runs[side];
      if (!known || known->ending == Ending::stopped) {
        const auto patience = space_.constraints.is_stated ? 1 : patience_for_others;
        run_on(trial, side, {.most_steps = patience * most_steps_});
        suspects_.add(trial, side);
      }
    }
  }

  void keep(const TrialPointer& trial) {
    complete(trial);
    kept_.push_back(trial);
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      if (is_acceptable(trial->run(side))) {
        coverage_.add(side, trial->run(side));
      }
    }
  }

  // Tries the draft, and then up to `repairs` others, each made from the best so far. Null if it
  // has tried all of them before.
  TrialPointer attempt_with_repairs(Draft draft, std::size_t side, int repairs) {
    TrialPointer best;
    for (int round = 0; round <= repairs && cost_ < budget_; ++round) {
      cost_ += steps_of_setup / 10;
      if (is_new(draft, side)) {
        const auto trial = attempt(draft, side);
        if (is_acceptable(trial->run(side))) {
          return trial;
        }
        if (trial->run(side).is_sound() && trial->run(side).has_written() && !doubtful_) {
          doubtful_ = {trial, side};
        }
        if (!best || blocks_reached(trial->run(side)) >= blocks_reached(best->run(side))) {
          best = trial;
        }
      }
      if (!best) {
        break;
      }
      draft = mutator_.repair(*best, side);
    }
    return best;
  }

  // Returns whether it was clean.
  bool offer(const TrialPointer& trial, std::size_t side) {
    if (!trial || !is_acceptable(trial->run(side))) {
      return false;
    }
    if (coverage_.gain(side, trial->run(side)) > 0) {
      keep(trial);
    }
    return true;
  }

  void find_first(std::size_t side) {
    constexpr int repairs = 7;
    const auto& blocks = space_.shapes.blocks;
    budget_ = cost_ + full_budget;
    for (int round = 0; round < most_first_trials / repairs && cost_ < budget_; ++round) {
      const auto is_fresh = std::cmp_less(round, std::min<std::size_t>(blocks.size(), 6));
      Trial start{first_draft(space_, blocks[is_fresh ? round : mutator_.below(blocks.size())])};
      start.launch = make_launch(space_, start.draft);
      auto draft = is_fresh ? start.draft : mutator_.vary(start, {Sources::all_fields()});
      const auto trial = attempt_with_repairs(std::move(draft), side, repairs);
      if (offer(trial, side)) {
        return;
      }
      if (!unsupported_.empty() && round > 0) {
        break;
      }
    }
    if (doubtful_ && kept_.empty()) {
      accepts_doubts_ = true;
      keep(doubtful_->first);
    }
  }

  [[nodiscard]] int most_tries(const Target& target) const {
    if (target.wanted == feat_many_blocks || target.wanted == feat_many_warps) {
      return 6;
    }
    if (target.worth == 0) {
      return 2;
    }
    return coverage_.share() < good_coverage && target.worth >= 8 ? 24 : 5;
  }

  std::optional<Target> next_target(const std::vector<Target>& targets) {
    std::optional<Target> best;
    double best_promise = 0;
    for (const auto& target : targets) {
      const int tries = tries_[target.kind];
      const auto promise = static_cast<double>(target.worth + 1) / ((tries + 1) * (tries + 1));
      if (promise > best_promise && tries < most_tries(target)) {
        best = target;
        best_promise = promise;
      }
    }
    return best;
  }

  [[nodiscard]] std::vector<Target> changeable_targets() const {
    std::vector<Target> targets;
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      for (const auto& target : find_targets(subject_, coverage_, side)) {
        const auto& sources = subject_.sides[side].influences().conditions[target.block].sources;
        if (target.wanted >= feat_many_blocks || mutator_.can_change(sources)) {
          targets.push_back(target);
        }
      }
    }
    return targets;
  }

  // One of the kept launches that reach the block, and rather a late one.
  const Trial& parent_for(const Target& target) {
    std::vector<const Trial*> parents;
    for (const auto& trial : kept_) {
      const auto& run = trial->run(target.side);
      if (is_acceptable(run) && run.blocks[target.block].visits > 0) {
        parents.push_back(trial.get());
      }
    }
    assert(!parents.empty());
    return *parents[std::max(mutator_.below(parents.size()), mutator_.below(parents.size()))];
  }

  void explore() {
    const auto start = cost_;
    budget_ = start + full_budget;
    auto targets = changeable_targets();
    while (const auto target = next_target(targets)) {
      const bool is_needed = coverage_.share() < good_coverage || target->wanted >= feat_many_blocks;
      if (cost_ > (is_needed ? budget_ : start + usual_budget)) {
        return;
      }
      ++tries_[target->kind];
      const auto& parent = parent_for(*target);
      const auto& condition = subject_.sides[target->side].influences().conditions[target->block];
      auto draft = target->wanted >= feat_many_blocks ? mutator_.widen(parent, Sources::all())
                                                      : mutator_.vary(parent, condition);
      const auto count = kept_.size();
      offer(attempt_with_repairs(std::move(draft), target->side, target->worth > 0 ? 2 : 0), target->side);
      if (kept_.size() > count) {
        targets = changeable_targets();
      }
    }
  }

  // From the launch that showed each, and from the clean ones.
  void clear_suspects() {
    constexpr int most_rounds = 24;
    budget_ = cost_ + full_budget;
    for (int round = 0; round < most_rounds && cost_ < budget_; ++round) {
      auto open = suspects_.open();
      std::erase_if(open, [&](const Suspect& suspect) { return !may_be_held(suspect, !kept_.empty()); });
      if (open.empty()) {
        return;
      }
      const auto& suspect = open[round % open.size()];
      const auto& from = mutator_.below(2) == 0 ? *suspect.witness : *suspect.latest;
      auto draft = kept_.empty() || mutator_.below(3) != 0
                       ? mutator_.repair(from, suspect.side)
                       : mutator_.widen(*kept_[mutator_.below(kept_.size())], Sources::all());
      offer(attempt_with_repairs(std::move(draft), suspect.side, 3), suspect.side);
    }
  }

  // Other data for the launch that reaches most: both signs, and other indices.
  void add_contrast(std::vector<TrialPointer>& launches) {
    auto draft = launches.front()->draft;
    draft.data_seed = 1;
    draft.contents.low = draft.contents.low < 0 ? Contents{}.low : -2;
    draft.contents.high = draft.contents.low < 0 ? 2 : Contents{}.high;
    const auto has_same_signs = [&](const TrialPointer& trial) { return (trial->draft.contents.low < 0) == (draft.contents.low < 0); };
    const auto& uses = launches.front()->run(0).memory.uses;
    if (std::ranges::any_of(launches, has_same_signs) || std::ranges::none_of(uses, &RegionUse::is_read)) {
      return;
    }
    if (const auto trial = attempt(draft, 0); is_acceptable(trial->run(0))) {
      keep(trial);
      launches.push_back(trial);
    }
  }

  // An edit may matter only for some values, which no branch need tell apart.
  void try_change() {
    budget_ = cost_ + full_budget;
    for (int round = 0; round < trials_of_change && !kept_.empty() && cost_ < budget_; ++round) {
      const auto side = subject_.base_of(0).value_or(0);
      const auto& parent = *kept_[mutator_.below(kept_.size())];
      const auto& conditions = subject_.sides[side].influences().conditions;
      auto condition = conditions[mutator_.below(conditions.size())];
      condition.sources = round % 2 == 0 || condition.sources == Sources{} ? Sources::all() : condition.sources;
      auto draft = mutator_.vary(parent, condition);
      draft.data_seed = 2 + round;
      if (const auto trial = attempt_with_repairs(std::move(draft), side, 1); trial && is_acceptable(trial->run(side))) {
        keep(trial);
      }
    }
  }

  SearchResult finish() {
    SearchResult result{.launches = select_launches(subject_, kept_, accepts_doubts_), .most_steps = most_steps_};
    if (!result.launches.empty()) {
      add_contrast(result.launches);
    }
    const bool has_work = std::ranges::any_of(result.launches, [](const auto& trial) { return trial->run(0).has_written(); });
    for (const auto& suspect : suspects_.open()) {
      const auto is_shown = [&](const Suspect& earlier) { return earlier.witness == suspect.witness; };
      const bool has_room = result.suspects.empty() || std::ranges::any_of(result.suspects, is_shown);
      if (has_room && (may_be_held(suspect, has_work) || (space_.constraints.is_stated && !has_work))) {
        complete(suspect.witness);
        add_unique(result.launches, suspect.witness);
        result.suspects.push_back(suspect);
      }
    }
    std::ranges::copy_if(kept_, std::back_inserter(result.others),
                         [&](const TrialPointer& trial) { return !is_in(trial, result.launches); });
    result.obstacle = unsupported_;
    if (result.launches.empty() && unsupported_.empty() && first_failure_) {
      result.obstacle = obstacle_of(first_failure_->first->run(first_failure_->second), most_steps_);
    }
    return result;
  }

  Subject& subject_;
  SearchSpace& space_;
  Mutator mutator_;
  Coverage coverage_;
  Suspects suspects_;
  std::uint64_t most_steps_;
  std::uint64_t cost_ = 0;
  std::uint64_t budget_ = 0;  // the cost at which the present phase ends
  int lessons_ = 0;           // how often the layout of its memory has been revised
  std::vector<TrialPointer> kept_;
  std::set<std::pair<std::size_t, Draft>> tried_;
  std::map<std::uint64_t, int> tries_;  // by Target::kind
  // Failing a clean launch, one with warnings will do.
  bool accepts_doubts_ = false;
  std::optional<std::pair<TrialPointer, std::size_t>> doubtful_;  // with its side, like the next
  std::optional<std::pair<TrialPointer, std::size_t>> first_failure_;
  std::string unsupported_;
};

}  // namespace

SearchResult search_launches(Subject& subject, SearchSpace& space, std::uint64_t stated_steps) {
  return Search(subject, space, stated_steps).run();
}

}  // namespace twinptx::launches
