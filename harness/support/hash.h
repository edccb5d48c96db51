// Content hashes (XXH3). They tell accidental changes apart and resist no attacker.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace twinptx {

// 128 bits, as 32 hexadecimal digits.
std::string digest(std::string_view bytes);
std::uint64_t hash64(std::string_view bytes, std::uint64_t seed = 0);
// Depends on the order of its arguments.
std::uint64_t hash_combine(std::uint64_t seed, std::uint64_t value);

}  // namespace twinptx
