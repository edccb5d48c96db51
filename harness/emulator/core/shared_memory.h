// Addresses in shared memory. As on a GPU, the highest 8 of their 32 bits are the rank of a block
// in its cluster.
//
// Machine code comes with its layout. For PTX, each launch gives a variable its place when the
// first function that names it starts. Variables lie far apart, so that an index which leaves one
// reaches no other. Yet a matrix descriptor has room for only 18 bits of an address, so in those
// bits they lie as if packed: the dynamic memory from 1,024 up, and the others from the top down.
#pragma once

#include <map>
#include <unordered_map>

#include "emulator/core/execution.h"

namespace twinptx::emulator {

inline constexpr Address descriptor_reach = 1 << 18;
inline constexpr Address dynamic_shared_address =
    shared_window + descriptor_reach + 1024;  // of PTX

inline constexpr unsigned rank_shift = 24;
inline constexpr Address rank_bits = Address{0xff} << rank_shift;

// The same place in another block of the cluster. The address may be a generic one.
constexpr Address in_block(Address address, std::uint32_t rank) {
  return (address & ~rank_bits) | (Address{rank} << rank_shift & rank_bits);
}

constexpr std::uint32_t rank_in(Address address) { return (address & rank_bits) >> rank_shift; }

// Of one launch, with generic addresses in the block of rank 0.
struct SharedPlaces {
  std::unordered_map<const SharedVariable*, Address> addresses;
  std::map<Address, Allocation> static_variables;
};

// Fills the Code::shared_rows of a function that starts.
void write_shared_addresses(Warp& warp, Activation& activation);

// The block in whose shared memory a generic address of that window lies. Null if the cluster has
// none of that rank.
ThreadBlock* owner_of(const Warp& warp, Address address);

// The variable that starts at or before the address, or else the dynamic memory.
Allocation shared_variable_near(const Warp& warp, Address address);

// The block's copy of the variable that holds the address, which it gets when that is first
// touched. Null if none does.
Buffer* find_shared_buffer(Warp& warp, Address address);

// The generic address in the warp's own block whose lowest 18 bits are these.
Address shared_address_from_low_bits(const Warp& warp, Word low_bits);

}  // namespace twinptx::emulator
