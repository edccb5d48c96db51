// Constant expressions (PTX ISA 4.5.3 to 4.5.6). Compilers write only literals, but inline assembly
// holds things like "[%1+2*16]" and "(0xF0 & 0xCC) | 0xAA".
#pragma once

#include <cstdint>

#include "ptx/lexer.h"

namespace twinptx::ptx {

inline constexpr std::uint64_t warp_size_constant = 32;  // WARP_SZ

// Whether a constant comes next, rather than a name such as "-%r1" or "!%p1". WARP_SZ
// counts as a name unless it has a sign.
bool starts_constant(Lexer lexer);
Term parse_constant(Lexer& lexer);
std::int64_t parse_integer_expression(Lexer& lexer);

}  // namespace twinptx::ptx
