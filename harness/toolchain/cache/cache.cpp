#include "toolchain/cache/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bit>
#include <fstream>

#include "support/byte_reader.h"
#include "support/hash.h"
#include "support/process.h"

namespace twinptx::toolchain {
namespace {

constexpr std::string_view entry_extension = ".entry";
constexpr std::size_t large_file_bytes = 512 << 10;

std::string pack(const Strings& parts) {
  std::string packed;
  for (const auto& part : parts) {
    const auto size = std::bit_cast<std::array<char, 8>>(std::uint64_t{part.size()});
    packed.append(size.begin(), size.end()).append(part);
  }
  return packed;
}

Strings unpack(std::string_view packed) {
  Strings parts;
  for (ByteReader reader(packed, "a cache entry"); !reader.done();) {
    parts.emplace_back(reader.take(reader.read<std::uint64_t>()));
  }
  return parts;
}

// Covers the name too, so that an entry copied over another is not believed.
std::string checksum(const fs::path& entry, std::string_view body) {
  return digest(entry.filename().string() + digest(body));
}

Cache::Clock::time_point time_of(const timespec& at) {
  return Cache::Clock::time_point(std::chrono::seconds(at.tv_sec) +
                                  std::chrono::nanoseconds(at.tv_nsec));
}

// The time of the last change to its status counts too: `mv` and `cp -p` keep a file's date.
bool changed_since(const fs::path& file, Cache::Clock::time_point started) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return false;
  }
  return std::ranges::any_of(std::array{status.st_mtim, status.st_ctim}, [&](const timespec& at) {
    return time_of(at) >= started && time_of(at) <= Cache::Clock::now();
  });
}

// Changes when the file is replaced or written, whatever is done to its date.
std::string file_stamp(const std::string& file, const struct stat& status) {
  return fmt::format("{} {} {} {} {}.{} {}.{}", file, status.st_dev, status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

// A part at a time, since a compiler's library may be larger than all else that a run holds.
std::string digest_of_large_file(const std::string& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string part(large_file_bytes, '\0');
  std::string digests;
  while (stream.read(part.data(), std::ssize(part)).gcount() > 0) {
    digests += digest({part.data(), static_cast<std::size_t>(stream.gcount())});
  }
  if (!stream.eof()) {
    throw Error("cannot read {}", file);
  }
  return digest(digests);
}

// Those of one key, the one that was used last first.
std::vector<fs::path> entries_of(const fs::path& stem) {
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  std::error_code gone;
  for (fs::directory_iterator file(stem.parent_path(), gone), end; file != end;
       file.increment(gone)) {
    if (file->path().native().starts_with(stem.native())) {
      dated.emplace_back(file->last_write_time(gone), file->path());
    }
  }
  std::ranges::sort(dated, std::greater{});
  std::vector<fs::path> entries;
  std::ranges::transform(dated, std::back_inserter(entries),
                         [](auto& pair) { return pair.second; });
  return entries;
}

}  // namespace

Cache::Cache(fs::path folder, std::uint64_t cap_bytes)
    : folder_(std::move(folder)), cap_bytes_(cap_bytes) {}

Strings Cache::get(const Strings& key, const std::function<Product()>& make, const Roots& roots) {
  const auto name = digest("twinptx " TWINPTX_VERSION + pack(key));
  const auto stem = folder_ / name.substr(0, 2) / name.substr(2).append("-");
  for (const auto& entry : entries_of(stem)) {
    if (auto parts = load(entry, roots)) {
      utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
      return std::move(*parts);
    }
  }
  const auto started = Clock::now();
  auto product = make();
  try {
    if (product.reusable) {
      store(stem, product, roots, started);
    }
  } catch (const Error&) {
    // A full or read-only cache costs time and changes no result.
    grew_ = true;
  }
  return std::move(product.parts);
}

std::optional<Strings> Cache::load(const fs::path& entry, const Roots& roots) {
  try {
    const auto text = read_file(entry);
    const auto body = after(text, "\n");
    if (before(text, "\n") != checksum(entry, body)) {
      return std::nullopt;
    }
    auto parts = unpack(body);
    if (!holds(unpack(parts.at(0)), roots)) {
      return std::nullopt;
    }
    parts.erase(parts.begin());
    return parts;
  } catch (const Error&) {
    return std::nullopt;  // Another run removed it.
  }
}

bool Cache::holds(const Strings& manifest, const Roots& roots) {
  if (const auto& location = manifest.at(0); !location.empty() && location != roots.location()) {
    return false;
  }
  for (std::size_t at = 1; at + 1 < manifest.size(); at += 2) {
    if (fingerprint(roots.restore(manifest[at])) != manifest[at + 1]) {
      return false;
    }
  }
  return true;
}

void Cache::store(const fs::path& stem, const Product& product, const Roots& roots,
                  Clock::time_point started) {
  Strings manifest{product.movable ? "" : roots.location()};
  for (const auto& file : product.dependencies) {
    append(manifest, {roots.hide(file.native()), current_fingerprint(file)});
    // If it changed while the tool ran, nobody knows which contents the tool saw.
    if (changed_since(file, started)) {
      return;
    }
  }
  const auto packed = pack(manifest);
  const fs::path entry = fmt::format("{}{}{}", stem, digest(packed).substr(0, 12), entry_extension);
  const auto body = pack({packed}) + pack(product.parts);
  write_file(entry, checksum(entry, body) + "\n" + body);
  grew_ = true;
}

std::string Cache::fingerprint(const std::string& file) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto known = fingerprints_.find(file); known != fingerprints_.end()) {
      return known->second;
    }
  }
  auto print = current_fingerprint(file);
  const std::scoped_lock lock(mutex_);
  return fingerprints_.try_emplace(file, std::move(print)).first->second;
}

