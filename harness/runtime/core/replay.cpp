// The launch of a graph. executables.h tells how its nodes come to be work of streams.

#include <cassert>
#include <cstring>
#include <set>

#include "model/findings/graphs.h"
#include "runtime/core/device.h"
#include "support/error.h"

namespace twinptx::runtime {
namespace {

using emulator::LaunchPoint;
using SharedMark = std::shared_ptr<const Mark>;
using ConditionWords = std::vector<Address>;

// A round of a while node costs at least as much as this many of a loop in a kernel.
constexpr std::uint64_t loops_per_round = 100;

// Visits the nodes in the order in which they run, each before its bodies.
void for_each_node(ExecutableGraph& graph, const std::function<void(ExecutableNode&)>& visit) {
  for (const auto index : graph.order) {
    visit(graph.nodes[index]);
    for (auto& body : graph.nodes[index].bodies) {
      for_each_node(body, visit);
    }
  }
}

// Memory is not allocated twice, nor freed when it is not there.
bool suits_memory(Executable& executable, const GraphMemory& memory) {
  std::set<Address> allocated;
  std::vector<Address> freed;
  for_each_node(executable.root, [&](const ExecutableNode& node) {
    if (const auto* const allocate = std::get_if<Allocate>(&node.action)) {
      allocated.insert(allocate->address);
    } else if (const auto* const free = work_of<Free>(node.action)) {
      freed.push_back(free->address);
    }
  });
  const auto is_live = [&](Address address) { return memory.is_live(address); };
  const auto will_be_live = [&](Address address) {
    return is_live(address) || allocated.contains(address);
  };
  return (executable.frees_on_launch || std::ranges::none_of(allocated, is_live)) &&
         std::ranges::all_of(freed, will_be_live);
}

void add_condition_words(ExecutableGraph& graph, emulator::Device& gpu) {
  while (graph.condition_words.size() < graph.conditions.size()) {
    graph.condition_words.push_back(gpu.add_condition().address);
  }
  for (auto& node : graph.nodes) {
    for (auto& body : node.bodies) {
      add_condition_words(body, gpu);
    }
  }
}

// By node: its end, and the earlier points at which an edge leaves it.
std::vector<std::set<LaunchPoint>> awaited_points(const ExecutableGraph& graph) {
  std::vector<std::set<LaunchPoint>> points(graph.nodes.size(), {LaunchPoint::end});
  for (const auto& node : graph.nodes) {
    for (const auto& dependency : node.dependencies) {
      points[dependency.index].insert(point_of(dependency.data));
    }
  }
  return points;
}

// Null for none.
const ExecutableGraph* chosen_body(const ExecutableNode& node, std::uint32_t value) {
  std::size_t index = value;
  if (std::get<Conditional>(node.action).kind != Conditional::Kind::choice) {
    index = value != 0 ? 0 : 1;
  }
  return index < node.bodies.size() ? &node.bodies[index] : nullptr;
}

}  // namespace

// The steps that wait in the backlog keep it alive.
class Device::Replay : public std::enable_shared_from_this<Replay> {
 public:
  Replay(Device& device, const Executable& executable, GraphObservers observers)
      : device_(device),
        gpu_(device.context_->gpu),
        streams_(device.streams()),
        lanes_(executable.lanes),
        user_objects_(executable.user_objects),
        observers_(std::move(observers)) {}

  void add_launch(StreamId stream, const ExecutableGraph& root) {
    const auto lane = lanes_.front();
    streams_.wait(lane, streams_.mark(stream));
    add_graph(lane, root, {});
    streams_.add(lane, {[self = shared_from_this()] { self->end(); }});
    streams_.wait(stream, streams_.mark(lane));
  }

 private:
  // A conditional node that has begun.
  struct Branching {
    ExecutableNode node;  // a copy, since an update does not reach a launch that was made
    ConditionWords words;
    std::shared_ptr<Mark> ended = std::make_shared<Mark>();
    std::uint64_t rounds = 0;
  };

  // A host function may tell another thread that the work before it is done. That counts only from
  // here on, or it would order the nodes that merely ran after it.
  void end() {
    for (const auto& event : host_waits_) {
      gpu_.synchronize(event);
    }
  }

