#include "toolchain/cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <bit>

#include "support/byte_reader.h"
#include "support/hash.h"
#include "support/process.h"

namespace twinptx::toolchain {
namespace {

constexpr std::string_view entry_extension = ".entry";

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

// The time of the last change to its status counts too: `mv` and `cp -p` keep a file's date.
bool changed_since(const fs::path& file, Cache::Clock::time_point started) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return false;
  }
  return std::ranges::any_of(std::array{status.st_mtim, status.st_ctim}, [&](const timespec& at) {
    const Cache::Clock::time_point time(std::chrono::seconds(at.tv_sec) +
                                        std::chrono::nanoseconds(at.tv_nsec));
    return time >= started && time <= Cache::Clock::now();
  });
}

}  // namespace

Cache::Cache(fs::path folder, std::uint64_t cap_bytes)
    : folder_(std::move(folder)), cap_bytes_(cap_bytes) {}

Strings Cache::get(const Strings& key, const std::function<Product()>& make) {
  const auto name = digest("twinptx " TWINPTX_VERSION + pack(key));
  const auto entry = folder_ / name.substr(0, 2) / name.substr(2).append(entry_extension);
  if (auto parts = load(entry)) {
    utimensat(AT_FDCWD, entry.c_str(), nullptr, 0);
    return std::move(*parts);
  }
  const auto started = Clock::now();
  auto product = make();
  try {
    if (product.reusable) {
      store(entry, product, started);
    }
  } catch (const Error&) {
    // A full or read-only cache costs time and changes no result.
    grew_ = true;
  }
  return std::move(product.parts);
}

std::optional<Strings> Cache::load(const fs::path& entry) {
  if (!is_file(entry)) {
    return std::nullopt;
  }
  std::string text;
  try {
    text = read_file(entry);
  } catch (const Error&) {
    return std::nullopt;  // Another run removed it.
  }
  const auto body = after(text, "\n");
  if (before(text, "\n") != checksum(entry, body)) {
    return std::nullopt;
  }
  auto parts = unpack(body);
  const auto manifest = unpack(parts.at(0));
  for (std::size_t at = 0; at + 1 < manifest.size(); at += 2) {
    if (fingerprint(manifest[at]) != manifest[at + 1]) {
      return std::nullopt;
    }
  }
  parts.erase(parts.begin());
  return parts;
}

void Cache::store(const fs::path& entry, const Product& product, Clock::time_point started) {
  Strings manifest;
  for (const auto& file : product.dependencies) {
    append(manifest, {file.string(), fingerprint(file)});
    // If it changed while the tool ran, nobody knows which contents the tool saw.
    if (changed_since(file, started)) {
      return;
    }
  }
  const auto body = pack({pack(manifest)}) + pack(product.parts);
  write_file(entry, checksum(entry, body) + "\n" + body);
  grew_ = true;
}

std::string Cache::fingerprint(const fs::path& file) {
  if (struct stat status{}; stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return S_ISDIR(status.st_mode) ? "folder" : "absent";
  }
  const auto stamp = file_stamp(file);
  const std::scoped_lock lock(mutex_);
  auto& known = fingerprints_[stamp];
  if (known.empty()) {
    known = digest(read_file(file));
  }
  return known;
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

std::string file_stamp(const fs::path& file) {
  struct stat status{};
  stat(file.c_str(), &status);
  return fmt::format("{} {} {} {}.{} {}.{}", file, status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

}  // namespace twinptx::toolchain
