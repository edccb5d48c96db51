#include "launches/verdict/differences.h"

#include <cmath>
#include <cstring>
#include <set>

#include "emulator/device.h"
#include "results/scalars.h"

namespace twinptx::launches {
namespace {

// One side's view of a granule that either side has written.
struct GranuleView {
  const GranuleBytes* bytes = nullptr;
  const WrittenGranule* written = nullptr;
  const WrittenMemory* memory = nullptr;

  [[nodiscard]] const StoreSite* store_at(std::size_t at) const {
    const bool is_stored = written != nullptr && written->stores[at] != 0;
    return is_stored ? &memory->sites[written->stores[at] - 1] : nullptr;
  }
  [[nodiscard]] std::string_view text(std::size_t at, std::size_t count) const {
    return {reinterpret_cast<const char*>(bytes->data()) + at, count};
  }
};
using GranuleViews = std::array<GranuleView, 2>;

// What the stores say goes before what the region holds, since a kernel may cast its pointer.
ElementType type_at(const ScalarRun* run, std::int64_t offset,
                    const std::array<const StoreSite*, 2>& stores) {
  auto mark = StoredAs::none;
  std::size_t stored_bytes = 8;
  for (const auto* store : stores) {
    if (store != nullptr) {
      mark = std::max(mark, store->stored[offset & (store->bytes - 1)]);
      stored_bytes = std::min<std::size_t>(stored_bytes, store->element_bytes);
    }
  }
  if (const auto type = float_type_of(mark)) {
    return *type;
  }
  if (run != nullptr && is_real(run->kind) && (mark != StoredAs::integer || run->bytes == 2)) {
    return {run->kind == DeclaredKind::ieee ? Scalar::ieee : Scalar::bfloat, run->bytes};
  }
  const bool is_unsigned = run != nullptr && run->kind != DeclaredKind::signed_integer;
  return {is_unsigned ? Scalar::unsigned_int : Scalar::signed_int,
          run != nullptr ? run->bytes : stored_bytes};
}

bool holds_placed_pointers(const GranuleViews& views, std::size_t at) {
  return std::ranges::all_of(views, [&](const GranuleView& view) {
    const auto word = scalar_bits(view.text(at - at % 8, 8));
    return word >= emulator::shared_window && word < emulator::device_window;
  });
}

double number_of(ElementType type, std::string_view bytes) {
  if (type.scalar == Scalar::ieee && type.scalar_bytes == 4) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(scalar_bits(bytes)));
  }
  return static_cast<double>(scalar_value(type, bytes));
}

// A result may have been rounded many times, and may be the small difference of large values.
double closeness_of(ElementType type) {
  if (type.scalar_bytes == 2) {
    return type.scalar == Scalar::bfloat ? 0x1p-5 : 0x1p-8;
  }
  return type.scalar_bytes == 4 ? 0x1p-12 : 0x1p-26;
}

class RegionComparer {
 public:
  RegionComparer(const Region* region, std::string name, Differences& differences)
      : region_(region),
        name_(std::move(name)),
        differences_(differences),
        first_(differences.values.size()) {}

  void compare(std::int64_t number, const GranuleViews& views) {
    for (std::size_t at = 0; at < granule_bytes;) {
      const std::array stores{views[0].store_at(at), views[1].store_at(at)};
      if (stores[0] == nullptr && stores[1] == nullptr) {
        ++at;
        continue;
      }
      const auto offset = number * granule_bytes + static_cast<std::int64_t>(at);
      const auto* const run = region_ != nullptr ? run_at(*region_, offset) : nullptr;
      const auto type = type_at(run, offset, stores);
      const auto start = at - at % type.scalar_bytes;
      at = start + type.scalar_bytes;
      compare_value({.offset = offset - offset % static_cast<std::int64_t>(type.scalar_bytes),
                     .type = type,
                     .stores = stores},
                    views, start);
    }
  }

  void judge_closeness() {
    const auto typical = magnitudes_ / static_cast<double>(std::max<std::int64_t>(floats_, 1));
    for (auto& value : std::span(differences_.values).subspan(first_)) {
      if (is_floating(value.type)) {
        const auto left = number_of(value.type, value.bytes[0]);
        const auto right = number_of(value.type, value.bytes[1]);
        const auto scale = std::max({std::fabs(left), std::fabs(right), typical});
        value.is_close =
            std::isfinite(scale) && std::fabs(left - right) <= scale * closeness_of(value.type);
      }
    }
  }

