// Memory that several addresses, or several processes, can lead to.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>

namespace twinptx::runtime {

class SharedPages {
 public:
  // Zeros. Without `has_descriptor`, no other process can open them. Throws Error if it cannot.
  static std::shared_ptr<SharedPages> create(std::uint64_t bytes, bool has_descriptor = true);
  // Null unless that descriptor of that process came from `create`.
  static std::shared_ptr<SharedPages> open(pid_t process, int descriptor);

  // Takes over the descriptor, which may be -1.
  SharedPages(int descriptor, std::uint64_t bytes);
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;
  ~SharedPages();

  [[nodiscard]] void* data() const { return data_; }
  [[nodiscard]] std::uint64_t bytes() const { return bytes_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::uint64_t bytes_;
  void* data_;
};

// For the emulator. It keeps the pages alive.
inline std::shared_ptr<void> storage_of(const std::shared_ptr<SharedPages>& pages) {
  return {pages, pages->data()};
}

}  // namespace twinptx::runtime
