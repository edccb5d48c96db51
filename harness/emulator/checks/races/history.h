// The table of epochs that shadow cells refer to, and the launches that they belong to. It forgets
// what no later access can race with, and keeps the race detector within its memory limit by a
// mark-and-sweep collection of the epochs that no cell names any more.
#pragma once

#include <map>
#include <unordered_map>

#include "emulator/checks/races/async_agents.h"
#include "emulator/checks/races/happens_before.h"
#include "emulator/checks/races/lineage.h"
#include "emulator/checks/races/shadow.h"

namespace twinptx::emulator {

// One warp's execution of one instruction, or several with no synchronisation in between.
struct Epoch {
  std::uint32_t site : 27 = 0;
  std::uint32_t warp : 5 = 0;
  Time time = 0;
  std::uint32_t block = 0;
  std::uint32_t work = 0;  // the number of its launch; 0 is before everything

  bool operator==(const Epoch&) const = default;
  [[nodiscard]] ThreadTime of_lane(unsigned lane) const { return {block, warp, lane, time}; }
};

struct LaunchRecord {
  Work work;
  const KernelInfo* kernel = nullptr;
  Dim3 grid{};
  Dim3 block{};
  std::shared_ptr<const std::vector<AgentOrigin>> agents;
};

class History {
 public:
  History(const Settings& settings, const StreamOrder& streams)
      : settings_(settings), streams_(streams) {}
  History(const History&) = delete;
  History& operator=(const History&) = delete;

  void begin_launch(const LaunchRecord& launch, std::shared_ptr<const Lineage> lineage);
  [[nodiscard]] const LaunchRecord& current() const { return current_; }
  [[nodiscard]] bool is_current(const Epoch& epoch) const {
    return epoch.work == current_.work.number;
  }
  [[nodiscard]] const LaunchRecord& launch_of(const Epoch& epoch) const {
    return launches_.at(epoch.work);
  }
  // For an epoch of another launch than the current one.
  [[nodiscard]] bool precedes_launch(const Epoch& epoch) const {
    return epoch.work <= settled_ ||
           (past_of_ancestor(epoch) == nullptr && streams_.precedes_current(launch_of(epoch).work));
  }
  // Null unless the current launch descends from that of the epoch.
  [[nodiscard]] const VectorClock* past_of_ancestor(const Epoch& epoch) const {
    return inherited_past(lineage_.get(), epoch.work);
  }

  // The cell of its lane 0.
  ShadowCell add(const Epoch& epoch) {
    auto& recent = recent_[epoch.site % recent_.size()];
    if (epochs_[recent] != epoch) {
      recent = new_epoch();
      epochs_[recent] = epoch;
    }
    return recent * warp_size;
  }
  [[nodiscard]] const Epoch& epoch_of(ShadowCell cell) const { return epochs_[cell / warp_size]; }

  // Adds one if it has none.
  Shadow& shadow_of(Buffer& buffer) {
    if (auto* shadow = buffer.attachments.find<Shadow>()) {
      return *shadow;
    }
    return add_shadow(buffer);
  }
  void remove(const Shadow& shadow) { shadows_.erase(&shadow); }
  void note_narrow_cells() { has_narrow_cells_ = true; }
  std::uint64_t& plane_bytes() { return plane_bytes_; }

  // Call it between accesses. Throws Error at the limit.
  void keep_within_limit(const LaunchOrder& launch) {
    if (--checks_until_review_ == 0) [[unlikely]] {
      review(launch);
    }
  }
  // Drops the shadows of buffers whose work the host has waited for, at once or after a few more
  // waits.
  void forget_finished();

 private:
  [[gnu::noinline]] Shadow& add_shadow(Buffer& buffer);
  [[gnu::noinline]] std::uint32_t new_epoch();
  [[nodiscard]] std::uint64_t live_epochs() const { return epochs_.size() - free_epochs_.size(); }
  [[nodiscard]] std::uint64_t used_bytes(const LaunchOrder& launch) const;
  [[nodiscard]] bool has_grown_much(std::uint64_t used) const;
  [[gnu::noinline]] void review(const LaunchOrder& launch);
  void collect(const LaunchOrder& launch);
  void forget_launches_without(const std::vector<std::uint8_t>& epochs_in_use);

  const Settings& settings_;
  const StreamOrder& streams_;
  std::map<std::uint64_t, LaunchRecord> launches_;
  LaunchRecord current_;
  std::shared_ptr<const Lineage> lineage_;  // of the current launch
  bool current_has_epoch_ = false;
  std::uint64_t settled_ = 0;     // all work up to this number precedes the current launch
  std::vector<Epoch> epochs_{1};  // the first stands for no access
  std::vector<std::uint32_t> free_epochs_;
  std::array<std::uint32_t, 64> recent_{};  // by site, so that a loop adds its epoch once
  std::unordered_map<const Shadow*, Buffer*> shadows_;
  std::uint64_t plane_bytes_ = 0;
  std::uint64_t bytes_kept_ = 0;  // by the last collection, like the next
  std::uint64_t epochs_kept_ = 0;
  bool has_narrow_cells_ = false;
  unsigned checks_until_review_ = 1;
  std::size_t waits_to_skip_ = 0;  // in forget_finished
};

}  // namespace twinptx::emulator
