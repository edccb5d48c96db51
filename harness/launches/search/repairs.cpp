// The part of the Mutator that knows what tends to cure each kind of trouble.
#include "launches/search/mutator.h"
#include "launches/search/suspects.h"

namespace twinptx::launches {
namespace {

constexpr LaunchShape one_warp{32, 1, 1};

Sources sources_on_line(const std::map<int, Sources>& by_line, int line) {
  const auto found = by_line.find(line);
  return found == by_line.end() ? Sources::all() : found->second;
}

// The worst, and of those the first.
const Finding* main_finding(const Run& run, const std::vector<Finding>& allowed) {
  const Finding* worst = nullptr;
  for (const auto& finding : run.findings) {
    const auto is_it = [&](const Finding& known) { return is_like_trouble(known, finding); };
    if (std::ranges::none_of(allowed, is_it) &&
        (worst == nullptr || finding.severity > worst->severity)) {
      worst = &finding;
    }
  }
  return worst;
}

Sources addresses_of(const Finding& finding, const Influences& influences) {
  auto sources = sources_on_line(influences.addresses, finding.location.line);
  if (finding.rule == Rule::data_race && !finding.related.empty()) {
    sources |= sources_on_line(influences.addresses, finding.related[0].location.line);
  }
  return sources;
}

// Of the branches that ran most, or of those on which anything depends.
Sources sources_of_loops(const Run& run, const Influences& influences) {
  const auto most = std::ranges::max(run.blocks, {}, &BlockTrace::visits).visits;
  Sources sources;
  for (std::size_t block = 0; block < run.blocks.size(); ++block) {
    if (run.blocks[block].visits > most / 64) {
      sources |= influences.conditions[block].sources;
    }
  }
  return sources;
}

// Of all that decided who came how far.
Sources sources_of_branches(const Run& run, const Influences& influences) {
  Sources sources;
  for (std::size_t block = 0; block < run.blocks.size(); ++block) {
    sources |= run.blocks[block].visits > 0 ? influences.conditions[block].sources : Sources{};
  }
  return sources;
}

}  // namespace

void Mutator::align(const Sources& blamed, Draft& draft) {
  const auto multiple = pick<std::int64_t>({4, 8, 8, 16, 32});
  auto fields = with_roles(free_fields(blamed),
                           {RoleKind::size, RoleKind::offset, RoleKind::stride, RoleKind::plain});
  std::erase_if(fields, [&](std::size_t field) { return draft.integers[field] % multiple == 0; });
  for (const auto field : one_in(2) ? fields : some_of(fields)) {
    auto& integer = draft.integers[field];
    integer = std::max<std::int64_t>(integer + multiple - 1, 0) / multiple * multiple;
  }
  // As when a row is a size divided by a number of heads.
  for (const auto field : with_roles(free_fields(blamed), {RoleKind::size})) {
    if (space_.subject.lead().influences().fields[field].is_dividend && one_in(2)) {
      auto divisors = with_roles(free_fields(blamed), {RoleKind::size});
      draft.integers[field] = multiple *
                              std::min<std::int64_t>(draft.integers[pick(divisors)], 64) *
                              pick<std::int64_t>({1, 2, 4});
    }
  }
}

void Mutator::separate(const Trial& trial, const Sources& blamed, Draft& draft) {
  constexpr std::int64_t most_distinct = (1 << 12) - 1;
  const auto fields = free_fields(blamed);
  const auto strides = with_roles(fields, {RoleKind::stride});
  if (blamed.meets(Sources::data()) && draft.contents.most < most_distinct && !one_in(4)) {
    draft.contents.order = one_in(3) ? IntegerOrder::ascending : IntegerOrder::shuffled;
    draft.contents.most = most_distinct;
    draft.own_contents.clear();
  } else if (!strides.empty() && one_in(2)) {
    for (const auto field : strides) {
      draft.integers[field] = 0;
    }
    draft.has_dense_rows = draft.has_dense_rows && one_in(2);
    draft.stride_ratio = pick<std::int64_t>({9, 17, 33});
    draft.stride_room = pick<std::int64_t>({draft.stride_room, 2, 4, 16});
  } else if (const auto numbers =
                 with_roles(fields, {RoleKind::size, RoleKind::offset, RoleKind::plain});
             !numbers.empty() && !one_in(3)) {
    // The length of a row is likelier to be at fault than their number.
    const auto& uses = space_.subject.lead().influences().fields;
    const auto is_row = [&](std::size_t at) { return uses[at].is_factor && !uses[at].is_divisor; };
    auto field = pick(numbers);
    field = is_row(field) ? field : pick(numbers);

    const auto other =
        std::min<std::int64_t>(trial.launch.arguments[pick(numbers)].integer, 1 << 12);
    const auto threads = static_cast<std::int64_t>(
        std::min<std::uint64_t>(volume(draft.block) * draft.grid[0], 1 << 16));
    draft.integers[field] =
        pick<std::int64_t>({threads, threads, other * 8, other * 64, std::int64_t{draft.block[0]},
                            size_of_launch(draft)});
    draft.integers[field] = std::max<std::int64_t>(draft.integers[field], 1);
  } else if (one_in(2)) {
    change_block(draft);
  } else {
    change_grid(draft);
  }
}

void Mutator::shrink(const Sources& blamed, Draft& draft) {
  auto sizes = with_roles(free_fields(blamed), {RoleKind::size, RoleKind::offset, RoleKind::plain,
                                                RoleKind::end_pointer});
  std::ranges::stable_sort(sizes, std::greater(),
                           [&](std::size_t field) { return draft.integers[field]; });
  sizes.resize(std::min(sizes.size(), 1 + below(3)));
  for (const auto field : sizes) {
    auto& integer = draft.integers[field];
    const auto multiple = integer % 8 == 0 && integer > 16 ? 8 : 1;
    integer = std::max<std::int64_t>(integer / pick<std::int64_t>({2, 4, 8, 64}) / multiple, 1) *
              multiple;
  }
  if (blamed.meets(Sources::data())) {
    draft.own_contents.clear();
    draft.contents = {one_in(4) ? IntegerOrder::ascending : IntegerOrder::shuffled, 0,
                      pick<std::int64_t>({1, 3, 7})};
    draft.ends_lists = one_in(2);
  }
  draft.stride_ratio = std::max<std::int64_t>(draft.stride_ratio / 2, 3) | 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!space_.shapes.has_fixed_grid_axis[axis] && one_in(2)) {
      draft.grid[axis] = std::min<std::uint32_t>(draft.grid[axis], axis == 0 ? 2 : 1);
    }
  }
}

