#include "launches/run/tile_watch.h"

#include <numeric>

#include "emulator/checks/initialization.h"
#include "emulator/core/faults.h"
#include "emulator/core/shared_memory.h"
#include "model/findings/async_work.h"

namespace twinptx::launches {
namespace {

constexpr int examined_stores = 8;  // of each map

std::uint64_t written_from(const emulator::Buffer& buffer, emulator::Address address) {
  const auto offset = address - buffer.address;
  const auto flags = emulator::written_flags(buffer, offset, buffer.bytes - offset);
  return std::ranges::find(flags, false) - flags.begin();
}

const findings::WrongTransactionCount* wrong_count_among(const std::vector<Finding>& all) {
  for (const auto& finding : all) {
    const auto* const repeated = finding.values.get_if<findings::RepeatedFinding>();
    const auto& values = repeated != nullptr ? repeated->first : finding.values;
    if (const auto* const wrong = values.get_if<findings::WrongTransactionCount>()) {
      return wrong;
    }
  }
  return nullptr;
}

}  // namespace

void TileWatch::note_load(emulator::Warp& warp, emulator::Address barrier, std::size_t region) {
  const auto* const buffer = emulator::find_shared_buffer(warp, barrier);
  if (buffer == nullptr) {
    return;
  }
  borders_[emulator::in_block(buffer->address, 0)].insert(emulator::in_block(barrier, 0));
  const auto& cluster = *warp.block->cluster;
  auto& phase = phases_[{cluster.blocks[0].number, barrier}];
  if (const auto open = cluster.phases.find(barrier);
      open == cluster.phases.end() || open->second.copied_bytes == 0) {
    phase = {};
  }
  phase.variable = emulator::buffer_of(*buffer).name;
  phase.offset = barrier - buffer->address;
  phase.regions.push_back(region);
}

void TileWatch::on_copy(const emulator::TensorCopyStart& copy, std::size_t region) {
  auto& tensor = tensors_[region];
  auto& use = tensor.use;
  const auto first = tensor.first_start.value_or(copy.start);
  tensor.first_start = first;
  for (std::size_t dimension = 0; dimension < first.size(); ++dimension) {
    use.steps[dimension] = std::gcd(use.steps[dimension], copy.start[dimension] - first[dimension]);
  }
  const auto* const buffer = emulator::find_shared_buffer(*copy.ticket.warp, copy.tile);
  if (buffer == nullptr) {
    return;
  }
  const auto variable = emulator::in_block(buffer->address, 0);
  tensor.tiles[emulator::in_block(copy.tile, 0)] = variable;
  borders_[variable].insert(emulator::in_block(copy.tile, 0));
  // Dynamic memory is as large as the kernel needs.
  if (!buffer->name.empty() && !buffer->is_whole_space) {
    borders_[variable].insert(variable + buffer->bytes);
  }
  if (copy.ticket.barrier != 0) {
    use.is_loaded = true;
    const auto barrier = copy.ticket.barrier;
    const auto ranks = copy.multicast_ranks != 0
                           ? copy.multicast_ranks
                           : emulator::lane_bit(emulator::rank_in(barrier) % emulator::warp_size);
    emulator::for_each_lane(ranks, [&](unsigned rank) {
      note_load(*copy.ticket.warp, emulator::in_block(barrier, rank), region);
    });
  } else if (tensor.stores++ < examined_stores) {
    use.written_bytes = std::max(use.written_bytes, written_from(*buffer, copy.tile));
  }
}

TileRecord TileWatch::record(const std::vector<Finding>& findings) && {
  TileRecord record;
  for (auto& [region, tensor] : tensors_) {
    auto& room = tensor.use.room_bytes;
    for (const auto& [tile, variable] : tensor.tiles) {
      if (const auto next = borders_[variable].upper_bound(tile);
          next != borders_[variable].end()) {
        room = std::min(room.value_or(*next - tile), *next - tile);
      }
    }
    record.uses[region] = tensor.use;
  }
  const auto* const wrong = wrong_count_among(findings);
  const Phase* fullest = nullptr;  // some blocks may not have come so far
  for (const auto& [key, phase] : phases_) {
    if (wrong != nullptr && phase.variable == wrong->buffer.name && phase.offset == wrong->offset &&
        (fullest == nullptr || phase.regions.size() > fullest->regions.size())) {
      fullest = &phase;
    }
  }
  if (fullest != nullptr) {
    record.missing_bytes = wrong->expected_bytes - wrong->copied_bytes;
    for (const auto region : fullest->regions) {
      ++record.uses[region].miscounted_copies;
    }
  }
  return record;
}

}  // namespace twinptx::launches
