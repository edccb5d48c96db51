// The events that shadow cells refer to, and the launches that they belong to. It forgets what no
// later access can race with, and keeps the race check within its memory limit.
#pragma once

#include <map>
#include <unordered_map>

#include "emulator/checks/races/shadow.h"

namespace twinptx::emulator {

struct Grid;

// One warp's execution of one instruction, or several with no synchronisation in between.
struct AccessEvent {
  std::uint32_t site : 27 = 0;
  std::uint32_t warp : 5 = 0;
  Time time = 0;
  std::uint32_t block = 0;
  std::uint32_t work = 0;  // 0 is before everything

  bool operator==(const AccessEvent&) const = default;
};

struct LaunchRecord {
  Work work;
  const KernelInfo* kernel = nullptr;
  Dim3 grid{};
  Dim3 block{};
};

class History {
 public:
  History(const Settings& settings, const StreamOrder& streams)
      : settings_(settings), streams_(streams) {}

  void begin_launch(const LaunchRecord& launch);
  [[nodiscard]] const LaunchRecord& current() const { return current_; }
  [[nodiscard]] const LaunchRecord& launch_of(const AccessEvent& event) const {
    return launches_.at(event.work);
  }
  // For an event of another launch than the current one.
  [[nodiscard]] bool precedes_launch(const AccessEvent& event) const {
    return event.work <= settled_ || streams_.precedes_current(launch_of(event).work);
  }

  // The cell of its lane 0.
  ShadowCell add(const AccessEvent& event) {
    auto& recent = recent_[event.site % recent_.size()];
    if (events_[recent] != event) {
      recent = new_event();
      events_[recent] = event;
    }
    return recent * warp_size;
  }
  [[nodiscard]] const AccessEvent& event(ShadowCell cell) const {
    return events_[cell / warp_size];
  }

  Shadow& shadow_of(Buffer& buffer);
  void remove(const Shadow& shadow) { shadows_.erase(&shadow); }
  void note_narrow_cells() { has_narrow_cells_ = true; }
  std::uint64_t& plane_bytes() { return plane_bytes_; }

  // Call it between accesses. Throws Error at the limit.
  void keep_within_limit(const Grid& grid) {
    if (--checks_until_review_ == 0) [[unlikely]] {
      review(grid);
    }
  }
  // Drops the shadows of buffers whose work the host has waited for.
  void forget_finished();

 private:
  [[gnu::noinline]] std::uint32_t new_event();
  [[nodiscard]] std::uint64_t used_bytes(const Grid& grid) const;
  [[gnu::noinline]] void review(const Grid& grid);
  void collect(const Grid& grid);

  const Settings& settings_;
  const StreamOrder& streams_;
  std::map<std::uint64_t, LaunchRecord> launches_;
  LaunchRecord current_;
  std::uint64_t settled_ = 0;
  std::vector<AccessEvent> events_{1};
  std::vector<std::uint32_t> free_events_;
  std::array<std::uint32_t, 64> recent_{};
  std::unordered_map<const Shadow*, Buffer*> shadows_;
  std::uint64_t plane_bytes_ = 0;
  std::uint64_t bytes_kept_ = 0;  // by the last collection
  std::uint64_t events_kept_ = 0;
  bool has_narrow_cells_ = false;
  unsigned checks_until_review_ = 1;
};

}  // namespace twinptx::emulator
