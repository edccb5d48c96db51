#include "launches/work/workload.h"

#include <ranges>

#include "launches/verdict/launch_words.h"

namespace twinptx::launches {
namespace {

constexpr std::uint64_t most_workload_steps = 250'000;
constexpr std::size_t most_workloads = 3;
constexpr double share_worth_a_workload = 0.2;

// How far a size grows that bounds a loop of each thread, or one that a block shares out.
constexpr std::int64_t longest_serial_loop = 128;
constexpr std::int64_t longest_row = 1024;
// Likewise for a loop over the grid, for each of its threads.
constexpr std::int64_t most_elements_each = 32;
constexpr std::int64_t shortest_row = 64;
constexpr double largest_usual_float = 1000;

std::int64_t power_of_two_from(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(value)));
}

std::uint64_t visits_of(const Run& run) {
  std::uint64_t visits = 0;
  for (const auto& block : run.blocks) {
    visits += block.visits;
  }
  return visits;
}

class WorkloadMaker {
 public:
  WorkloadMaker(Subject& subject, const SearchSpace& space, const Allowance& allowance, Trial start)
      : subject_(subject), space_(space), allowance_(allowance), trial_(std::move(start)) {}

  Trial grow() && {
    if (trial_.run(0).steps > most_workload_steps) {
      return std::move(trial_);
    }
    take_usual_data();
    free_strides();
    take_usual_block();
    widen_grid();
    lengthen_rows();
    lengthen_loops();
    tighten_strides();
    return std::move(trial_);
  }

 private:
  [[nodiscard]] bool is_free(std::size_t field, RoleKind role) const {
    constexpr std::int64_t out_of_reach = 1 << 20;
    const auto& range = space_.constraints.fields[field].range;
    const auto value = trial_.draft.integers[field];
    return space_.roles[field].kind == role && (!range || range->least < range->most) &&
           value >= 0 && value < out_of_reach;
  }

  [[nodiscard]] std::vector<std::size_t> free_sizes() const {
    std::vector<std::size_t> sizes;
    for (std::size_t field = space_.roles.size(); field-- > 0;) {
      if (is_free(field, RoleKind::size) || is_free(field, RoleKind::end_pointer)) {
        sizes.push_back(field);
      }
    }
    return sizes;
  }

  [[nodiscard]] const FieldUse& use_of(std::size_t field) const {
    return subject_.lead().influences().fields[field];
  }

  // Nothing unless it is clean, within the budget, and still gives a result.
  std::optional<Trial> attempt(const Draft& draft) {
    Trial trial{draft, make_launch(space_, draft)};
    trial.runs.resize(subject_.sides.size());
    trial.runs[0] =
        subject_.sides[0].run(trial.launch, {.most_steps = most_workload_steps,
                                             .stops_at_error = allowance_.findings.empty(),
                                             .keeps_writes = false});
    const auto& run = trial.run(0);
    if (!allowance_.admits(run) || (trial_.run(0).has_written() && !run.has_written())) {
      return std::nullopt;
    }
    return trial;
  }

  // Takes the draft if its warps go through at least `gain` times as many basic blocks.
  bool adopt(const Draft& draft, double gain) {
    auto trial = draft == trial_.draft ? std::nullopt : attempt(draft);
    if (!trial || static_cast<double>(visits_of(trial->run(0))) <
                      gain * static_cast<double>(visits_of(trial_.run(0)))) {
      return false;
    }
    trial_ = std::move(*trial);
    return true;
  }

  // The search may have come to odd values on its way to a rare branch.
  void take_usual_data() {
    auto draft = trial_.draft;
    draft.contents = {};
    draft.own_contents.clear();
    draft.data_seed = 0;
    if (adopt(draft, 0.7)) {
      return;
    }
    // Its integers make the work then. Huge floats only make more of it, in the slow paths of sinf.
    draft = trial_.draft;
    draft.contents.low = Contents{}.low;
    draft.contents.high = Contents{}.high;
    if (trial_.draft.contents.high > largest_usual_float) {
      adopt(draft, 0);
    }
  }

  // So that they follow the sizes.
  void free_strides() {
    auto draft = trial_.draft;
    for (std::size_t field = 0; field < space_.roles.size(); ++field) {
      if (space_.roles[field].kind == RoleKind::stride) {
        draft.integers[field] = 0;
      }
    }
    adopt(draft, 0.5);
  }

  // Tries it as it is, and then with the sizes that follow from it.
  bool adopt_shape(Draft draft) {
    if (adopt(draft, 0.5) || draft == trial_.draft) {
      return true;
    }
    const auto fresh = first_draft(space_, draft.block);
    for (const auto field : free_sizes()) {
      draft.integers[field] = fresh.integers[field];
    }
    return adopt(draft, 0.5);
  }

  void take_usual_block() {
    for (const auto& block : space_.shapes.usual_blocks) {
      auto draft = trial_.draft;
      draft.block = block;
      if (adopt_shape(std::move(draft))) {
        return;
      }
    }
  }

  // With three blocks along an axis, what they all read stands out from what neighbours share.
  void widen_grid() {
    constexpr LaunchShape wanted{4, 3, 3};
    auto draft = trial_.draft;
    for (std::size_t axis = 0; axis < wanted.size(); ++axis) {
      if (!space_.shapes.has_fixed_grid_axis[axis]) {
        draft.grid[axis] = std::max(draft.grid[axis], wanted[axis]);
      }
    }
    adopt_shape(std::move(draft));
  }

