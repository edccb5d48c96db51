// The memory of graphs' allocation nodes. Each node has one address for good, and memory is there
// from a launch of the node until something frees it.
#pragma once

#include <map>

#include "runtime/core/graph.h"

namespace twinptx::runtime {

// What the device holds for graphs. As on an H200, it grows in steps of 32 MiB, and only a trim
// makes it shrink.
struct GraphFootprint {
  std::uint64_t bytes = 0;
  // High-water marks, which a program can reset one by one.
  std::uint64_t most_used_bytes = 0;
  std::uint64_t most_reserved_bytes = 0;
};

// It follows the order in which work is submitted, and not that in which it is done.
class GraphMemory {
 public:
  explicit GraphMemory(emulator::Device& gpu) : gpu_(gpu) {}

  // 0 if the device could never hold as much.
  emulator::Address reserve(std::uint64_t bytes, GraphId owner);
  // For a free node of that graph. False if the address can have none there.
  bool add_free(emulator::Address start, GraphId graph);

  // The reservation that holds the address, or null.
  [[nodiscard]] const emulator::Allocation* find(emulator::Address address) const;
  [[nodiscard]] bool is_live(emulator::Address start) const;
  // Does nothing unless a reservation starts there.
  void set_live(emulator::Address start, bool is_live);

  GraphFootprint& footprint() { return footprint_; }
  void trim();

 private:
  struct Reservation {
    emulator::Allocation range;
    GraphId owner{};
    std::vector<GraphId> freed_in;
    bool is_live = false;
  };

  [[nodiscard]] std::uint64_t needed_bytes() const;

  emulator::Device& gpu_;
  std::map<emulator::Address, Reservation> reservations_;
  std::uint64_t live_bytes_ = 0;
  GraphFootprint footprint_;
};

}  // namespace twinptx::runtime
