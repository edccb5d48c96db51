#include "runtime/cudart/work_counter.h"

#include "runtime/common/orders.h"
#include "support/hash.h"

namespace twinptx::runtime::cudart {
namespace {

// Of the program's own allocations. Variables are left out, as each compiler has some of its own.
std::string memory_digest(Device& device) {
  std::string digests;
  if (!orders().digests_memory) {
    return digests;
  }
  for (const auto* allocation : device.memory().allocations()) {
    if (allocation->name.empty()) {
      digests += digest({reinterpret_cast<const char*>(allocation->data), allocation->bytes});
    }
  }
  return digests;
}

}  // namespace

void WorkCounter::kernel_starts(Device& device) { inputs_ = memory_digest(device); }

void WorkCounter::kernel_ended(const Kernel& kernel, const emulator::LaunchResult& result,
                               Device& device) {
  if (!result.counts) {
    return;
  }
  auto& [work, shapes, inputs] = kernels_[counted_name(kernel.info.symbol)];
  const auto blocks = result.counts->instructions.front().counts.blocks;
  shapes = digest(fmt::format("{} {} {}", shapes, blocks, result.counts->block_threads));
  inputs = digest(inputs + inputs_);
  work.results = digest(work.results + memory_digest(device));
  work.has_defined_results &= orders().digests_memory && !result.has_read_clock;
  if (result.fault != emulator::Fault::none) {
    work.obstacle = "a launch of it ends in a fault";
  }
  add_launch(*result.counts, work.counts);
}

std::map<std::string, CountedWork> WorkCounter::work() const {
  std::map<std::string, CountedWork> all;
  for (const auto& [name, sums] : kernels_) {
    auto& work = all[name] = sums.work;
    work.launches = {fmt::format("cases shapes={}", sums.shapes)};
    if (orders().digests_memory) {
      work.launches[0] += " inputs=" + sums.inputs;
    }
  }
  return all;
}

}  // namespace twinptx::runtime::cudart
