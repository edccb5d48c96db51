#include "emulator/checks/races/vector_clock.h"

#include <algorithm>
#include <atomic>

namespace twinptx::emulator {
namespace {

using NodePointer = std::shared_ptr<const ClockNode>;
using Children = std::array<NodePointer, 8>;

constexpr unsigned digit_bits = 3;
constexpr unsigned warp_key_bits = 6;
constexpr std::uint64_t node_bytes = 176;  // with the reference counts and malloc's share

std::atomic<std::uint64_t> live_nodes;

// A leaf holds LaneTimes, and any other node Children.
template <class Parts>
struct Node : ClockNode {
  Node(ClockNode place, Parts given) : ClockNode(place), parts(std::move(given)) { ++live_nodes; }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() { --live_nodes; }
  Parts parts;
};

template <class Parts>
const Parts& parts_of(const ClockNode& node) {
  return static_cast<const Node<Parts>&>(node).parts;
}

bool spans(const ClockNode& node, std::uint64_t key) {
  return (node.key ^ key) >> digit_bits * node.height == 0;
}

std::size_t child_for(const ClockNode& node, std::uint64_t key) {
  return (key >> digit_bits * (node.height - 1)) % Children().size();
}

// Keeps an old node wherever one will do, so that later joins can skip it.
template <class Parts, class Join>
NodePointer join_parts(const NodePointer& a, const NodePointer& b, const Join& join) {
  const auto& left = parts_of<Parts>(*a);
  const auto& right = parts_of<Parts>(*b);
  Parts joined;
  std::ranges::transform(left, right, joined.begin(), join);
  if (joined == right) {
    return b;
  }
  if (joined == left) {
    return a;
  }
  return std::make_shared<Node<Parts>>(*a, std::move(joined));
}

NodePointer join_nodes(const NodePointer& a, const NodePointer& b);

NodePointer join_below(const NodePointer& upper, const NodePointer& lower) {
  const auto at = child_for(*upper, lower->key);
  auto child = join_nodes(parts_of<Children>(*upper)[at], lower);
  if (child == parts_of<Children>(*upper)[at]) {
    return upper;
  }
  auto node = std::make_shared<Node<Children>>(*upper, parts_of<Children>(*upper));
  node->parts[at] = std::move(child);
  return node;
}

NodePointer join_beside(const NodePointer& a, const NodePointer& b) {
  const auto differing_bits = static_cast<unsigned>(std::bit_width(a->key ^ b->key));
  const ClockNode parent{a->key, (differing_bits + digit_bits - 1) / digit_bits};
  Children children;
  children[child_for(parent, a->key)] = a;
  children[child_for(parent, b->key)] = b;
  return std::make_shared<Node<Children>>(parent, std::move(children));
}

NodePointer join_nodes(const NodePointer& a, const NodePointer& b) {
  if (!a) {
    return b;
  }
  if (!b || a == b) {
    return a;
  }
  if (!spans(*a, b->key) && !spans(*b, a->key)) {
    return join_beside(a, b);
  }
  if (a->height > b->height) {
    return join_below(a, b);
  }
  if (a->height < b->height) {
    return join_below(b, a);
  }
  if (a->height == 0) {
    return join_parts<LaneTimes>(a, b, [](Time x, Time y) { return std::max(x, y); });
  }
  return join_parts<Children>(a, b, join_nodes);
}

Time find_time(const ClockNode* node, std::uint64_t key, unsigned lane) {
  while (node != nullptr && node->height > 0) {
    node = parts_of<Children>(*node)[child_for(*node, key)].get();
  }
  if (node == nullptr || node->key != key) {
    return 0;
  }
  return parts_of<LaneTimes>(*node)[lane];
}

}  // namespace

VectorClock::VectorClock(std::uint64_t block, unsigned warp, const LaneTimes& times)
    : root_(std::make_shared<Node<LaneTimes>>(ClockNode{block << warp_key_bits | warp}, times)) {}

void VectorClock::merge(const VectorClock& other) { root_ = join_nodes(root_, other.root_); }

Time VectorClock::time_of(std::uint64_t block, unsigned warp, unsigned lane) const {
  return std::max(find_time(root_.get(), block << warp_key_bits | warp, lane),
                  find_time(root_.get(), block << warp_key_bits | every_warp, lane));
}

std::uint64_t VectorClock::total_bytes() { return live_nodes * node_bytes; }

}  // namespace twinptx::emulator
