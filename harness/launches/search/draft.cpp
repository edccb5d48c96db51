#include "launches/search/draft.h"

#include <cmath>

#include "launches/region_textures.h"
#include "support/error.h"
#include "support/hash.h"

namespace twinptx::launches {
namespace {

constexpr std::int64_t stride_alignment = 16;
constexpr std::int64_t widest_data = 999'999'999;
constexpr std::int64_t largest_stride = 1 << 24;

// A value from outside the range lands somewhere in it, so that the search still has a choice.
std::int64_t integer_within(std::int64_t value, const NumberRange& range) {
  if (value >= range.least && value <= range.most) {
    return value;
  }
  const auto inside = range.least + std::fmod(std::fabs(static_cast<long double>(value)),
                                              range.most - range.least + 1);
  return inside < 0 ? static_cast<std::int64_t>(inside)
                    : static_cast<std::int64_t>(static_cast<std::uint64_t>(inside));
}

double real_within(double value, const NumberRange& range) {
  if (value >= range.least && value <= range.most) {
    return value;
  }
  return static_cast<double>(range.least +
                             (range.most - range.least) * std::fmod(std::fabs(value), 1));
}

// As the field's own type holds it.
std::int64_t narrowed(std::int64_t value, const Field& field) {
  const auto unused_bits = 64 - 8 * static_cast<int>(field.place.bytes);
  const auto shifted = static_cast<std::uint64_t>(value) << unused_bits;
  if (field.kind == DeclaredKind::signed_integer) {
    return static_cast<std::int64_t>(shifted) >> unused_bits;
  }
  return field.kind == DeclaredKind::boolean ? value & 1
                                             : static_cast<std::int64_t>(shifted >> unused_bits);
}

void constrain(const SearchSpace& space, std::size_t field, Argument& argument) {
  const auto& range = space.constraints.fields[field].range;
  if (range && is_real(space.fields()[field].kind)) {
    argument.real = real_within(argument.real, *range);
  } else if (range) {
    argument.integer = integer_within(argument.integer, *range);
  }
  if (!space.fields()[field].is_tensor_map()) {
    argument.integer = narrowed(argument.integer, space.fields()[field]);
  }
}

// So far apart that no two rows overlap. Sizes that are meant to be out of reach do not count.
void derive_strides(const SearchSpace& space, const Draft& draft, KernelLaunch& launch) {
  std::int64_t largest = 32;
  for (std::size_t field = 0; field < space.roles.size(); ++field) {
    if (const auto size = launch.arguments[field].integer;
        space.roles[field].kind == RoleKind::size && size < largest_stride) {
      largest = std::max(largest, size);
    }
  }
  std::int64_t count = 0;
  for (std::size_t field = 0; field < space.roles.size(); ++field) {
    if (space.roles[field].kind != RoleKind::stride || draft.integers[field] != 0) {
      continue;
    }
    const auto& role = space.roles[field];
    auto stride = (largest * draft.stride_room / stride_alignment + ++count) * stride_alignment;
    for (int level = 0; level < role.level && stride < largest_stride; ++level) {
      stride *= draft.stride_ratio;
    }
    if (draft.has_dense_rows && role.level == 0 && role.scales_thread) {
      stride = stride_alignment * (1 + count % 2);
    }
    launch.arguments[field].integer = stride;
    constrain(space, field, launch.arguments[field]);
  }
}

// Compilers make of a signed overflow what they like.
void avoid_overflow(const SearchSpace& space, KernelLaunch& launch) {
  const auto& uses = space.subject.lead().influences().fields;
  for (;;) {
    double product = 1;
    std::int64_t* largest = nullptr;
    for (std::size_t field = 0; field < uses.size(); ++field) {
      auto& size = launch.arguments[field].integer;
      if (space.roles[field].kind == RoleKind::size && uses[field].is_factor &&
          space.fields()[field].place.bytes == 4) {
        product *= static_cast<double>(std::max<std::int64_t>(size, 1));
        largest = !space.constraints.fields[field].range && (largest == nullptr || size > *largest)
                      ? &size
                      : largest;
      }
    }
    if (product < 0x1p30 || largest == nullptr || *largest < 16) {
      return;
    }
    *largest /= 2;
  }
}

void set_numbers(const SearchSpace& space, const Draft& draft, KernelLaunch& launch) {
  for (std::size_t field = 0; field < space.roles.size(); ++field) {
    const bool is_zero =
        space.roles[field].kind == RoleKind::stride && draft.integers[field] == zero_stride;
    launch.arguments.push_back({is_zero ? 0 : draft.integers[field], draft.reals[field]});
    constrain(space, field, launch.arguments[field]);
  }
  for (std::size_t field = 0; field < space.roles.size(); ++field) {
    if (const auto& role = space.roles[field]; role.kind == RoleKind::power) {
      launch.arguments[field].integer = std::int64_t{1}
                                        << (launch.arguments[role.partner].integer & 31);
      constrain(space, field, launch.arguments[field]);
    }
  }
  avoid_overflow(space, launch);
  derive_strides(space, draft, launch);
}

void set_pointers(const SearchSpace& space, KernelLaunch& launch) {
  constexpr std::size_t most_regions = 512;
  for (std::size_t field = 0; field < space.roles.size(); ++field) {
    const auto& constraint = space.constraints.fields[field];
    auto& argument = launch.arguments[field];
    const auto kind = space.roles[field].kind;
    const bool is_end =
        kind == RoleKind::end_pointer && !constraint.is_needed && !constraint.is_null;
    const auto& name = space.fields()[field].name;
    const bool leads_somewhere = space.fields()[field].kind == DeclaredKind::pointer ||
                                 space.constraints.textures.contains(name) ||
                                 space.regions.texture_of(name) != nullptr;
    if (!leads_somewhere || is_end || constraint.alias) {
      continue;
    }
    const bool is_null = constraint.is_null || (argument.integer == 0 && !constraint.is_needed);
    argument.integer = 0;
    if (!is_null && launch.regions.size() < most_regions) {
      argument.region = space.regions.add_region(space.fields()[field], launch);
    }
  }
}

void set_aliases(const SearchSpace& space, KernelLaunch& launch) {
  for (std::size_t field = 0; field < space.roles.size(); ++field) {
    const auto& constraint = space.constraints.fields[field];
    auto& argument = launch.arguments[field];
    const bool is_end = space.roles[field].kind == RoleKind::end_pointer &&
                        argument.region == no_region && !constraint.is_null;
    if (!constraint.alias && !is_end) {
      continue;
    }
    const auto elements = constraint.alias ? constraint.alias_elements : argument.integer;
    argument = {.region =
                    launch.arguments[constraint.alias.value_or(space.roles[field].partner)].region};
    if (argument.region != no_region) {
      argument.integer =
          elements * static_cast<std::int64_t>(launch.regions[argument.region].element_bytes);
    }
  }
}

void set_textures(const SearchSpace& space, KernelLaunch& launch) {
  for (auto& region : launch.regions) {
    const auto stated = space.constraints.textures.find(region.name);
    if (stated != space.constraints.textures.end()) {
      auto texture = stated->second;
      for (auto& size : texture.sizes) {
        if (const auto field = std::ranges::find(space.fields(), size, &Field::name);
            field != space.fields().end()) {
          size = std::to_string(launch.arguments[field - space.fields().begin()].integer);
        }
      }
      make_texture(texture, region);
    } else if (const auto* const learned = space.regions.texture_of(region.name)) {
      make_texture(*learned, region);
    }
  }
}

Contents contents_within(const NumberRange& range) {
  const auto whole = [](long double value) {
    return static_cast<std::int64_t>(std::clamp<long double>(value, -0x1p62L, 0x1p62L));
  };
  const auto least = whole(std::ceil(range.least));
  return {IntegerOrder::shuffled, least, std::max(least, whole(std::floor(range.most))),
          static_cast<double>(range.least), static_cast<double>(range.most)};
}

void apply_buffer(const BufferConstraint& buffer, const KernelLaunch& launch, Region& region) {
  if (buffer.range) {
    region.contents = contents_within(*buffer.range);
    // Bytes of no known type are then what was asked for.
    if (region.layout.runs.empty() && region.layout.period == 1) {
      region.layout.runs = {{0, 1, 1, DeclaredKind::unsigned_integer}};
    }
  }
  if (!buffer.has_length || region.is_variable || region.has_slots || region.texture) {
    return;
  }
  auto bytes = static_cast<long double>(buffer.length) * region.element_bytes;
  for (const auto factor : buffer.factors) {
    bytes *= std::max<std::int64_t>(launch.arguments[factor].integer, 0);
  }
  region.bytes = static_cast<std::uint64_t>(std::min<long double>(bytes, region_bytes_after));
  if (bytes > region_bytes_after && buffer.factors.empty()) {
    throw Error("a buffer holds at most 1 GiB, and `{}` would be larger", region.name);
  }
}

void set_contents(const SearchSpace& space, const Draft& draft, KernelLaunch& launch) {
  const auto& constraints = space.constraints;
  for (auto& region : launch.regions) {
    region.salt = hash_combine(region.salt, draft.data_seed);
    region.contents = space.regions.starts_as_zeros(region.name) ? zero_contents : draft.contents;
    // Small values would hide a lost byte. They come back once the search has had to choose a
    // range.
    if (space.regions.holds_plain_data(region.name) && region.contents.most == Contents{}.most &&
        !region.is_variable) {
      region.contents.most = widest_data;
    }
    if (const auto own = draft.own_contents.find(region.name); own != draft.own_contents.end()) {
      region.contents = own->second;
    }
    // A variable is more often a size than an index, and no size is 0.
    if (region.is_variable && !region.contents.is_zero() && region.contents.least == 0) {
      region.contents.least = std::min<std::int64_t>(region.contents.most, 1);
    }
    if (constraints.floats && !region.contents.is_zero()) {
      region.contents.low = static_cast<double>(constraints.floats->least);
      region.contents.high = static_cast<double>(constraints.floats->most);
    }
    if (const auto buffer = constraints.buffers.find(region.name);
        buffer != constraints.buffers.end()) {
      apply_buffer(buffer->second, launch, region);
    }
  }
}

}  // namespace

SearchSpace::SearchSpace(const Subject& its_subject, const Statement* statement)
    : subject(its_subject),
      constraints(read_constraints(statement, subject)),
      shapes(find_shapes(subject, constraints.stated)),
      roles(find_roles(subject)),
      regions(subject),
      maps(subject, constraints) {}

bool SearchSpace::learn(const KernelLaunch& launch, const Run& run) {
  const bool has_other_maps = maps.learn(launch, run);
  return regions.learn(launch, run) || has_other_maps;
}

std::int64_t SearchSpace::alignment() const {
  const auto widest = subject.lead().code().widest_access_bytes;
  const auto is_narrower = [&](const Field& field) {
    return field.kind == DeclaredKind::pointer && field.element_bytes < widest;
  };
  return widest >= 8 && std::ranges::any_of(fields(), is_narrower) ? widest / 2 : 1;
}

KernelLaunch make_launch(const SearchSpace& space, const Draft& draft) {
  KernelLaunch launch{draft.grid, draft.block, space.constraints.stated.shared_bytes};
  // With a grid that falls short of a stated size, the search would dodge a fault at its end.
  if (space.constraints.is_stated) {
    const auto least = grid_for_stated_sizes(space, draft.grid, draft.block);
    for (std::size_t axis = 0; axis < least.size(); ++axis) {
      launch.grid[axis] = std::max(launch.grid[axis], least[axis]);
    }
  }
  launch.grid = in_whole_clusters(launch.grid, draft.cluster);
  launch.cluster = space.shapes.clusters.is_implied ? single_block : draft.cluster;
  launch.has_guessed_cluster = space.shapes.clusters.is_guess;
  set_numbers(space, draft, launch);
  set_pointers(space, launch);
  set_aliases(space, launch);
  space.regions.add_further_regions(draft.ends_lists, launch);
  set_textures(space, launch);
  space.maps.add_maps(space.regions, draft.has_least_stores, launch);
  set_contents(space, draft, launch);
  return launch;
}

}  // namespace twinptx::launches
