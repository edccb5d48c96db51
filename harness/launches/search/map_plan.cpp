#include "launches/search/map_plan.h"

#include <bit>
#include <numeric>

#include "launches/code/map_places.h"
#include "launches/search/boxes.h"
#include "support/error.h"

namespace twinptx::launches {
namespace {

using emulator::TensorType;

constexpr std::uint64_t least_box_bytes = 16;
// Of each tensor of an array of maps.
constexpr std::uint64_t bytes_of_listed_tensor = 16 << 20;

Layout layout_of_tensor(TensorType type) {
  auto kind = DeclaredKind::unsigned_integer;
  if (type == TensorType::s32 || type == TensorType::s64) {
    kind = DeclaredKind::signed_integer;
  } else if (type == TensorType::bf16) {
    kind = DeclaredKind::bfloat;
  } else if (type >= TensorType::f16) {
    kind = DeclaredKind::ieee;
  }
  return {element_bytes(type), {{0, 1, element_bytes(type), kind}}};
}

// No copy of a small launch leaves them. The last one takes what there is room for.
std::uint64_t invented_size(unsigned rank, unsigned dimension) {
  constexpr std::uint64_t sizes[][emulator::most_tensor_dimensions - 1] = {
      {}, {4096}, {512, 512}, {256, 128, 64}, {256, 64, 16, 16}};
  return dimension + 1 == rank ? region_bytes_after : sizes[rank - 1][dimension];
}

void add_use(TileUse& known, const TileUse& seen) {
  known.is_loaded |= seen.is_loaded;
  std::ranges::transform(known.steps, seen.steps, known.steps.begin(),
                         [](std::int64_t a, std::int64_t b) { return std::gcd(a, b); });
  if (seen.room_bytes) {
    known.room_bytes = std::min(known.room_bytes.value_or(*seen.room_bytes), *seen.room_bytes);
  }
  known.written_bytes = std::max(known.written_bytes, seen.written_bytes);
  known.miscounted_copies = seen.miscounted_copies;
}

// The largest first.
std::vector<std::uint64_t> bytes_to_store(const TileUse& use, const StatedMap& stated) {
  const auto most = std::min(use.written_bytes, use.room_bytes.value_or(use.written_bytes));
  std::set<std::uint64_t> choices{most};
  for (auto bytes = std::bit_floor(most); bytes >= least_box_bytes; bytes /= 2) {
    choices.insert(bytes);
  }
  std::uint64_t elements = 1;
  for (std::size_t dimension = 0; dimension < use.steps.size(); ++dimension) {
    const auto step = std::clamp<std::int64_t>(use.steps[dimension], 1, 256);
    elements *= dimension < stated.box.size() ? stated.box[dimension] : step;
  }
  for (auto bytes = elements; bytes <= std::min(most, 8 * elements); bytes *= 2) {
    choices.insert(bytes);
  }
  return {choices.rbegin(), choices.rend()};
}

}  // namespace

MapPlan::MapPlan(const Subject& subject, const Constraints& constraints)
    : signature_(subject.signature) {
  if (!signature_.tensor_maps.empty()) {
    likely_type_ = likely_tile_type(subject.lead().code());
  }
  for (const auto& slot : signature_.tensor_maps) {
    auto& plan = plans_.emplace_back(Plan{slot});
    if (const auto stated = constraints.maps.find(slot.name); stated != constraints.maps.end()) {
      plan.stated = stated->second;
    }
    plan.is_guess = !plan.stated.type || plan.stated.box.empty();
    plan.map = least_map(plan);
  }
}

void MapPlan::keep(const std::string& name, const StatedMap& kept) {
  for (auto& plan : plans_) {
    if (plan.slot.name == name) {
      plan.stated = kept;
      plan.map = least_map(plan);
    }
  }
}

emulator::TensorMap MapPlan::least_map(const Plan& plan) const {
  const auto& stated = plan.stated;
  const emulator::TensorMap map{.type = stated.type.value_or(likely_type_),
                                .rank = plan.slot.rank,
                                .swizzle_bytes = stated.swizzle_bytes};
  const auto elements =
      std::reduce(stated.box.begin(), stated.box.end(), std::uint64_t{1}, std::multiplies());
  for (std::uint64_t each = 1; each <= least_box_bytes; each *= 2) {
    if (const auto least = with_box_of(elements * each, map, stated, {})) {
      return *least;
    }
  }
  throw Error("CUDA makes no tensor map with the box of `{}`", plan.slot.name)
      .hint(
          "a row of it must be a multiple of 16 bytes and no more than the swizzle, and all of "
          "it must fit into shared memory");
}

emulator::TensorMap MapPlan::best_map(const Plan& plan) const {
  auto map = least_map(plan);
  const auto least = map;
  map.type = plan.stated.type.value_or(likely_type_);
  const auto choices =
      plan.use.is_loaded ? std::vector{plan.loaded_bytes} : bytes_to_store(plan.use, plan.stated);
  for (const auto bytes : choices) {
    if (const auto best = with_box_of(bytes, map, plan.stated, plan.use)) {
      return *best;
    }
  }
  return least;
}

// The sizes are cut down to what the region holds.
LaunchMap MapPlan::launch_map(const Plan& plan, const KernelLaunch& launch) const {
  LaunchMap made{.name = plan.slot.name, .map = plan.map, .is_guess = plan.is_guess};
  auto& map = made.map;
  made.may_overrun =
      plan.is_guess && tile_bytes(map) > plan.use.room_bytes.value_or(tile_bytes(map));
  const bool is_listed = plan.slot.stride != 0 && plan.stated.sizes.empty();
  auto room = (is_listed ? bytes_of_listed_tensor : region_bytes_after) / element_bytes(map.type);
  for (unsigned dimension = 0; dimension < map.rank; ++dimension) {
    auto size = static_cast<std::int64_t>(invented_size(map.rank, dimension));
    if (!plan.stated.sizes.empty()) {
      const auto& text = plan.stated.sizes[dimension];
      const auto field = std::ranges::find(signature_.fields, text, &Field::name);
      size = field != signature_.fields.end()
                 ? launch.arguments[field - signature_.fields.begin()].integer
                 : parse_integer<std::int64_t>(text).value_or(1);
    }
    map.sizes[dimension] = std::clamp<std::int64_t>(size, 1, static_cast<std::int64_t>(room));
    room /= map.sizes[dimension];
  }
  set_dense_strides(map);
  return made;
}

void MapPlan::add_maps(const RegionPlan& regions, bool has_least_stores,
                       KernelLaunch& launch) const {
  for (auto plan : plans_) {
    const auto& slot = plan.slot;
    if (has_least_stores && plan.is_guess && !plan.use.is_loaded) {
      plan.map = least_map(plan);
    }
    auto map = launch_map(plan, launch);
    if (slot.holder.empty()) {
      const auto field = std::ranges::find(signature_.fields, slot.name, &Field::name);
      map.region = launch.arguments[field - signature_.fields.begin()].region;
    } else {
      const auto holder = static_cast<std::size_t>(
          std::ranges::find(launch.regions, slot.holder, &Region::name) - launch.regions.begin());
      if (holder == launch.regions.size()) {
        continue;
      }
      const auto name = slot.holder + "[]" + slot.name.substr(slot.holder.size());
      map.region = regions.add_region(Field{.name = name}, launch);
      launch.regions[holder].maps.push_back({map, slot.offset, slot.stride});
    }
    if (map.region == no_region) {
      continue;
    }
    // A pointer that it aliases has a type of its own.
    if (auto& region = launch.regions[map.region];
        region.name == slot.name || !slot.holder.empty()) {
      region.layout = layout_of_tensor(map.map.type);
      region.element_bytes = region.layout.period;
    }
    launch.maps.push_back(std::move(map));
  }
}

// Those that an earlier phase has settled keep their bytes, unless no other is there to blame.
void MapPlan::learn_loaded_bytes(const std::vector<Plan*>& miscounted, std::int64_t missing_bytes) {
  auto open = miscounted;
  std::erase_if(open, [](const Plan* plan) { return plan->loaded_bytes != 0; });
  if (open.empty()) {
    open = miscounted;
  }
  auto bytes = missing_bytes;
  std::vector<TileUse> uses;
  for (const auto* plan : open) {
    bytes += plan->use.miscounted_copies * static_cast<std::int64_t>(tile_bytes(plan->map));
    uses.push_back(plan->use);
  }
  if (bytes <= 0 || open.empty()) {
    return;
  }
  const auto shares = share_bytes(bytes, uses);
  for (std::size_t at = 0; at < open.size(); ++at) {
    open[at]->loaded_bytes = shares[at];
  }
}

bool MapPlan::learn(const KernelLaunch& launch, const Run& run) {
  std::vector<Plan*> used;
  std::vector<Plan*> miscounted;
  for (auto& plan : plans_) {
    const auto map = std::ranges::find(launch.maps, plan.slot.name, &LaunchMap::name);
    const bool is_open = !plan.stated.type || plan.stated.box.empty();
    if (!is_open || map == launch.maps.end() || !run.tiles.uses.contains(map->region)) {
      continue;
    }
    add_use(plan.use, run.tiles.uses.at(map->region));
    used.push_back(&plan);
    if (plan.use.miscounted_copies > 0) {
      miscounted.push_back(&plan);
    }
  }
  learn_loaded_bytes(miscounted, run.tiles.missing_bytes);
  bool has_learned = false;
  for (auto* plan : used) {
    const auto best = best_map(*plan);
    has_learned = has_learned || best.type != plan->map.type || best.box != plan->map.box;
    plan->map = best;
  }
  return has_learned;
}

}  // namespace twinptx::launches
