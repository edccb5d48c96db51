// The part of the Mutator that knows what tends to cure each kind of trouble.
#include "launches/search/mutator.h"

namespace twinptx::launches {
namespace {

Sources sources_on_line(const std::map<int, Sources>& by_line, int line) {
  const auto found = by_line.find(line);
  return found == by_line.end() ? Sources::all() : found->second;
}

// The worst, and of those the first.
const Finding* main_finding(const Run& run) {
  const auto worst = std::ranges::max_element(run.findings, {}, &Finding::severity);
  return worst == run.findings.end() ? nullptr : &*worst;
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
  auto fields = with_roles(free_fields(blamed), {RoleKind::size, RoleKind::offset, RoleKind::stride, RoleKind::plain});
  std::erase_if(fields, [&](std::size_t field) { return draft.integers[field] % multiple == 0; });
  for (const auto field : one_in(2) ? fields : some_of(fields)) {
    auto& integer = draft.integers[field];
    integer = std::max<std::int64_t>(integer + multiple - 1, 0) / multiple * multiple;
  }
  // As when a row is a size divided by a number of heads.
  for (const auto field : with_roles(free_fields(blamed), {RoleKind::size})) {
    if (space_.subject.lead().influences().fields[field].is_dividend && one_in(2)) {
      auto divisors = with_roles(free_fields(blamed), {RoleKind::size});
      draft.integers[field] = multiple * std::min<std::int64_t>(draft.integers[pick(divisors)], 64) * pick<std::int64_t>({1, 2, 4});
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
    draft.stride_ratio = pick<std::int64_t>({9, 17, 33, 65});
    draft.stride_room = pick<std::int64_t>({draft.stride_room, 2, 4, 16});
  } else if (const auto numbers = with_roles(fields, {RoleKind::size, RoleKind::offset, RoleKind::plain}); !numbers.empty() && !one_in(3)) {
    const auto field = pick(numbers);
    const auto other = std::min<std::int64_t>(trial.launch.arguments[pick(numbers)].integer, 1 << 12);
    const auto threads = static_cast<std::int64_t>(std::min<std::uint64_t>(volume(draft.block) * draft.grid[0], 1 << 16));
    draft.integers[field] = pick<std::int64_t>({threads, threads, other * 8, other * 64, std::int64_t{draft.block[0]}, size_of_launch(draft)});
    draft.integers[field] = std::max<std::int64_t>(draft.integers[field], 1);
  } else if (one_in(2)) {
    change_block(draft);
  } else {
    change_grid(draft);
  }
}

void Mutator::shrink(const Sources& blamed, Draft& draft) {
  auto sizes = with_roles(free_fields(blamed), {RoleKind::size, RoleKind::offset, RoleKind::plain, RoleKind::end_pointer});
  std::ranges::stable_sort(sizes, std::greater(), [&](std::size_t field) { return draft.integers[field]; });
  sizes.resize(std::min(sizes.size(), 1 + below(3)));
  for (const auto field : sizes) {
    auto& integer = draft.integers[field];
    const auto multiple = integer % 8 == 0 && integer > 16 ? 8 : 1;
    integer = std::max<std::int64_t>(integer / pick<std::int64_t>({2, 4, 8, 64}) / multiple, 1) * multiple;
  }
  if (blamed.meets(Sources::data())) {
    draft.own_contents.clear();
    draft.contents = {one_in(4) ? IntegerOrder::ascending : IntegerOrder::shuffled, 0, pick<std::int64_t>({1, 3, 7})};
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
  const auto sizes = with_roles(free_fields(blamed), {RoleKind::size, RoleKind::offset, RoleKind::plain});
  if (sizes.empty() || one_in(3)) {
    change_block(draft);
    return;
  }
  const std::int64_t row = draft.block[0];
  for (const auto field : some_of(sizes)) {
    const auto old = draft.integers[field];
    draft.integers[field] = pick<std::int64_t>({row, row, (old + row - 1) / row * row, (old + 31) / 32 * 32,
                                                static_cast<std::int64_t>(1 + below(8)), row - 1 > 0 ? row - 1 : 1});
  }
}

Draft Mutator::repair(const Trial& trial, std::size_t side) {
  const auto& run = trial.run(side);
  const auto& influences = space_.subject.sides[side].influences();
  const auto* const finding = main_finding(run);
  const auto blamed = finding != nullptr ? addresses_of(*finding, influences) : Sources{};
  const auto branches = sources_of_branches(run, influences);
  auto draft = trial.draft;
  if (run.ending == Ending::aborted && run.last_branch != no_block) {
    return vary(trial, influences.conditions[run.last_branch]);
  }
  if (run.ending == Ending::out_of_steps || (finding != nullptr && finding->cause == Cause::runaway_loop)) {
    shrink(sources_of_loops(run, influences), draft);
  } else if (finding == nullptr || one_in(5)) {
    const auto line = run.zero_division_line;
    return vary(trial, {line ? sources_on_line(influences.divisors, *line) : blamed | branches});
  } else if (finding->rule == Rule::misaligned) {
    align(blamed, draft);
  } else if (finding->rule == Rule::data_race) {
    separate(trial, one_in(4) ? blamed | branches : blamed, draft);
  } else if (finding->cause == Cause::endless_wait) {
    change_data(trial, {}, draft);
  } else if (finding->cause == Cause::null_pointer) {
    draft.ends_lists = false;
    for (const auto field : with_roles(free_fields(Sources::all()), {RoleKind::pointer})) {
      draft.integers[field] = 1;
    }
  } else if (finding->rule == Rule::out_of_bounds && (finding->cause != Cause::shared || one_in(2))) {
    shrink(one_in(2) ? blamed | branches : blamed, draft);
  } else {
    fit_block(blamed | branches, draft);
  }
  return draft;
}

}  // namespace twinptx::launches
