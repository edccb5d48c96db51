// Makes one draft from another: to send a branch the other way, or to be rid of a race or a fault.
// Its choices are random, from a fixed seed.
#pragma once

#include <random>

#include "launches/search/trial.h"

namespace twinptx::launches {

class Mutator {
 public:
  // The space must outlive this.
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the search must be the same every time
  explicit Mutator(const SearchSpace& space) : space_(space) {}

  // From 0 to `count` less 1.
  std::size_t below(std::size_t count) { return random_() % count; }

  // Whether anything that is free to change is among them.
  [[nodiscard]] bool can_change(const Sources& sources) const;
  // Changes some of what the condition depends on.
  Draft vary(const Trial& trial, const Condition& condition);
  // Likewise, but it may make the launch far larger.
  Draft vary_boldly(const Trial& trial, const Condition& condition);
  // Makes the sizes among `sources` larger, or the launch, so that more threads have work.
  Draft widen(const Trial& trial, const Sources& sources);
  // Changes what may have kept its run on that side from being clean but for `allowed`.
  Draft repair(const Trial& trial, std::size_t side, const std::vector<Finding>& allowed);
  // Each differs from the trial in one thing that may be why it has the finding.
  std::vector<Draft> neighbours(const Trial& trial, std::size_t side, const Finding& finding);

 private:
  using Fields = std::vector<std::size_t>;

  bool one_in(std::size_t count) { return below(count) == 0; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  [[nodiscard]] Fields free_fields(const Sources& sources) const;
  [[nodiscard]] Fields with_roles(Fields fields, std::initializer_list<RoleKind> kinds) const;
  Fields some_of(Fields fields);

  std::int64_t size_of_launch(const Draft& draft);
  std::int64_t near_constant(const Draft& draft, const Condition& condition);
  std::int64_t other_size(const Draft& draft, std::size_t field, const Condition& condition);
  double other_real(double old, const Condition& condition);
  void change_field(const Trial& trial, std::size_t field, const Condition& condition,
                    Draft& draft);
  void change_block(Draft& draft);
  void change_grid(Draft& draft);
  // Returns whether there is a choice.
  bool change_cluster(Draft& draft);
  void change_data(const Trial& trial, const Condition& condition, Draft& draft);

  void scatter(const Sources& sources, Draft& draft);
  void lengthen(const Sources& sources, const std::vector<std::int64_t>& factors, Draft& draft);
  void scale_up(const Sources& sources, Draft& draft);

  void mend(const Trial& trial, const Finding& finding, const Sources& blamed,
            const Sources& branches, Draft& draft);
  Condition failed_test(const Run& run, const Influences& influences);
  void align(const Sources& blamed, Draft& draft);
  void separate(const Trial& trial, const Sources& blamed, Draft& draft);
  void shrink(const Sources& blamed, Draft& draft);
  void fit_block(const Sources& blamed, Draft& draft);

  const SearchSpace& space_;
  std::mt19937_64 random_;
};

}  // namespace twinptx::launches
