// Each check's place among the Attachments of a buffer or a block.
#pragma once

#include <cstddef>

namespace twinptx::emulator {

// Of a buffer.
inline constexpr std::size_t written_bytes_place = 0;
inline constexpr std::size_t store_sites_place = 1;
inline constexpr std::size_t shadow_place = 2;

// Of a block.
inline constexpr std::size_t block_order_place = 0;
inline constexpr std::size_t unwritten_values_place = 1;

// Of a cluster.
inline constexpr std::size_t cluster_order_place = 0;

}  // namespace twinptx::emulator
