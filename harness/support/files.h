// Reading, writing and finding files. Every failure is an Error that names the file.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twinptx {

namespace fs = std::filesystem;

// The largest file, or decompressed part of one, that is read into memory.
inline constexpr std::uint64_t max_file_bytes = std::uint64_t{1} << 30;

std::string read_file(const fs::path& path);
// Like read_file, less a UTF-8 byte-order mark.
std::string read_text(const fs::path& path);
// Creates missing folders and replaces the file by rename: a reader sees the old or the new text.
// A symbolic link is followed, and a device or pipe is written in place.
void write_file(const fs::path& path, std::string_view contents);

// These two answer false where the standard functions would throw.
bool is_file(const fs::path& path);
bool is_folder(const fs::path& path);

// Absolute, with symbolic links resolved as far as the path exists.
fs::path real_path(const fs::path& path);
// `path` relative to `folder` if it lies inside. Both must be absolute and normal.
std::optional<fs::path> path_within(const fs::path& path, const fs::path& folder);
// How reports show a path: relative to the current folder if it lies in that, else as it is.
std::string shown_path(const fs::path& path);
// The entries of a folder, sorted; none if it cannot be read.
std::vector<fs::path> list_folder(const fs::path& folder);

// A folder that is removed with its owner.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

// A read-only view of a file of any size. Only the pages that are touched take memory.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

 private:
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace twinptx

template <>
struct fmt::formatter<std::filesystem::path> : fmt::formatter<std::string_view> {
  template <class Context>
  auto format(const std::filesystem::path& path, Context& context) const {
    return fmt::formatter<std::string_view>::format(path.native(), context);
  }
};
