#include "crosscheck/traces/traced_memory.h"

#include "crosscheck/traces/word_masks.h"
#include "model/declared_types.h"
#include "model/symbol_name.h"
#include "support/error.h"
#include "support/hash.h"

namespace twinptx {
namespace {

constexpr std::uint64_t max_region_bytes = std::uint64_t{1} << 40;

void require_sound(bool condition) {
  if (!condition) {
    throw Error("the trace is damaged: it names memory that does not exist");
  }
}

const char* page_full_of(char byte) {
  static const auto pages = [] {
    std::array<std::string, 256> all;
    for (const char each : {'\0', static_cast<char>(StoredAs::earlier), poison_byte, other_fill}) {
      all.at(static_cast<std::uint8_t>(each)).assign(trace_page_bytes, each);
    }
    return all;
  }();
  const auto& page = pages.at(static_cast<std::uint8_t>(byte));
  require_sound(!page.empty());
  return page.data();
}

std::string allocation_name(const ThreadOrdinal& id) {
  auto name = fmt::format("allocation {}", id.number);
  if (id.thread != main_thread) {
    name += " of thread " + id.thread;
  }
  return name;
}

std::uint64_t page_digest(const char* bytes, std::uint64_t index) {
  if (bytes == nullptr) {
    return 0;
  }
  return hash64({bytes, trace_page_bytes}, index);
}

}  // namespace

TracedMemory::TracedMemory(const fs::path& folder) : reader_(folder) {
  for (auto range : reader_.opaque_ranges()) {
    if (range.kind == OpaqueKind::symbol) {
      range.name = declaration_key(range.name);
    }
    opaque_[range.address] = range;
  }
  for (const auto& [address, range] : opaque_) {
    if (range.kind != OpaqueKind::host) {
      const auto first = opaque_extent_ ? opaque_extent_->address : address;
      opaque_extent_ = {first, address + range.bytes - first};
    }
  }
}

// Several translation units may each have a static variable of one name.
std::string TracedMemory::unique_variable_name(std::string name) {
  if (const int copy = ++copies_[name]; copy > 1) {
    name += fmt::format(" ({})", copy);
  }
  return name;
}

int TracedMemory::copies_of(const Region& variable) const {
  return copies_.at(variable.source_name);
}

void TracedMemory::add_region(const TracedRegion& traced) {
  require_sound(traced.bytes <= max_region_bytes);
  auto& region = regions_.emplace_back(Region{traced});
  if (traced.symbol.empty()) {
    region.name = allocation_name(traced.id);
  } else {
    region.source_name = canonical_name(traced.symbol).name;
    region.variable = unique_variable_name(region.source_name);
    region.name = "variable " + region.variable;
    variables_.push_back(regions_.size());
  }
  by_name_[region.name] = regions_.size();
  by_address_.erase(by_address_.lower_bound(traced.address),
                    by_address_.lower_bound(traced.address + traced.bytes));
  by_address_[traced.address] = regions_.size();
}

void TracedMemory::add_version(const Step& step, Moment moment, std::size_t number,
                               std::uint64_t index) {
  const auto old = page_at(number, index, moment);
  auto version = old;
  version.since = moment;
  version.bytes = reader_.next_page();
  version.marks = step.has_marks ? reader_.next_page() : nullptr;

  auto& region = regions_[number - 1];
  auto& page = region.pages[index];
  if (moment == step.start()) {
    version.host_found = old.bytes;
    version.host_left = version.bytes;
    if (keeps_history_ && region.id.thread != main_thread) {
      region.input_digest ^= page_digest(old.host_left, index) ^ page_digest(version.bytes, index);
    }
  } else {
    page.has_several_writers |= !page.thread.empty() && page.thread != step.id.thread;
    page.thread = step.id.thread;
  }
  if (!keeps_history_ && page.versions.size() > 1) {
    page.versions.erase(page.versions.begin());
  }
  page.versions.push_back(version);
}

void TracedMemory::apply(const Step& step, Moment moment, const std::vector<PageRun>& runs) {
  for (const auto& run : runs) {
    require_sound(run.region - 1 < regions_.size());
    const auto pages = (region(run.region).bytes + trace_page_bytes - 1) / trace_page_bytes;
    require_sound(run.count <= pages && run.first <= pages - run.count);
    for (auto page = run.first; page < run.first + run.count; ++page) {
      add_version(step, moment, run.region, page);
    }
  }
}

void TracedMemory::find_pointers(Step& step) const {
  for (std::size_t argument = 0; argument < step.arguments.size(); ++argument) {
    const auto& bytes = step.arguments[argument];
    for (std::size_t at = 0; at + word_bytes <= bytes.size(); at += word_bytes) {
      const auto places = places_of(twinptx::word_at(bytes.data(), at));
      if (places.empty()) {
        continue;
      }
      step.pointers.push_back({argument, at, places[0]});
      if (const auto& target = region(places[0].region); target.symbol.empty()) {
        step.input_digest = hash_combine(step.input_digest, target.input_digest);
      }
    }
  }
}

std::optional<Step> TracedMemory::next_step() {
  auto launch = reader_.next_launch();
  if (!launch) {
    return std::nullopt;
  }
  Step step{std::move(*launch), steps_++};
  has_marks_ = step.has_marks;
  for (const auto& added : std::exchange(step.added, {})) {
    add_region(added);
  }
  for (const auto& [value, address] : std::exchange(step.handles, {})) {
    handles_[value] = address;
  }
  apply(step, step.start(), step.changed_by_host);
  for (const auto number : step.freed) {
    require_sound(number - 1 < regions_.size());
    if (!keeps_history_) {
      regions_[number - 1].pages = decltype(Region::pages){};
    }
  }
  find_pointers(step);
  apply(step, step.end(), step.changed_by_kernel);
  return step;
}

PageVersion TracedMemory::page_at(std::size_t number, std::uint64_t page, Moment moment) const {
  const auto& owner = region(number);
  if (const auto found = owner.pages.find(page); found != owner.pages.end()) {
    const auto& versions = found->second.versions;
    const auto next = std::ranges::upper_bound(versions, moment, {}, &PageVersion::since);
    if (next != versions.begin()) {
      return *std::prev(next);
    }
  }
  PageVersion first{.bytes = page_full_of(owner.fill)};
  if (has_marks_) {
    const auto mark = owner.fill == 0 ? StoredAs::earlier : StoredAs::none;
    first.marks = page_full_of(static_cast<char>(mark));
  }
  return first;
}

std::uint64_t TracedMemory::word_at(RegionPlace place, Moment moment) const {
  if (place.offset % word_bytes != 0 || place.offset + word_bytes > region(place.region).bytes) {
    return 0;
  }
  const auto page = page_at(place.region, place.offset / trace_page_bytes, moment);
  return twinptx::word_at(page.bytes, place.offset % trace_page_bytes);
}

std::size_t TracedMemory::region_named(const std::string& name) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) {
    return 0;
  }
  return found->second;
}

std::vector<RegionPlace> TracedMemory::places_of(std::uint64_t pointer) const {
  if (const auto handle = handles_.find(pointer); handle != handles_.end()) {
    pointer = handle->second;
  }
  std::vector<RegionPlace> places;
  for (auto entry = std::reverse_iterator(by_address_.upper_bound(pointer));
       entry != by_address_.rend() && region(entry->second).reaches(pointer); ++entry) {
    places.push_back({entry->second, pointer - entry->first});
  }
  return places;
}

const OpaqueRange* TracedMemory::opaque_range_of(std::uint64_t pointer) const {
  const auto next = opaque_.upper_bound(pointer);
  if (next == opaque_.begin()) {
    return nullptr;
  }
  const auto& range = std::prev(next)->second;
  return range.reaches(pointer) ? &range : nullptr;
}

}  // namespace twinptx
