// Fat binaries: the device code of one translation unit, for several architectures.
//
//   header  u32 0xBA55ED50, u16 version, u16 header size, u64 size of the entries
//   entry   u16 kind (1 PTX, 2 cubin), u16 version, u32 header size, u64 payload size,
//           u32 compressed size at 16, u32 architecture at 28, u32 offset and size of the source's
//           name at 32 and 36, u64 flags at 40, u64 uncompressed size at 56; then the payload
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace twinptx::binary {

enum class CodeKind : std::uint8_t { ptx, cubin, other };
enum class Compression : std::uint8_t { none, lz4, zstd };

// A view into its container, not yet decompressed.
struct DeviceCode {
  CodeKind kind = CodeKind::other;
  std::string arch;
  std::string_view payload;
  Compression compression = Compression::none;
  std::uint64_t plain_bytes = 0;
  std::string_view source;  // its file; nvcc gives that under -lineinfo and -G
};

using Fatbin = std::vector<DeviceCode>;

bool is_fatbin(std::string_view bytes);
// A linker puts fat binaries one after another, with zeros between them.
std::vector<Fatbin> parse_fatbins(std::string_view bytes);
std::string unpack(const DeviceCode& code);

}  // namespace twinptx::binary
