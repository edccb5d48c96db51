// All that the stand-in runtime keeps for the process: one Device, and what ties it to the program.
#pragma once

#include <driver_types.h>
#include <sys/types.h>

#include <memory>
#include <mutex>

#include "runtime/core/device.h"
#include "runtime/cudart/contexts.h"
#include "runtime/cudart/journal_writer.h"
#include "runtime/cudart/pacer.h"
#include "runtime/cudart/process_lock.h"
#include "runtime/cudart/registry.h"
#include "runtime/cudart/work_counter.h"

namespace twinptx::runtime::cudart {

struct Process {
  ProcessLock mutex;            // guards the rest
  pid_t owner = 0;              // the process that made the first call
  bool is_initialized = false;  // by cuInit, or by any call of the runtime
  Contexts contexts;
  Registry registry;
  std::unique_ptr<Device> device;  // null until a call needs it
  JournalWriter journal;
  WorkCounter work;
  Pacer pacer;
  bool is_error_explained = false;  // that of the call in progress needs no word in the journal
};

Process& process();

// Counts the calls of the runtime that a thread is in, as one may make another.
class CallScope {
 public:
  CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope();

  [[nodiscard]] bool is_outermost() const { return is_outermost_; }

 private:
  bool is_outermost_;
};

// The rest needs the lock.

Device& the_device();
// Every call but those that register code begins with this.
void note_call();
// Every outermost call ends with this. A program may well ignore an error.
void note_result(cudaError_t error);
// The child of a process that has used CUDA cannot use it too.
bool is_forked();
void save_journal_if_changed();

}  // namespace twinptx::runtime::cudart
