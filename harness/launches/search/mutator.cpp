#include "launches/search/mutator.h"

#include <cmath>

namespace twinptx::launches {
namespace {

constexpr std::int64_t largest_size = 1 << 18;
// Compilers divide 64-bit values by another way once one of them is past this.
constexpr std::int64_t past_32_bits = std::int64_t{1} << 32;

bool is_ordinary(std::int64_t constant) { return std::abs(constant + 1) <= largest_size; }

}  // namespace

Mutator::Fields Mutator::free_fields(const Sources& sources) const {
  Fields fields;
  for (std::size_t at = 0; at < space_.roles.size(); ++at) {
    const auto& constraint = space_.constraints.fields[at];
    const auto& role = space_.roles[at];
    const bool is_fixed = (constraint.range && constraint.range->least == constraint.range->most) ||
                          constraint.alias || constraint.is_null || constraint.is_needed;
    const bool may_be_null = space_.subject.lead().influences().fields[at].is_tested_for_zero;
    if (sources.meets(Sources::field(at)) && !is_fixed && role.kind != RoleKind::reciprocal &&
        (role.kind != RoleKind::pointer || may_be_null)) {
      add_unique(fields, role.kind == RoleKind::power ? role.partner : at);
    }
  }
  return fields;
}

Mutator::Fields Mutator::with_roles(Fields fields, std::initializer_list<RoleKind> kinds) const {
  std::erase_if(fields, [&](std::size_t field) { return !is_in(space_.roles[field].kind, kinds); });
  return fields;
}

// Mostly one, and at times all.
Mutator::Fields Mutator::some_of(Fields fields) {
  const auto count = std::min(pick<std::size_t>({1, 1, 1, 2, 2, fields.size()}), fields.size());
  for (std::size_t at = 0; at < count; ++at) {
    std::swap(fields[at], fields[at + below(fields.size() - at)]);
  }
  fields.resize(count);
  return fields;
}

bool Mutator::can_change(const Sources& sources) const {
  const auto& shapes = space_.shapes;
  const bool has_other_blocks = shapes.blocks.size() > 1;
  const bool has_other_grids =
      is_in(false, shapes.has_fixed_grid_axis) || shapes.clusters.sizes.size() > 1;
  return !free_fields(sources).empty() || sources.meets(Sources::data()) ||
         (has_other_blocks && sources.meets(Sources::threads() | Sources::block_size())) ||
         (has_other_grids && sources.meets(Sources::blocks() | Sources::grid_size()));
}

std::int64_t Mutator::size_of_launch(const Draft& draft) {
  const auto threads = static_cast<std::int64_t>(volume(draft.block));
  const std::int64_t row = draft.block[0];
  const std::int64_t blocks = draft.grid[0];
  const std::int64_t column = std::int64_t{draft.block[1]} * draft.grid[1];
  const auto size = pick<std::int64_t>({row, row, threads, row * blocks, row * blocks, blocks,
                                        column, std::max<std::int64_t>(threads / 32, 1) * blocks});
  return pick<std::int64_t>(
      {size, size, size, size - 1, size / 2, 2 * size, 4 * size + size / 2, 9 * size + 3});
}

std::int64_t Mutator::near_constant(const Draft& draft, const Condition& condition) {
  // The nearest to the branch are the likeliest.
  const auto count = condition.integers.size();
  auto constant = condition.integers[std::min(below(count), below(count))];
  // The largest is what a size is divided by, or is to be a multiple of.
  if (one_in(2)) {
    constant = std::ranges::max(condition.integers, {}, [](std::int64_t each) {
      return is_ordinary(each) ? std::abs(each) : 0;
    });
  }
  if (!is_ordinary(constant)) {
    return constant == -past_32_bits ? past_32_bits + 16 * static_cast<std::int64_t>(below(64))
                                     : constant;
  }
  const auto size = std::abs(constant);
  return pick<std::int64_t>({constant, constant, size + 1, size - 1, 2 * size, 2 * size + 1,
                             4 * size + 3, 5 * size, (size + 1) * draft.block[0],
                             (size + 2) * size_of_launch(draft) % largest_size});
}

std::int64_t Mutator::other_size(const Draft& draft, std::size_t field,
                                 const Condition& condition) {
  const auto old = std::min(draft.integers[field], largest_size);
  const auto sizes = with_roles(free_fields(condition.sources), {RoleKind::size, RoleKind::offset});
  const auto small = static_cast<std::int64_t>(1 + below(9));
  std::vector<std::int64_t> choices{
      small, size_of_launch(draft), size_of_launch(draft),
      pick<std::int64_t>({old / 2, old / 4, old / 16, old - 1}),
      pick<std::int64_t>({2 * old, 4 * old, 8 * old, 32 * old, old + 1})};
  if (sizes.size() > 1) {
    choices.push_back(std::min(draft.integers[pick(sizes)], largest_size) *
                      pick<std::int64_t>({1, 1, 2, 4, 8}));
  }
  if (!condition.integers.empty()) {
    append(choices, {near_constant(draft, condition), near_constant(draft, condition),
                     near_constant(draft, condition)});
  }
  auto value = pick(choices);
  const auto is_huge = [](std::int64_t each) { return each >= past_32_bits; };
  // The product of two such would overflow.
  if (is_huge(value) && space_.fields()[field].place.bytes == 8 &&
      std::ranges::none_of(draft.integers, is_huge)) {
    return value;
  }
  value = std::clamp<std::int64_t>(value, 1, largest_size);
  // What was a multiple of a power of two may have to stay one.
  const auto multiple = std::min<std::int64_t>(old & -old, pick<std::int64_t>({1, 8, 8, 32}));
  return multiple > 1 ? (value + multiple - 1) / multiple * multiple : value;
}

double Mutator::other_real(double old, const Condition& condition) {
  std::vector<double> choices{0, 1, -old, 16 * old, 2.5, 0.75};
  for (const auto constant : condition.reals) {
    if (std::fabs(constant) < 1e6 && (constant == 0 || std::fabs(constant) > 1e-6)) {
      append(choices, {constant, constant, 2 * constant + 0.5});
    }
  }
  const auto value = pick(choices);
  return std::fabs(value) < 1e6 ? value : 0.5;
}

void Mutator::change_field(const Trial& trial, std::size_t field, const Condition& condition,
                           Draft& draft) {
  auto& integer = draft.integers[field];
  switch (space_.roles[field].kind) {
    case RoleKind::pointer:
    case RoleKind::flag:
      integer = integer == 0 ? 1 : 0;
      break;
    case RoleKind::real:
      draft.reals[field] = other_real(draft.reals[field], condition);
      break;
    case RoleKind::shift:
      integer = static_cast<std::int64_t>(below(6));
      break;
    case RoleKind::stride:
      integer = pick<std::int64_t>({1, zero_stride, 16 * other_size(draft, field, condition),
                                    4 * trial.launch.arguments[field].integer % largest_size});
      break;
    case RoleKind::plain:
    case RoleKind::offset:
      integer = one_in(3) ? 0 : other_size(draft, field, condition);
      if (!condition.integers.empty() && one_in(2)) {
        const auto constant = pick(condition.integers);
        integer = is_ordinary(constant) || space_.roles[field].kind == RoleKind::plain ? constant
                                                                                       : integer;
      }
      break;
    default:
      integer = other_size(draft, field, condition);
  }
}

void Mutator::change_block(Draft& draft) {
  const auto& shapes = space_.shapes;
  const auto count = shapes.blocks.size();
  const auto axis = below(3);
  auto block = draft.block;
  if (!shapes.has_fixed_blocks && volume(block) > block[0] && shapes.thread_axes[axis] &&
      one_in(2)) {
    block[axis] = pick<std::uint32_t>({1, 1, 2, 4, 8, 32});
  } else {
    block = shapes.blocks[std::min(below(count), below(count + count / 2))];
  }
  const bool has_whole_warp = volume(block) >= 32 || is_in(block, shapes.blocks);
  if (volume(block) <= shapes.most_threads && has_whole_warp) {
    draft.block = block;
  }
}

bool Mutator::change_cluster(Draft& draft) {
  auto others = space_.shapes.clusters.sizes;
  std::erase(others, draft.cluster);
  if (others.empty()) {
    return false;
  }
  draft.cluster = others[std::min(below(others.size()), below(others.size()))];
  return true;
}

void Mutator::change_grid(Draft& draft) {
  if (space_.shapes.clusters.is_guess && one_in(2) && change_cluster(draft)) {
    return;
  }
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!space_.shapes.has_fixed_grid_axis[axis]) {
      axes.push_back(axis);
    }
  }
  if (!axes.empty()) {
    const auto axis = pick(axes);
    draft.grid[axis] =
        axis == 0 ? pick<std::uint32_t>({1, 2, 2, 4, 5, 9}) : pick<std::uint32_t>({1, 1, 3, 5});
  }
}

