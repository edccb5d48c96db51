// The device code that is loaded, with its kernels and variables.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/fatbin.h"
#include "emulator/device.h"
#include "model/facts.h"
#include "runtime/core/properties.h"
#include "runtime/core/status.h"

namespace twinptx::runtime {

// These count from 0 again after a reset, so an API must forget its own.
enum class ModuleId : std::uint32_t {};
enum class KernelId : std::uint32_t {};

// One translation unit, or several after a device link. The bytes that it views must outlive the
// module.
struct ModuleImage {
  std::vector<binary::Fatbin> units;  // for their PTX
  binary::Fatbin linked;              // for its cubin
  bool is_compiled_from_ptx = false;  // that cubin is what a driver would make of the PTX
};

// What the program has set for a kernel.
struct ClusterAttributes {
  emulator::Dim3 required{};
  bool may_be_large = false;  // more than the portable 8 blocks
  int scheduling_policy = 0;
};

struct Kernel {
  KernelId id{};
  ModuleId module{};
  emulator::KernelHandle handle{};
  emulator::KernelInfo info;
  std::string code_digest;  // of what runs of its unit
  ExecutedCode runs = ExecutedCode::ptx;
  int emulated_sass_capability = 0;  // unless only its PTX runs
  int ptx_capability = 0;            // the architecture that its PTX was compiled for
  int sass_capability = 0;  // of the machine code that a GPU would run instead, if there is any
  int max_dynamic_shared_bytes = 0;
  int carveout_percent = -1;      // how much of the L1 cache it wants as shared memory; -1 for any
  unsigned cache_preference = 0;  // in the API's own terms
  ClusterAttributes cluster;
};

class Modules {
 public:
  // With this many, registers never limit a launch or occupancy.
  static constexpr int nominal_registers = 32;

  Modules(emulator::Device& gpu, const Properties& properties, ExecutedCode code,
          bool use_nominal_registers);

  // Takes the newest PTX of each unit that this GPU could run, or else the oldest, and the cubin
  // that it would run. The cubin runs alone if that was asked for, or if there is no PTX, and
  // follows its own PTX if both were asked for. Gives the variables their initial values.
  ModuleId load(const ModuleImage& given);
  [[nodiscard]] bool has_code(ModuleId id) const;

  // Null if there is no such thing. What they point to lasts until the device is reset.
  const Kernel* find_kernel(ModuleId id, std::string_view symbol);
  [[nodiscard]] const Kernel* find_kernel(KernelId id) const;
  const emulator::Allocation* find_variable(ModuleId id, std::string_view symbol);

  Status set_max_dynamic_shared_bytes(const Kernel& kernel, int bytes);
  Status set_carveout_percent(const Kernel& kernel, int percent);
  void set_cache_preference(const Kernel& kernel, unsigned preference);
  void set_cluster(const Kernel& kernel, const ClusterAttributes& cluster) {
    own(kernel).cluster = cluster;
  }

  // What ptxas gave each thread, or the nominal count if the module's cubin does not say.
  int registers(const Kernel& kernel);
  // Likewise; the nominal count is 1.
  int named_barriers(const Kernel& kernel);
  // The largest block that the registers of a multiprocessor allow.
  int max_threads_by_registers(const Kernel& kernel);
  // Likewise, whether or not nominal registers are in use.
  int real_max_threads(const Kernel& kernel);
  // If so, the program may have chosen larger blocks than it would on a GPU.
  [[nodiscard]] bool has_told_nominal_registers() const { return has_told_nominal_registers_; }

 private:
  struct Unit {
    emulator::ModuleHandle handle{};
    int capability = 0;
    std::string digest;
    ExecutedCode runs = ExecutedCode::ptx;
    int sass_capability = 0;
  };
  struct Module {
    std::vector<Unit> units;
    binary::Fatbin linked;
    int own_sass_capability = 0;  // of a cubin that may come from other source than the PTX
    std::optional<std::map<std::string, KernelFacts>> facts;  // by symbol; read at the first need
    std::map<std::string, KernelId, std::less<>> kernels;     // those that were asked for
  };

  std::vector<Unit> load_ptx(const ModuleImage& image, const binary::DeviceCode* cubin);
  Module& module_of(ModuleId id);
  int figure_of(const Kernel& kernel, Fact fact, int nominal);
  [[nodiscard]] int max_threads_with(int registers) const;
  Kernel& own(const Kernel& kernel);
  const Kernel& add_kernel(ModuleId id, const Unit& unit, emulator::KernelHandle handle);

  emulator::Device& gpu_;
  const Properties& properties_;
  ExecutedCode code_;
  bool use_nominal_registers_;
  bool has_told_nominal_registers_ = false;
  std::vector<Module> modules_;
  std::deque<Kernel> kernels_;
};

}  // namespace twinptx::runtime
