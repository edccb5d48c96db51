#include "launches/run/observer.h"

#include "emulator/core/faults.h"

namespace twinptx::launches {
namespace {

// What it costs to check an access, and to touch memory for the first time, against an instruction.
constexpr std::uint64_t steps_of_access = 4;
constexpr std::uint64_t steps_of_scattered_access = 24;
constexpr std::uint64_t steps_of_granule = 16;
constexpr std::uint64_t steps_of_page = 48;
// 1 GiB, to which the race check's own memory adds twice as much.
constexpr std::uint64_t most_pages = 1 << 18;
// A load that walks a list comes to further regions, each of which needs its own.
constexpr int samples_of_region = 3;
constexpr int samples_of_site = 16;

}  // namespace

void Observer::watch(const KernelCode& code, const RunOptions& options, RegionMemory& memory,
                     Run& run) {
  code_ = &code;
  options_ = &options;
  memory_ = &memory;
  run_ = &run;
  instructions_ = 0;
  missed_shared_bytes_ = 0;
  function_ = nullptr;
  run.blocks.resize(code.blocks.size());
}

// SASS tells of no basic blocks, so its accesses stand for them.
void Observer::visit_outline(emulator::Warp& warp, const emulator::WarpAccess& access,
                             const emulator::Site& site) {
  constexpr std::uint64_t instructions_of_access = 8;
  visit(run_->blocks.front(), warp, access.lanes);
  const auto block = code_->outline_blocks.find(site.instruction);
  if (block != code_->outline_blocks.end() && site.function->symbol() == code_->entry().name) {
    visit(run_->blocks[block->second], warp, access.lanes);
  }
  count_steps(instructions_of_access);
}

void Observer::on_access(emulator::Warp& warp, const emulator::WarpAccess& access,
                         const emulator::Site& site, const emulator::StoredValues* /*values*/) {
  if (code_->is_outline) {
    visit_outline(warp, access, site);
  }
  const bool is_scattered = access.shape == emulator::WarpAccess::Shape::scattered;
  instructions_ += is_scattered ? steps_of_scattered_access : steps_of_access;
  if (emulator::in_block(access.buffer->address, 0) == emulator::dynamic_shared_address) {
    access.for_each_range(site.bytes, [&](std::uint64_t offset, unsigned bytes) {
      run_->shared_bytes = std::max(run_->shared_bytes, static_cast<std::uint32_t>(offset + bytes));
    });
  }
  if (access.buffer->is_shared) {
    return;
  }
  if (site.number >= samples_taken_.size()) {
    samples_taken_.resize(site.number + 1);
  }
  auto& taken = samples_taken_[site.number];
  if (std::exchange(taken.buffer, access.buffer) != access.buffer) {
    taken.in_buffer = 0;
  }
  const bool samples = taken.in_buffer < samples_of_region && taken.in_all < samples_of_site;
  memory_->on_access(access, site, samples);
  if (samples) {
    ++taken.in_buffer;
    ++taken.in_all;
  }
}

void Observer::on_async_store(emulator::Warp& warp, const emulator::WarpAccess& access,
                              const emulator::Site& site, const emulator::StoredValues& values) {
  on_access(warp, access, site, &values);
}

void Observer::on_tensor_copy(const emulator::TensorCopyStart& copy) {
  tiles_.on_copy(copy, region_near(copy.tensor));
}

void Observer::on_bad_access(emulator::Warp& /*warp*/, const emulator::BadAccess& access) {
  const auto offset = emulator::in_block(access.address, 0) - emulator::dynamic_shared_address;
  if (access.problem == findings::AccessProblem::out_of_bounds &&
      offset < emulator::descriptor_reach) {
    missed_shared_bytes_ = offset + access.site.bytes;
  }
}

// One that is reached only through a pointer has no blocks in the code.
void Observer::find_function(const emulator::DeviceFunction& function) {
  function_ = &function;
  traces_ = {};
  const auto& bodies = code_->kernel.bodies;
  for (std::size_t body = 0; body < bodies.size(); ++body) {
    if (bodies[body].function.declaration->name == function.symbol()) {
      traces_ = std::span(run_->blocks)
                    .subspan(code_->first_blocks[body], bodies[body].flow.blocks.size());
    }
  }
}

void Observer::stop(Ending ending) {
  run_->ending = ending;
  throw emulator::LaunchStopped(emulator::Fault::deadlock);
}

void Observer::visit(BlockTrace& trace, const emulator::Warp& warp, emulator::Mask lanes) {
  ++trace.visits;
  trace.blocks |= std::uint64_t{1} << warp.block->number % 64;
  trace.warps |= 1U << warp.index;
  trace.lanes |= lanes;
}

void Observer::count_steps(std::uint64_t instructions) {
  instructions_ += instructions;
  run_->steps =
      instructions_ + memory_->granules() * steps_of_granule + memory_->pages() * steps_of_page;
  if (run_->steps > options_->most_steps || memory_->pages() > most_pages) {
    stop(Ending::out_of_steps);
  }
}

void Observer::on_basic_block(emulator::Warp& warp, const emulator::BasicBlock& block,
                              emulator::Mask lanes, emulator::Mask jumping) {
  if (block.function != function_) {
    find_function(*block.function);
  }
  if (block.number < traces_.size()) {
    auto& trace = traces_[block.number];
    visit(trace, warp, lanes);
    trace.jumped |= jumping != 0;
    trace.fell |= jumping != lanes;
    if (const auto number = &trace - run_->blocks.data(); code_->blocks[number].is_conditional) {
      run_->last_branch = static_cast<int>(number);
    }
  }
  count_steps(block.instructions);
  if (options_->stops_at_error && warp.worker->findings.has_error()) {
    stop(Ending::stopped);
  }
}

void Observer::on_division_by_zero(emulator::Warp& /*warp*/, const emulator::Site& site) {
  if (!run_->zero_division_line) {
    run_->zero_division_line = site.location->line;
  }
}

}  // namespace twinptx::launches
