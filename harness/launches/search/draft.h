// A draft is what the search chooses of a launch. The rest follows from it and from what is stated.
#pragma once

#include "launches/search/map_plan.h"
#include "launches/search/roles.h"
#include "launches/search/shapes.h"

namespace twinptx::launches {

// All that is known of a kernel before any launch, and of its memory since.
struct SearchSpace {
  SearchSpace(const Subject& its_subject, const Statement* statement);

  [[nodiscard]] const std::vector<Field>& fields() const { return subject.signature.fields; }
  // Sizes that are multiples of this keep the kernel's vector accesses aligned, or so one may hope.
  [[nodiscard]] std::int64_t alignment() const;
  // Returns whether the launch should be made anew, as its run has shown a better guess.
  bool learn(const KernelLaunch& launch, const Run& run);

  const Subject& subject;
  Constraints constraints;
  Shapes shapes;
  std::vector<Role> roles;
  RegionPlan regions;
  MapPlan maps;
};

struct Draft {
  LaunchShape grid{1, 1, 1};
  LaunchShape block{1, 1, 1};
  // By field. A pointer is null with 0, and a stride with 0 follows the sizes.
  std::vector<std::int64_t> integers;
  std::vector<double> reals;
  // The first stride of an address is `stride_room` times the largest size, and each further one
  // `stride_ratio` times the one before.
  std::int64_t stride_room = 1;
  std::int64_t stride_ratio = 5;
  // The strides count bytes, and the first may be that from one element to the next.
  bool has_dense_rows = false;
  Contents contents;
  std::map<std::string, Contents> own_contents;  // by region
  bool ends_lists = true;
  std::uint64_t data_seed = 0;
  LaunchShape cluster = single_block;  // the grid grows to a whole number of them
  bool has_least_stores = false;       // see MapPlan::add_maps

  auto operator<=>(const Draft&) const = default;
};

// In Draft::integers, for a stride that is to be 0.
inline constexpr std::int64_t zero_stride = -1;

// How many values an index takes that is made of those sources.
std::int64_t extent_of(const Sources& guard, const LaunchShape& grid, const LaunchShape& block);

// Like `grid`, but just large enough for each size that is stated.
LaunchShape grid_for_stated_sizes(const SearchSpace& space, LaunchShape grid,
                                  const LaunchShape& block);

// Its integers differ from one another, and those that guard an index end a little before the grid.
Draft first_draft(const SearchSpace& space, const LaunchShape& block);

// Throws Error if a stated length is past the limit.
KernelLaunch make_launch(const SearchSpace& space, const Draft& draft);

}  // namespace twinptx::launches
