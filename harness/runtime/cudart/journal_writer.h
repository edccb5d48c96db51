// Keeps this process's journal on disk up to date: after any call, the program may end without its
// exit handlers.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "results/journal.h"
#include "results/record.h"
#include "runtime/core/device.h"

namespace twinptx::runtime::cudart {

// Each `findings` is all that the device has found so far.
class JournalWriter {
 public:
  void note_first_call() { journal_.called_runtime = true; }
  void set_counted(std::map<std::string, CountedWork> work) { journal_.counted = std::move(work); }
  void note_unchecked(const std::string& what) { add_unique(journal_.not_checked, what); }
  void kernel_submitted();
  // As in a trace, it counts as a part of its parent's launch.
  void child_submitted();
  void lacks_registers(const Kernel& kernel);
  void kernel_starts(const Kernel& kernel);
  void note_allocations(const Memory& memory);
  void kernel_pauses(const Kernel& kernel);
  void kernel_ended(const Kernel& kernel, const emulator::LaunchResult& result,
                    std::vector<Finding> findings);

  void save(std::vector<Finding> findings);
  // Skips the write unless a verdict could depend on it. Mere counts wait for the next one.
  void save_if_changed(std::vector<Finding> findings);

  // Empty between launches.
  [[nodiscard]] const std::string& running_kernel() const { return running_kernel_; }
  // The approximate opcodes that ran since the last call.
  OpcodesByKernel take_approximations();
  [[nodiscard]] const Journal& contents() const { return journal_; }

 private:
  void keep(std::vector<Finding> findings);
  // What a verdict could depend on.
  struct Summary {
    std::size_t findings = 0;
    std::ptrdiff_t errors = 0;  // a finding may begin as a warning and become an error
    std::size_t approximations = 0;
    std::size_t watched_kernels = 0;
    std::size_t paused_kernels = 0;
    std::size_t started_kernels = 0;
    std::size_t not_checked = 0;
    bool called_runtime = false;
    bool launched = false;
    bool faulted = false;
    bool contracted = false;
    bool has_huge_allocation = false;

    bool operator==(const Summary&) const = default;
  };
  void note_what_does_not_run(const Kernel& kernel);
  std::string approximation_label(const Kernel& kernel);
  [[nodiscard]] Summary summary() const;

  Journal journal_;
  Summary saved_;
  std::ptrdiff_t known_races_ = 0;
  std::int64_t waiting_launches_ = 0;
  std::size_t started_kernels_ = 0;  // different ones
  OpcodesByKernel new_approximations_;
  std::map<std::string, Strings> new_namesakes_;  // the symbols that ran, by their bare name
  std::string running_kernel_;
  bool runs_child_ = false;
};

}  // namespace twinptx::runtime::cudart
