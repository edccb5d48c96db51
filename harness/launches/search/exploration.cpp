#include "launches/search/exploration.h"

#include "launches/search/frontier.h"

namespace twinptx::launches {
namespace {

constexpr double good_coverage = 0.85;
constexpr int usual_tries = 5;

bool wants_spread(const Target& target) { return target.wanted >= feat_many_blocks; }

class Explorer {
 public:
  Explorer(const Subject& subject, Mutator& mutator, Trials& trials)
      : subject_(subject), mutator_(mutator), trials_(trials) {}

  void run(std::uint64_t usual_steps) && {
    const auto start = trials_.cost();
    find_changeable_targets();
    while (trials_.has_budget()) {
      is_thrifty_ = trials_.cost() > start + usual_steps;
      const auto target = next_target();
      if (!target) {
        return;
      }
      const bool is_stubborn = ++tries_[target->kind] > 2;
      const auto& parent = parent_for(*target);
      auto draft = draft_for(*target, parent, is_stubborn);
      // Only for much code is a launch worth trying that is far longer than its parent.
      const bool is_needy =
          shares_[target->side] < good_coverage && tries_[target->kind] > usual_tries;
      const std::uint64_t room = is_needy ? 600'000 : 40'000;
      trials_.limit_steps(room + 3 * parent.run(target->side).steps);
      const auto count = trials_.kept().size();
      trials_.offer(
          trials_.attempt_with_repairs(std::move(draft), target->side, repairs_for(*target)),
          target->side);
      if (trials_.kept().size() > count) {
        find_changeable_targets();
      }
    }
  }

 private:
  void find_changeable_targets() {
    targets_.clear();
    shares_.clear();
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      shares_.push_back(trials_.coverage().share(side));
      for (const auto& target : find_targets(subject_, trials_.coverage(), side)) {
        const auto& sources = subject_.sides[side].influences().conditions[target.block].sources;
        if (wants_spread(target) || mutator_.can_change(sources)) {
          targets_.push_back(target);
        }
      }
    }
  }

  Draft draft_for(const Target& target, const Trial& parent, bool is_stubborn) {
    if (wants_spread(target)) {
      return mutator_.widen(parent, Sources::all());
    }
    const auto& condition = subject_.sides[target.side].influences().conditions[target.block];
    return is_stubborn ? mutator_.vary_boldly(parent, condition) : mutator_.vary(parent, condition);
  }

  [[nodiscard]] int most_tries(const Target& target) const {
    constexpr std::uint64_t few_instructions = 8;
    if (wants_spread(target)) {
      return 6;
    }
    if (shares_[target.side] < good_coverage && target.worth >= few_instructions) {
      return 32;
    }
    if (is_thrifty_) {
      return 0;
    }
    return target.worth == 0 ? 2 : usual_tries;
  }

  [[nodiscard]] int repairs_for(const Target& target) const {
    if (target.worth == 0) {
      return 0;
    }
    return shares_[target.side] < good_coverage ? 4 : 2;
  }

  std::optional<Target> next_target() {
    std::optional<Target> best;
    double best_promise = 0;
    for (const auto& target : targets_) {
      const int tries = tries_[target.kind];
      const auto promise = static_cast<double>(target.worth + 1) / ((tries + 1) * (tries + 1));
      if (promise > best_promise && tries < most_tries(target)) {
        best = target;
        best_promise = promise;
      }
    }
    return best;
  }

  // One of the kept launches that reach the block, and rather a late or a short one.
  const Trial& parent_for(const Target& target) {
    std::vector<const Trial*> parents;
    for (const auto& trial : trials_.kept()) {
      const auto& run = trial->run(target.side);
      if (trials_.allowance().admits(run) && run.blocks[target.block].visits > 0) {
        parents.push_back(trial.get());
      }
    }
    assert(!parents.empty());
    const auto* late =
        parents[std::max(mutator_.below(parents.size()), mutator_.below(parents.size()))];
    const auto* other = parents[mutator_.below(parents.size())];
    return 2 * other->run(target.side).steps < late->run(target.side).steps ? *other : *late;
  }

  const Subject& subject_;
  Mutator& mutator_;
  Trials& trials_;
  std::vector<Target> targets_;
  std::vector<double> shares_;          // of the coverage, by side
  std::map<std::uint64_t, int> tries_;  // by Target::kind
  bool is_thrifty_ = false;
};

}  // namespace

void explore(const Subject& subject, Mutator& mutator, Trials& trials, std::uint64_t usual_steps,
             std::uint64_t most_steps) {
  trials.set_budget(most_steps);
  Explorer(subject, mutator, trials).run(usual_steps);
}

}  // namespace twinptx::launches
