// The calls that clang's -fsanitize compiles in, as in __ubsan_handle_mul_overflow(data, a, b).
//
// `data` is laid out as in compiler-rt's ubsan_handlers.h: a pointer to the file's name, a line and
// a column of 32 bits each, and then a pointer to a descriptor for each type. A descriptor has a
// kind and an `info` of 16 bits each, and then the type's name in quotes. An operand of up to 64
// bits comes as its bits, and a wider one by its address.
#pragma once

#include <optional>
#include <string_view>

#include "emulator/semantics/system_calls.h"

namespace twinptx::emulator::semantics {

std::optional<std::size_t> find_check_handler(std::string_view name);

// Adds a finding, and the lanes go on. `arguments` are those of the first of them. The site is as
// for a system call.
void run_check_handler(std::size_t number, Warp& warp, const Site& site, Mask lanes,
                       const SystemArguments& arguments);

}  // namespace twinptx::emulator::semantics
