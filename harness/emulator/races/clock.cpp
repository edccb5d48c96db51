#include "emulator/races/clock.h"

#include <algorithm>
#include <atomic>

namespace twinptx::emulator {
namespace {

using NodePointer = std::shared_ptr<const void>;
using Children = std::array<NodePointer, 8>;

constexpr unsigned digit_bits = 3;
constexpr unsigned warp_key_bits = 6;
constexpr std::uint64_t node_bytes = 160;  // with the reference counts and malloc's share

std::atomic<std::uint64_t> live_nodes;

template <class Parts>
struct Node {
  explicit Node(Parts given) : parts(std::move(given)) { ++live_nodes; }
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node() { --live_nodes; }
  Parts parts;
};

template <class Parts>
const Parts& parts_of(const void* node) {
  return static_cast<const Node<Parts>*>(node)->parts;
}

// Keeps an old node wherever one will do, so that later joins can skip it.
template <class Parts, class Join>
NodePointer join_parts(const NodePointer& a, const NodePointer& b, const Join& join) {
  const auto& left = parts_of<Parts>(a.get());
  const auto& right = parts_of<Parts>(b.get());
  Parts joined;
  std::ranges::transform(left, right, joined.begin(), join);
  if (joined == right) {
    return b;
  }
  return joined == left ? a : std::make_shared<Node<Parts>>(std::move(joined));
}

NodePointer join_nodes(const NodePointer& a, const NodePointer& b, unsigned height) {
  if (!a || !b || a == b) {
    return a ? a : b;
  }
  if (height == 0) {
    return join_parts<LaneTimes>(a, b, [](Time x, Time y) { return std::max(x, y); });
  }
  return join_parts<Children>(
      a, b, [&](const auto& x, const auto& y) { return join_nodes(x, y, height - 1); });
}

Time find_time(const void* node, unsigned height, std::uint64_t key, unsigned lane) {
  while (node != nullptr && height-- > 0) {
    node = parts_of<Children>(node)[(key >> digit_bits * height) % Children().size()].get();
  }
  return node == nullptr ? 0 : parts_of<LaneTimes>(node)[lane];
}

}  // namespace

Clock::Clock(std::uint64_t blocks, std::uint64_t block, unsigned warp, const LaneTimes& times)
    : root_(std::make_shared<Node<LaneTimes>>(times)) {
  auto key = block << warp_key_bits | warp;
  for (auto rest = (blocks << warp_key_bits) - 1; rest != 0; rest >>= digit_bits) {
    Children children;
    children[key % children.size()] = std::move(root_);
    root_ = std::make_shared<Node<Children>>(std::move(children));
    key >>= digit_bits;
    ++height_;
  }
}

void Clock::merge(const Clock& other) {
  height_ = other.height_;
  root_ = join_nodes(root_, other.root_, height_);
}

Time Clock::time_of(std::uint64_t block, unsigned warp, unsigned lane) const {
  return std::max(find_time(root_.get(), height_, block << warp_key_bits | warp, lane),
                  find_time(root_.get(), height_, block << warp_key_bits | every_warp, lane));
}

std::uint64_t Clock::total_bytes() { return live_nodes * node_bytes; }

}  // namespace twinptx::emulator