  // As one piece of work of that stream.
  void add_graph(StreamId stream, const ExecutableGraph& graph, const ConditionWords& around) {
    if (!graph.conditions.empty()) {
      streams_.add(stream, {[this, conditions = graph.conditions, words = graph.condition_words] {
                     set_defaults(conditions, words);
                   }});
    }
    const auto& words = graph.conditions.empty() ? around : graph.condition_words;
    const auto start = streams_.mark(stream);
    const auto points = awaited_points(graph);
    std::vector<std::map<LaunchPoint, SharedMark>> marks(graph.nodes.size());
    for (const auto index : graph.order) {
      const auto& node = graph.nodes[index];
      const auto lane = lanes_[node.lane];
      if (node.dependencies.empty()) {
        streams_.wait(lane, start);
      }
      for (const auto& dependency : node.dependencies) {
        if (graph.nodes[dependency.index].lane != node.lane) {
          streams_.wait(lane, marks[dependency.index].at(point_of(dependency.data)));
        }
      }
      if (node.is_enabled) {
        add_node(lane, node, words, *points[index].rbegin() > LaunchPoint::trigger);
      }
      for (const auto point : points[index]) {
        marks[index][point] = streams_.mark(lane, node.is_enabled ? point : LaunchPoint::end);
      }
      if (node.is_last || points[index].size() > 1) {
        streams_.wait(stream, marks[index].at(LaunchPoint::end));
      }
    }
  }

  void set_defaults(const std::vector<Condition>& conditions, const ConditionWords& words) {
    for (std::size_t index = 0; index < conditions.size(); ++index) {
      if (const auto& value = conditions[index].at_launch) {
        std::memcpy(gpu_.find_allocation(words[index])->data, &*value, sizeof *value);
      }
    }
  }

  void add_node(StreamId lane, const ExecutableNode& node, const ConditionWords& words,
                bool signals_start) {
    const auto& action = node.action;
    if (const auto* const launch = work_of<Launch>(action)) {
      add_kernel(lane, *launch, words, signals_start);
    } else if (const auto* const copy = work_of<Copy>(action)) {
      add_step(lane, [this, lane, work = *copy] { run_copy(lane, work); });
    } else if (const auto* const fill = work_of<Fill>(action)) {
      add_step(lane, [this, lane, work = *fill] { run_fill(lane, work); });
    } else if (const auto* const allocate = std::get_if<Allocate>(&action)) {
      device_.graph_memory().set_live(allocate->address, true);
      add_step(lane, [this, lane, work = *allocate] { run_allocation(lane, work); });
    } else if (const auto* const free = work_of<Free>(action)) {
      device_.graph_memory().set_live(free->address, false);
      add_step(lane, [this, lane, address = free->address] { run_free(lane, address); });
    } else if (const auto* const work = std::get_if<Work>(&action)) {
      std::visit([&](const auto& item) { device_.enqueue(lane, item); }, *work);
    } else if (const auto* const call = std::get_if<HostCall>(&action)) {
      add_host_call(lane, *call);
    } else if (std::holds_alternative<ChildGraph>(action)) {
      add_graph(lane, node.bodies.at(0), words);
    } else if (std::holds_alternative<Conditional>(action)) {
      add_conditional(lane, std::make_shared<Branching>(Branching{node, words}));
    }
  }

  // Nothing runs after a fault.
  void add_step(StreamId lane, std::function<void()> run) {
    device_.add_gpu_step(lane, [self = shared_from_this(), run = std::move(run)] {
      if (self->device_.fault() == Status::success) {
        run();
      }
    });
  }

  void add_kernel(StreamId lane, Launch launch, const ConditionWords& words, bool signals_start) {
    launch.conditions = words;
    launch.signals_start = signals_start;
    // In a graph, only the edges say what overlaps.
    launch.configuration.is_dependent = false;
    launch.configuration.events.clear();
    if (observers_.before_kernel) {
      device_.enqueue(lane, Inspection{observers_.before_kernel});
    }
    device_.add_launch(lane, launch);
    if (observers_.after_kernel) {
      device_.enqueue(lane,
                      Inspection{[after = observers_.after_kernel, launch] { after(launch); }});
    }
  }

  // A graph keeps addresses, and not the memory behind them.
  bool is_there(Address address, findings::FreedGraphOperand use) {
    if (device_.memory().find(address) != nullptr) {
      return true;
    }
    auto& own = device_.own_findings_;
    const auto is_alike = [&](const Finding& finding) {
      const auto* const known = finding.values.get_if<findings::FreedGraphOperand>();
      return known != nullptr && *known == use;
    };
    if (std::ranges::none_of(own, is_alike)) {
      own.push_back(findings::finding_of(use));
    }
    return false;
  }

  void run_copy(StreamId lane, const Copy& work) {
    if ((!work.to_device || is_there(work.to.start, {.writes = true})) &&
        (!work.from_device || is_there(work.from.start, {}))) {
      device_.transfer(lane, work);
    }
  }

  void run_fill(StreamId lane, const Fill& work) {
    if (is_there(work.to.start, {.is_fill = true, .writes = true})) {
      device_.transfer(lane, work);
    }
  }