void Mutator::change_data(const Trial& trial, const Condition& condition, Draft& draft) {
  const auto& regions = trial.launch.regions;
  const auto* const region =
      regions.empty() || one_in(2) ? nullptr : &regions[below(regions.size())];
  auto contents = region != nullptr ? region->contents : draft.contents;
  const auto real = std::max(std::fabs(other_real(4, condition)), 1.0);
  const auto integer =
      condition.integers.empty() ? 7 : std::abs(pick(condition.integers) % largest_size) + 1;
  const auto way = below(6);
  if (way == 0 && region != nullptr) {
    contents = zero_contents;
  } else if (way == 1) {
    contents = {IntegerOrder::ascending};
  } else {
    contents = {IntegerOrder::shuffled, 0,
                pick<std::int64_t>({1, 3, 15, 1023, integer, 2 * integer}), -real, real};
    contents.least = way == 2 && region != nullptr ? -contents.most : 0;
  }
  draft.ends_lists = one_in(4) ? !draft.ends_lists : draft.ends_lists;
  (region != nullptr ? draft.own_contents[region->name] : draft.contents) = contents;
}

// For a condition that takes several things at once, such as an index between two bounds.
void Mutator::scatter(const Sources& sources, Draft& draft) {
  for (const auto field :
       with_roles(free_fields(sources), {RoleKind::size, RoleKind::offset, RoleKind::plain})) {
    auto& integer = draft.integers[field];
    const auto& use = space_.subject.lead().influences().fields[field];
    const std::int64_t least = use.is_divisor || use.is_factor ? 1 : 0;
    const auto large = std::min<std::int64_t>(
        8 * pick<std::int64_t>({2, 8, 8, 33}) + 8 * static_cast<std::int64_t>(field), largest_size);
    integer = pick<std::int64_t>({integer, integer, least, least + 2, large, large});
  }
}

