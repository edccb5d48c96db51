// The regions of a launch that are textures or surfaces. What would be a pointer to one is a
// handle.
#pragma once

#include "emulator/textures.h"
#include "launches/kernel_launch.h"

namespace twinptx::launches {

// One that suits the instruction, and is large enough for most launches.
StatedTexture invented_texture(const emulator::TextureUse& use);

// Gives the region its length and its layout. The sizes are numbers by now. Throws Error if it
// would be too large.
void make_texture(const StatedTexture& texture, Region& region);

// What leads to each region: its address, or its handle.
std::vector<std::uint64_t> pointer_values(const KernelLaunch& launch,
                                          std::vector<std::uint64_t> addresses);

emulator::Textures textures_of(const KernelLaunch& launch,
                               std::span<const std::uint64_t> addresses);

// For what cannot make such objects. Throws Error if the launch has any.
void require_no_textures(const KernelLaunch& launch);

}  // namespace twinptx::launches
