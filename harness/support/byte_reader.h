// Bounded reads of little-endian binary data. Reading past the end throws.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "support/error.h"

namespace twinptx {

class ByteReader {
 public:
  // `what` names the data in errors, and must outlive the reader.
  ByteReader(std::string_view bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  [[nodiscard]] std::string_view slice(std::uint64_t offset, std::uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) {
      throw Error("{} is truncated or damaged: {} bytes at offset {} lie beyond its {} bytes",
                  what_, size, offset, bytes_.size());
    }
    return bytes_.substr(offset, size);
  }

  template <class T>
  [[nodiscard]] T at(std::uint64_t offset) const {
    T value;
    std::memcpy(&value, slice(offset, sizeof value).data(), sizeof value);
    return value;
  }

  // The text from `offset` up to a NUL or the end.
  [[nodiscard]] std::string_view string_at(std::uint64_t offset) const {
    const auto rest = slice(offset, bytes_.size() - std::min<std::uint64_t>(offset, bytes_.size()));
    return rest.substr(0, rest.find('\0'));
  }

  std::string_view take(std::uint64_t size) {
    const auto taken = slice(position_, size);
    position_ += size;
    return taken;
  }

  template <class T>
  T read() {
    const auto value = at<T>(position_);
    position_ += sizeof value;
    return value;
  }

  [[nodiscard]] std::string_view rest() const { return bytes_.substr(position_); }
  [[nodiscard]] bool done() const { return position_ == bytes_.size(); }

 private:
  std::string_view bytes_;
  std::string_view what_;
  std::uint64_t position_ = 0;
};

}  // namespace twinptx
