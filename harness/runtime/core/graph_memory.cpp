#include "runtime/core/graph_memory.h"

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace twinptx::runtime {

emulator::Address GraphMemory::reserve(std::uint64_t bytes, GraphId owner) {
  if (bytes > gpu_.settings().memory_limit_bytes) {
    return 0;
  }
  const auto address = gpu_.reserve(bytes);
  reservations_[address] = {{address, bytes}, owner};
  return address;
}

// The memory is freed either in its own graph, or in others.
bool GraphMemory::add_free(emulator::Address start, GraphId graph) {
  const auto entry = reservations_.find(start);
  if (entry == reservations_.end()) {
    return false;
  }
  auto& [range, owner, freed_in, is_live] = entry->second;
  if (is_in(graph, freed_in) || is_in(owner, freed_in) || (graph == owner && !freed_in.empty())) {
    return false;
  }
  freed_in.push_back(graph);
  return true;
}

const emulator::Allocation* GraphMemory::find(emulator::Address address) const {
  const auto next = reservations_.upper_bound(address);
  if (next == reservations_.begin()) {
    return nullptr;
  }
  const auto& range = std::prev(next)->second.range;
  return address - range.address < range.bytes ? &range : nullptr;
}

bool GraphMemory::is_live(emulator::Address start) const {
  return reservations_.contains(start) && reservations_.at(start).is_live;
}

void GraphMemory::set_live(emulator::Address start, bool is_live) {
  const auto entry = reservations_.find(start);
  if (entry == reservations_.end() || std::exchange(entry->second.is_live, is_live) == is_live) {
    return;
  }
  if (!is_live) {
    live_bytes_ -= entry->second.range.bytes;
    return;
  }
  live_bytes_ += entry->second.range.bytes;
  for (auto* const figure :
       {&footprint_.bytes, &footprint_.most_used_bytes, &footprint_.most_reserved_bytes}) {
    *figure = std::max(*figure, needed_bytes());
  }
}

std::uint64_t GraphMemory::needed_bytes() const {
  constexpr std::uint64_t step = 32 << 20;
  return (live_bytes_ + step - 1) / step * step;
}

void GraphMemory::trim() { footprint_.bytes = needed_bytes(); }

}  // namespace twinptx::runtime
