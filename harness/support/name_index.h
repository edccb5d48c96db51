// Finds a row of a constant table by its name, through a hash table that the compiler fills.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

namespace twinptx {

// Each of `rows` has a `name`, and its position is its value of `Enum`.
template <class Enum, const auto& rows>
class NameIndex {
 public:
  constexpr NameIndex() {
    for (std::size_t row = 0; row < std::size(rows); ++row) {
      slots_[slot_of(rows[row].name)] = static_cast<std::uint16_t>(row + 1);
    }
  }

  [[nodiscard]] constexpr std::optional<Enum> find(std::string_view name) const {
    const auto entry = slots_[slot_of(name)];
    if (entry == 0) {
      return std::nullopt;
    }
    return static_cast<Enum>(entry - 1);
  }

 private:
  // The slot that holds `name`, or else a free one. Linear probing; most slots are free.
  [[nodiscard]] constexpr std::size_t slot_of(std::string_view name) const {
    std::size_t hash = 0;
    for (const char c : name) {
      hash = hash * 31 + static_cast<unsigned char>(c);
    }
    auto slot = hash % slots_.size();
    while (slots_[slot] != 0 && rows[slots_[slot] - 1].name != name) {
      slot = (slot + 1) % slots_.size();
    }
    return slot;
  }

  // One more than a row's position, or 0.
  std::array<std::uint16_t, std::bit_ceil(4 * std::size(rows))> slots_{};
};

}  // namespace twinptx
