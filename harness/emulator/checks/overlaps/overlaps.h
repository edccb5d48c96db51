// Finds the races of programmatic dependent launch, in PTX and in SASS.
//
// Launches run one after another here, and StreamOrder takes each to end before the next begins. On
// a GPU some do not. So beside its clock, each stream and event has a list of the launches that the
// clock covers, and that may yet be running:
//
//   a<<<...>>>                  []
//   b<<<...>>>, dependent       [a]
//   c<<<...>>>, dependent       [b], or [a, b] if b can trigger before its wait
//   d<<<...>>>                  []
//
// Each launch records its accesses (launch_accesses.h), and one whose list is not empty is held to
// those records (early_accesses.h). A launch ends only after those that its wait is for, whether or
// not it waits. These rules are held to an H200 by tests/cli/programs/dependent_launches.cu.
#pragma once

#include "emulator/checks/overlaps/early_accesses.h"
#include "emulator/core/worker.h"

namespace twinptx::emulator {

// It does nothing unless recorder() listens.
class Overlaps {
 public:
  Overlaps(const StreamOrder& streams, Worker& worker) : streams_(streams), worker_(worker) {}

  Listener& recorder() { return recorder_; }

  void begin_launch(const Launch& launch);
  // For a run of that launch's SASS behind its PTX. Null if there is nothing to find.
  std::unique_ptr<Listener> check_of_sass(Findings& findings) const;
  void end_launch(Stream stream);
  void begin_transfer(Stream stream, const Transfer& transfer);

  // For Event::running.
  [[nodiscard]] std::shared_ptr<const RunningLaunches> running_at(Stream stream,
                                                                  LaunchPoint point) const;
  // These two come before StreamOrder hears of the wait.
  void wait(Stream stream, const Event& event);
  void synchronize(const Event& event);
  // No dependent launch may overlap the stream's last one.
  void end_overlap(Stream stream);
  void forget(Stream stream) { states_.erase(stream); }
  void forget_all();

 private:
  struct StreamState {
    RunningLaunches at_end;
    // These two are of its last work, if that is a launch.
    RunningLaunches at_trigger;
    RunningLaunches at_start;
  };

  [[nodiscard]] RunningLaunches unfinished(RunningLaunches launches) const;
  void follow_host(Stream stream);

  const StreamOrder& streams_;
  Worker& worker_;
  AccessRecorder recorder_{streams_};
  std::map<Stream, StreamState> states_;
  RunningLaunches beside_host_;  // it has waited for their early events
  RunningLaunches beside_launch_;
  std::unique_ptr<EarlyAccessCheck> check_;
};

}  // namespace twinptx::emulator
