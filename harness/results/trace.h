// Device memory before and after every launch of a program, in its journal's folder.
//
//   launches.jsonl  one TracedLaunch a line
//   pages.bin       the pages that those lines list as changed, in their order
//   opaque.json     where pointers may lead that belong to no region
//
// A page is stored only when it changes, so a trace grows with what the program writes.
#pragma once

#include <array>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

#include "model/stored_as.h"
#include "results/journal.h"

namespace twinptx {

inline constexpr std::uint64_t max_trace_bytes = std::uint64_t{16} << 30;

struct AddressRange {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;

  // One past the end counts, as it does for pointers.
  [[nodiscard]] bool reaches(std::uint64_t pointer) const { return pointer - address <= bytes; }
};

// An allocation or a variable. Regions are numbered from 1, in the order in which they are listed.
struct TracedRegion : AddressRange {
  std::string symbol;     // of a variable
  bool poisoned = false;  // it starts out full of poison_byte, and otherwise of zeros
  HostStack site;
};

struct PageRun {
  std::size_t region = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

struct TracedLaunch {
  std::string symbol;
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::vector<std::vector<std::uint8_t>> arguments;
  HostStack site;
  std::vector<TracedRegion> added;  // since the launch before
  std::vector<std::size_t> freed;
  std::vector<PageRun> changed_by_host;
  std::vector<PageRun> changed_by_kernel;
  std::string fault;       // CUDA's words, if the kernel did not finish
  Strings approximations;  // the rest comes from the emulator only
  Location watched_store;
};

class TraceWriter {
 public:
  // Throws if another process traces into this folder.
  explicit TraceWriter(const fs::path& folder);

  // A short page is padded.
  void add_page(std::string_view bytes);
  void add_launch(const TracedLaunch& launch);
  void set_opaque_ranges(const std::vector<AddressRange>& ranges) const;

 private:
  fs::path folder_;
  std::ofstream launches_;
  std::ofstream pages_;
  std::uint64_t page_bytes_ = 0;
};

// A folder with no trace reads as one with no launch.
class TraceReader {
 public:
  explicit TraceReader(const fs::path& folder);

  std::optional<TracedLaunch> next_launch();
  // Valid as long as the reader is.
  const char* next_page();
  [[nodiscard]] const std::vector<AddressRange>& opaque_ranges() const { return opaque_; }

 private:
  std::ifstream launches_;
  std::optional<MappedFile> pages_;
  std::uint64_t position_ = 0;
  std::vector<AddressRange> opaque_;
};

}  // namespace twinptx
