// Remembers what tools produced, by the hash of everything that went in. Files count by their
// contents and paths from their roots, so the cache may be copied to another machine.
//
// An entry is one file, written by rename, so concurrent runs and Ctrl-C never leave half of one.
// It holds a checksum, then parts as {u64 size, bytes}. The first part is the manifest: the
// location that the entry is tied to, if any, and the files that the tool read, with their hashes.
// An entry is named KEY-MANIFEST by their hashes, since one source may be built with several sets
// of headers.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "toolchain/cache/roots.h"

namespace twinptx::toolchain {

struct Product {
  Strings parts;
  // Files that were read, and places where a new file or folder could change what is read.
  std::vector<fs::path> dependencies;
  bool reusable = true;  // false if the list may be incomplete
  bool movable = true;   // false if it holds only while the roots are where they are
};

class Cache {
 public:
  using Clock = std::chrono::system_clock;

  Cache(fs::path folder, std::uint64_t cap_bytes);

  // The parts stored under `key`, or else those that make() gives. Dependencies move with `roots`;
  // hiding those in the key and in the parts is left to the caller. Safe from several threads.
  Strings get(const Strings& key, const std::function<Product()>& make, const Roots& roots = {});
  // The hash of a file's contents when this run first asked, or "folder", or "absent".
  std::string fingerprint(const std::string& file);
  // Removes the entries that were used longest ago until the rest fit under the cap.
  void trim() const;

  [[nodiscard]] const fs::path& folder() const { return folder_; }

 private:
  std::optional<Strings> load(const fs::path& entry, const Roots& roots);
  bool holds(const Strings& manifest, const Roots& roots);
  void store(const fs::path& stem, const Product& product, const Roots& roots,
             Clock::time_point started);
  std::string current_fingerprint(const std::string& file);

  fs::path folder_;
  std::uint64_t cap_bytes_;
  std::atomic<bool> grew_ = false;
  std::mutex mutex_;
  std::unordered_map<std::string, std::string> fingerprints_;  // by path
};

// $TWINPTX_CACHE, or twinptx in the user's cache folder.
fs::path default_cache_folder();
// $TWINPTX_CACHE_MIB, or 2 GiB.
std::uint64_t default_cache_cap();

// The files that flags name, as in "/FILE", "--config=./FILE" or "@/FILE". No depfile lists them.
std::vector<fs::path> files_named_by(const Strings& flags);

}  // namespace twinptx::toolchain
