#include "model/control_flow.h"

#include <gtest/gtest.h>

#include "model/finding.h"

namespace twinptx {
namespace {

std::vector<int> loop_depths(const std::vector<Jump>& jumps) {
  const auto flow = control_flow(jumps);
  std::vector<int> depths;
  depths.reserve(jumps.size());
  for (std::size_t at = 0; at < jumps.size(); ++at) {
    depths.push_back(flow.block_at(at).loop_depth);
  }
  return depths;
}

TEST(ControlFlow, NestedLoopsAddUp) {
  EXPECT_EQ(loop_depths({{}, {}, {}, {{2}}, {{1}}, {}}), std::vector({0, 1, 2, 2, 1, 0}));
}

TEST(ControlFlow, BlockThatEntersALoopSidewaysIsInTheLoopAroundBoth) {
  // 1 and 2 form a loop, 4 jumps into its middle, and 3 leads back to 0.
  EXPECT_EQ(loop_depths({{{1, 4}, false}, {}, {{1}}, {{0}, false}, {{2}, false}}),
            std::vector({1, 2, 2, 1, 1}));
}

TEST(ControlFlow, BackwardJumpThatNeverReturnsIsNoLoop) {
  EXPECT_EQ(loop_depths({{{2}, false}, {{}, false}, {{1}, false}}), std::vector({0, 0, 0}));
}

TEST(ControlFlow, LoopAfterTheExitCounts) {
  EXPECT_EQ(loop_depths({{{}, false}, {}, {{2}}, {}}), std::vector({0, 0, 1, 0}));
}

TEST(ControlFlow, EmptyFunctionAndJumpToTheEndHaveNoSuccessor) {
  EXPECT_TRUE(control_flow({}).blocks.empty());
  EXPECT_TRUE(control_flow({{{1}, false}}).blocks.at(0).successors.empty());
}

TEST(Finding, WorstComesFirstBySeverityThenLoopThenSize) {
  EXPECT_TRUE(is_worse({.severity = Severity::error}, {.loop_depth = 3, .bytes = 99}));
  EXPECT_TRUE(is_worse({.loop_depth = 1}, {.bytes = 99}));
  EXPECT_TRUE(is_worse({.bytes = 2}, {.bytes = 1}));
  EXPECT_FALSE(is_worse({}, {}));
}

}  // namespace
}  // namespace twinptx
