// Runs what a kernel has launched from the device, as a part of the kernel's own place in its
// stream. emulator/core/child_work.h tells when.

#include "emulator/core/child_work.h"
#include "runtime/core/clusters.h"
#include "runtime/core/device.h"
#include "support/error.h"

namespace twinptx::runtime {
namespace {

LaunchConfiguration shape_of(const emulator::ChildLaunch& child) {
  return {
      .grid = child.grid, .block = child.block, .dynamic_shared_bytes = child.dynamic_shared_bytes};
}

}  // namespace

// A grid that has ended, with the work that it has left.
struct Device::Parent {
  const Kernel* kernel = nullptr;
  StreamId stream{};
  std::shared_ptr<const emulator::Lineage> lineage;  // its own, and so that of its tail launches
  std::vector<emulator::ChildWork> children;
  emulator::Event grid_end;
  std::vector<std::size_t> order;     // of the children: the tail launches come last
  std::vector<emulator::Event> ends;  // by child, with all its descendants
  std::size_t started = 0;
  std::optional<StreamId> running_in;  // the stream of the latest, until that has ended
};

const Kernel& Device::kernel_of(const Kernel& parent, const emulator::ChildLaunch& child) {
  const auto* const kernel =
      modules().find_kernel(parent.module, context_->gpu.kernel_info(child.kernel).symbol);
  if (kernel == nullptr) {
    throw Error("kernel {} launches a kernel of another module", parent.info.name);
  }
  return *kernel;
}

std::function<bool(const emulator::ChildLaunch&)> Device::judge_of_children(const Kernel& parent) {
  return [this, &parent](const emulator::ChildLaunch& child) {
    return check_launch(kernel_of(parent, child), shape_of(child)) == Status::success;
  };
}

Device::Parent Device::parent_of(const Kernel& kernel, StreamId stream,
                                 std::shared_ptr<const emulator::Lineage> lineage) {
  Parent parent{&kernel, stream, std::move(lineage), context_->gpu.take_children(), tail(stream)};
  for (const bool is_tail : {false, true}) {
    for (std::size_t index = 0; index < parent.children.size(); ++index) {
      if (parent.children[index].is_tail == is_tail) {
        parent.order.push_back(index);
      }
    }
  }
  parent.ends.resize(parent.children.size());
  return parent;
}

// A tail launch goes on in the parent's stream, which by then has waited for all the others.
StreamId Device::stream_for_child(const Parent& parent, const emulator::ChildWork& child) {
  if (child.is_tail) {
    return parent.stream;
  }
  const auto stream = handles_.next<StreamId>();
  context_->gpu.wait(static_cast<emulator::Stream>(stream), parent.grid_end);
  for (const auto earlier : child.after) {
    context_->gpu.wait(static_cast<emulator::Stream>(stream), parent.ends[earlier]);
  }
  return stream;
}

void Device::end_child(Parent& parent) {
  const auto stream = *std::exchange(parent.running_in, std::nullopt);
  if (stream != parent.stream) {
    const auto& end = parent.ends[parent.order[parent.started - 1]] = tail(stream);
    context_->gpu.wait(static_cast<emulator::Stream>(parent.stream), end);
    context_->gpu.forget(static_cast<emulator::Stream>(stream));
  }
}

// Returns it as a parent, if it is a kernel.
std::optional<Device::Parent> Device::start_child(Parent& parent) {
  auto& gpu = context_->gpu;
  const auto& child = parent.children[parent.order[parent.started++]];
  const auto stream = *(parent.running_in = stream_for_child(parent, child));
  if (const auto* const rows = std::get_if<emulator::ChildTransfer>(&child.work)) {
    const PitchedAddress to{rows->to, rows->to_pitch};
    const Extent extent{rows->width_bytes, rows->height};
    if (rows->from == 0) {
      transfer(stream, Fill{to, extent, rows->value});
    } else {
      transfer(stream, Copy{to, {rows->from, rows->from_pitch}, extent});
    }
    return std::nullopt;
  }
  const auto& launch = std::get<emulator::ChildLaunch>(child.work);
  const auto& kernel = kernel_of(*parent.kernel, launch);
  if (options_.observers.child_submitted) {
    options_.observers.child_submitted();
  }
  if (options_.observers.kernel_starts) {
    options_.observers.kernel_starts(kernel);
  }
  const auto lineage = child.is_tail ? parent.lineage : child.lineage;
  end_launch(kernel, gpu.launch({.kernel = launch.kernel,
                                 .grid = launch.grid,
                                 .block = launch.block,
                                 .dynamic_shared_bytes = launch.dynamic_shared_bytes,
                                 .parameters = launch.parameters,
                                 .stream = static_cast<emulator::Stream>(stream),
                                 .cluster = cluster_of(kernel, shape_of(launch), properties_).value,
                                 .accepts_child = judge_of_children(kernel),
                                 .conditions = context_->launch_conditions,
                                 .lineage = lineage,
                                 .textures = &textures().for_kernels()}));
  return parent_of(kernel, stream, lineage);
}

// Depth first, and with no recursion, since a kernel that launches itself may go on for long.
void Device::run_children(const Kernel& kernel) {
  std::vector<Parent> parents;
  parents.push_back(parent_of(kernel, context_->launch_stream, nullptr));
  while (!parents.empty() && fault_ == Status::success) {
    auto& parent = parents.back();
    if (parent.running_in) {
      end_child(parent);
    }
    if (parent.started == parent.order.size()) {
      parents.pop_back();
    } else if (auto child = start_child(parent)) {
      // A last tail launch takes its parent's place.
      if (parent.started == parent.order.size() && child->stream == parent.stream) {
        parents.pop_back();
      }
      parents.push_back(std::move(*child));
    }
  }
}

}  // namespace twinptx::runtime
