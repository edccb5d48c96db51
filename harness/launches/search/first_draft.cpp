#include <cmath>
#include <set>

#include "launches/search/draft.h"

namespace twinptx::launches {
namespace {

std::int64_t round_down(std::int64_t value, std::int64_t multiple) {
  return std::max(value / multiple, std::int64_t{1}) * multiple;
}

std::vector<std::size_t> sizes_in(const SearchSpace& space, const Sources& guard) {
  std::vector<std::size_t> sizes;
  for (std::size_t field = 0; field < space.roles.size(); ++field) {
    if (space.roles[field].kind == RoleKind::size && guard.meets(Sources::field(field))) {
      sizes.push_back(field);
    }
  }
  return sizes;
}

class FirstDrafter {
 public:
  FirstDrafter(const SearchSpace& space, const LaunchShape& block)
      : space_(space),
        uses_(space.subject.lead().influences().fields),
        draft_{space.shapes.grid, block, std::vector<std::int64_t>(space.fields().size()),
               std::vector<double>(space.fields().size())} {}

  Draft run() && {
    const bool is_large = volume(draft_.block) * volume(draft_.grid) > 2048;
    if (is_large && !space_.shapes.has_fixed_grid_axis[0]) {
      draft_.grid[0] = 2;
    }
    draft_.cluster = space_.shapes.clusters.sizes[0];
    draft_.grid =
        in_whole_clusters(grid_for_stated_sizes(space_, draft_.grid, draft_.block), draft_.cluster);
    // The guards choose first.
    for (const bool is_guard : {true, false}) {
      for (std::size_t field = 0; field < uses_.size(); ++field) {
        if (uses_[field].guarded.varies_by_thread() == is_guard) {
          choose(field);
        }
      }
    }
    const auto is_raw = [](const Field& field) {
      return field.kind == DeclaredKind::pointer && field.element_bytes <= 1;
    };
    // Such strides may count bytes.
    draft_.has_dense_rows = std::ranges::any_of(space_.fields(), is_raw);
    draft_.stride_room = draft_.has_dense_rows ? 8 : 1;
    return std::move(draft_);
  }

 private:
  // The nearest multiple that no other field has, below `wanted` if there is one.
  std::int64_t distinct(std::int64_t wanted, std::int64_t multiple) {
    auto value = round_down(wanted, multiple);
    while (taken_.contains(value) && value - multiple > 1) {
      value -= multiple;
    }
    while (!taken_.insert(value).second) {
      value += multiple;
    }
    return value;
  }

  std::int64_t size_for(std::size_t field) {
    const auto& guard = uses_[field].guarded;
    const auto sizes = sizes_in(space_, guard);
    const auto extent = extent_of(guard, draft_.grid, draft_.block);
    // The last of several sizes is most often that of a row.
    const bool is_innermost = sizes.empty() || sizes.back() == field;
    const bool is_of_threads = guard.meets(Sources::threads()) && !guard.meets(Sources::warp());
    const auto multiple =
        is_innermost && is_of_threads ? std::max<std::int64_t>(space_.alignment(), 2) : 1;
    if (uses_[field].is_dividend && !uses_[field].is_divisor &&
        (sizes.size() > 1 || !is_of_threads)) {
      return distinct(draft_.block[0] > 1 ? 3 * draft_.block[0] : 96, space_.alignment());
    }
    if (!guard.varies_by_thread()) {
      return distinct(9, 1);
    }
    if (sizes.size() > 1) {
      const auto root =
          std::pow(static_cast<double>(extent), 1.0 / static_cast<double>(sizes.size()));
      return distinct(std::max<std::int64_t>(std::llround(root), 2), multiple);
    }
    // A loop in steps of the block's size goes round again, but not for all threads.
    if (!guard.meets(Sources::blocks())) {
      return distinct(extent + extent / 4 + 1, multiple);
    }
    const auto elements = std::max<std::int64_t>(multiple / 2, 1);
    return distinct(std::max<std::int64_t>((extent - extent / 16 - 1) * elements, 2), multiple);
  }

  void choose(std::size_t field) {
    auto& integer = draft_.integers[field];
    switch (space_.roles[field].kind) {
      case RoleKind::pointer:
      case RoleKind::reciprocal:
        integer = 1;
        break;
      case RoleKind::real:
        draft_.reals[field] = static_cast<double>(30 + (reals_++ * 17) % 67) / 100;
        break;
      case RoleKind::size:
      case RoleKind::end_pointer:
        integer = size_for(field);
        break;
      case RoleKind::shift:
        integer = 1 + shifts_++ % 3;
        break;
      case RoleKind::offset:
        integer = distinct(16, std::max<std::int64_t>(space_.alignment(), 2));
        break;
      case RoleKind::plain:
        integer = space_.fields()[field].is_read ? distinct(11, 1) : 1;
        break;
      default:
        break;
    }
  }

  const SearchSpace& space_;
  const std::vector<FieldUse>& uses_;
  Draft draft_;
  std::set<std::int64_t> taken_{1};
  std::int64_t reals_ = 0;
  std::int64_t shifts_ = 0;
};

}  // namespace

std::int64_t extent_of(const Sources& guard, const LaunchShape& grid, const LaunchShape& block) {
  std::int64_t extent = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    extent *= guard.meets(Sources::thread(axis)) ? block[axis] : 1;
    extent *= guard.meets(Sources::block(axis)) ? grid[axis] : 1;
    extent = std::min(extent, std::int64_t{1} << 42);  // a stated grid may be huge
  }
  return guard.meets(Sources::warp()) ? std::max<std::int64_t>(extent / 32, 1) : extent;
}

LaunchShape grid_for_stated_sizes(const SearchSpace& space, LaunchShape grid,
                                  const LaunchShape& block) {
  for (const auto& use : space.subject.lead().influences().fields) {
    long double size = 1;
    for (const auto factor : sizes_in(space, use.guarded)) {
      const auto& range = space.constraints.fields[factor].range;
      size *= range && range->least == range->most ? range->least : 0;
    }
    for (std::size_t axis = 0; axis < 3 && size > 1; ++axis) {
      if (use.guarded.meets(Sources::block(axis)) && !space.shapes.has_fixed_grid_axis[axis]) {
        grid[axis] = 1;
        const long double most = axis == 0 ? 0x7fff'ffff : 0xffff;
        const auto blocks = std::ceil(size / extent_of(use.guarded, grid, block));
        grid[axis] = static_cast<std::uint32_t>(std::min(blocks, most));
        break;
      }
    }
  }
  return grid;
}

Draft first_draft(const SearchSpace& space, const LaunchShape& block) {
  return FirstDrafter(space, block).run();
}

}  // namespace twinptx::launches
