// Random inputs that are the same on every machine. The standard fixes mt19937_64's sequence but
// not what its distributions make of it, so the mapping to values is done here.
#pragma once

#include <twinptx/values.h>

#include <random>
#include <string>
#include <string_view>

namespace twinptx {

// Floating-point lanes in [0, 1), bools that are 0 or 1, and random bits for anything else.
std::string random_values(std::mt19937_64& generator, ElementType type, std::size_t elements);
// Lanes in [low, high). The bounds are the bytes of one lane each: finite, and low < high.
std::string random_values(std::mt19937_64& generator, ElementType type, std::size_t elements,
                          std::string_view low, std::string_view high);

}  // namespace twinptx
