// One warp's request to one kind of memory, and the sectors and wavefronts that it takes. The rules
// are those by which Nsight Compute counts on an H200: see tests/hardware/access_patterns.cu.
#pragma once

#include <array>

#include "emulator/core/machine_instruction.h"
#include "emulator/core/rows.h"
#include "emulator/device.h"

namespace twinptx::emulator::counting {

inline constexpr unsigned sector_bytes = 32;
inline constexpr unsigned line_bytes = 128;
inline constexpr unsigned line_sectors = line_bytes / sector_bytes;

struct Request {
  Mask lanes = 0;
  unsigned bytes = 0;  // of one lane
  std::array<Address, warp_size> addresses;

  [[nodiscard]] bool is_uniform() const;
};

// The part of a request that lies in one line of the cache.
struct LinePart {
  Address line = 0;
  std::array<std::uint32_t, line_sectors> bytes{};  // by sector, with a bit for each

  [[nodiscard]] unsigned sectors() const;
};

class LineParts {
 public:
  explicit LineParts(const Request& request);

  [[nodiscard]] const LinePart* begin() const { return parts_.data(); }
  [[nodiscard]] const LinePart* end() const { return parts_.data() + size_; }
  [[nodiscard]] unsigned size() const { return size_; }

 private:
  std::array<LinePart, warp_size> parts_;
  unsigned size_ = 0;
};

// In local memory each word of a thread lies beside the same word of the other lanes.
struct LocalTraffic {
  unsigned sectors = 0;
  unsigned lines = 0;
};
LocalTraffic local_traffic(const Request& request);

unsigned shared_wavefronts(const Request& request, InstructionKind kind);
// What it would take with no bank conflict.
unsigned least_shared_wavefronts(const Request& request, InstructionKind kind);
// L1 has the banks of shared memory, and looks up four lines at a time.
unsigned cache_wavefronts(const Request& request, const LineParts& parts);

struct CopyTraffic {
  unsigned wavefronts = 0;
  unsigned sectors = 0;
};
// Of an asynchronous copy that bypasses L1.
CopyTraffic bypassing_traffic(const Request& from, const Request& to);

unsigned distinct_addresses(const Request& request);
// The most lanes that have one address within the `bytes` from `start` on.
unsigned most_colliding_lanes(const Request& request, Address start, unsigned bytes);

}  // namespace twinptx::emulator::counting
