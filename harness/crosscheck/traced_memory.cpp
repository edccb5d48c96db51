#include "crosscheck/traced_memory.h"

#include "model/symbol_name.h"
#include "results/scalars.h"
#include "support/error.h"

namespace twinptx {
namespace {

constexpr std::uint64_t max_region_bytes = std::uint64_t{1} << 40;

void require_sound(bool condition) {
  if (!condition) {
    throw Error("the trace is damaged: it names memory that does not exist");
  }
}

}  // namespace

TracedMemory::TracedMemory(const fs::path& folder) : reader_(folder) {}

// Several translation units may each have a static variable of one name.
std::string TracedMemory::unique_variable_name(const std::string& symbol) {
  auto name = canonical_name(symbol).name;
  if (const int copy = ++copies_[name]; copy > 1) {
    name += fmt::format(" ({})", copy);
  }
  return name;
}

void TracedMemory::add_region(const TracedRegion& traced) {
  static const std::string poison(trace_page_bytes, poison_byte);
  static const std::string zeros(trace_page_bytes, '\0');
  require_sound(traced.bytes <= max_region_bytes);
  Region region{traced};
  if (traced.symbol.empty()) {
    region.name = fmt::format("allocation {}", ++allocations_);
  } else {
    region.variable = unique_variable_name(traced.symbol);
    region.name = "variable " + region.variable;
  }
  const auto& first_contents = traced.poisoned ? poison : zeros;
  region.pages.assign((traced.bytes + trace_page_bytes - 1) / trace_page_bytes,
                      first_contents.data());
  regions_.push_back(std::move(region));
  by_name_[regions_.back().name] = regions_.size();
  by_address_.erase(by_address_.lower_bound(traced.address),
                    by_address_.lower_bound(traced.address + traced.bytes));
  by_address_[traced.address] = regions_.size();
}

TracedMemory::OldPages TracedMemory::apply(const std::vector<PageRun>& runs) {
  OldPages old;
  for (const auto& run : runs) {
    require_sound(run.region - 1 < regions_.size());
    auto& pages = regions_[run.region - 1].pages;
    require_sound(run.count <= pages.size() && run.first <= pages.size() - run.count);
    for (auto page = run.first; page < run.first + run.count; ++page) {
      old.try_emplace({run.region, page}, std::exchange(pages[page], reader_.next_page()));
    }
  }
  return old;
}

std::optional<TracedMemory::OldPages> TracedMemory::prepare_launch() {
  auto next = reader_.next_launch();
  if (!next) {
    return std::nullopt;
  }
  launch_ = std::move(*next);
  for (const auto& region : launch_.added) {
    add_region(region);
  }
  auto old = apply(launch_.changed_by_host);
  for (const auto number : launch_.freed) {
    require_sound(number - 1 < regions_.size());
    regions_[number - 1].pages = std::vector<const char*>{};
  }
  return old;
}

TracedMemory::OldPages TracedMemory::finish_launch() { return apply(launch_.changed_by_kernel); }

std::size_t TracedMemory::region_named(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    return 0;
  }
  return found->second;
}

std::vector<TracedMemory::Place> TracedMemory::places_of(std::uint64_t pointer) const {
  std::vector<Place> places;
  for (auto entry = std::reverse_iterator(by_address_.upper_bound(pointer));
       entry != by_address_.rend() && region(entry->second).reaches(pointer); ++entry) {
    places.push_back({entry->second, pointer - entry->first});
  }
  return places;
}

bool TracedMemory::is_opaque_pointer(std::uint64_t pointer) const {
  return pointer >> 32 != 0 &&
         std::ranges::any_of(reader_.opaque_ranges(),
                             [&](const AddressRange& range) { return range.reaches(pointer); });
}

}  // namespace twinptx
