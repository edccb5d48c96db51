#include "emulator/core/shared_memory.h"

#include "emulator/core/worker.h"
#include "support/error.h"

namespace twinptx::emulator {
namespace {

constexpr Address least_shared_gap = 1 << 16;
// Much code counts on more alignment than it declares, and gets it where a large variable is first.
constexpr std::uint64_t most_free_alignment = 1024;

bool is_clustered(const Warp& warp) { return warp.block->cluster->blocks.size() > 1; }

Address next_static_address(const SharedPlaces& places, const SharedVariable& variable) {
  Address previous = shared_window + 3 * descriptor_reach;
  Address free_from = shared_window + 2 * descriptor_reach + least_shared_gap;
  if (!places.static_variables.empty()) {
    const auto& last = places.static_variables.rbegin()->second;
    previous = last.address;
    free_from = last.address + last.bytes + least_shared_gap;
  }
  const auto by_size = std::clamp<std::uint64_t>(variable.bytes, 16, most_free_alignment);
  const auto alignment =
      std::bit_ceil(std::max(by_size, std::min(variable.alignment, least_shared_gap)));
  auto address = (previous - variable.bytes) / alignment * alignment;
  while (address < free_from) {
    address += descriptor_reach;
  }
  return address;
}

Address place_of(Warp& warp, const SharedVariable& variable) {
  if (variable.name.empty()) {
    return dynamic_shared_address;
  }
  auto& places = warp.worker->shared_places;
  auto& address = places.addresses[&variable];
  if (address != 0) {
    return address;
  }
  address = next_static_address(places, variable);
  const auto limit = Address{1} << (is_clustered(warp) ? rank_shift : 31);
  if (address + variable.bytes > shared_window + limit) {
    throw Error("there is no room for the shared variable {} after {} others", variable.name,
                places.static_variables.size());
  }
  places.static_variables[address] = {
      .address = address, .bytes = variable.bytes, .name = variable.name};
  return address;
}

// In the block of rank 0.
Allocation variable_near(const Warp& warp, Address address) {
  const auto dynamic_bytes = warp.grid->launch.dynamic_shared_bytes;
  if (const auto& layout = warp.activations.front()->code->shared_layout) {
    if (address - layout->reserved.address < layout->reserved.bytes) {
      return layout->reserved;
    }
    auto all = layout->variables;
    all.bytes += dynamic_bytes;
    return all;
  }
  const auto& variables = warp.worker->shared_places.static_variables;
  if (const auto next = variables.upper_bound(address); next != variables.begin()) {
    return std::prev(next)->second;
  }
  return {dynamic_shared_address, dynamic_bytes};
}

}  // namespace

void write_shared_addresses(Warp& warp, Activation& activation) {
  for (const auto& row : activation.code->shared_rows) {
    const auto in_first_block = place_of(warp, *row.variable) - shared_window + row.offset;
    const auto address = in_first_block + (Address{warp.block->rank} << rank_shift);
    fill_row(activation.frame(), row.slot, all_lanes, address, row.wide);
  }
}

// With no clusters, the variables of one block may take the bits of the rank too.
ThreadBlock* owner_of(const Warp& warp, Address address) {
  if (!is_clustered(warp)) {
    return warp.block;
  }
  auto& blocks = warp.block->cluster->blocks;
  return rank_in(address) < blocks.size() ? &blocks[rank_in(address)] : nullptr;
}

Allocation shared_variable_near(const Warp& warp, Address address) {
  if (!is_clustered(warp)) {
    return variable_near(warp, address);
  }
  auto variable = variable_near(warp, in_block(address, 0));
  variable.address = in_block(variable.address, rank_in(address));
  return variable;
}

Buffer* find_shared_buffer(Warp& warp, Address address) {
  auto* const owner = owner_of(warp, address);
  if (owner == nullptr) {
    return nullptr;
  }
  for (const auto& buffer : owner->shared) {
    if (buffer->holds(address)) {
      return buffer.get();
    }
  }
  const Allocation variable = shared_variable_near(warp, address);
  if (address - variable.address >= variable.bytes) {
    return nullptr;
  }
  auto& buffer = *owner->shared.emplace_back(std::make_unique<Buffer>());
  static_cast<Allocation&>(buffer) = variable;
  buffer.own_zeros();
  buffer.is_shared = true;
  buffer.owner = owner;
  for (auto* listener : warp.worker->listeners.all()) {
    listener->on_allocate(buffer);
  }
  return &buffer;
}

Address shared_address_from_low_bits(const Warp& warp, Word low_bits) {
  const Address own_block = Address{warp.block->rank} << rank_shift;
  low_bits %= descriptor_reach;
  if (warp.activations.front()->code->shared_layout) {
    return own_block + shared_window + low_bits;
  }
  const auto& variables = warp.worker->shared_places.static_variables;
  // What lies in none is out of the bounds of the nearest before it.
  Address nearest = dynamic_shared_address;
  const auto distance_from = [&](Address start) { return (low_bits - start) % descriptor_reach; };
  for (const auto& [start, variable] : variables) {
    if (distance_from(start) < distance_from(nearest)) {
      nearest = start;
    }
  }
  return own_block + nearest + distance_from(nearest);
}

}  // namespace twinptx::emulator
