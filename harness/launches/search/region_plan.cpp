#include "launches/search/region_plan.h"

#include <set>

#include "launches/region_textures.h"
#include "model/symbol_name.h"
#include "support/hash.h"

namespace twinptx::launches {
namespace {

constexpr std::size_t most_runs = 4096;
constexpr std::size_t most_further_regions = 64;
constexpr int deepest_pointer = 3;

using Pointees = std::vector<std::pair<std::string, TypeId>>;

void add_run(const ScalarRun& run, Layout& layout) {
  auto* const last = layout.runs.empty() ? nullptr : &layout.runs.back();
  const auto end = last == nullptr ? 0 : last->offset + last->count * last->bytes;
  // The members of a union overlap, and the first wins.
  if (run.offset < end || layout.runs.size() == most_runs) {
    return;
  }
  if (last != nullptr && run.offset == end && last->kind == run.kind && last->bytes == run.bytes &&
      run.kind != DeclaredKind::pointer) {
    last->count += run.count;
  } else {
    layout.runs.push_back(run);
  }
}

void add_declared_runs(const DeclaredTypes& table, TypeId id, ScalarRun place,
                       const std::string& name, Layout& layout, Pointees& pointees) {
  const auto& type = table.types[id];
  const auto& element = table.types[type.element];
  if (type.kind == DeclaredKind::record) {
    for (const auto& member : type.members) {
      add_declared_runs(table, member.type, {place.offset + member.offset},
                        member.name.empty() ? name : name + "." + member.name, layout, pointees);
    }
  } else if (type.kind == DeclaredKind::array && element.bytes > 0) {
    const bool is_of_scalars =
        element.kind != DeclaredKind::record && element.kind != DeclaredKind::array;
    const auto count = type.bytes / element.bytes;
    for (std::uint64_t at = 0; at < (is_of_scalars ? 1 : std::min(count, most_runs)); ++at) {
      add_declared_runs(table, type.element,
                        {place.offset + at * element.bytes, is_of_scalars ? count : 1},
                        is_of_scalars ? name : fmt::format("{}.{}", name, at), layout, pointees);
    }
  } else if (type.kind > DeclaredKind::padding && type.bytes > 0 && type.bytes <= 8) {
    const auto runs = layout.runs.size();
    add_run({place.offset, place.count, static_cast<std::uint32_t>(type.bytes), type.kind}, layout);
    if (type.kind == DeclaredKind::pointer && layout.runs.size() > runs) {
      pointees.emplace_back(name, type.element);
    }
  }
}

// Integers that are smaller than a word are fields of packed data more often than indices, and
// nothing is known of raw memory.
void drop_packed_integers(Layout& layout) {
  const bool is_raw = layout.period == 1;
  std::erase_if(layout.runs, [&](const ScalarRun& run) {
    return is_integer(run.kind) &&
           (is_raw || (run.bytes < 4 && run.count * run.bytes < layout.period));
  });
}

std::vector<bool> padding_of(const DeclaredTypes& table, TypeId id) {
  std::vector<bool> padding;
  const auto bytes = table.types[id].bytes;
  for (std::uint64_t at = 0; at < bytes && bytes <= most_runs; ++at) {
    padding.push_back(scalar_at(table, id, at).kind == DeclaredKind::padding);
  }
  return is_in(true, padding) ? padding : std::vector<bool>{};
}

using Samples = std::map<std::pair<std::int64_t, std::uint32_t>, UsedAs>;

// `unknown` for a use that any ordinary bytes will suit.
ScalarRun scalar_of_sample(std::int64_t offset, std::uint32_t bytes, UsedAs use) {
  ScalarRun scalar{static_cast<std::uint64_t>(offset), 1, bytes};
  if (use == UsedAs::pointer && bytes == 8) {
    scalar.kind = DeclaredKind::pointer;
  } else if (use == UsedAs::integer && bytes >= 2) {
    scalar.kind = DeclaredKind::signed_integer;
  } else if (is_float(use)) {
    scalar.kind = use == UsedAs::bfloat16 ? DeclaredKind::bfloat : DeclaredKind::ieee;
    scalar.bytes = use == UsedAs::float64 ? 8 : 2;
    scalar.bytes = use == UsedAs::float32 ? 4 : scalar.bytes;
    scalar.count = bytes / scalar.bytes;
  }
  // The upper half of a float that is loaded alone.
  if (scalar.count == 0) {
    return {scalar.offset, 1, bytes};
  }
  return scalar;
}

// Nothing if the samples disagree at that period.
std::optional<Layout> layout_with_period(const Samples& samples, std::uint64_t period) {
  std::map<std::uint64_t, ScalarRun> scalars;
  for (const auto& [place, use] : samples) {
    auto scalar = scalar_of_sample(place.first, place.second, use);
    for (auto count = std::exchange(scalar.count, 1); count-- > 0; scalar.offset += scalar.bytes) {
      auto placed = scalar;
      placed.offset %= period;
      const auto& known = scalars.try_emplace(placed.offset, placed).first->second;
      const bool are_untyped = known.kind == DeclaredKind::unknown && placed.kind == known.kind;
      if ((known != placed && !are_untyped) || placed.offset + placed.bytes > period) {
        return std::nullopt;
      }
    }
  }
  Layout layout{period};
  std::uint64_t end = 0;
  for (const auto& [offset, scalar] : scalars) {
    if (scalar.kind == DeclaredKind::unknown) {
      continue;
    }
    if (std::exchange(end, offset + scalar.bytes) > offset) {
      return std::nullopt;
    }
    add_run(scalar, layout);
  }
  return layout;
}

// If no period suits them, the most demanding use wins everywhere.
Layout learned_layout(const Samples& samples) {
  constexpr std::uint64_t longest_period = 256;
  const auto needs_type = [](const auto& sample) {
    return sample.second == UsedAs::pointer ||
           (sample.second == UsedAs::integer && sample.first.second >= 4);
  };
  // Untyped bytes are fine floats of every width, so a mixture of those needs no layout.
  const std::uint64_t longest = std::ranges::any_of(samples, needs_type) ? longest_period : 8;
  for (std::uint64_t period = 2; period <= longest; period += period < 4 ? 2 : 4) {
    if (auto layout = layout_with_period(samples, period)) {
      return layout->runs.empty() ? Layout{} : *layout;
    }
  }
  if (const auto found = std::ranges::find_if(samples, needs_type); found != samples.end()) {
    const auto scalar = scalar_of_sample(0, found->first.second, found->second);
    return {scalar.bytes, {scalar}};
  }
  return {};
}

bool has_only_integers(const Layout& layout) {
  return std::ranges::all_of(layout.runs, is_integer, &ScalarRun::kind);
}

}  // namespace

RegionPlan::RegionPlan(const Subject& subject) : signature_(subject.signature) {
  for (const auto& side : subject.sides) {
    for (const auto* variable : side.code().variables) {
      const auto name = canonical_name(variable->name).name;
      const auto declared = signature_.types.variables.find(name);
      const auto type =
          declared == signature_.types.variables.end() ? unknown_type : declared->second;
      if (variable->initializer.empty() && variables_.size() < most_further_regions) {
        add_unique(variables_, name);
        knowledge_of(name, type).variable_bytes = static_cast<std::uint64_t>(variable->bytes);
      }
    }
  }
}

RegionPlan::Knowledge& RegionPlan::knowledge_of(const std::string& name, TypeId type) const {
  const auto [entry, is_new] = knowledge_.try_emplace(name, Knowledge{type});
  auto& [layout, pointees] = entry->second.shape;
  if (is_new) {
    layout.period = std::max<std::uint64_t>(signature_.types.types[type].bytes, 1);
    add_declared_runs(signature_.types, type, {}, name + "[]", layout, pointees);
    drop_packed_integers(layout);
    entry->second.padding = padding_of(signature_.types, type);
    entry->second.is_declared = !has_only_integers(layout);
  }
  return entry->second;
}

int RegionPlan::add_region(const std::string& name, TypeId type, KernelLaunch& launch) const {
  const auto& knowledge = knowledge_of(name, type);
  const auto& layout = knowledge.shape.layout;
  const auto declared_bytes = signature_.types.types[type].bytes;
  launch.regions.push_back({.name = name,
                            .layout = layout,
                            .salt = hash_combine(0, launch.regions.size()),
                            .element_bytes = declared_bytes > 0 ? declared_bytes : layout.period,
                            .padding = knowledge.padding});
  return static_cast<int>(launch.regions.size() - 1);
}

int RegionPlan::add_region(const Field& pointer, KernelLaunch& launch) const {
  const int index = add_region(pointer.name, pointer.element, launch);
  launch.regions.back().element_bytes = std::max<std::uint64_t>(pointer.element_bytes, 1);
  return index;
}

void RegionPlan::add_further_regions(bool ends_lists, KernelLaunch& launch) const {
  auto& regions = launch.regions;
  for (const auto& name : variables_) {
    auto& region = regions[add_region(name, knowledge_.at(name).type, launch)];
    region.is_variable = true;
    region.element_bytes = region.layout.runs.size() == 1 ? region.layout.runs[0].bytes : 1;
  }
  const auto most_regions = regions.size() + most_further_regions;
  std::vector<int> depths(regions.size());
  for (std::size_t at = 0; at < regions.size(); ++at) {
    const auto& knowledge = knowledge_.at(regions[at].name);
    auto pointee = knowledge.shape.pointees.begin();
    for (std::size_t run = 0; run < regions[at].layout.runs.size(); ++run) {
      if (regions[at].layout.runs[run].kind != DeclaredKind::pointer) {
        continue;
      }
      const auto& [name, type] = *pointee++;
      int target = ends_lists || type != knowledge.type ? no_region : static_cast<int>(at);
      if (depths[at] < deepest_pointer && regions.size() < most_regions) {
        target = add_region(name, type, launch);
        regions.back().has_slots = true;
        depths.push_back(depths[at] + 1);
      }
      regions[at].layout.runs[run].target = target;
    }
  }
}

bool RegionPlan::starts_as_zeros(const std::string& region) const {
  return knowledge_.at(region).is_counter;
}

bool RegionPlan::holds_plain_data(const std::string& region) const {
  const auto use = knowledge_.at(region).use;
  return use == UsedAs::copied || use == UsedAs::bits;
}

// Declared integers stay so, unless the kernel takes them for floats or pointers.
bool RegionPlan::relearn(const std::string& name, Knowledge& knowledge) {
  auto layout = learned_layout(knowledge.samples);
  const auto is_for_float = [](const auto& sample) { return is_float(sample.second); };
  const bool agrees =
      has_only_integers(layout) && std::ranges::none_of(knowledge.samples, is_for_float);
  const bool was_declared = knowledge.type != unknown_type && !knowledge.shape.layout.runs.empty();
  if (layout == knowledge.shape.layout || (agrees && was_declared)) {
    return false;
  }
  knowledge.shape = {std::move(layout)};
  for (const auto& run : knowledge.shape.layout.runs) {
    if (run.kind == DeclaredKind::pointer) {
      const auto member = run.offset == 0 ? "" : fmt::format("+{}", run.offset);
      knowledge.shape.pointees.emplace_back(fmt::format("{}[]{}", name, member), unknown_type);
    }
  }
  return true;
}

const StatedTexture* RegionPlan::texture_of(const std::string& name) const {
  const auto found = textures_.find(name);
  return found == textures_.end() ? nullptr : &found->second;
}

// A handle is declared as an integer. Returns whether there was one at the offset.
bool RegionPlan::learn_handle_member(const Region& region, std::int64_t offset) {
  auto& knowledge = knowledge_.at(region.name);
  auto& [layout, pointees] = knowledge.shape;
  const auto* const found = run_at(region, offset);
  if (!knowledge.is_declared || region.layout.runs.size() != layout.runs.size() ||
      found == nullptr || !is_integer(found->kind) || found->bytes != 8) {
    return false;
  }
  const auto run = layout.runs.begin() + (found - region.layout.runs.data());
  const auto inside = (region.has_slots ? offset % region_slot_bytes : offset) % layout.period;
  const auto before = (inside - run->offset) / 8;
  const auto earlier =
      std::ranges::count(layout.runs.begin(), run, DeclaredKind::pointer, &ScalarRun::kind);
  pointees.insert(pointees.begin() + earlier,
                  {fmt::format("{}[]+{}", region.name, inside), unknown_type});
  const std::array parts{ScalarRun{run->offset, before, 8, run->kind},
                         ScalarRun{inside, 1, 8, DeclaredKind::pointer},
                         ScalarRun{inside + 8, run->count - before - 1, 8, run->kind}};
  layout.runs.insert(layout.runs.erase(run), parts.begin(), parts.end());
  std::erase_if(layout.runs, [](const ScalarRun& each) { return each.count == 0; });
  return true;
}

// The value that was no handle is the address of a region, or an argument, or was loaded.
bool RegionPlan::learn_texture(const KernelLaunch& launch, const Run& run) {
  if (!run.unknown_handle) {
    return false;
  }
  const auto& [handle, use] = *run.unknown_handle;
  const auto addresses = region_addresses(launch);
  for (std::size_t at = 0; at < addresses.size(); ++at) {
    if (handle - addresses[at] < region_bytes_after) {
      return textures_.try_emplace(launch.regions[at].name, invented_texture(use)).second;
    }
  }
  for (const auto& sample : run.memory.samples) {
    if (sample.use == UsedAs::pointer && sample.offset >= 0 &&
        learn_handle_member(launch.regions[sample.region], sample.offset)) {
      return true;
    }
  }
  for (std::size_t at = 0; at < launch.arguments.size(); ++at) {
    const auto& field = signature_.fields[at];
    if (field.kind == DeclaredKind::unsigned_integer && field.place.bytes == 8 && handle != 0 &&
        std::cmp_equal(launch.arguments[at].integer, handle)) {
      return textures_.try_emplace(field.name, invented_texture(use)).second;
    }
  }
  return false;
}

bool RegionPlan::learn(const KernelLaunch& launch, const Run& run) {
  constexpr std::size_t most_samples = 256;
  std::set<std::string> sampled;
  for (const auto& [index, offset, bytes, use] : run.memory.samples) {
    const auto& region = launch.regions[index];
    if (region.texture) {
      continue;
    }
    auto& knowledge = knowledge_.at(region.name);
    knowledge.use = std::max(knowledge.use, use);
    if (!knowledge.is_declared && use > UsedAs::copied && offset >= 0 &&
        knowledge.samples.size() < most_samples) {
      auto& known =
          knowledge.samples[{region.has_slots ? offset % region_slot_bytes : offset, bytes}];
      known = std::max(known, use);
      sampled.insert(region.name);
    }
  }
  bool has_learned = false;
  for (const auto& name : sampled) {
    has_learned = relearn(name, knowledge_.at(name)) || has_learned;
  }
  for (std::size_t at = 0; at < launch.regions.size(); ++at) {
    const auto& use = run.memory.uses[at];
    auto& knowledge = knowledge_.at(launch.regions[at].name);
    const bool is_flag = use.is_written && use.is_read && launch.regions[at].is_variable &&
                         knowledge.variable_bytes <= 8;
    if (use.is_counter || is_flag) {
      has_learned = !std::exchange(knowledge.is_counter, true) || has_learned;
    }
  }
  return has_learned || learn_texture(launch, run);
}

}  // namespace twinptx::launches
