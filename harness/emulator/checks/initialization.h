// Reports reads of memory that nothing has written, once their value is used.
//
// It keeps one shadow bit for each byte of device, heap and shared memory. Memory that the host can
// write directly, and variables, count as written from the start.
#pragma once

#include "emulator/checks/unwritten_values.h"
#include "emulator/checks/written_bytes.h"
#include "emulator/core/listener.h"

namespace twinptx::emulator {

class InitializationCheck final : public Listener {
 public:
  explicit InitializationCheck(const Settings& settings) : settings_(settings) {}

  [[nodiscard]] Topics topics() const override { return {.accesses = true}; }

  void on_launch_begin(const Grid& /*grid*/) override { tallies_.clear(); }
  void on_block_end(ThreadBlock& block) override;
  void on_allocate(Buffer& buffer) override;
  void on_bulk_copy(const Transfer& transfer) override;
  void on_transfer(const Transfer& transfer) override;
  void on_access(Warp& warp, const WarpAccess& access, const Site& site,
                 const StoredValues* values) override;
  void on_async_store(Warp& warp, const WarpAccess& access, const Site& site,
                      const StoredValues& values) override;
  void on_step(Warp& warp, const MicroOp& op, Mask lanes) override;

 private:
  // One instruction's reads of unwritten memory in this launch.
  struct Tally {
    std::uint64_t unreported = 0;
    bool is_used = false;
  };

  void follow_access(Warp& warp, const WarpAccess& access, const Site& site, WrittenBytes& written);
  void note_unwritten(Warp& warp, const WarpAccess& access, const Site& site, Mask lanes);
  void report_use(Warp& warp, const UnwrittenLoad& load, unsigned lane);

  const Settings& settings_;
  std::map<const Site*, Tally> tallies_;
};

// From now on no byte of the buffer counts as written.
void count_as_unwritten(Buffer& buffer);

// One flag for each byte of the range: has anything written it? All are true if no check listened.
std::vector<bool> written_flags(const Buffer& buffer, std::uint64_t offset, std::uint64_t bytes);

}  // namespace twinptx::emulator