std::string Cache::current_fingerprint(const std::string& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return S_ISDIR(status.st_mode) ? "folder" : "absent";
  }
  if (access(file.c_str(), R_OK) != 0) {
    return file_stamp(file, status);
  }
  if (std::cmp_less(status.st_size, large_file_bytes)) {
    return digest(read_file(file));
  }
  // So a compiler is hashed once on each machine. Times are coarse: a file that was written just
  // now could be written again and keep its stamp.
  const auto hash = [&] {
    const bool is_settled = !changed_since(file, Clock::now() - std::chrono::seconds(2));
    return Product{.parts = {digest_of_large_file(file)}, .reusable = is_settled};
  };
  return get({"hash", file_stamp(file, status)}, hash).at(0);
}

void Cache::trim() const {
  if (!grew_) {
    return;
  }
  std::vector<std::tuple<fs::file_time_type, std::uint64_t, fs::path>> entries;
  std::error_code gone;
  for (const auto& shard : list_folder(folder_)) {
    for (const auto& file : list_folder(shard)) {
      // The folder may be the user's own, so only our entries and abandoned drafts are touched.
      const bool ours = shard.filename().string().size() == 2 &&
                        (file.extension() == entry_extension ||
                         file.filename().string().starts_with(".twinptx-"));
      if (const auto bytes = fs::file_size(file, gone); ours && !gone) {
        entries.emplace_back(fs::last_write_time(file, gone), bytes, file);
      }
    }
  }
  std::ranges::sort(entries, std::greater{});
  std::uint64_t total = 0;
  for (const auto& [used, bytes, file] : entries) {
    total += bytes;
    if (total > cap_bytes_) {
      fs::remove(file, gone);
    }
  }
}

fs::path default_cache_folder() {
  for (const auto& [variable, below] : {std::pair{"TWINPTX_CACHE", ""},
                                        {"XDG_CACHE_HOME", "twinptx"},
                                        {"HOME", ".cache/twinptx"}}) {
    if (const auto value = environment_value(variable); !value.empty()) {
      return real_path(fs::path(value) / below);
    }
  }
  return fmt::format("/tmp/twinptx-cache-{}", getuid());
}

std::uint64_t default_cache_cap() {
  const auto value = environment_value("TWINPTX_CACHE_MIB");
  const auto mebibytes = value.empty() ? 2048 : parse_integer<std::uint32_t>(value);
  if (!mebibytes) {
    throw Error("TWINPTX_CACHE_MIB is '{}', which is no number of MiB", value);
  }
  return std::uint64_t{*mebibytes} << 20;
}

std::vector<fs::path> files_named_by(const Strings& flags) {
  std::vector<fs::path> files;
  for (const auto& flag : flags) {
    for (const auto& name : {flag, flag.substr(flag.find_last_of("=@") + 1)}) {
      if (contains(name, "/") && is_file(name)) {
        add_unique(files, fs::absolute(name));
      }
    }
  }
  return files;
}

}  // namespace twinptx::toolchain
