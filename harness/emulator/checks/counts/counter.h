// Counts, for each instruction of machine code, the work that it gives a GPU. model/counts.def
// lists the counts.
//
// An instruction is announced before it runs, and its accesses follow, buffer by buffer. They are
// gathered into requests, and counted when the next instruction is announced.
//
// Each warp also has a clock, which runs as if nothing but the latencies of its own instructions
// and the block's barriers held it up.
#pragma once

#include <map>

#include "emulator/checks/counts/footprint.h"
#include "emulator/core/listener.h"

namespace twinptx::emulator {

class Counter final : public Listener {
 public:
  // Of the launch that has ended last. Nothing if that has run no machine code, or if it was taken.
  std::optional<LaunchCounts> take_counts() { return std::exchange(finished_, std::nullopt); }

  [[nodiscard]] Topics topics() const override {
    return {.accesses = true, .synchronization = true, .instructions = true};
  }
  void on_launch_begin(const Grid& grid) override;
  void on_launch_end() override;
  void on_block_end(ThreadBlock& block) override;
  void on_instruction(Warp& warp, const MachineInstruction& instruction, Mask lanes,
                      Mask guarded) override;
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;
  void on_local_access(Warp& warp, const WarpAccess& access, const Site& site) override;
  void on_async_access(const AsyncTicket& ticket, const WarpAccess& access,
                       const Site& site) override;
  void on_async_store(Warp& warp, const WarpAccess& access, const Site& site,
                      const StoredValues& values) override;
  void on_barrier_complete(ThreadBlock& block, unsigned number) override;

 private:
  static constexpr std::uint8_t far_from_load = 8;

  struct RegisterState {
    std::int64_t ready = 0;  // by the warp's clock
    std::uint32_t writer = 0;
    bool is_from_memory = false;  // global memory, straight from the load
    std::uint8_t steps_from_load = far_from_load;
    bool is_data = false;  // it follows from loaded values that differ by lane
  };
  struct WarpState {
    std::int64_t clock = 0;
    std::uint64_t traffic = 0;  // the sectors that it has brought into the caches
    std::uint32_t last_instruction = 0;
    std::optional<std::uint32_t> divergent_branch;  // that has parted all its lanes last
    Mask working = 0;                 // its lanes, less those that a check of bounds has ended
    bool has_pending_stores = false;  // to global memory, for which its next fence waits
    std::array<RegisterState, machine_registers> registers{};
    std::unordered_map<std::uint32_t, Address> last_addresses;  // of the first lane, by instruction
    std::vector<Mask> local_words;                              // the lanes that have touched each
  };
  // The instruction that was announced last.
  struct Step {
    const MachineInstruction* instruction = nullptr;
    WarpState* warp = nullptr;
    std::uint64_t block = 0;
    unsigned warp_index = 0;
    std::uint8_t steps_from_load = far_from_load;
    bool reads_data = false;
    bool is_steered_by_data = false;
    std::int64_t texel_latency_cycles = 0;
    bool is_strong = false;
    bool is_remote = false;  // it reaches the shared memory of another block
    unsigned matrix_parts = 0;
    counting::Request global;
    counting::Request shared;
    counting::Request local;
    counting::Request constant;
  };

  Counts& counts_of(std::uint32_t instruction) { return counts_.instructions[instruction].counts; }
  WarpState& state_of(Warp& warp);
  void wait_for_operands();
  void count_lanes(const Warp& warp, Mask lanes, Mask guarded);
  void finish_step();
  [[nodiscard]] counting::Footprint::Toucher toucher() const;
  [[nodiscard]] bool swaps_in_an_update() const;
  std::int64_t count_global();
  void count_texels(const WarpAccess& access, const Site& site);
  std::int64_t count_atomic(const counting::LineParts& parts);
  bool count_constant();
  std::int64_t count_shared();
  std::int64_t count_local();
  void count_repeat(const counting::Request& request);

  LaunchCounts counts_;
  std::optional<LaunchCounts> finished_;
  counting::Footprint footprint_;
  // The 2 KiB of the constant cache, as if each line had one place in it.
  static constexpr Address constant_line_bytes = 64;
  std::array<std::optional<Address>, 32> constant_lines_;
  std::map<const ThreadBlock*, std::vector<WarpState>> blocks_;  // the resident ones
  Step step_;
};

}  // namespace twinptx::emulator
