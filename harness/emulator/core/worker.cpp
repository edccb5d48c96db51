#include "emulator/core/worker.h"

#include <algorithm>

#include "model/findings/emulation.h"
#include "support/hash.h"

namespace twinptx::emulator {
namespace {

std::vector<Buffer> parameters_of(const Grid& grid) {
  const auto& info = grid.kernel.info;
  Buffer all;
  all.bytes = info.parameter_bytes;
  all.own_zeros();
  const auto given = grid.launch.parameters;
  std::copy_n(given.begin(), std::min(given.size(), all.bytes), all.data);

  std::vector<Buffer> buffers(info.parameters.size());
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    auto& buffer = buffers[index];
    buffer.address = parameter_address(index);
    buffer.bytes = info.parameters[index].bytes;
    buffer.data = all.data + info.parameters[index].offset;
    buffer.number = index + 1;
    buffer.storage = all.storage;
    buffer.read_only = true;
  }
  return buffers;
}

// For whole warps, so that a row can be copied from them.
void list_thread_indices(std::array<std::vector<Word>, 3>& indices, const Dim3& block) {
  const auto threads = round_up(volume(block), warp_size);
  for (auto& of_axis : indices) {
    of_axis.resize(threads);
  }
  for (std::uint64_t thread = 0; thread < threads; ++thread) {
    const auto position = findings::position_in(block, thread);
    for (std::size_t axis = 0; axis < position.size(); ++axis) {
      indices[axis][thread] = position[axis];
    }
  }
}

}  // namespace

LaunchScope::LaunchScope(const Grid& grid, Worker& worker) : worker_(worker) {
  worker.parameters = parameters_of(grid);
  worker.banks.clear();
  worker.buffers.clear();
  worker.runtime = {};
  worker.shared_places = {};
  list_thread_indices(worker.thread_indices, grid.launch.block);
  worker.random.reset();
  if (grid.settings.seed != 0) {
    worker.random.emplace(hash_combine(grid.settings.seed, grid.number));
  }
  worker.order = grid.settings.order;
  worker.order_chosen_by = OrderChosenBy::nothing;
  worker.status = 0;
  worker.progress = 0;
  worker.polls = 0;
  worker.most_loops = 0;
  worker.depends_on_host = false;
  worker.ended_blocks = 0;
  for (auto* listener : worker.listeners.all()) {
    listener->on_launch_begin(grid);
  }
}

LaunchScope::~LaunchScope() {
  for (auto* listener : worker_.listeners.all()) {
    listener->on_launch_end();
  }
  // A register that is read before it is written must not see what an earlier launch left.
  worker_.spare_activations.clear();
}

}  // namespace twinptx::emulator
