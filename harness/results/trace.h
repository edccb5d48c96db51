// Device memory before and after every launch of a program, in its journal's folder.
//
//   launches.jsonl  one TracedLaunch a line
//   order.bin       for each page that those lines list as changed, a u32 index in pages.bin. In a
//                   launch with marks, a second index follows, for a page of StoredAs
//   pages.bin       the contents of pages
//   opaque.json     where pointers may lead that belong to no region
//   threads         exists if other threads than the main one allocate or launch
//
// A page is listed only when it is written, so a trace grows with what the program writes.
#pragma once

#include <array>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/stored_as.h"
#include "results/journal.h"
#include "results/scalars.h"

namespace twinptx {

inline constexpr std::uint64_t max_trace_bytes = std::uint64_t{16} << 30;

// What new device memory holds in place of poison_byte under Orders::uses_other_fill.
inline constexpr char other_fill = '\xfa';

struct AddressRange {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;

  // One past the end counts, as it does for pointers.
  [[nodiscard]] bool reaches(std::uint64_t pointer) const { return pointer - address <= bytes; }
};

enum class OpaqueKind : std::uint8_t {
  host,  // on a GPU, variables and shared and local memory too
  heap,
  transient,  // shared and local memory, and parameters
  symbol,     // a function or a variable
  string,
};

// Where a pointer may lead, though the trace does not say what is there. Ranges do not overlap.
struct OpaqueRange : AddressRange {
  OpaqueKind kind = OpaqueKind::host;
  std::string name;  // the symbol, or the string in quotes
};

// An allocation or a variable. Regions are numbered from 1, in the order in which they are listed.
struct TracedRegion : AddressRange {
  ThreadOrdinal id;
  std::string symbol;  // of a variable
  char fill = 0;       // what it starts out full of; unless that is 0, it counts as unwritten
  // The host writes it directly, and the trace has only the pages that kernels have touched.
  bool is_read_on_demand = false;
  HostStack site;
};

// Of a texture or a surface. It stands for a pointer to the texels.
struct TracedHandle {
  std::uint64_t value = 0;
  std::uint64_t address = 0;
};

struct PageRun {
  std::size_t region = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

struct TracedLaunch {
  std::string symbol;
  ThreadOrdinal id;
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
  bool has_marks = false;
  Location watched_store;
  std::vector<std::uint64_t>
      stray_stores;                   // where runs of written pages start that no region holds
  std::vector<TracedHandle> handles;  // since the launch before
};

class TraceWriter {
 public:
  // Throws if another process traces into this folder.
  explicit TraceWriter(const fs::path& folder);

  // A short page is padded.
  void add_page(std::string_view bytes);
  void add_launch(const TracedLaunch& launch);
  void set_opaque_ranges(const std::vector<OpaqueRange>& ranges) const;

 private:
  fs::path folder_;
  std::ofstream launches_;
  std::ofstream order_;
  std::ofstream pages_;
  std::uint32_t page_count_ = 0;
  std::unordered_map<std::uint64_t, std::uint32_t> recent_pages_;  // by hash
  bool has_threads_ = false;
};

// A folder with no trace reads as one with no launch.
class TraceReader {
 public:
  explicit TraceReader(const fs::path& folder);

  std::optional<TracedLaunch> next_launch();
  // Valid as long as the reader is.
  const char* next_page();
  [[nodiscard]] const std::vector<OpaqueRange>& opaque_ranges() const { return opaque_; }
  [[nodiscard]] bool has_threads() const { return has_threads_; }

 private:
  std::ifstream launches_;
  std::optional<MappedFile> order_;
  std::optional<MappedFile> pages_;
  std::uint64_t position_ = 0;  // in the order
  bool has_threads_ = false;
  std::vector<OpaqueRange> opaque_;
};

}  // namespace twinptx
