#include "launches/search/shapes.h"

#include <cmath>

#include "support/error.h"

namespace twinptx::launches {
namespace {

constexpr std::uint32_t warp_threads = 32;
constexpr std::uint32_t warpgroup_threads = 128;
constexpr std::uint32_t largest_block = 1024;
constexpr std::uint32_t largest_block_depth = 64;

using Blocks = std::vector<LaunchShape>;

bool is_whole(const LaunchShape& shape) { return volume(shape) > 0; }

// Empty unless each launch in the source has a constant one.
Blocks constant_blocks(const KernelCode& code, const std::vector<LaunchSite>& sites) {
  if (const auto required = directive_shape(code, ".reqntid")) {
    return {*required};
  }
  Blocks blocks;
  for (const auto& site : sites) {
    if (!is_whole(site.block)) {
      return {};
    }
    add_unique(blocks, site.block);
  }
  return blocks;
}

// Code that reads all three axes mostly just numbers its threads, as cooperative groups do.
Blocks blocks_of(std::uint32_t threads, const Axes& axes) {
  const auto rows = std::max(threads / warp_threads, 1U);
  const auto side = static_cast<std::uint32_t>(std::lround(std::sqrt(threads)));
  if (axes[0] && axes[1] && axes[2]) {
    return {{threads, 1, 1}, {warp_threads, rows, 1}, {8, 4, rows}};
  }
  if (axes[0] && axes[1] && side * side == threads && side >= 8) {
    return {{side, side, 1}, {warp_threads, rows, 1}};
  }
  if (axes[0] && axes[1]) {
    return {{std::min(threads, warp_threads), rows, 1}};
  }
  if (axes[0] && axes[2]) {
    return {{std::min(threads, warp_threads), 1, rows}};
  }
  if (axes[1] && axes[2]) {
    return {{1, std::min(threads, warp_threads), rows}};
  }
  return {{axes[1] || axes[2] ? 1 : threads, axes[1] ? threads : 1, axes[2] ? threads : 1}};
}

LaunchShape completed(LaunchShape block, const Axes& axes) {
  for (std::size_t axis = 0; axis < block.size(); ++axis) {
    if (block[axis] == 0) {
      const bool is_only_axis = axis == 0 && block[1] <= 1 && !axes[1];
      const std::uint32_t usual = axis == 0 ? warp_threads : 4 / axis;
      block[axis] = axes[axis] ? usual * (is_only_axis ? 4 : 1) : 1;
    }
  }
  return block;
}

// An array of one word a thread, or a tile, whose rows may have one word of padding.
void add_array_blocks(const ptx::Variable& array, const Axes& axes, Blocks& blocks) {
  for (const std::int64_t element_bytes :
       {std::max<std::int64_t>(array.alignment, 1), std::int64_t{4}}) {
    const auto count = static_cast<std::uint32_t>(array.bytes / element_bytes);
    for (const std::uint32_t side : {32, 16, 8}) {
      if (axes[0] && axes[1] && (count == side * side || count == side * (side + 1))) {
        append(blocks, Blocks{{side, side, 1}, {side, 8, 1}});
      }
    }
    // One with 32 elements most often has one for each warp. A few more are a halo.
    const auto threads = count - count % warp_threads;
    if (threads > warp_threads && threads <= largest_block) {
      append(blocks, blocks_of(threads, axes));
    }
  }
}

// "reduce<256, float>" gives 256.
std::vector<std::uint32_t> template_sizes(std::string_view name) {
  std::vector<std::uint32_t> sizes;
  for (const auto part : split(after(name, "<"), ',')) {
    const auto size = leading_integer<std::uint32_t>(trim(part)).value_or(0);
    if (size >= warp_threads && size <= largest_block && size % warp_threads == 0) {
      sizes.insert(sizes.begin(), size);
    }
  }
  return sizes;
}

// An mbarrier counts all threads, or those that consume what one more warp or warpgroup produces.
Blocks blocks_for_arrivals(const Side& side) {
  Blocks blocks;
  for (const auto count : side.influences().arrival_counts) {
    if (count % warp_threads == 0) {
      append(
          blocks,
          Blocks{{count, 1, 1}, {count + warp_threads, 1, 1}, {count + warpgroup_threads, 1, 1}});
    }
  }
  for (std::uint32_t groups = 1; groups <= 3 && side.code().needs_warpgroups; ++groups) {
    blocks.push_back({groups * warpgroup_threads, 1, 1});
  }
  return blocks;
}

// `guess` is the number of threads to try first where nothing points to one.
Blocks likely_blocks(const Subject& subject, const Axes& axes, std::uint32_t guess) {
  const auto& lead = subject.lead();
  Blocks blocks;
  for (const auto& site : subject.sites) {
    if (site.block[0] != 0) {
      blocks.push_back(completed(site.block, axes));
    }
  }
  const auto arguments = template_sizes(subject.name);
  std::ranges::stable_partition(
      blocks, [&](const LaunchShape& block) { return is_in(volume(block), arguments); });
  if (axes == Axes{} && !lead.code().needs_warpgroups) {
    blocks.push_back({1, 1, 1});
    return blocks;
  }
  if (const auto bound = directive_shape(lead.code(), ".maxntid")) {
    append(blocks, (*bound)[1] > 1 ? Blocks{*bound} : blocks_of((*bound)[0], axes));
  }
  append(blocks, blocks_for_arrivals(lead));
  const auto& strides = lead.influences().block_sizes;
  for (const auto size : arguments) {
    if (is_in(size, strides)) {
      append(blocks, blocks_of(size, axes));
    }
  }
  for (const auto* array : lead.code().shared_arrays) {
    add_array_blocks(*array, axes, blocks);
  }
  std::vector<std::uint32_t> sizes(strides.begin(),
                                   strides.begin() + std::min<std::size_t>(strides.size(), 1));
  sizes.push_back(guess);
  append(sizes, arguments);
  append(sizes, {32, 256, 128, 64, 1024, 512});
  for (const auto size : sizes) {
    append(blocks, blocks_of(size, axes));
  }
  return blocks;
}

// A launch bound may leave room for one more warp, which only copies.
void keep_whole_warpgroups(const KernelCode& code, Blocks& blocks) {
  if (!code.needs_warpgroups) {
    return;
  }
  const auto bound = volume(directive_shape(code, ".maxntid").value_or(LaunchShape{}));
  std::erase_if(blocks, [&](const LaunchShape& block) {
    return volume(block) % warpgroup_threads != 0 && volume(block) != bound;
  });
  add_unique(blocks, LaunchShape{warpgroup_threads, 1, 1});
}

void choose_grid(const Subject& subject, Shapes& shapes) {
  constexpr std::uint32_t largest_kept_size = 8;
  const auto& sites = subject.sites;
  for (std::size_t axis = 0; axis < shapes.grid.size(); ++axis) {
    const auto reads = [&](const Side& side) { return side.code().block_axes[axis]; };
    const auto is_like_first = [&](const LaunchSite& site) {
      return site.grid[axis] == sites[0].grid[axis];
    };
    const auto constant =
        !sites.empty() && std::ranges::all_of(sites, is_like_first) ? sites[0].grid[axis] : 0;
    const auto cluster = shapes.clusters.sizes[0][axis];
    shapes.grid[axis] = axis == 0 && cluster == 1 ? 3 : 2 * cluster;
    if (constant != 0 && constant <= largest_kept_size) {
      shapes.grid[axis] = constant;
      shapes.has_fixed_grid_axis[axis] = true;
    } else if (std::ranges::none_of(subject.sides, reads)) {
      shapes.grid[axis] = 1;  // its blocks would all do the same
      shapes.has_fixed_grid_axis[axis] = true;
    }
  }
}

std::uint64_t most_threads_of(const KernelCode& code) {
  return volume(directive_shape(code, ".maxntid").value_or(LaunchShape{largest_block, 1, 1}));
}

}  // namespace

std::optional<LaunchShape> directive_shape(const KernelCode& code, std::string_view name) {
  for (const auto& directive : code.entry().directives) {
    if (directive.name == name) {
      LaunchShape shape{1, 1, 1};
      std::copy_n(directive.values.begin(), std::min(directive.values.size(), shape.size()),
                  shape.begin());
      return shape;
    }
  }
  return std::nullopt;
}

Shapes find_shapes(const Subject& subject, const StatedLaunch& stated) {
  Shapes shapes{.most_threads = largest_block};
  for (const auto& side : subject.sides) {
    shapes.most_threads = std::min(shapes.most_threads, most_threads_of(side.code()));
    for (std::size_t axis = 0; axis < shapes.thread_axes.size(); ++axis) {
      shapes.thread_axes[axis] |= side.code().thread_axes[axis];
    }
  }
  const auto possible = [&](const Blocks& blocks) {
    Blocks kept;
    for (const auto& block : blocks) {
      if (is_whole(block) && volume(block) <= shapes.most_threads &&
          block[2] <= largest_block_depth) {
        add_unique(kept, block);
      }
    }
    return kept;
  };
  shapes.blocks = possible(stated.block ? Blocks{*stated.block}
                                        : constant_blocks(subject.lead().code(), subject.sites));
  shapes.has_fixed_blocks = !shapes.blocks.empty();
  // Each instance of a template may have a launch of its own.
  const auto arguments = template_sizes(subject.name);
  std::ranges::stable_partition(
      shapes.blocks, [&](const LaunchShape& block) { return is_in(volume(block), arguments); });
  if (stated.block && shapes.blocks.empty()) {
    throw Error("its launch bounds allow {} threads in a block, not {}", shapes.most_threads,
                volume(*stated.block));
  }
  if (shapes.blocks.empty()) {
    constexpr std::size_t most_usual_blocks = 3;
    const auto& axes = shapes.thread_axes;
    shapes.blocks = possible(likely_blocks(subject, axes, axes[1] ? 128 : 64));
    shapes.usual_blocks = possible(likely_blocks(subject, axes, 256));
    keep_whole_warpgroups(subject.lead().code(), shapes.blocks);
    keep_whole_warpgroups(subject.lead().code(), shapes.usual_blocks);
    shapes.has_fixed_blocks = subject.lead().code().needs_warpgroups;
    shapes.usual_blocks.resize(std::min(shapes.usual_blocks.size(), most_usual_blocks));
  }
  if (shapes.blocks.empty()) {
    shapes.blocks.push_back({1, 1, 1});
  }
  shapes.clusters = find_clusters(subject, stated);
  choose_grid(subject, shapes);
  if (stated.grid) {
    shapes.grid = *stated.grid;
    shapes.has_fixed_grid_axis.fill(true);
  }
  return shapes;
}

bool takes_same_blocks(const KernelCode& code, const std::vector<LaunchSite>& sites,
                       const KernelCode& other, const std::vector<LaunchSite>& other_sites) {
  const auto ours = constant_blocks(code, sites);
  const auto theirs = constant_blocks(other, other_sites);
  const auto suits_other = [&](const LaunchShape& block) {
    return (theirs.empty() || is_in(block, theirs)) && volume(block) <= most_threads_of(other);
  };
  const auto cluster = directive_shape(code, ".reqnctapercluster");
  const auto other_cluster = directive_shape(other, ".reqnctapercluster");
  return std::ranges::all_of(ours, suits_other) &&
         (!cluster || !other_cluster || cluster == other_cluster);
}

}  // namespace twinptx::launches
