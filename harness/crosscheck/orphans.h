// The processes that a program leaves behind. A process group would not hold them all: a program on
// the user's terminal has none of its own, and any process may leave its group.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <set>

namespace twinptx {

// While one exists, such processes become our children, so no other thread may start any.
class Orphans {
 public:
  Orphans();
  Orphans(const Orphans&) = delete;
  Orphans& operator=(const Orphans&) = delete;
  ~Orphans();

  // Kills those that have not ended after `grace`. Returns how many did not end by themselves.
  [[nodiscard]] int stop(std::chrono::milliseconds grace) const;

 private:
  std::set<pid_t> earlier_;  // such as the `tee` that a shell started before it became twinptx
};

}  // namespace twinptx
