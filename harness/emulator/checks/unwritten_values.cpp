#include "emulator/checks/unwritten_values.h"

#include <cassert>

namespace twinptx::emulator {
namespace {

// That of the running instruction, or null.
const DataFlow* running_flow(const Warp& warp) {
  const auto& code = *warp.activation->code;
  if (code.data_flows.empty()) {
    return nullptr;
  }
  for (auto at = warp.pc - code.ops.data(); at >= 0; --at) {
    if (code.data_flows[at].kind != DataFlow::Kind::none) {
      return &code.data_flows[at];
    }
  }
  return nullptr;
}

std::span<const std::uint32_t> sources_of(const Warp& warp, const DataFlow& flow) {
  return std::span(warp.activation->code->flow_registers)
      .subspan(flow.first_register + 1, flow.sources);
}

std::span<const std::uint32_t> results_of(const Warp& warp, const DataFlow& flow) {
  return std::span(warp.activation->code->flow_registers)
      .subspan(flow.first_register + 1 + flow.sources, flow.results);
}

}  // namespace

bool UnwrittenValues::can_follow(const Warp& warp) {
  const auto* const flow = running_flow(warp);
  return flow != nullptr && flow->kind == DataFlow::Kind::load;
}

void UnwrittenValues::add_origin(Origins& origins, Origin origin) {
  for (const auto& known : origins) {
    if (known.load->site == origin.load->site) {
      origin.lanes &= ~known.lanes;
    }
  }
  if (origin.lanes != 0) {
    origins.push_back(std::move(origin));
  }
}

void UnwrittenValues::add(const Warp& warp, Mask lanes, const UnwrittenLoad& load) {
  assert(can_follow(warp));
  const Origins origins{{lanes, std::make_shared<UnwrittenLoad>(load)}};
  for (const auto result : results_of(warp, *running_flow(warp))) {
    assign({warp.activation, result}, lanes, origins);
  }
}

Mask UnwrittenValues::lanes_of(Register key) const {
  Mask lanes = 0;
  if (const auto found = registers_.find(key); found != registers_.end()) {
    for (const auto& origin : found->second) {
      lanes |= origin.lanes;
    }
  }
  return lanes;
}

void UnwrittenValues::gather(Register key, Mask lanes, Origins& origins) const {
  if (const auto found = registers_.find(key); found != registers_.end()) {
    for (const auto& origin : found->second) {
      add_origin(origins, {origin.lanes & lanes, origin.load});
    }
  }
}

void UnwrittenValues::assign(Register key, Mask lanes, const Origins& origins) {
  auto now = origins;
  gather(key, ~lanes, now);
  if (now.empty()) {
    registers_.erase(key);
  } else {
    registers_[key] = std::move(now);
  }
}

// Those in which the result depends on that source.
Mask UnwrittenValues::lanes_needing(const Warp& warp, const DataFlow& flow, unsigned source) const {
  using enum DataFlow::Kind;
  const auto* const frame = warp.activation->frame();
  if (source > 1 || (flow.kind != select && flow.kind != both && flow.kind != either)) {
    return all_lanes;
  }
  if (flow.kind == select) {
    const auto takes_first = flow.conditions[0].lanes(frame);
    return source == 0 ? takes_first : ~takes_first;
  }
  const auto other = 1 - source;
  const auto holds = flow.conditions[other].lanes(frame);
  const auto decides = flow.kind == both ? ~holds : holds;
  return ~decides | lanes_of({warp.activation, sources_of(warp, flow)[other]});
}

void UnwrittenValues::step(const Warp& warp, const MicroOp& op, Mask lanes, const OnUse& on_use) {
  using enum DataFlow::Kind;
  const auto& code = *warp.activation->code;
  if (code.data_flows.empty() || code.data_flows[&op - code.ops.data()].kind == none) {
    return;
  }
  const auto& flow = code.data_flows[&op - code.ops.data()];
  Origins used;
  Origins passed;
  gather({warp.activation, code.flow_registers[flow.first_register]}, lanes, used);
  lanes &= flow.guard.lanes(warp.activation->frame());
  const auto sources = sources_of(warp, flow);
  for (unsigned at = 0; at < sources.size(); ++at) {
    gather({warp.activation, sources[at]}, lanes & lanes_needing(warp, flow, at),
           flow.kind == use || flow.kind == load ? used : passed);
  }
  for (const auto result : results_of(warp, flow)) {
    assign({warp.activation, result}, lanes, passed);
  }
  for (const auto& origin : used) {
    on_use(*origin.load, first_lane(origin.lanes));
  }
}

}  // namespace twinptx::emulator
