// Runs probes on the emulator, from their PTX or from what ptxas makes of it.
#pragma once

#include "emulator/device.h"
#include "hardware/recording.h"
#include "support/error.h"
#include "support/text.h"

namespace twinptx::hardware {

using Cells = std::vector<std::uint64_t>;

inline const fs::path hardware_folder = TWINPTX_HARDWARE_FOLDER;

// From recorded/, or from the folder that TWINPTX_RECORDINGS names.
Recording recording_of(const std::string& name);

// Those of probes/, less their suffix.
Strings probe_files();

// The toolkit's ptxas and nvdisasm.
const CodeTools& code_tools();

struct Target {
  std::string arch = "sm_90";
  int level = 3;
};

// The PTX may be written for any architecture.
std::string cubin_for(std::string_view ptx, const Target& target);

struct Cubin {
  std::string bytes;
};

class Emulated {
 public:
  Emulated(const std::string& ptx, bool contract);
  explicit Emulated(Cubin cubin);

  std::pair<Cells, emulator::LaunchResult> run(const Probe& probe, const Cells& inputs);

 private:
  emulator::Device device_;
  emulator::ModuleHandle module_;
};

// Empty if the outputs agree.
std::string differences(const Probe& probe, const Cells& inputs, const Cells& ours,
                        const Cells& gpu);

}  // namespace twinptx::hardware
