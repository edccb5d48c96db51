// The modifiers of an instruction, such as ".global" and ".v4" of "ld.global.v4.u32".
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace twinptx::ptx {

enum class Modifier : std::uint8_t {
#define TWINPTX_MODIFIER(name, spelling) name,
#include "ptx/tables/modifiers.def"
#undef TWINPTX_MODIFIER
  unknown,
};

// `word` has its dot.
Modifier find_modifier(std::string_view word);
// 4 for ".v4", and 1 for a modifier that is no vector width.
std::uint8_t vector_width_of(Modifier modifier);

// A set, since ptxas takes modifiers in any order.
class Modifiers {
 public:
  constexpr Modifiers() = default;
  constexpr Modifiers(std::initializer_list<Modifier> modifiers) {
    for (const auto modifier : modifiers) {
      insert(modifier);
    }
  }

  [[nodiscard]] constexpr bool contains(Modifier modifier) const {
    return (words_[word_of(modifier)] & bit_of(modifier)) != 0;
  }
  [[nodiscard]] constexpr bool empty() const { return *this == Modifiers(); }
  constexpr void insert(Modifier modifier) { words_[word_of(modifier)] |= bit_of(modifier); }
  constexpr void erase(Modifier modifier) { words_[word_of(modifier)] &= ~bit_of(modifier); }

  constexpr Modifiers operator|(Modifiers other) const {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      other.words_[at] |= words_[at];
    }
    return other;
  }
  constexpr Modifiers operator|(Modifier modifier) const { return *this | Modifiers{modifier}; }
  [[nodiscard]] constexpr Modifiers without(Modifiers other) const {
    for (std::size_t at = 0; at < words_.size(); ++at) {
      other.words_[at] = words_[at] & ~other.words_[at];
    }
    return other;
  }

  constexpr bool operator==(const Modifiers&) const = default;

 private:
  static constexpr std::size_t word_of(Modifier modifier) {
    return static_cast<std::size_t>(modifier) / 64;
  }
  static constexpr std::uint64_t bit_of(Modifier modifier) {
    return std::uint64_t{1} << static_cast<unsigned>(modifier) % 64;
  }

  std::array<std::uint64_t, static_cast<std::size_t>(Modifier::unknown) / 64 + 1> words_{};
};

}  // namespace twinptx::ptx
