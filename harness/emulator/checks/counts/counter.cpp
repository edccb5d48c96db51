#include "emulator/checks/counts/counter.h"

#include <cassert>

#include "emulator/core/worker.h"

namespace twinptx::emulator {
namespace {

using counting::Request;

// A lone warp issues at most every other cycle, as most pipes are 16 lanes wide.
constexpr std::int64_t issue_cycles = 2;
constexpr std::int64_t jump_cycles = 10;
constexpr std::int64_t barrier_cycles = 30;
// L1 merges stores that follow one another, unless they are spread over more lines.
constexpr unsigned lines_of_merged_store = 4;
// With so many lines for each warp, the caches cannot keep those of a full card.
constexpr unsigned lines_of_scattered_access = 16;
// An unrolled copy of bytes takes steps of at most this.
constexpr Address longest_byte_step = 64;

bool is_atomic(InstructionKind kind) {
  return kind >= InstructionKind::count_of_lanes && kind <= InstructionKind::spinning_swap;
}

// The turns that one lane takes on a line. The first two are in the ratio that an H200 shows. Warps
// run here one after the other, so the last stands for the retries that others would cause.
unsigned contention_turns(InstructionKind kind) {
  switch (kind) {
    case InstructionKind::float_atomic:
      return 2;
    case InstructionKind::swap:
      return 16;
    default:
      return 1;
  }
}

// A copy that is cut short reads a lane's bytes one by one.
template <class AddressOf>
void add_lanes(Request& request, Mask lanes, unsigned bytes, const AddressOf& address_of) {
  for_each_lane(lanes & ~request.lanes,
                [&](unsigned lane) { request.addresses[lane] = address_of(lane); });
  request.bytes = request.lanes == 0 ? bytes : std::max(request.bytes, bytes);
  request.lanes |= lanes;
}

void add_access(Request& request, const WarpAccess& access, const Site& site) {
  add_lanes(request, access.lanes, site.bytes,
            [&](unsigned lane) { return access.buffer->address + access.offset(lane); });
}

}  // namespace

void Counter::on_launch_begin(const Grid& grid) {
  counts_ = {.block_threads = static_cast<std::int64_t>(volume(grid.launch.block)),
             .shared_bytes = grid.kernel.info.shared_bytes + grid.launch.dynamic_shared_bytes,
             .registers = grid.kernel.info.registers};
}

void Counter::on_launch_end() {
  finish_step();
  finished_.reset();
  if (!counts_.instructions.empty()) {
    footprint_.add_to(counts_.instructions, counts_of(0).blocks);
    finished_ = std::move(counts_);
  }
  counts_ = {};
  footprint_ = {};
  constant_lines_ = {};
  blocks_.clear();
}

void Counter::on_block_end(ThreadBlock& block) {
  finish_step();
  blocks_.erase(&block);
}

void Counter::on_barrier_complete(ThreadBlock& block, unsigned number) {
  finish_step();
  const auto resident = blocks_.find(&block);
  if (resident == blocks_.end()) {
    return;
  }
  auto& warps = resident->second;
  const auto& barrier = block.barriers[number];
  std::int64_t latest = 0;
  for_each_lane(barrier.arrived | barrier.waiting,
                [&](unsigned index) { latest = std::max(latest, warps[index].clock); });
  for_each_lane(barrier.waiting, [&](unsigned index) {
    auto& warp = warps[index];
    auto& counts = counts_of(warp.last_instruction);
    counts.idle_cycles += latest - warp.clock;
    counts.running_cycles += barrier_cycles;
    warp.clock = latest + barrier_cycles;
    warp.last_addresses.clear();
  });
}

Counter::WarpState& Counter::state_of(Warp& warp) {
  if (counts_.instructions.empty()) {
    for (const auto& instruction : warp.activation->code->instructions) {
      counts_.instructions.push_back({std::string(instruction.opcode), instruction.location});
    }
  }
  auto& warps = blocks_[warp.block];
  if (warps.empty()) {
    warps.resize(warp.block->warps.size());
    ++counts_of(0).blocks;
    counts_of(0).warps += std::ssize(warps);
  }
  return warps[warp.index];
}

void Counter::on_instruction(Warp& warp, const MachineInstruction& instruction, Mask lanes,
                             Mask guarded) {
  finish_step();
  step_.instruction = &instruction;
  step_.warp = &state_of(warp);
  step_.block = warp.block->number;
  step_.warp_index = warp.index;
  step_.warp->last_instruction = instruction.index;
  wait_for_operands();
  count_lanes(warp, lanes, guarded);
  if (guarded == 0) {
    step_.instruction = nullptr;
    return;
  }
  auto& counts = counts_of(instruction.index);
  if (instruction.pipe != nullptr) {
    counts.*instruction.pipe += instruction.slots;
  }
  if (warp.index % warpgroup_warps == 0) {
    counts.shared_wavefronts += instruction.warpgroup_wavefronts;
  }
  if (instruction.kind == InstructionKind::branch) {
    counts.loop_turns += instruction.jumps_back ? 1 : 0;
    counts.running_cycles += jump_cycles;
    step_.warp->clock += jump_cycles;
  } else if (instruction.kind == InstructionKind::fence) {
    const bool drains = std::exchange(step_.warp->has_pending_stores, false);
    const auto cycles = instruction.latency_cycles + (drains ? counting::dram_latency_cycles : 0);
    counts.memory_cycles += cycles;
    step_.warp->clock += cycles;
  } else if (instruction.kind == InstructionKind::constant_load) {
    ++counts.constant_passes;
  }
}

void Counter::wait_for_operands() {
  auto& warp = *step_.warp;
  const auto& instruction = *step_.instruction;
  const RegisterState* last = nullptr;
  step_.reads_data = false;
  step_.steps_from_load = far_from_load;
  for (const auto number : instruction.reads) {
    const auto& operand = warp.registers[number];
    step_.reads_data |= operand.is_data;
    step_.steps_from_load = std::min<int>(step_.steps_from_load, operand.steps_from_load + 1);
    if (operand.ready > (last == nullptr ? warp.clock : last->ready)) {
      last = &operand;
    }
  }
  if (last != nullptr) {
    auto& counts = counts_of(last->writer);
    auto& cycles = last->is_from_memory ? counts.memory_cycles : counts.running_cycles;
    cycles += last->ready - std::exchange(warp.clock, last->ready);
  }
  step_.is_steered_by_data = std::ranges::any_of(
      instruction.steering, [&](MachineRegister number) { return warp.registers[number].is_data; });
  warp.clock += issue_cycles;
  counts_of(instruction.index).running_cycles += issue_cycles;
}

void Counter::count_lanes(const Warp& warp, Mask lanes, Mask guarded) {
  const auto& instruction = *step_.instruction;
  auto& counts = counts_of(instruction.index);
  auto& branch = step_.warp->divergent_branch;
  ++counts.warp_instructions;
  counts.active_lanes += std::popcount(lanes);
  counts.data_dependent += step_.is_steered_by_data ? 1 : 0;
  // A check of bounds ends the last lanes of a warp. Others that have left are idle.
  auto& working = step_.warp->working;
  if (working == 0 || (warp.live & (warp.live + 1)) == 0) {
    working = warp.live;
  }
  if (lanes != working && branch) {
    counts_of(*branch).idle_lanes += std::popcount(working & ~lanes);
  } else if (instruction.kind == InstructionKind::branch && guarded != 0) {
    branch = instruction.index;
  }
}

void Counter::on_access(Warp& warp, const WarpAccess& access, const Site& site,
                        const StoredValues* /*values*/) {
  if (step_.instruction == nullptr || site.is_async_copy || site.is_async || site.is_mbarrier ||
      step_.instruction->kind == InstructionKind::plain) {
    return;
  }
  if (step_.instruction->kind == InstructionKind::texture) {
    count_texels(access, site);
    return;
  }
  step_.is_strong = site.is_strong();
  step_.is_remote = access.buffer->is_shared && access.buffer->owner != warp.block;
  if (in_window(access.buffer->address, constant_window)) {
    add_access(step_.constant, access, site);
  } else {
    add_access(access.buffer->is_shared ? step_.shared : step_.global, access, site);
  }
  // Each matrix comes by itself, and a transposed one in two halves that fall in the same banks.
  if (step_.instruction->kind == InstructionKind::matrix_move) {
    if (site.bytes == 4 || step_.matrix_parts++ % 2 == 0) {
      count_shared();
    }
    step_.shared.lanes = 0;
  }
}

void Counter::on_local_access(Warp& warp, const WarpAccess& access, const Site& site) {
  if (step_.instruction != nullptr && step_.instruction->kind != InstructionKind::plain) {
    add_lanes(step_.local, access.lanes, site.bytes, [&](unsigned lane) {
      return static_cast<Address>(access.at(lane) - warp.stack(lane));
    });
  }
}

void Counter::on_async_store(Warp& /*warp*/, const WarpAccess& access, const Site& site,
                             const StoredValues& /*values*/) {
  if (step_.instruction != nullptr) {
    add_access(step_.shared, access, site);
  }
}

// Nsight Compute's four counts leave out what bulk copies move, but the memory bus does not.
void Counter::on_async_access(const AsyncTicket& /*ticket*/, const WarpAccess& access,
                              const Site& site) {
  if (step_.instruction == nullptr || access.buffer->is_shared || site.proxy != Proxy::async) {
    return;
  }
  Request request;
  add_access(request, access, site);
  auto& counts = counts_of(step_.instruction->index);
  for (const auto& part : counting::LineParts(request)) {
    if (site.writes) {
      footprint_.store(part, toucher());
      counts.stored_sectors += part.sectors();
      ++counts.stored_lines;
    } else {
      footprint_.load(part, toucher());
      counts.fetched_sectors += part.sectors();
      ++counts.fetched_lines;
    }
  }
}

void Counter::finish_step() {
  if (step_.instruction == nullptr) {
    return;
  }
  const auto& instruction = *step_.instruction;
  RegisterState result{.ready = instruction.latency_cycles,
                       .writer = instruction.index,
                       .steps_from_load = step_.steps_from_load,
                       .is_data = step_.reads_data};
  if ((step_.global.lanes | step_.shared.lanes | step_.local.lanes) != 0) {
    result.steps_from_load = 0;
  }
  if (instruction.kind == InstructionKind::swap && swaps_in_an_update()) {
    ++counts_of(instruction.index).updating_swaps;
  }
  if (instruction.kind == InstructionKind::matrix_move) {
    result.ready = counting::shared_latency_cycles;
  }
  if (step_.constant.lanes != 0) {
    result.is_data |= count_constant();
  }
  if (step_.shared.lanes != 0) {
    result.ready = count_shared();
    result.is_data |= !instruction.writes.empty() && !step_.shared.is_uniform();
  }
  if (step_.local.lanes != 0) {
    result.ready = count_local();
    result.is_data = true;
  }
  if (step_.global.lanes != 0) {
    result.ready = count_global();
    result.is_from_memory = true;
    result.is_data |= !instruction.writes.empty() && !step_.global.is_uniform();
  }
  if (const auto latency = std::exchange(step_.texel_latency_cycles, 0); latency != 0) {
    result = {.ready = latency, .writer = instruction.index, .steps_from_load = 0, .is_data = true};
    result.is_from_memory = true;
  }
  result.ready += step_.warp->clock - issue_cycles;
  for (const auto number : instruction.writes) {
    step_.warp->registers[number] = result;
  }
  step_.instruction = nullptr;
  step_.global.lanes = step_.shared.lanes = step_.local.lanes = step_.constant.lanes = 0;
}

// A lock or a slot of a hash table expects a constant instead.
bool Counter::swaps_in_an_update() const {
  constexpr unsigned longest_update = 3;
  const auto& values = step_.instruction->values;
  return !values.empty() && std::ranges::all_of(values, [&](MachineRegister number) {
    return step_.warp->registers[number].steps_from_load <= longest_update;
  });
}

counting::Footprint::Toucher Counter::toucher() const {
  return {step_.block, step_.warp_index, step_.instruction->index, step_.warp->clock,
          step_.warp->traffic};
}

// The constant cache serves one address at a time. Gives whether there were several.
bool Counter::count_constant() {
  const auto& request = step_.constant;
  const auto addresses = counting::distinct_addresses(request);
  if (addresses == 1) {
    return false;
  }
  auto& counts = counts_of(step_.instruction->index);
  counts.constant_passes += addresses - 1;
  for_each_lane(request.lanes, [&](unsigned lane) {
    const auto line = request.addresses[lane] / constant_line_bytes;
    const auto evicted = std::exchange(constant_lines_[line % constant_lines_.size()], line);
    counts.constant_misses += evicted && evicted != line ? 1 : 0;
  });
  return true;
}

// This and the next three give the latency.
std::int64_t Counter::count_shared() {
  const auto kind = step_.instruction->kind;
  const auto& request = step_.shared;
  auto& counts = counts_of(step_.instruction->index);
  auto wavefronts = counting::shared_wavefronts(request, kind);
  if (kind == InstructionKind::async_copy && step_.global.lanes != 0) {
    wavefronts = std::max(wavefronts, counting::shared_wavefronts(step_.global, kind));
  } else if (kind == InstructionKind::bypassing_copy && step_.global.lanes != 0) {
    wavefronts = counting::bypassing_traffic(step_.global, request).wavefronts;
  }
  // Nsight Compute counts none in another block. It is taken to be as far away as L2.
  if (std::exchange(step_.is_remote, false)) {
    counts.cache_wavefronts += wavefronts;
    return counting::l2_latency_cycles;
  }
  const auto least = counting::least_shared_wavefronts(request, kind);
  counts.shared_wavefronts += wavefronts;
  counts.excess_wavefronts += wavefronts - std::min(least, wavefronts);
  if (is_atomic(kind) && kind != InstructionKind::count_of_lanes) {
    counts.colliding_atomics +=
        std::popcount(request.lanes) - counting::distinct_addresses(request);
  }
  return counting::shared_latency_cycles + issue_cycles * (wavefronts - 1);
}

std::int64_t Counter::count_local() {
  auto& counts = counts_of(step_.instruction->index);
  const auto [sectors, lines] = counting::local_traffic(step_.local);
  counts.local_sectors += sectors;
  counts.cache_wavefronts += lines;
  if (step_.instruction->kind == InstructionKind::store) {
    counts.local_stored_sectors += sectors;
  } else {
    counts.local_loaded_sectors += sectors;
  }
  auto& words = step_.warp->local_words;
  counts.local_warps += words.empty() ? 1 : 0;
  for_each_lane(step_.local.lanes, [&](unsigned lane) {
    const auto first = step_.local.addresses[lane] / sizeof(Word);
    const auto end = first + std::max<std::size_t>(step_.local.bytes / sizeof(Word), 1);
    words.resize(std::max(words.size(), end));
    for (auto word = first; word < end; ++word) {
      counts.local_bytes += (words[word] & lane_bit(lane)) == 0 ? sizeof(Word) : 0;
      words[word] |= lane_bit(lane);
    }
  });
  count_repeat(step_.local);
  return counting::l1_latency_cycles + issue_cycles * (lines - 1);
}

std::int64_t Counter::count_global() {
  const auto kind = step_.instruction->kind;
  const auto& request = step_.global;
  const counting::LineParts parts(request);
  auto& counts = counts_of(step_.instruction->index);
  unsigned sectors = 0;
  unsigned bytes = 0;
  for (const auto& part : parts) {
    sectors += part.sectors();
    for (const auto in_sector : part.bytes) {
      bytes += std::popcount(in_sector);
    }
  }
  if (kind == InstructionKind::bypassing_copy) {
    sectors = counting::bypassing_traffic(request, step_.shared).sectors;
  }
  const auto least = (bytes + counting::sector_bytes - 1) / counting::sector_bytes;
  const auto wavefronts = counting::cache_wavefronts(request, parts);
  counts.global_sectors += sectors;
  counts.excess_sectors += sectors - std::min(least, sectors);
  counts.cache_wavefronts += wavefronts;
  if (is_atomic(kind)) {
    return count_atomic(parts);
  }
  count_repeat(request);
  step_.warp->has_pending_stores |= kind == InstructionKind::store;
  std::int64_t latency = 0;
  for (const auto& part : parts) {
    const bool is_store = kind == InstructionKind::store;
    auto fetch = is_store ? footprint_.store(part, toucher()) : footprint_.load(part, toucher());
    if (fetch.sectors == 0 && fetch.follows_wait && parts.size() >= lines_of_scattered_access) {
      counts.revisited_sectors += part.sectors();
      footprint_.revisit(part, is_store);
    }
    if (is_store && fetch.follows_at_once && parts.size() <= lines_of_merged_store) {
      counts.merged_sectors += part.sectors();
      continue;
    }
    if (is_store) {
      counts.stored_sectors += part.sectors();
      ++counts.stored_lines;
      continue;
    }
    if (step_.is_strong || kind == InstructionKind::bypassing_copy) {
      fetch = {part.sectors(), std::max(fetch.latency_cycles, counting::l2_latency_cycles)};
    }
    counts.fetched_sectors += fetch.sectors;
    counts.fetched_lines += fetch.sectors > 0 ? 1 : 0;
    latency = std::max(latency, fetch.latency_cycles);
  }
  return latency + issue_cycles * (wavefronts - 1);
}

// Nsight Compute leaves textures and surfaces out of its global sectors. For the estimate, each of
// a filter's texels is a load of its own, from an array that lies row by row.
void Counter::count_texels(const WarpAccess& access, const Site& site) {
  Request request;
  add_access(request, access, site);
  auto& counts = counts_of(step_.instruction->index);
  ++counts.cache_wavefronts;
  for (const auto& part : counting::LineParts(request)) {
    if (site.writes) {
      footprint_.store(part, toucher());
      counts.stored_sectors += part.sectors();
      ++counts.stored_lines;
      continue;
    }
    const auto fetch = footprint_.load(part, toucher());
    counts.fetched_sectors += fetch.sectors;
    counts.fetched_lines += fetch.sectors > 0 ? 1 : 0;
    step_.texel_latency_cycles = std::max(step_.texel_latency_cycles, fetch.latency_cycles);
  }
}

// L2 takes one lane of each address at a time. A compare-and-swap brings it twice the data.
std::int64_t Counter::count_atomic(const counting::LineParts& parts) {
  using counting::line_bytes;
  using counting::sector_bytes;
  const auto kind = step_.instruction->kind;
  const auto& request = step_.global;
  auto& counts = counts_of(step_.instruction->index);
  counts.colliding_atomics += std::popcount(request.lanes) - counting::distinct_addresses(request);
  std::int64_t latency = 0;
  for (const auto& part : parts) {
    unsigned turns = 0;
    for (unsigned offset = 0; offset < line_bytes; offset += sector_bytes) {
      const auto lanes =
          counting::most_colliding_lanes(request, part.line * line_bytes + offset, sector_bytes);
      counts.atomic_passes += kind == InstructionKind::swap ? 2 * lanes : lanes;
      turns = std::max(turns, lanes);
    }
    const auto fetch = footprint_.update(part, toucher(), turns * contention_turns(kind));
    latency = std::max(latency, fetch.latency_cycles);
  }
  return latency;
}

void Counter::count_repeat(const Request& request) {
  const auto& instruction = *step_.instruction;
  auto& counts = counts_of(instruction.index);
  const auto address = request.addresses[first_lane(request.lanes)];
  const auto [last, is_first] = step_.warp->last_addresses.try_emplace(instruction.index, address);
  const auto distance = address - std::exchange(last->second, address);
  if (is_first || step_.is_strong) {
    return;
  }
  counts.repeated_accesses += distance == 0 && &request == &step_.global ? 1 : 0;
  const auto is_loaded = [&](MachineRegister number) {
    return step_.warp->registers[number].steps_from_load == 0;
  };
  if (instruction.kind == InstructionKind::store && request.bytes == 1 && distance > 0 &&
      distance <= longest_byte_step && std::ranges::any_of(instruction.values, is_loaded)) {
    ++counts.copied_bytes;
  }
}

}  // namespace twinptx::emulator
