#include "launches/fixed/fixing.h"

#include "launches/region_textures.h"

namespace twinptx::launches {
namespace {

class LaunchFixer {
 public:
  explicit LaunchFixer(const Trial& trial)
      : launch_(trial.launch),
        uses_(uses_of_all_sides(trial)),
        addresses_(region_addresses(trial.launch)) {
    // A buffer starts where cudaMalloc would align it.
    for (auto& use : uses_) {
      use.first = (use.first - granule_bytes + 1) / granule_bytes * granule_bytes;
    }
  }

  [[nodiscard]] FixedBuffer buffer(std::size_t at) const {
    const auto& region = launch_.regions[at];
    const auto& use = uses_[at];
    const std::uint64_t size = region.bytes.value_or(use.end) - use.first;
    std::string bytes(use.is_read ? std::min(size, most_listed_bytes) : 0, '\0');
    fill_region(region, use.first, std::as_writable_bytes(std::span(bytes)), addresses_);
    FixedBuffer buffer{region.name, region.is_variable, with_pointers(bytes), region.padding};
    buffer.contents.size = size;
    return buffer;
  }

  [[nodiscard]] std::vector<FixedBytes> arguments(const Side& side) const {
    std::vector<FixedBytes> arguments;
    for (const auto& bytes : side.parameters(launch_, addresses_)) {
      arguments.push_back(with_pointers(bytes));
    }
    return arguments;
  }

 private:
  [[nodiscard]] FixedBytes with_pointers(const std::string& bytes) const {
    FixedBytes fixed{.size = bytes.size(), .words = words_of_bytes(bytes)};
    for (std::size_t at = 0; at < fixed.words.size(); ++at) {
      for (std::size_t region = 0; region < addresses_.size(); ++region) {
        if (const auto offset = fixed.words[at] - addresses_[region]; offset < region_bytes_after) {
          fixed.pointers.push_back({at, region, offset - uses_[region].first});
          fixed.words[at] = 0;
        }
      }
    }
    return fixed;
  }

  const KernelLaunch& launch_;
  std::vector<RegionUse> uses_;
  std::vector<std::uint64_t> addresses_;
};

}  // namespace

FixedLaunch fix_launch(const Subject& subject, const Trial& trial) {
  require_no_textures(trial.launch);
  const LaunchFixer fixer(trial);
  FixedLaunch fixed{trial.launch.grid, trial.launch.block, fixer.arguments(subject.lead())};
  fixed.cluster = trial.launch.cluster;
  for (std::size_t at = 0; at < trial.launch.regions.size(); ++at) {
    fixed.buffers.push_back(fixer.buffer(at));
  }
  return fixed;
}

}  // namespace twinptx::launches
