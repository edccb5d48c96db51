#include "launches/search/search.h"

#include "launches/search/exploration.h"
#include "launches/search/selection.h"

namespace twinptx::launches {
namespace {

// In steps.
constexpr std::uint64_t steps_of_trial = 1'000'000;  // at most
constexpr std::uint64_t usual_budget = 100'000;      // of the exploration
constexpr std::uint64_t full_budget = 6'000'000;     // of any phase

class Search {
 public:
  Search(Subject& subject, SearchSpace& space, std::uint64_t stated_steps)
      : subject_(subject),
        space_(space),
        mutator_(space),
        most_steps_(space.constraints.is_stated ? stated_steps : steps_of_trial),
        trials_(subject, space, mutator_, most_steps_) {}

  SearchResult run() && {
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      const auto base = subject_.base_of(side);
      is_changed_ = is_changed_ || (base && subject_.sides[*base].code().digest !=
                                                subject_.sides[side].code().digest);
    }
    // What is clean at the base is what a commit can break.
    first_side_ = is_changed_ ? subject_.base_of(0).value_or(0) : 0;
    find_first(first_side_);
    if (first_side_ != 0 && trials_.kept().empty()) {
      find_first(0);
    }
    explore(subject_, mutator_, trials_, is_changed_ ? full_budget : usual_budget, full_budget);
    if (!is_broken_by_commit()) {
      settle_suspects();
    }
    if (is_changed_ && !is_broken_by_commit()) {
      try_change();
    }
    return finish();
  }