 private:
  void compare_value(ValueDifference value, const GranuleViews& views, std::size_t at) {
    const auto left = views[0].text(at, value.type.scalar_bytes);
    const auto right = views[1].text(at, value.type.scalar_bytes);
    ++differences_.written;
    if (is_floating(value.type)) {
      const auto number = number_of(value.type, left);
      if (std::isfinite(number)) {
        magnitudes_ += std::fabs(number);
        ++floats_;
      } else if (std::isnan(number) && std::isnan(number_of(value.type, right))) {
        return;
      }
    }
    if (left == right || holds_placed_pointers(views, at)) {
      return;
    }
    if (differs_only_in_padding(value.offset, left, right)) {
      add_unique(differences_.regions_with_unequal_padding, name_);
      return;
    }
    value.region = name_;
    value.bytes = {std::string(left), std::string(right)};
    differences_.values.push_back(std::move(value));
  }

  [[nodiscard]] bool differs_only_in_padding(std::int64_t offset, std::string_view left,
                                             std::string_view right) const {
    for (std::int64_t at = 0; at < std::ssize(left); ++at) {
      if (left[at] != right[at] && (region_ == nullptr || !is_padding(*region_, offset + at))) {
        return false;
      }
    }
    return true;
  }

  const Region* region_;
  std::string name_;
  Differences& differences_;
  std::size_t first_;
  double magnitudes_ = 0;
  std::int64_t floats_ = 0;
};

const WrittenGranule* find_granule(const WrittenMemory& memory, const std::string& name,
                                   std::int64_t number) {
  const auto region = std::ranges::find(memory.regions, name, &WrittenRegion::name);
  if (region == memory.regions.end()) {
    return nullptr;
  }
  const auto granule = region->granules.find(number);
  return granule == region->granules.end() ? nullptr : &granule->second;
}

const Region* region_named(const KernelLaunch& launch, const std::string& name) {
  const auto found = std::ranges::find(launch.regions, name, &Region::name);
  return found == launch.regions.end() ? nullptr : &*found;
}

void compare_region(const KernelLaunch& launch, const std::string& name, const WrittenMemory& left,
                    const WrittenMemory& right, Differences& differences) {
  std::set<std::int64_t> numbers;
  for (const auto* memory : {&left, &right}) {
    const auto region = std::ranges::find(memory->regions, name, &WrittenRegion::name);
    if (region != memory->regions.end()) {
      for (const auto& [number, granule] : region->granules) {
        numbers.insert(number);
      }
    }
  }
  RegionComparer comparer(region_named(launch, name), name, differences);
  for (const auto number : numbers) {
    const auto* const ours = find_granule(left, name, number);
    const auto* const theirs = find_granule(right, name, number);
    comparer.compare(number,
                     {{{ours != nullptr ? &ours->after : &theirs->before, ours, &left},
                       {theirs != nullptr ? &theirs->after : &ours->before, theirs, &right}}});
  }
  comparer.judge_closeness();
}

}  // namespace

bool Differences::are_close() const {
  return std::ranges::all_of(values, &ValueDifference::is_close);
}

Differences find_differences(const KernelLaunch& launch, const WrittenMemory& left,
                             const WrittenMemory& right) {
  Strings names;
  std::ranges::transform(launch.regions, std::back_inserter(names), &Region::name);
  for (const auto* memory : {&left, &right}) {
    for (const auto& region : memory->regions) {
      add_unique(names, region.name);
    }
  }
  Differences differences;
  for (const auto& name : names) {
    compare_region(launch, name, left, right, differences);
  }
  return differences;
}

bool are_permuted(const Differences& differences) {
  std::array<std::multiset<std::pair<std::string_view, std::string_view>>, 2> values;
  for (const auto& value : differences.values) {
    for (std::size_t side = 0; side < values.size() && !value.is_close; ++side) {
      values[side].emplace(value.region, value.bytes[side]);
    }
  }
  return values[0] == values[1];
}

std::string element_text(const KernelLaunch& launch, const ValueDifference& difference) {
  const auto* const region = region_named(launch, difference.region);
  auto name = difference.region;
  auto offset = difference.offset;
  if (region != nullptr && region->has_slots) {
    offset %= region_slot_bytes;
  }
  auto bytes = static_cast<std::int64_t>(difference.type.scalar_bytes);
  if (region != nullptr && region->element_bytes > 1) {
    bytes = static_cast<std::int64_t>(region->element_bytes);
  } else if (region != nullptr && bytes > 1 && !region->is_variable) {
    return fmt::format("byte {} of {}", offset, name);
  }
  const auto inside = (offset % bytes + bytes) % bytes;
  name += fmt::format("[{}]", (offset - inside) / bytes);
  return std::cmp_equal(bytes, difference.type.scalar_bytes)
             ? name
             : fmt::format("byte {} of {}", inside, name);
}

}  // namespace twinptx::launches
