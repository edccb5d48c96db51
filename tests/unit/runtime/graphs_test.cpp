#include "unit/runtime/device_fixture.h"

namespace twinptx::runtime {
namespace {

class GraphTest : public testing::Test {
 protected:
  NodeId add(Action action, const Edges& after = {}, std::optional<GraphId> to = {}) {
    EXPECT_EQ(device.check_action(action), Status::success);
    return device.graphs().add_node(to.value_or(graph), after, std::move(action)).value;
  }
  NodeId add_increment(const Edges& after = {}, std::optional<GraphId> to = {}) {
    return add(device.launch_of("increment", word), after, to);
  }
  ExecutableId instantiate() {
    NodeReport<InstantiateResult> report;
    return device.executables().instantiate(graph, report).value;
  }
  void launch() { EXPECT_EQ(device.launch(stream, instantiate()), Status::success); }

  LoadedDevice device;
  Address word = device.zeros();
  StreamId stream = device.non_blocking_stream();
  GraphId graph = device.graphs().create();
};

TEST_F(GraphTest, PathThroughOtherNodesOrdersTwoKernels) {
  const auto first = add_increment();
  const auto left = add(NoAction{}, {{first}});
  const auto right = add(NoAction{}, {{first}});
  add_increment({{right}, {left}});
  launch();
  EXPECT_EQ(device.word_at(word), 2);
  EXPECT_FALSE(device.has_race());
}

TEST_F(GraphTest, NodesBehindOneNodeRace) {
  const auto fork = add(NoAction{});
  add_increment({{fork}});
  add_increment({{fork}});
  launch();
  ASSERT_TRUE(device.has_race());
  EXPECT_THAT(device.findings().at(0).message, testing::HasSubstr("nodes of one graph"));
}

TEST_F(GraphTest, HostNodeOrdersOnlyWhatDependsOnIt) {
  add(HostCall{[](void*) {}}, {{add_increment()}});
  add_increment();
  launch();
  EXPECT_TRUE(device.has_race());
}

TEST_F(GraphTest, LaunchesOfOneExecutableAreOrderedInAnyStreams) {
  add_increment();
  const auto executable = instantiate();
  device.launch(stream, executable);
  device.launch(device.non_blocking_stream(), executable);
  device.increment(stream, device.zeros());
  EXPECT_FALSE(device.has_race());
}

TEST_F(GraphTest, TwoExecutablesInTwoStreamsRace) {
  add_increment();
  launch();
  device.launch(device.non_blocking_stream(), instantiate());
  ASSERT_TRUE(device.has_race());
  EXPECT_THAT(device.findings().at(0).message, testing::HasSubstr("different streams"));
}

TEST_F(GraphTest, ChildGraphIsOneNodeToItsNeighbours) {
  const auto child = device.graphs().create();
  add(NoAction{}, {}, child);
  add_increment({}, child);
  const auto middle = device.graphs().add_child(graph, {{add_increment()}}, child, false).value;
  add_increment({{middle}});
  device.increment(stream, word);
  launch();
  device.increment(stream, word);
  EXPECT_EQ(device.word_at(word), 5);
  EXPECT_FALSE(device.has_race());
}

TEST_F(GraphTest, FreeThatDoesNotDependOnAUseRacesWithIt) {
  const auto allocation = device.graphs().add_allocation(graph, {}, 4).value;
  const auto scratch = std::get<Allocate>(device.graphs().find(allocation)->action).address;
  add(Fill{.to = {scratch}, .extent = {4}}, {{allocation}});
  add(Free{scratch}, {{allocation}});
  launch();
  EXPECT_TRUE(device.has_race());
}

TEST_F(GraphTest, LaunchBehindAPausedKernelOutlivesItsExecutable) {
  const auto flag = device.memory().allocate_pinned(4, 0).value;
  const auto handle = device.graphs().add_condition(graph, 1).value;
  const auto wait = add(device.launch_of("await_flag", flag));
  const auto branch = device.graphs().add_conditional(graph, {{wait}}, {handle}, 1).value;
  add_increment({}, device.graphs().find(branch)->bodies.at(0));
  const auto executable = instantiate();
  device.launch(stream, executable);
  device.launch(stream, executable);
  device.destroy(executable);
  EXPECT_EQ(device.synchronize(stream), Status::not_ready);

  device.memory().find(flag)->data[0] = std::byte{1};
  device.resume_kernel(/*may_pause=*/false);
  while (device.run_next_step()) {
  }
  EXPECT_EQ(device.synchronize(), Status::success);
  EXPECT_EQ(device.word_at(word), 2);
  EXPECT_FALSE(device.has_race());
}

TEST_F(GraphTest, NodeKeepsTheSharedMemoryThatItWasAllowed) {
  const auto& kernel = device.kernel("increment");
  device.modules().set_max_dynamic_shared_bytes(kernel, 64 << 10);
  add(device.launch_of("increment", word, {.dynamic_shared_bytes = 64 << 10}));
  device.modules().set_max_dynamic_shared_bytes(kernel, 0);
  launch();
  EXPECT_EQ(device.word_at(word), 1);
}

TEST_F(GraphTest, WhileNodeThatNothingEndsStopsTheRun) {
  LoadedDevice impatient({.settings = {.loop_limit = 1000}});
  auto& graphs = impatient.graphs();
  const auto endless = graphs.create();
  graphs.add_conditional(endless, {},
                         {graphs.add_condition(endless, 1).value, Conditional::Kind::loop}, 1);
  NodeReport<InstantiateResult> report;
  const auto executable = impatient.executables().instantiate(endless, report).value;
  EXPECT_ANY_THROW(impatient.launch(legacy_stream, executable));
}

}  // namespace
}  // namespace twinptx::runtime
