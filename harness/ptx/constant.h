// Constant expressions (PTX ISA 4.5.3 to 4.5.6). Compilers write only literals, but inline assembly
// holds things like "[%1+2*16]" and "(0xF0 & 0xCC) | 0xAA".
#pragma once

#include <cstdint>

#include "ptx/lexer.h"

namespace twinptx::ptx {

// Whether a constant comes next, rather than a name such as "-%r1" or "!%p1".
bool starts_constant(Lexer lexer);
// A float may have a sign and parentheses, and takes no other operator.
Term parse_constant(Lexer& lexer);
std::int64_t parse_integer_expression(Lexer& lexer);

}  // namespace twinptx::ptx