 private:
  [[nodiscard]] bool shows_break(const Trial& trial) const {
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      const auto base = subject_.base_of(side);
      if (base && trial.run(*base).is_sound() && !trial.run(side).is_sound() &&
          !fails_by_guess(trial.run(side), trial.launch) &&
          trial.run(side).ending != Ending::unsupported) {
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool is_broken_by_commit() const {
    return std::ranges::any_of(trials_.kept(),
                               [&](const TrialPointer& trial) { return shows_break(*trial); });
  }

  // First each likely block as it is, then with repairs, and then with other arguments.
  void find_first(std::size_t side) {
    constexpr std::size_t likely_blocks = 4;
    constexpr std::size_t rounds = 16;
    const auto& blocks = space_.shapes.blocks;
    const auto likely = std::min(blocks.size(), likely_blocks);
    trials_.set_budget(full_budget);
    for (std::size_t round = 0; round < rounds && trials_.has_budget(); ++round) {
      const bool is_fresh = round < likely;
      Trial start{first_draft(space_, blocks[is_fresh ? round : mutator_.below(blocks.size())])};
      start.launch = make_launch(space_, start.draft);
      auto draft = is_fresh ? start.draft : mutator_.vary(start, {Sources::all_fields()});
      const auto trial = trials_.attempt_with_repairs(std::move(draft), side, is_fresh ? 3 : 7);
      if (trials_.offer(trial, side) || (!trials_.unsupported().empty() && round > 0)) {
        return;
      }
    }
  }

  [[nodiscard]] std::vector<Suspect> held_suspects() const {
    auto open = trials_.suspects().open();
    std::erase_if(open, [&](const Suspect& suspect) {
      return !may_be_held(suspect, trials_.has_working_launch(suspect.side),
                          space_.constraints.is_stated);
    });
    return open;
  }

  // A race that is cleared on one side may be on the others by the same launch.
  void try_to_clear(const Suspect& suspect) {
    const auto is_open = [&] { return trials_.suspects().is_open(suspect.side, suspect.finding); };
    const auto try_draft = [&](const Draft& draft, int repairs) {
      if (is_open() && trials_.has_budget()) {
        const auto trial = trials_.attempt_with_repairs(draft, suspect.side, repairs);
        if (trial && !is_open()) {
          trials_.keep(trial);
        }
        trials_.offer(trial, suspect.side);
      }
    };
    trials_.limit_steps(steps_of_trial / 5 + 8 * suspect.witness->run(suspect.side).steps);
    for (const auto& draft : mutator_.neighbours(*suspect.witness, suspect.side, suspect.finding)) {
      try_draft(draft, 0);
    }
    constexpr int random_rounds = 16;
    for (int round = 0; round < random_rounds && is_open(); ++round) {
      const auto& kept = trials_.kept();
      try_draft(kept.empty() || round % 2 == 0
                    ? suspect.witness->draft
                    : mutator_.widen(*kept[mutator_.below(kept.size())], Sources::all()),
                0);
      try_draft(mutator_.repair(*suspect.witness, suspect.side, {}), 3);
    }
  }

  // Those of one side stand for the same ones of the others.
  void clear_suspects() {
    trials_.set_budget(full_budget);
    for (bool has_tried = true; std::exchange(has_tried, false) && trials_.has_budget();) {
      for (const auto& suspect : held_suspects()) {
        const auto is_it = [&](const Finding& known) {
          return is_same_trouble(known, suspect.finding);
        };
        if (!has_tried && std::ranges::none_of(tested_, is_it)) {
          try_to_clear(suspect);
          tested_.push_back(suspect.finding);
          has_tried = true;
        }
      }
    }
    // Its test was cut short.
    if (!trials_.has_budget() && !tested_.empty()) {
      tested_.pop_back();
    }
  }

  // A kernel that can work without a trouble is given the benefit of the doubt.
  [[nodiscard]] std::vector<Suspect> proven_suspects() const {
    auto held = held_suspects();
    std::erase_if(held, [&](const Suspect& suspect) {
      const auto is_it = [&](const Finding& known) {
        return is_like_trouble(known, suspect.finding);
      };
      return std::ranges::none_of(tested_, is_it) &&
             std::ranges::none_of(trials_.allowance().findings, is_it) &&
             trials_.has_working_launch(suspect.side);
    });
    return held;
  }

  void settle_suspects() {
    clear_suspects();
    if (proven_suspects().empty() && trials_.has_working_launch(first_side_)) {
      return;
    }
    // A launch that stopped at one race has said nothing of the others, or of the code behind it.
    trials_.see_all_races();
    tested_.clear();

    for (const auto& suspect : held_suspects()) {
      trials_.complete(suspect.witness);
    }
    clear_suspects();
    Allowance allowance{.has_zero_division = !trials_.has_working_launch(first_side_)};
    for (const auto& suspect : proven_suspects()) {
      allowance.findings.push_back(suspect.finding);
    }
    trials_.allow(std::move(allowance));
    if (!trials_.has_working_launch(first_side_)) {
      find_first(first_side_);
    }
    explore(subject_, mutator_, trials_, usual_budget, full_budget);
  }

  // An edit may matter only for some values, which no branch need tell apart.
  void try_change() {
    constexpr int rounds = 32;
    const auto& conditions = subject_.sides[first_side_].influences().conditions;
    trials_.set_budget(2 * full_budget);
    for (int round = 0; round < rounds && !trials_.kept().empty() && trials_.has_budget();
         ++round) {
      const auto parent = trials_.kept()[mutator_.below(trials_.kept().size())];
      auto condition = conditions[mutator_.below(conditions.size())];
      if (round % 2 == 0 || condition.sources == Sources{}) {
        condition.sources = Sources::all();
      }
      auto draft = mutator_.vary(*parent, condition);
      draft.data_seed = 2 + round;
      if (const auto trial = trials_.attempt_with_repairs(std::move(draft), first_side_, 1)) {
        trials_.keep(trial);
      }
    }
  }

  // Floats of both signs for the launch that reaches most, unless one has those already.
  void add_contrast(std::vector<TrialPointer>& launches) {
    const auto has_negatives = [](const TrialPointer& trial) {
      return trial->draft.contents.low < 0;
    };
    const auto& best = *launches.front();
    if (std::ranges::any_of(launches, has_negatives) || !reads_floats(best) ||
        space_.constraints.floats) {
      return;
    }
    trials_.set_budget(full_budget);
    auto draft = best.draft;

    for (std::size_t axis = 1; axis < 3; ++axis) {
      draft.grid[axis] = space_.shapes.has_fixed_grid_axis[axis] ? draft.grid[axis] : 1;
    }
    draft.contents.low = -2;
    draft.contents.high = 2;
    if (const auto trial = trials_.attempt(draft, 0);
        trial && trials_.allowance().admits(trial->run(0))) {
      trials_.keep(trial);
      launches.push_back(trial);
    }
  }

  // A launch for each suspect that none shows yet, as far as a reader could want.
  void add_witnesses(SearchResult& result) {
    constexpr int most_witnesses = 2;
    int added = 0;
    for (const auto& suspect : result.suspects) {
      const auto shows_it = [&](const TrialPointer& trial) {
        return std::ranges::any_of(trial->run(suspect.side).findings, [&](const Finding& finding) {
          return is_like_trouble(finding, suspect.finding);
        });
      };
      if (added < most_witnesses && std::ranges::none_of(result.launches, shows_it)) {
        trials_.complete(suspect.witness);
        add_unique(result.launches, suspect.witness);
        ++added;
      }
    }
  }

  SearchResult finish() {
    SearchResult result{.launches = select_launches(subject_, trials_.kept(), trials_.allowance()),
                        .allowance = trials_.allowance(),
                        .obstacle = trials_.unsupported(),
                        .most_steps = most_steps_};
    if (!result.launches.empty()) {
      add_contrast(result.launches);
    }
    if (const auto broken = std::ranges::find_if(
            trials_.kept(), [&](const auto& trial) { return shows_break(*trial); });
        broken != trials_.kept().end()) {
      add_unique(result.launches, *broken);
    } else {
      result.suspects = proven_suspects();
      std::erase_if(result.suspects, [&](const Suspect& suspect) {
        return subject_.sides[suspect.side].order().is_base;
      });
      add_witnesses(result);
    }
    std::ranges::copy_if(trials_.kept(), std::back_inserter(result.others),
                         [&](const TrialPointer& trial) { return !is_in(trial, result.launches); });
    if (const auto* failure = trials_.first_failure();
        result.launches.empty() && result.obstacle.empty()) {
      result.obstacle = failure != nullptr ? obstacle_of(*failure, most_steps_)
                                           : "no launch that was tried is clean";
      if (failure != nullptr && fails_by_guess(*failure, trials_.first_failed_launch())) {
        result.obstacle += "; state its cluster size or its tensor maps, which were guesses";
      }
    }
    return result;
  }

  Subject& subject_;
  SearchSpace& space_;
  Mutator mutator_;
  std::uint64_t most_steps_;
  Trials trials_;
  std::vector<Finding> tested_;  // all that could clear these has been tried
  bool is_changed_ = false;      // its code differs from that of the base
  std::size_t first_side_ = 0;   // on which a draft is tried first
};

}  // namespace

SearchResult search_launches(Subject& subject, SearchSpace& space, std::uint64_t stated_steps) {
  return Search(subject, space, stated_steps).run();
}

}  // namespace twinptx::launches