// For shared memory that is too small or partly unwritten, and for lanes that a collective misses.
void Mutator::fit_block(const Sources& blamed, Draft& draft) {
  const auto sizes =
      with_roles(free_fields(blamed), {RoleKind::size, RoleKind::offset, RoleKind::plain});
  if (sizes.empty() || one_in(3)) {
    change_block(draft);
    return;
  }
  const std::int64_t row = draft.block[0];
  for (const auto field : some_of(sizes)) {
    const auto old = draft.integers[field];
    draft.integers[field] =
        pick<std::int64_t>({row, row, (old + row - 1) / row * row, (old + 31) / 32 * 32,
                            static_cast<std::int64_t>(1 + below(8)), row - 1 > 0 ? row - 1 : 1});
  }
}

// The last branch that was taken, or one of those before it that test an argument.
Condition Mutator::failed_test(const Run& run, const Influences& influences) {
  std::vector<std::size_t> tests{static_cast<std::size_t>(run.last_branch)};
  for (std::size_t block = 0; block < run.blocks.size(); ++block) {
    const auto& sources = influences.conditions[block].sources;
    if (run.blocks[block].visits > 0 && !sources.varies_by_thread() && can_change(sources)) {
      tests.push_back(block);
    }
  }
  return influences.conditions[one_in(2) ? tests[0] : pick(tests)];
}

