#include "emulator/core/stream_clock.h"

#include <algorithm>
#include <cassert>

namespace twinptx::emulator {

// The root holds queue 0. Any other queue q is queue (q - 1) / 4 of the child (q - 1) % 4.
struct ClockNode {
  static constexpr std::size_t fan_out = 4;

  std::uint64_t number = 0;
  std::array<std::shared_ptr<const ClockNode>, fan_out> children;
  Work maker;  // a clock that covers it covers this whole subtree

  [[nodiscard]] bool says_same_as(const ClockNode& other) const {
    return number == other.number && children == other.children;
  }
};

namespace {

using SharedNode = std::shared_ptr<const ClockNode>;

SharedNode with_entry(const SharedNode& node, std::size_t queue, const Work& work) {
  auto copy = node ? std::make_shared<ClockNode>(*node) : std::make_shared<ClockNode>();
  copy->maker = work;
  if (queue == 0) {
    assert(copy->number < work.number);
    copy->number = work.number;
  } else {
    auto& child = copy->children[(queue - 1) % ClockNode::fan_out];
    child = with_entry(child, (queue - 1) / ClockNode::fan_out, work);
  }
  return copy;
}

struct ClockJoin {
  const Event& first;
  const Event& second;
  Work maker;

  // `a` and `b` stand at the same place in `first` and `second`.
  [[nodiscard]] SharedNode of(const SharedNode& a, const SharedNode& b) const {
    if (!b || a == b || (a && covers(first, b->maker))) {
      return a;
    }
    if (!a || covers(second, a->maker)) {
      return b;
    }
    ClockNode both{.number = std::max(a->number, b->number), .maker = maker};
    for (std::size_t at = 0; at < ClockNode::fan_out; ++at) {
      both.children[at] = of(a->children[at], b->children[at]);
    }
    if (both.says_same_as(*a)) {
      return a;
    }
    if (both.says_same_as(*b)) {
      return b;
    }
    return std::make_shared<ClockNode>(std::move(both));
  }
};

}  // namespace

std::uint64_t latest_of(const Event& event, std::size_t queue) {
  const auto* node = event.root.get();
  for (; node != nullptr && queue != 0; queue = (queue - 1) / ClockNode::fan_out) {
    node = node->children[(queue - 1) % ClockNode::fan_out].get();
  }
  return node == nullptr ? 0 : node->number;
}

Event advanced_to(const Event& event, const Work& work) {
  return {with_entry(event.root, work.queue, work)};
}

Event joined(const Event& first, const Event& second, const Work& maker) {
  return {ClockJoin{first, second, maker}.of(first.root, second.root)};
}

}  // namespace twinptx::emulator
