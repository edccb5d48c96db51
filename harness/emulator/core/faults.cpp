#include "emulator/core/faults.h"

#include <cassert>

#include "model/symbol_name.h"

namespace twinptx::emulator {
namespace {

// As the source spells it, without its scope.
std::string variable_name(std::string_view symbol) {
  auto name = canonical_name(symbol).name;
  if (const auto scope = name.rfind("::"); scope != std::string::npos) {
    name.erase(0, scope + 2);
  }
  return name;
}

findings::GpuBuffer::Kind buffer_kind(const Allocation& allocation) {
  const bool is_named = !allocation.name.empty();
  if (allocation.is_whole_space) {
    return findings::GpuBuffer::Kind::whole_space;
  }
  if (in_window(allocation.address, parameter_window)) {
    return findings::GpuBuffer::Kind::parameter;
  }
  if (in_window(allocation.address, shared_window)) {
    return is_named ? findings::GpuBuffer::Kind::shared_variable
                    : findings::GpuBuffer::Kind::dynamic_shared;
  }
  if (allocation.kind == MemoryKind::region) {
    return findings::GpuBuffer::Kind::region;
  }
  if (allocation.kind == MemoryKind::open_region) {
    return findings::GpuBuffer::Kind::open_region;
  }
  if (is_named) {
    return findings::GpuBuffer::Kind::variable;
  }
  return allocation.number != 0 ? findings::GpuBuffer::Kind::allocation
                                : findings::GpuBuffer::Kind::heap;
}

std::vector<Location> callers_of(const Warp& warp) {
  std::vector<Location> callers;
  const auto* callee = warp.activation;
  for (; callee->caller != nullptr && callers.size() < findings::most_listed_places;
       callee = callee->caller) {
    callers.push_back(*callee->call->site->location);
  }
  return callers;
}

}  // namespace

findings::GpuThread thread_of(const Warp& warp, unsigned lane) {
  assert(lane < warp_size);
  return {.thread = warp.index * warp_size + lane,
          .block = warp.block->number,
          .block_size = warp.grid->launch.block,
          .grid_size = warp.grid->launch.grid};
}

findings::GpuInstruction instruction_of(const Site& site) {
  return {*site.location, std::string(site.opcode)};
}

findings::GpuAccessKind access_kind_of(const Site& site) {
  if (!site.writes) {
    return findings::GpuAccessKind::read;
  }
  if (!site.reads) {
    return findings::GpuAccessKind::write;
  }
  return findings::GpuAccessKind::update;
}

findings::ThreadAccess access_of(const Warp& warp, unsigned lane, const Site& site) {
  return {thread_of(warp, lane), access_kind_of(site), site.bytes};
}

findings::GpuBuffer buffer_of(const Allocation& allocation) {
  return {.kind = buffer_kind(allocation),
          .bytes = allocation.bytes,
          .number = allocation.number,
          .name = variable_name(allocation.name)};
}

findings::CollectiveCall call_of(const Warp& warp, const LaneGroup& group, unsigned lane) {
  return {thread_of(warp, lane), std::string(group.pc->site->opcode), group.members};
}

void report_fault(Warp& warp, Finding finding) {
  assert(warp.pc->site != nullptr);
  findings::list_callers(finding, callers_of(warp));
  const Rule rule = finding.rule;
  report(warp, rule, Severity::error, *warp.pc->site, [&] { return std::move(finding); });
}

void stop_at_trap(Warp& warp, unsigned lane) {
  stop_launch(warp, Fault::trap,
              {.rule = Rule::kernel_abort,
               .cause = Cause::trap,
               .values = findings::KernelTrap{thread_of(warp, lane)}});
}

void stop_launch(Warp& warp, Fault fault, Finding finding) {
  assert(fault != Fault::none);
  report_fault(warp, std::move(finding));
  throw LaunchStopped(fault);
}

}  // namespace twinptx::emulator