std::vector<Draft> Mutator::neighbours(const Trial& trial, std::size_t side,
                                       const Finding& finding) {
  const auto& influences = space_.subject.sides[side].influences();
  const auto& shapes = space_.shapes;
  std::vector<Draft> drafts;
  for (const auto& block : shapes.blocks) {
    drafts.push_back(first_draft(space_, block));
    drafts.push_back(trial.draft);
    drafts.back().block = block;
  }
  for (const auto& cluster : shapes.clusters.sizes) {
    if (cluster != trial.draft.cluster) {
      drafts.push_back(trial.draft);
      drafts.back().cluster = cluster;
    }
  }
  if (std::ranges::any_of(trial.launch.maps, &LaunchMap::is_guess)) {
    drafts.push_back(trial.draft);
    drafts.back().has_least_stores = true;
  }
  for (std::size_t axis = 1; axis < 3; ++axis) {
    drafts.push_back(trial.draft);
    drafts.back().grid[axis] = shapes.has_fixed_grid_axis[axis] ? shapes.grid[axis] : 1;
  }
  // With the indices in memory all different, and with only the first axis of the grid.
  drafts.push_back(drafts.back());
  drafts.back().grid[1] = shapes.has_fixed_grid_axis[1] ? shapes.grid[1] : 1;
  drafts.back().contents.order = IntegerOrder::ascending;
  drafts.back().own_contents.clear();
  auto fields = free_fields(addresses_of(finding, influences));
  for (const auto field : free_fields(sources_of_branches(trial.run(side), influences))) {
    add_unique(fields, field);
  }
  // An offset may part two arrays that share one pointer.
  for (const auto field : with_roles(fields, {RoleKind::offset})) {
    drafts.push_back(first_draft(space_, shapes.blocks[0]));
    drafts.back().integers[field] = 1 << 22;
  }
  const auto threads = static_cast<std::int64_t>(
      std::min<std::uint64_t>(volume(trial.draft.block) * trial.draft.grid[0], 1 << 16));
  for (const std::int64_t value : {std::int64_t{2}, threads, std::int64_t{trial.draft.block[0]},
                                   std::int64_t{1}, 16 * threads}) {
    for (const auto field : with_roles(
             fields, {RoleKind::size, RoleKind::offset, RoleKind::plain, RoleKind::stride})) {
      drafts.push_back(trial.draft);
      drafts.back().integers[field] = value;
    }
  }
  return drafts;
}

// `blamed` is what the finding's addresses depend on, and `branches` what the run's branches do.
void Mutator::mend(const Trial& trial, const Finding& finding, const Sources& blamed,
                   const Sources& branches, Draft& draft) {
  const bool may_blame_cluster =
      space_.shapes.clusters.is_guess && (finding.cause == Cause::cluster_rank || one_in(2));
  if (may_blame_cluster && change_cluster(draft)) {
    return;
  }
  if (finding.rule == Rule::misaligned) {
    align(blamed, draft);
  } else if (finding.cause == Cause::between_warps && is_in(one_warp, space_.shapes.blocks) &&
             draft.block != one_warp && one_in(3)) {
    draft.block = one_warp;
  } else if (finding.rule == Rule::data_race) {
    separate(trial, one_in(4) ? blamed | branches : blamed, draft);
  } else if (finding.cause == Cause::endless_wait &&
             !space_.subject.lead().influences().arrival_counts.empty() && !one_in(4)) {
    change_block(draft);
  } else if (finding.cause == Cause::endless_wait) {
    change_data(trial, {}, draft);
  } else if (finding.cause == Cause::null_pointer) {
    draft.ends_lists = false;
    for (const auto field : with_roles(free_fields(Sources::all()), {RoleKind::pointer})) {
      draft.integers[field] = 1;
    }
  } else if (finding.rule == Rule::out_of_bounds && (finding.cause != Cause::shared || one_in(2))) {
    shrink(one_in(2) ? blamed | branches : blamed, draft);
  } else {
    fit_block(blamed | branches, draft);
  }
}

Draft Mutator::repair(const Trial& trial, std::size_t side, const std::vector<Finding>& allowed) {
  const auto& run = trial.run(side);
  const auto& influences = space_.subject.sides[side].influences();
  const auto* const finding = main_finding(run, allowed);
  const auto blamed = finding != nullptr ? addresses_of(*finding, influences) : Sources{};
  const auto branches = sources_of_branches(run, influences);
  auto draft = trial.draft;
  if (run.ending == Ending::aborted && run.last_branch != no_block) {
    return vary(trial, failed_test(run, influences));
  }
  if (run.ending == Ending::out_of_steps ||
      (finding != nullptr && finding->cause == Cause::runaway_loop)) {
    shrink(sources_of_loops(run, influences), draft);
  } else if (finding == nullptr || one_in(5)) {
    const auto line = run.zero_division_line;
    return vary(trial, {line ? sources_on_line(influences.divisors, *line) : blamed | branches});
  } else {
    mend(trial, *finding, blamed, branches, draft);
  }
  return draft;
}

}  // namespace twinptx::launches
