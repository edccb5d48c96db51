#include "launches/gpu/staged_launch.h"

#include <cstring>

#include "launches/region_textures.h"
#include "launches/verdict/launch_words.h"
#include "model/symbol_name.h"
#include "support/files.h"

namespace twinptx::launches {
namespace {

// On either side of a buffer, for a launch whose addresses follow the order of its atomics.
constexpr std::int64_t margin_bytes = 1 << 16;

struct ByteRange {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

// A copy costs as much as many granules, so those that lie near each other go together.
std::vector<ByteRange> ranges_of(std::vector<std::int64_t> granules) {
  constexpr std::int64_t widest_gap = 1 << 13;
  std::ranges::sort(granules);
  std::vector<ByteRange> ranges;
  for (const auto granule : granules) {
    if (ranges.empty() || granule * granule_bytes > ranges.back().end + widest_gap) {
      ranges.push_back({granule * granule_bytes});
    }
    ranges.back().end = (granule + 1) * granule_bytes;
  }
  return ranges;
}

std::vector<std::int64_t> numbers_of(const WrittenRegion& region) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(region.granules.size());
  for (const auto& [number, granule] : region.granules) {
    numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

bool is_safe_for_gpu(const Trial& trial) {
  // What it reads before it writes may be anything there, and become an index.
  const auto is_harmless = [](const Finding& finding) {
    return finding.cause == Cause::same_value;
  };
  return std::ranges::all_of(trial.runs, [&](const std::optional<Run>& run) {
    return run && run->is_sound() && std::ranges::all_of(run->findings, is_harmless);
  });
}

StagedLaunch::StagedLaunch(Gpu& gpu, const Subject& subject, const Trial& trial, std::size_t side)
    : gpu_(gpu),
      side_(subject.sides[side]),
      trial_(trial),
      emulated_(trial.run(side)),
      uses_(uses_of_all_sides(trial)) {
  assert(is_safe_for_gpu(trial));
  require_no_textures(trial.launch);
  module_ = gpu.load(read_file(cubin_file(subject.orders_of_sides[side])),
                     read_file(side_.order().ptx_files[0]));
  allocate_regions();
  fill_regions();
  launch_ = {gpu.function(module_, std::string(side_.code().entry().name)),
             trial.launch.grid,
             trial.launch.block,
             shared_bytes_of(trial),
             side_.parameters(trial.launch, addresses_),
             side_.code().is_cooperative,
             trial.launch.cluster};
}

std::optional<DeviceVariable> StagedLaunch::variable(const std::string& name) const {
  for (const auto* variable : side_.code().variables) {
    if (canonical_name(variable->name).name == name) {
      return gpu_.variable(module_, std::string(variable->name));
    }
  }
  return std::nullopt;
}

void StagedLaunch::allocate_regions() {
  for (std::size_t at = 0; at < uses_.size(); ++at) {
    const auto& region = trial_.launch.regions[at];
    auto& use = uses_[at];
    if (region.is_variable) {
      const auto found = variable(region.name).value_or(DeviceVariable{});
      addresses_.push_back(found.address);
      use.end = static_cast<std::int64_t>(found.bytes);
      continue;
    }
    use.first = (use.first / granule_bytes) * granule_bytes - margin_bytes;
    use.end += margin_bytes;
    addresses_.push_back(*buffers_.emplace_back(gpu_.allocate(use.end - use.first)) - use.first);
  }
}

void StagedLaunch::fill_regions() {
  std::vector<std::byte> bytes;
  for (std::size_t at = 0; at < uses_.size(); ++at) {
    const auto& use = uses_[at];
    for (const auto [first, end] : ranges_of(use.granules)) {
      bytes.resize(std::max<std::int64_t>(std::min(end, use.end) - first, 0));
      fill_region(trial_.launch.regions[at], first, bytes, addresses_);
      if (!bytes.empty()) {
        gpu_.upload(addresses_[at] + first, bytes);
      }
    }
  }
}

void StagedLaunch::translate_pointers(GranuleBytes& bytes) const {
  const auto emulated = region_addresses(trial_.launch);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    for (std::size_t region = 0; region < addresses_.size(); ++region) {
      const auto offset = static_cast<std::int64_t>(word - addresses_[region]);
      if (addresses_[region] != 0 && offset >= uses_[region].first && offset <= uses_[region].end) {
        const auto translated = emulated[region] + offset;
        std::memcpy(&bytes[at], &translated, sizeof translated);
      }
    }
  }
}

WrittenMemory StagedLaunch::run() {
  gpu_.launch(launch_);
  gpu_.wait();
  auto written = emulated_.memory.written;
  const auto& regions = trial_.launch.regions;
  std::vector<std::byte> bytes;
  for (auto& region : written.regions) {
    const auto listed = static_cast<std::size_t>(
        std::ranges::find(regions, region.name, &Region::name) - regions.begin());
    const auto place =
        listed < regions.size()
            ? DeviceVariable{addresses_[listed], static_cast<std::size_t>(uses_[listed].end)}
            : variable(region.name).value_or(DeviceVariable{});
    for (const auto [first, end] :
         ranges_of(place.address != 0 ? numbers_of(region) : std::vector<std::int64_t>{})) {
      bytes.assign(end - first, std::byte{0});
      gpu_.download(
          std::span(bytes).first(
              std::min<std::int64_t>(end, static_cast<std::int64_t>(place.bytes)) - first),
          place.address + first);
      for (auto next = region.granules.lower_bound(first / granule_bytes);
           next != region.granules.end() && next->first * granule_bytes < end; ++next) {
        std::copy_n(bytes.begin() + (next->first * granule_bytes - first), granule_bytes,
                    next->second.after.begin());
        translate_pointers(next->second.after);
      }
    }
  }
  return written;
}

double StagedLaunch::microseconds() {
  for (std::size_t at = 0; at < uses_.size(); ++at) {
    auto& use = uses_[at];
    // Once only.
    if (use.is_read && std::exchange(use.is_written, false) && addresses_[at] != 0) {
      const auto bytes = static_cast<std::size_t>(use.end - use.first);
      const auto& original = originals_.emplace_back(
          Original{addresses_[at] + use.first, bytes, gpu_.allocate(bytes)});
      gpu_.copy(*original.copy, original.address, bytes);
    }
  }
  for (const auto& [address, bytes, copy] : originals_) {
    gpu_.copy(address, *copy, bytes);
  }
  return gpu_.microseconds_of(launch_);
}

}  // namespace twinptx::launches
