#include "runtime/core/shared_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::runtime {
namespace {

constexpr const char* shared_file_name = "twinptx-device-memory";

[[noreturn]] void fail_to_share(int descriptor, std::uint64_t bytes) {
  const std::string reason = std::strerror(errno);
  close(descriptor);
  throw Error("cannot get {} bytes of memory to map: {}", bytes, reason);
}

}  // namespace

std::shared_ptr<SharedPages> SharedPages::create(std::uint64_t bytes, bool has_descriptor) {
  int descriptor = -1;
  if (has_descriptor) {
    descriptor = memfd_create(shared_file_name, MFD_CLOEXEC);
    if (descriptor < 0 || ftruncate(descriptor, static_cast<off_t>(bytes)) != 0) {
      fail_to_share(descriptor, bytes);
    }
  }
  return std::make_shared<SharedPages>(descriptor, bytes);
}

std::shared_ptr<SharedPages> SharedPages::open(pid_t process, int descriptor) {
  const auto path = fmt::format("/proc/{}/fd/{}", process, descriptor);
  std::error_code missing;
  if (!contains(fs::read_symlink(path, missing).native(), shared_file_name)) {
    return nullptr;
  }
  const int own = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (own < 0) {
    return nullptr;
  }
  return std::make_shared<SharedPages>(own, lseek(own, 0, SEEK_END));
}

SharedPages::SharedPages(int descriptor, std::uint64_t bytes)
    : descriptor_(descriptor), bytes_(bytes) {
  const int kind = descriptor < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
  data_ = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, kind | MAP_NORESERVE, descriptor, 0);
  if (data_ == MAP_FAILED) {
    fail_to_share(descriptor, bytes);
  }
}

SharedPages::~SharedPages() {
  munmap(data_, bytes_);
  if (descriptor_ >= 0) {
    close(descriptor_);
  }
}

}  // namespace twinptx::runtime
