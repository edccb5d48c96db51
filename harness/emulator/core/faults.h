// Findings about what a running thread does, other than races.
#pragma once

#include <span>

#include "emulator/core/execution.h"

namespace twinptx::emulator {

// "thread 5 of block (2,1)", for positions that count with x varying fastest.
std::string describe_thread(std::uint64_t thread, const Dim3& block_size, std::uint64_t block,
                            const Dim3& grid_size);
std::string describe_thread(const Warp& warp, unsigned lane);
Dim3 position_in(const Dim3& size, std::uint64_t number);

// Adds an error at the warp's running op, and ends the launch.
[[noreturn]] void stop_launch(Warp& warp, Fault fault, std::string_view rule, Finding finding);
[[noreturn, gnu::noinline]] void stop_at_bad_access(Warp& warp, const Site& site, unsigned lane,
                                                    Address address);
[[noreturn]] void stop_runaway(Warp& warp, unsigned lane);
[[noreturn]] void stop_endless_loop(ThreadBlock& block);
// No thread of these blocks can go on, or they only repeat themselves.
[[noreturn]] void stop_deadlock(std::span<ThreadBlock* const> blocks, bool blocks_remain);

void report_uninitialized(Warp& warp, const Site& site, unsigned lane, const Buffer& buffer,
                          std::uint64_t offset);

}  // namespace twinptx::emulator
