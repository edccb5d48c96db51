// One variant's code on the emulator, and one run of a launch under it.
#pragma once

#include <memory>

#include "emulator/textures.h"
#include "launches/code/influences.h"
#include "launches/run/region_memory.h"
#include "launches/run/tile_watch.h"

namespace twinptx::launches {

// Who ran one basic block, and where they went. Larger numbers wrap round.
struct BlockTrace {
  std::uint64_t visits = 0;
  std::uint64_t blocks = 0;  // bit i is thread block i
  std::uint32_t warps = 0;
  std::uint32_t lanes = 0;
  bool jumped = false;
  bool fell = false;
};

enum class Ending : std::uint8_t {
  finished,
  stopped,  // at its first error, as was asked
  fault,
  aborted,  // by a trap or an assertion
  out_of_steps,
  unsupported,
};

struct Run {
  Ending ending = Ending::finished;
  std::string reason;  // for Ending::unsupported
  std::vector<Finding> findings;
  std::optional<int> zero_division_line;
  std::optional<std::pair<std::uint64_t, emulator::TextureUse>> unknown_handle;  // that ended it
  // A step is one instruction of one warp. Memory that is touched for the first time counts too.
  std::uint64_t steps = 0;
  std::vector<BlockTrace> blocks;  // by KernelCode::blocks
  int last_branch = no_block;
  std::uint32_t shared_bytes = 0;  // of dynamic shared memory that it needs
  Strings approximations;
  bool has_run_sass = false;
  std::string unchecked_sass;  // why it was not held to the PTX, if it was meant to be
  OrderChosenBy order_chosen_by = OrderChosenBy::nothing;
  MemoryRecord memory;
  TileRecord tiles;
  // These two are from Side::count.
  std::optional<LaunchCounts> counts;
  bool has_read_clock = false;

  [[nodiscard]] bool has_error() const;
  // It ran to its end with no race or fault.
  [[nodiscard]] bool is_sound() const { return ending == Ending::finished && !has_error(); }
  [[nodiscard]] bool has_written() const;
};

// Those of a race's two accesses, in order. Any other finding has its own twice.
std::pair<int, int> lines_of(const Finding& finding);

// Which of a side's emulated GPUs runs a launch.
enum class RunMode : std::uint8_t { usual, unfused, counting };

struct RunOptions {
  std::uint64_t most_steps = 0;
  bool stops_at_error = false;
  bool keeps_writes = true;
  RunMode mode = RunMode::usual;
  bool checks_sass = false;                // if the orders ask for that
  std::uint64_t seed = 0;                  // is added to that of the orders
  std::optional<Schedule> other_schedule;  // replaces both
};

// What the kernels of one side share. It holds the PTX, and the emulated GPUs that have loaded it.
class SideModules {
 public:
  SideModules(const LaunchOrders& orders, std::size_t side, RegionPool& pool);
  SideModules(const SideModules&) = delete;
  SideModules& operator=(const SideModules&) = delete;
  ~SideModules();

  [[nodiscard]] const SideOrder& order() const { return order_; }
  [[nodiscard]] std::vector<const ptx::Module*> modules() const;
  [[nodiscard]] ExecutedCode executed_code() const { return orders_.settings.code; }
  // Of its PTX, as in 90.
  [[nodiscard]] int capability() const;

 private:
  friend class Side;
  struct Emulation;
  Emulation& emulation(RunMode mode);

  std::size_t side_;
  const SideOrder& order_;
  const LaunchOrders& orders_;
  RegionPool& pool_;
  std::deque<std::string> texts_;
  std::deque<ptx::Module> modules_;
  std::array<std::unique_ptr<Emulation>, 3> emulations_;  // by RunMode
};

// One kernel under one variant.
class Side {
 public:
  // `fields` are those that launches are made for, and `places` say where this side takes each.
  Side(SideModules& modules, KernelCode code, const std::vector<Field>& fields,
       std::vector<Placement> places);

  [[nodiscard]] const SideOrder& order() const { return modules_->order(); }
  [[nodiscard]] const SideModules& modules() const { return *modules_; }
  [[nodiscard]] const KernelCode& code() const { return code_; }
  [[nodiscard]] const Influences& influences() const { return influences_; }

  // The bytes of each parameter. `addresses` are those of the launch's regions.
  [[nodiscard]] Strings parameters(const KernelLaunch& launch,
                                   std::span<const std::uint64_t> addresses) const;
  Run run(const KernelLaunch& launch, const RunOptions& options);
  // Runs the SASS, after `usual` has ended. The result has counts if this ends as well.
  Run count(const KernelLaunch& launch, const Run& usual, std::uint32_t shared_bytes);

 private:
  Run run_with(const KernelLaunch& launch, const RunOptions& options, std::uint32_t shared_bytes);
  void try_other_schedules(const KernelLaunch& launch, const RunOptions& options,
                           std::uint32_t shared_bytes, Run& run);

  SideModules* modules_;
  KernelCode code_;
  const std::vector<Field>* fields_;
  std::vector<Placement> places_;
  Influences influences_;
};

}  // namespace twinptx::launches
