// What is measured about one kernel under one variant. An empty optional is unknown, not zero.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace twinptx {

enum class Space : std::uint8_t { global, shared, local, generic, constant, param };

std::string_view space_name(Space space);

struct Access {
  Space space = Space::generic;
  bool is_store = false;
  int bits = 0;

  auto operator<=>(const Access&) const = default;
};

// Static counts: they grow with unrolling, so fewer is not better.
using AccessCounts = std::map<Access, int>;

// Whether the kernel, or a function that it calls, holds such a PTX instruction.
struct Traits {
  bool fp64 = false;
  bool calls = false;
  bool wide_division = false;
  bool readonly_loads = false;

  bool operator==(const Traits&) const = default;
};

struct KernelFacts {
  std::optional<std::int64_t> registers;
  std::optional<std::int64_t> frame_bytes;
  std::optional<std::int64_t> stack_bytes;  // with callees; unknown under recursion
  std::optional<std::int64_t> spill_store_bytes;
  std::optional<std::int64_t> spill_load_bytes;
  std::optional<std::int64_t> shared_bytes;  // static
  std::optional<std::int64_t> depot_bytes;   // local memory in the PTX, which ptxas may remove
  std::optional<std::int64_t> launch_bound_threads;
  std::optional<std::int64_t> register_cap;
  std::optional<std::int64_t> block_threads;  // what the occupancy was computed for
  std::optional<std::int64_t> blocks_per_sm;
  std::optional<std::int64_t> occupancy_percent;
  std::optional<AccessCounts> ptx_accesses;
  std::optional<AccessCounts> sass_accesses;
  std::optional<Traits> traits;
  std::string incomplete;  // why these figures may be too low, such as unlinked callees

  bool operator==(const KernelFacts&) const = default;
};

}  // namespace twinptx
