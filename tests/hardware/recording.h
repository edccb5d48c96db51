// What a GPU computed, as a file: named entries, compressed as one zstd frame.
//
//   "twinptx recording 1\n", then for each entry: u32 size, name, u32 size, contents
//
// A probe's entry is named by a hash of its text and its inputs, so that a changed probe is missed
// instead of being compared with stale results. It holds the outputs column by column, and each
// column byte plane by byte plane, which compresses best.
#pragma once

#include "hardware/probe.h"

namespace twinptx::hardware {

class Recording {
 public:
  Recording() = default;
  explicit Recording(const fs::path& path);
  void save(const fs::path& path) const;

  void add(std::string name, std::string contents);
  // Throws if there is no such entry.
  const std::string& at(std::string_view name) const;

  // `variant` tells apart the recordings of one probe.
  void add_outputs(const Probe& probe, std::string_view variant,
                   std::span<const std::uint64_t> cells);
  std::vector<std::uint64_t> outputs(const Probe& probe, std::string_view variant) const;

 private:
  std::vector<std::pair<std::string, std::string>> entries_;
};

}  // namespace twinptx::hardware
