#include "model/derived_facts.h"

#include <algorithm>
#include <set>

namespace twinptx {
namespace {

enum class Direction : std::uint8_t { load, store };

using Widths = std::set<int>;

const std::optional<AccessCounts>& gated_accesses(const KernelFacts& facts) {
  return facts.ptx_accesses ? facts.ptx_accesses : facts.sass_accesses;
}

bool has_generic(const AccessCounts& counts) {
  return std::ranges::any_of(counts,
                             [](const auto& entry) { return entry.first.space == Space::generic; });
}

Widths widths_in(const KernelFacts& facts, Space space, Direction direction) {
  Widths widths;
  const auto& accesses = gated_accesses(facts);
  if (!accesses) {
    return widths;
  }
  for (const auto& [access, count] : *accesses) {
    if (access.space == space && access.is_store == (direction == Direction::store)) {
      widths.insert(access.bits);
    }
  }
  return widths;
}

Widths widths_with_generic(const KernelFacts& facts, Direction direction) {
  const auto& accesses = gated_accesses(facts);
  if (!accesses || !has_generic(*accesses)) {
    return {};
  }
  auto widths = widths_in(facts, Space::global, direction);
  widths.merge(widths_in(facts, Space::generic, direction));
  return widths;
}

Figure narrowest(const Widths& widths) {
  if (widths.empty()) {
    return std::nullopt;
  }
  return *widths.begin();
}

Figure widest(const Widths& widths) {
  if (widths.empty()) {
    return std::nullopt;
  }
  return *widths.rbegin();
}

}  // namespace

// Registers are allocated in steps of 8 a thread, so only a new step can cost anything.
Figure derive_registers_at_most(const KernelFacts& facts) {
  constexpr int step = 8;
  if (!facts.registers) {
    return std::nullopt;
  }
  return (*facts.registers + step - 1) / step * step;
}

Figure derive_has_generic_accesses(const KernelFacts& facts) {
  if (!facts.ptx_accesses) {
    return std::nullopt;
  }
  return has_generic(*facts.ptx_accesses);
}

Figure derive_narrowest_load_bits(const KernelFacts& facts) {
  return narrowest(widths_in(facts, Space::global, Direction::load));
}

Figure derive_widest_load_bits(const KernelFacts& facts) {
  return widest(widths_in(facts, Space::global, Direction::load));
}

Figure derive_narrowest_store_bits(const KernelFacts& facts) {
  return narrowest(widths_in(facts, Space::global, Direction::store));
}

Figure derive_widest_store_bits(const KernelFacts& facts) {
  return widest(widths_in(facts, Space::global, Direction::store));
}

Figure derive_narrowest_load_bits_with_generic(const KernelFacts& facts) {
  return narrowest(widths_with_generic(facts, Direction::load));
}

Figure derive_widest_load_bits_with_generic(const KernelFacts& facts) {
  return widest(widths_with_generic(facts, Direction::load));
}

Figure derive_narrowest_store_bits_with_generic(const KernelFacts& facts) {
  return narrowest(widths_with_generic(facts, Direction::store));
}

Figure derive_widest_store_bits_with_generic(const KernelFacts& facts) {
  return widest(widths_with_generic(facts, Direction::store));
}

}  // namespace twinptx