  // The last sizes come first, as they are most often those of the rows.
  void lengthen_rows() {
    for (const auto field : free_sizes()) {
      const auto rounded =
          power_of_two_from(std::max<std::int64_t>(trial_.draft.integers[field], 1));
      const auto& use = use_of(field);
      const bool is_row = use.is_divisor || use.guarded.varies_by_thread();
      auto draft = trial_.draft;
      draft.integers[field] = is_row ? std::max(rounded, shortest_row) : rounded;
      if (!adopt(draft, 0.7) && draft.integers[field] != rounded) {
        draft.integers[field] = rounded;
        adopt(draft, 0.7);
      }
    }
  }

  [[nodiscard]] std::int64_t largest_size(std::size_t field) const {
    const auto& guard = use_of(field).guarded;
    const auto extent = extent_of(guard, trial_.draft.grid, trial_.draft.block);
    if (guard.meets(Sources::blocks())) {
      return extent * most_elements_each;
    }
    return guard.varies_by_thread() ? std::max(longest_row, 4 * extent) : longest_serial_loop;
  }

  // A size may only say how often to do the same again, as in a benchmark. Each repeat of a small
  // launch would find its data in the caches, unlike one of a large launch, so one is enough.
  bool drop_repeats(std::size_t field) {
    if (use_of(field).guarded.varies_by_thread() || use_of(field).is_divisor) {
      return false;
    }
    auto draft = trial_.draft;
    const auto with = [&](std::int64_t count) {
      draft.integers[field] = count;
      return attempt(draft);
    };
    auto once = with(1);
    const auto twice = with(2);
    const auto end = &RegionUse::end;
    if (!once || !twice ||
        !std::ranges::equal(once->run(0).memory.uses, twice->run(0).memory.uses, {}, end, end)) {
      return false;
    }
    const auto first = counts_of(*once);
    const auto both = counts_of(*twice);
    if (!first || !both || both->distinct_bytes != first->distinct_bytes ||
        both->global_sectors != 2 * first->global_sectors) {
      return false;
    }
    trial_ = std::move(*once);
    return true;
  }

  // The sizes take turns, so that the budget is shared among nested loops. One that changes nothing
  // gets a second try, as a loop may take large steps.
  void lengthen_loops() {
    const auto grows = [&](std::size_t field, std::int64_t factor) {
      auto draft = trial_.draft;
      draft.integers[field] *= factor;
      return draft.integers[field] <= largest_size(field) && adopt(draft, 1.02);
    };
    auto sizes = free_sizes();
    std::erase_if(sizes, [&](std::size_t field) { return drop_repeats(field); });
    while (!sizes.empty()) {
      std::erase_if(sizes, [&](std::size_t field) {
        const bool has_room = 2 * trial_.run(0).steps < most_workload_steps;
        return !grows(field, 2) && !(has_room && grows(field, 8));
      });
    }
  }

  std::optional<Counts> counts_of(const Trial& trial) {
    const auto run = subject_.sides[0].count(trial.launch, trial.run(0), shared_bytes_of(trial));
    if (!run.counts) {
      return std::nullopt;
    }
    return total_of(run.counts->instructions);
  }

  std::optional<std::int64_t> distinct_bytes(const Trial& trial) {
    const auto counts = counts_of(trial);
    return counts ? std::optional(counts->distinct_bytes) : std::nullopt;
  }

  // A stride between the elements of neighbouring threads is most often that of a dense array. It
  // may be one if no two elements then overlap. It counts elements or bytes.
  void tighten_strides() {
    std::optional<std::int64_t> bytes;
    for (std::size_t field = 0; field < space_.roles.size(); ++field) {
      if (!is_free(field, RoleKind::stride) || !space_.roles[field].scales_thread) {
        continue;
      }
      bytes = bytes ? bytes : distinct_bytes(trial_);
      for (const std::int64_t stride : {1, 2, 4}) {
        auto draft = trial_.draft;
        draft.integers[field] = stride;
        if (auto trial = attempt(draft); trial && bytes && distinct_bytes(*trial) == bytes) {
          trial_ = std::move(*trial);
          break;
        }
        if (!draft.has_dense_rows) {
          break;
        }
      }
    }
  }

  Subject& subject_;
  const SearchSpace& space_;
  const Allowance& allowance_;
  Trial trial_;
};

// Of the lead's code.
double added_share(Coverage coverage, const Trial& trial) {
  const auto share = coverage.share(0);
  coverage.add(0, trial.run(0));
  return coverage.share(0) - share;
}

// Whether it ends on every side where the small launch does.
bool complete(Subject& subject, Trial& trial, const Trial& small, std::uint64_t most_steps) {
  for (std::size_t side = 1; side < subject.sides.size(); ++side) {
    if (!trial.runs[side]) {
      trial.runs[side] =
          subject.sides[side].run(trial.launch, {.most_steps = most_steps, .keeps_writes = false});
    }
    if (trial.run(side).ending != Ending::finished && small.run(side).ending == Ending::finished) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::vector<Trial> choose_workloads(Subject& subject, const SearchSpace& space,
                                    const SearchResult& search) {
  // Another variant may be this much slower, and still be counted.
  constexpr std::uint64_t patience = 64;
  const auto most = space.constraints.is_stated ? 1 : most_workloads;
  std::vector<Trial> workloads;
  Coverage coverage(subject);
  const auto is_wanted = [&](const Trial& trial) {
    return workloads.empty() || added_share(coverage, trial) >= share_worth_a_workload;
  };
  for (const auto& small : search.launches) {
    if (workloads.size() == most || !search.allowance.admits(small->run(0)) || !is_wanted(*small)) {
      continue;
    }
    auto trial = WorkloadMaker(subject, space, search.allowance, *small).grow();
    if (!is_wanted(trial)) {
      continue;
    }
    if (!complete(subject, trial, *small, patience * most_workload_steps)) {
      trial = *small;
    }
    coverage.add(0, trial.run(0));
    workloads.push_back(std::move(trial));
  }
  return workloads;
}

}  // namespace twinptx::launches
