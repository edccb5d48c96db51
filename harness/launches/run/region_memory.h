// The memory of a launch on the emulator. A region takes a gigabyte of addresses, and each granule
// of it is filled when the kernel first touches it.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "emulator/core/listener.h"
#include "launches/run/written_memory.h"

namespace twinptx::launches {

// On the emulator. They lie so far apart that no 32-bit index leads from one to another.
std::vector<std::uint64_t> region_addresses(const KernelLaunch& launch);
// The number of the region in which an address lies.
std::size_t region_near(std::uint64_t address);

// The host's memory behind the regions. It is used again by every launch of a process, which saves
// most of the page faults.
class RegionPool {
 public:
  struct Mapping {
    std::byte* origin = nullptr;     // where the region's pointer leads
    std::uint8_t* states = nullptr;  // likewise, with one byte a granule
  };

  RegionPool() = default;
  RegionPool(const RegionPool&) = delete;
  RegionPool& operator=(const RegionPool&) = delete;
  ~RegionPool() { release(); }

  // Its states are all 0.
  Mapping mapping(std::size_t region);
  // Between launches. Gives the memory back once they have touched much of it.
  void count_pages(std::uint64_t pages);

 private:
  void release();

  std::vector<std::byte*> mappings_;
  std::uint64_t pages_ = 0;
};

// What a launch did with one region.
struct RegionUse {
  std::int64_t first = 0;  // the bytes [first, end) hold all that it touched
  std::int64_t end = 0;
  bool is_read = false;
  bool is_written = false;
  bool is_counter = false;             // an integer atomic has given the kernel what it held
  std::vector<std::int64_t> granules;  // all that it touched
};

// One value that was loaded.
struct LoadSample {
  std::size_t region = 0;
  std::int64_t offset = 0;
  std::uint32_t bytes = 0;
  UsedAs use = UsedAs::nothing;
};

struct MemoryRecord {
  std::vector<RegionUse> uses;  // by region
  std::vector<LoadSample> samples;
  WrittenMemory written;
};

class RegionMemory {
 public:
  // With `keeps_writes` off, the record has no written memory. The launch must outlive this.
  RegionMemory(const KernelLaunch& launch, RegionPool& pool, bool keeps_writes);
  RegionMemory(const RegionMemory&) = delete;
  RegionMemory& operator=(const RegionMemory&) = delete;
  // Gives variables their own values back.
  ~RegionMemory();

  void map_regions(emulator::Device& device) const;
  // SASS takes __constant__ variables as operands, which are no accesses. So they cannot wait to be
  // touched.
  void fill_constants(emulator::Device& device);
  // For global and constant memory, before the bytes are touched. `samples` says whether to note
  // what a load's values are used as.
  void on_access(const emulator::WarpAccess& access, const emulator::Site& site, bool samples);
  MemoryRecord take_record();

  [[nodiscard]] std::uint64_t granules() const { return granules_; }
  // Of 4 KiB, which hold those.
  [[nodiscard]] std::uint64_t pages() const { return pages_; }

 private:
  struct Tracked {
    std::string name;
    const Region* region = nullptr;  // null for a variable that keeps its own values
    std::byte* origin = nullptr;
    std::uint8_t* states = nullptr;
    std::int64_t bytes = 0;  // from the origin
    RegionUse use;
    std::vector<std::int64_t> touched;
    std::map<std::int64_t, WrittenGranule> written;
    std::pair<std::int64_t, WrittenGranule*> last_written{0, nullptr};
    // Only of a variable.
    std::vector<std::uint8_t> own_states;
    std::vector<GranuleBytes> originals;  // of the touched granules

    [[nodiscard]] std::span<std::byte> granule(std::int64_t number) const;
  };

  Tracked& tracked_variable(const emulator::Allocation& buffer);
  void touch(Tracked& tracked, std::int64_t first, std::int64_t end);
  void fill(Tracked& tracked, std::int64_t granule);
  std::uint16_t store_number(const emulator::Site& site);
  static void mark_stores(Tracked& tracked, std::int64_t first, std::int64_t end,
                          std::uint16_t store);
  void add_samples(const Tracked& tracked, std::int64_t offset, const emulator::Site& site);

  const KernelLaunch& launch_;
  RegionPool& pool_;
  bool keeps_writes_;
  std::vector<std::uint64_t> addresses_;
  std::vector<std::uint64_t> pointer_values_;
  std::deque<Tracked> tracked_;  // by region, and then the other variables
  std::unordered_map<const emulator::Allocation*, Tracked*> variables_;
  std::unordered_map<const emulator::Site*, std::uint16_t> store_numbers_;
  MemoryRecord record_;
  std::uint64_t granules_ = 0;
  std::uint64_t pages_ = 0;
};

}  // namespace twinptx::launches
