// The functions that the driver supplies: vprintf, __assertfail, malloc and free (PTX Writer's
// Guide to Interoperability, "System Calls").
#pragma once

#include <string_view>

#include "emulator/core/code.h"

namespace twinptx::emulator::semantics {

inline constexpr std::size_t system_call_count = 4;

using SystemArguments = std::array<std::uint64_t, 4>;

std::optional<std::size_t> find_system_call(std::string_view name);

// For one lane. The site is that of the reads of strings and arguments, and takes one byte.
std::uint64_t run_system_call(std::size_t number, Warp& warp, const Site& site, unsigned lane,
                              const SystemArguments& arguments);

}  // namespace twinptx::emulator::semantics