// For a loop that runs further in each block than in the one before, as over a triangle.
void Mutator::scale_up(const Sources& sources, Draft& draft) {
  constexpr std::uint32_t most_warps = 2048;
  const auto factor = pick<std::uint32_t>({4, 16, 32});
  for (const auto field : with_roles(free_fields(sources), {RoleKind::size})) {
    if (!one_in(3)) {
      draft.integers[field] =
          std::min(std::min(draft.integers[field], largest_size) * factor, largest_size / 64);
    }
  }
  const auto warps = (volume(draft.block) + 31) / 32;
  if (!space_.shapes.has_fixed_grid_axis[0]) {
    draft.grid[0] = static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(std::uint64_t{draft.grid[0]} * factor, 1, most_warps / warps));
  }
  for (std::size_t axis = 1; axis < 3; ++axis) {
    draft.grid[axis] = space_.shapes.has_fixed_grid_axis[axis] ? draft.grid[axis] : 1;
  }
}

void Mutator::lengthen(const Sources& sources, const std::vector<std::int64_t>& factors,
                       Draft& draft) {
  const auto sizes = with_roles(free_fields(sources), {RoleKind::size, RoleKind::end_pointer});
  for (const auto field : some_of(sizes)) {
    const auto larger = std::min(draft.integers[field], largest_size) * pick(factors);
    draft.integers[field] = std::min(larger, largest_size);
  }
}

Draft Mutator::vary_boldly(const Trial& trial, const Condition& condition) {
  auto draft = trial.draft;
  const auto& sources = condition.sources;
  if (sources.meets(Sources::block(0)) && one_in(5)) {
    scale_up(sources, draft);
  } else if (sources.meets(Sources::grid_size() | Sources::block_size()) && one_in(4)) {
    lengthen(sources, {16, 32}, draft);  // for a loop that takes many elements a thread at once
  } else if (free_fields(sources).size() > 1 && one_in(2)) {
    scatter(one_in(3) ? Sources::all() : sources, draft);
  } else {
    return vary(trial, condition);
  }
  return draft;
}

Draft Mutator::vary(const Trial& trial, const Condition& condition) {
  auto draft = trial.draft;
  const auto& sources = condition.sources;
  const auto fields = free_fields(sources);
  // Blocks that the condition does not tell apart only cost time.
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (!sources.meets(Sources::block(axis) | Sources::grid_size()) &&
        !space_.shapes.has_fixed_grid_axis[axis]) {
      draft.grid[axis] = std::min<std::uint32_t>(draft.grid[axis], axis == 0 ? 2 : 1);
    }
  }
  const auto odds = fields.empty() ? 1 : 5;
  bool has_changed = false;
  if (sources.meets(Sources::data()) && one_in(fields.empty() ? 1 : 3)) {
    change_data(trial, condition, draft);
    has_changed = true;
  }
  if (sources.meets(Sources::threads() | Sources::block_size()) &&
      one_in(odds + (has_changed ? 3 : 0))) {
    change_block(draft);
  }
  if (sources.meets(Sources::blocks() | Sources::grid_size()) && one_in(odds + 1)) {
    change_grid(draft);
  }
  if (!has_changed || one_in(2)) {
    for (const auto field : some_of(fields)) {
      change_field(trial, field, condition, draft);
    }
  }
  return draft;
}

Draft Mutator::widen(const Trial& trial, const Sources& sources) {
  auto draft = trial.draft;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    draft.grid[axis] =
        one_in(2) ? std::max(draft.grid[axis], space_.shapes.grid[axis]) : draft.grid[axis];
  }
  if (one_in(3)) {
    change_block(draft);
  }
  lengthen(sources, {2, 4, 4, 8, 16, 32}, draft);
  return draft;
}

}  // namespace twinptx::launches
