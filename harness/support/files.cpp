#include "support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <random>

#include "support/command_log.h"
#include "support/descriptor.h"
#include "support/error.h"

namespace twinptx {
namespace {

// Opens `path` into `file` and returns its size. O_NONBLOCK keeps a named pipe from hanging us.
std::uint64_t open_regular(const fs::path& path, Descriptor& file) {
  file.reset(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0) {
    throw Error("cannot read {}: {}", path, errno_text());
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error("cannot read {}: not a regular file", path);
  }
  return static_cast<std::uint64_t>(status.st_size);
}

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (file.get() >= 0 && !bytes.empty()) {
    const auto count = write(file.get(), bytes.data(), bytes.size());
    if (count < 0) {
      return false;
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return file.get() >= 0;
}

// A device or a pipe, or whatever /dev/stdout stands for: a rename would replace it.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored) || path == "/dev/stdout" || path == "/dev/stderr" ||
         path.parent_path() == "/dev/fd";
}

bool replace_file(const fs::path& path, std::string_view contents) {
  // Random, because process ids repeat between containers that share a folder.
  const auto draft = fs::path(path).replace_filename(
      fmt::format(".twinptx-{}-{:x}.tmp", gettid(), std::random_device()()));
  const Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.get() < 0) {
    return false;
  }
  if (struct stat old{}; stat(path.c_str(), &old) == 0) {
    fchmod(file.get(), old.st_mode & ACCESSPERMS);
  }
  // Closing a copy reports what a network file system has kept back.
  if (write_all(file, contents) && close(dup(file.get())) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0) {
    return true;
  }
  const int reason = errno;
  unlink(draft.c_str());
  errno = reason;
  return false;
}

}  // namespace

std::string read_file(const fs::path& path) {
  Descriptor file;
  const auto size = open_regular(path, file);
  if (size > max_file_bytes) {
    throw Error("{} has {} MiB; the limit is {} MiB", path, size >> 20, max_file_bytes >> 20);
  }
  std::string contents(size, '\0');
  for (std::size_t done = 0; done < size;) {
    const auto count = read(file.get(), &contents[done], size - done);
    if (count <= 0) {
      throw Error("cannot read {}: {}", path, count == 0 ? "it shrank" : errno_text());
    }
    done += static_cast<std::size_t>(count);
  }
  return contents;
}

std::string read_text(const fs::path& path) {
  auto text = read_file(path);
  if (text.starts_with("\xEF\xBB\xBF")) {
    text.erase(0, 3);
  }
  return text;
}

void write_file(const fs::path& path, std::string_view contents) {
  if (is_stream(path)) {
    if (!write_all(Descriptor(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)), contents)) {
      throw Error("cannot write {}: {}", path, errno_text());
    }
    return;
  }
  const auto target = real_path(path);
  std::error_code error;
  fs::create_directories(target.parent_path(), error);
  if (!replace_file(target, contents)) {
    throw Error("cannot write {}: {}", path, error ? error.message() : errno_text());
  }
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  const auto absolute = fs::absolute(path.empty() ? "." : path);
  auto resolved = fs::weakly_canonical(absolute, error);
  if (error) {
    resolved = absolute.lexically_normal();
  }
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

std::optional<fs::path> path_within(const fs::path& path, const fs::path& folder) {
  auto relative = path.lexically_relative(folder);
  if (relative.empty() || *relative.begin() == "..") {
    return std::nullopt;
  }
  return relative;
}

std::string shown_path(const fs::path& path) {
  const auto here = fs::current_path();
  if (!path.is_absolute() || !here.has_relative_path()) {
    return path;
  }
  return path_within(path.lexically_normal(), here).value_or(path);
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::error_code ignored;
  std::vector<fs::path> entries(fs::directory_iterator(folder, ignored), fs::directory_iterator{});
  std::ranges::sort(entries);
  return entries;
}

TempFolder::TempFolder() {
  const char* chosen = std::getenv("TMPDIR");
  fs::path parent = chosen == nullptr || *chosen == '\0' ? "/tmp" : chosen;
  if (!kept_files_folder().empty()) {
    parent = kept_files_folder();
  }
  auto pattern = (parent / "twinptx-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error("cannot create a folder in {}: {}", parent, errno_text())
        .hint("set TMPDIR to a folder that can be written");
  }
  path_ = real_path(pattern);
}

TempFolder::~TempFolder() {
  if (kept_files_folder().empty()) {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
}

MappedFile::MappedFile(const fs::path& path) {
  Descriptor file;
  const auto size = open_regular(path, file);
  if (size == 0) {
    return;
  }
  data_ = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data_ == MAP_FAILED) {
    throw Error("cannot read {}: {}", path, errno_text());
  }
  size_ = size;
}

MappedFile::~MappedFile() {
  if (size_ != 0) {
    munmap(data_, size_);
  }
}

}  // namespace twinptx