  void run_free(StreamId lane, Address address) {
    if (device_.memory().find(address) == nullptr) {
      return;
    }
    device_.release_in_stream(address, lane);
    if (observers_.freed) {
      observers_.freed(address);
    }
  }

  void run_allocation(StreamId lane, const Allocate& work) {
    run_free(lane, work.address);
    if (!gpu_.allocate_at(work.address, work.bytes, static_cast<emulator::Stream>(lane))) {
      throw Error("the emulator has no room for the {} bytes that a graph allocates", work.bytes);
    }
    if (observers_.allocated) {
      observers_.allocated(work);
    }
  }

  void add_host_call(StreamId lane, HostCall call) {
    const auto returned = std::make_shared<Mark>();
    const auto start = [this, self = shared_from_this(), lane, call, returned] {
      const auto& run_elsewhere = device_.options_.start_host_function;
      host_waits_.push_back(device_.tail(lane));
      if (device_.fault() == Status::success && run_elsewhere) {
        run_elsewhere(call, returned);
        return;
      }
      if (device_.fault() == Status::success) {
        call();
      }
      returned->is_reached = true;
    };
    streams_.add(lane, {start});
    streams_.wait(lane, returned);
  }

  // The tests have a lane of their own, which holds nothing of a later launch.
  void add_conditional(StreamId lane, const std::shared_ptr<Branching>& branching) {
    const auto start = streams_.mark(lane);
    const auto begin = [this, self = shared_from_this(), branching, start] {
      streams_.wait(lanes_[branching->node.testing_lane], start);
      branch(branching);
    };
    streams_.add(lane, {begin});
    streams_.wait(lane, branching->ended);
  }

  // Returns whether it has added a body.
  bool add_round(StreamId lane, Branching& branching) {
    const auto& [handle, kind] = std::get<Conditional>(branching.node.action);
    if (device_.fault() != Status::success ||
        (branching.rounds > 0 && kind != Conditional::Kind::loop)) {
      return false;
    }
    const auto value =
        gpu_.read_condition(branching.words.at(handle - 1), static_cast<emulator::Stream>(lane));
    const auto* const body = chosen_body(branching.node, value);
    if (body == nullptr) {
      return false;
    }
    if (const auto limit = gpu_.settings().loop_limit / loops_per_round;
        branching.rounds++ > limit) {
      throw Error("a while node of a graph has run its body more than {} times", limit)
          .hint("clear its handle with cudaGraphSetConditional, or raise --loop-limit");
    }
    add_graph(lane, *body, branching.words);
    return true;
  }

  void branch(const std::shared_ptr<Branching>& branching) {
    const auto lane = lanes_[branching->node.testing_lane];
    while (device_.context_->backlog.claim_gpu(lane)) {
      if (!add_round(lane, *branching)) {
        *branching->ended = {.is_reached = true, .order = device_.tail(lane)};
        return;
      }
    }
    device_.add_gpu_step(lane, [self = shared_from_this(), branching] { self->branch(branching); });
  }

  Device& device_;
  emulator::Device& gpu_;
  Streams& streams_;
  std::vector<StreamId> lanes_;
  std::vector<std::shared_ptr<void>> user_objects_;
  GraphObservers observers_;
  std::vector<emulator::Event> host_waits_;
};

Status Device::launch(StreamId stream, ExecutableId id, GraphObservers observers) {
  auto* const executable = executables().find(id);
  if (executable == nullptr) {
    return Status::invalid_value;
  }
  for (const auto status : {enter(stream), captures().check_uncapturable(stream)}) {
    if (status != Status::success) {
      return status;
    }
  }
  if (!suits_memory(*executable, graph_memory())) {
    return Status::invalid_value;
  }
  auto& gpu = context_->gpu;
  while (executable->lanes.size() < executable->lane_count) {
    const auto lane = executable->lanes.emplace_back(streams().create({.is_blocking = false}));
    gpu.assign_to_graph(static_cast<emulator::Stream>(lane), static_cast<std::uint64_t>(id));
  }
  add_condition_words(executable->root, gpu);
  std::make_shared<Replay>(*this, *executable, std::move(observers))
      ->add_launch(stream, executable->root);
  return Status::success;
}

Status Device::destroy(ExecutableId id) {
  const auto entry = executables().executables_.extract(id);
  if (!entry) {
    return Status::invalid_value;
  }
  if (const auto& lanes = entry.mapped().lanes; !lanes.empty()) {
    streams().add(lanes.front(), {[this, lanes] {
                    for (const auto lane : lanes) {
                      streams().destroy(lane);
                    }
                  }});
  }
  return Status::success;
}

}  // namespace twinptx::runtime
