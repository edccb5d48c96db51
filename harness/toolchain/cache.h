// Remembers what tools produced, by the hash of everything that went in.
//
// An entry is one file, written by rename, so concurrent runs and Ctrl-C never leave half of one.
// It holds a checksum, then parts as {u64 size, bytes}. The first part lists the files that the
// tool read, with their hashes; if one differs now, or the checksum does, the entry is made anew.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "support/files.h"
#include "support/text.h"

namespace twinptx::toolchain {

struct Product {
  Strings parts;
  // Files that were read, and places where a new file or folder could change what is read.
  std::vector<fs::path> dependencies;
  bool reusable = true;  // false if the list may be incomplete
};

class Cache {
 public:
  using Clock = std::chrono::system_clock;

  Cache(fs::path folder, std::uint64_t cap_bytes);

  // The parts stored under `key`, or else those that make() gives. Safe from several threads.
  Strings get(const Strings& key, const std::function<Product()>& make);
  // Removes the entries that were used longest ago until the rest fit under the cap.
  void trim() const;

  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  std::optional<Strings> load(const fs::path& entry);
  void store(const fs::path& entry, const Product& product, Clock::time_point started);
  std::string fingerprint(const fs::path& file);

  fs::path folder_;
  std::uint64_t cap_bytes_;
  std::atomic<bool> grew_ = false;
  std::mutex mutex_;
  std::map<std::string, std::string> fingerprints_;  // by file_stamp
};

// $TWINPTX_CACHE, or twinptx in the user's cache folder.
fs::path default_cache_folder();
// $TWINPTX_CACHE_MIB, or 2 GiB.
std::uint64_t default_cache_cap();

// The files that flags name, as in "/FILE", "--config=./FILE" or "@/FILE". No depfile lists them.
std::vector<fs::path> files_named_by(const Strings& flags);

// Changes when the file is replaced or written. For programs, which are too large to hash.
std::string file_stamp(const fs::path& file);

}  // namespace twinptx::toolchain
