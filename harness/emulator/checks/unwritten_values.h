// Follows the values that a warp has loaded from unwritten memory, until they are used or lost.
//
// In `i < n ? tile[i] : 0`, a compiler may load first and choose afterwards. Such a load is no
// fault: only a value that reaches a store, an address, a branch, a call or another lane is.
#pragma once

#include <functional>
#include <map>

#include "emulator/core/execution.h"
#include "model/findings/emulation.h"

namespace twinptx::emulator {

struct UnwrittenLoad {
  const Site* site = nullptr;
  findings::GpuBuffer buffer;
  bool is_shared = false;
  std::array<std::uint64_t, warp_size> offsets{};
};

class UnwrittenValues {
 public:
  using OnUse = std::function<void(const UnwrittenLoad& load, unsigned lane)>;

  [[nodiscard]] bool empty() const { return registers_.empty(); }

  // Whether the warp's running instruction puts what it reads nowhere but in registers.
  static bool can_follow(const Warp& warp);
  // For that instruction.
  void add(const Warp& warp, Mask lanes, const UnwrittenLoad& load);
  // Comes before the micro-op.
  void step(const Warp& warp, const MicroOp& op, Mask lanes, const OnUse& on_use);

 private:
  struct Origin {
    Mask lanes = 0;
    std::shared_ptr<const UnwrittenLoad> load;
  };
  using Origins = std::vector<Origin>;  // each lane has one at most for each site
  using Register = std::pair<const Activation*, std::uint32_t>;

  static void add_origin(Origins& origins, Origin origin);
  [[nodiscard]] Mask lanes_of(Register key) const;
  void gather(Register key, Mask lanes, Origins& origins) const;
  void assign(Register key, Mask lanes, const Origins& origins);
  [[nodiscard]] Mask lanes_needing(const Warp& warp, const DataFlow& flow, unsigned source) const;

  std::map<Register, Origins> registers_;
};

}  // namespace twinptx::emulator
