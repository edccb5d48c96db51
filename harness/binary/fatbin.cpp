#include "binary/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include "support/byte_reader.h"
#include "support/files.h"

namespace twinptx::binary {
namespace {

constexpr std::uint64_t lz4_flag = 0x2000;
constexpr std::uint64_t zstd_flag = 0x8000;
constexpr std::uint64_t arch_specific_flag = 0x100000;
constexpr std::uint64_t family_specific_flag = 0x200000;

std::string_view arch_suffix(std::uint64_t flags) {
  if ((flags & arch_specific_flag) != 0) {
    return "a";
  }
  return (flags & family_specific_flag) != 0 ? "f" : "";
}

DeviceCode read_entry(ByteReader& entries) {
  const auto header_size = ByteReader(entries.rest(), "a fatbin entry").at<std::uint32_t>(4);
  const ByteReader header(entries.take(header_size), "a fatbin entry's header");
  const auto kind = header.at<std::uint16_t>(0);
  const auto flags = header.at<std::uint64_t>(40);
  DeviceCode code{.kind = kind == 1 ? CodeKind::ptx : CodeKind::other,
                  .arch = fmt::format("sm_{}{}", header.at<std::uint32_t>(28), arch_suffix(flags)),
                  .payload = entries.take(header.at<std::uint64_t>(8))};
  code.kind = kind == 2 ? CodeKind::cubin : code.kind;
  if ((flags & (lz4_flag | zstd_flag)) != 0) {
    code.compression = (flags & zstd_flag) != 0 ? Compression::zstd : Compression::lz4;
    code.payload =
        ByteReader(code.payload, "a fatbin entry").slice(0, header.at<std::uint32_t>(16));
    code.plain_bytes = header.at<std::uint64_t>(56);
  }
  return code;
}

std::string decompress(const DeviceCode& code) {
  const auto payload = code.payload;
  if (std::max<std::uint64_t>(code.plain_bytes, payload.size()) > max_file_bytes) {
    throw Error("a fatbin entry unpacks to {} MiB; the limit is {} MiB", code.plain_bytes >> 20,
                max_file_bytes >> 20);
  }
  // Checked before allocating: lz4 expands at most 255 times, and a zstd frame states its size.
  const bool is_zstd = code.compression == Compression::zstd;
  const auto most =
      is_zstd ? ZSTD_getFrameContentSize(payload.data(), payload.size()) : payload.size() * 255;
  if (most != ZSTD_CONTENTSIZE_ERROR && code.plain_bytes <= most) {
    std::string plain(code.plain_bytes, '\0');
    const auto size =
        is_zstd ? ZSTD_decompress(plain.data(), plain.size(), payload.data(), payload.size())
                : static_cast<std::size_t>(LZ4_decompress_safe(payload.data(), plain.data(),
                                                               static_cast<int>(payload.size()),
                                                               static_cast<int>(plain.size())));
    if (size == plain.size()) {
      return plain;
    }
  }
  throw Error("a compressed fatbin entry for {} is damaged", code.arch);
}

}  // namespace

bool is_fatbin(std::string_view bytes) { return bytes.starts_with("\x50\xED\x55\xBA"); }

std::vector<Fatbin> parse_fatbins(std::string_view bytes) {
  std::vector<Fatbin> fatbins;
  while (bytes.find_first_not_of('\0') != std::string_view::npos) {
    bytes.remove_prefix(bytes.find_first_not_of('\0'));
    const ByteReader reader(bytes, "the fatbin");
    if (!is_fatbin(bytes) || reader.at<std::uint16_t>(6) < 16) {
      throw Error("the fatbin is damaged: a header is missing");
    }
    const auto body = reader.slice(reader.at<std::uint16_t>(6), reader.at<std::uint64_t>(8));
    fatbins.emplace_back();
    for (ByteReader entries(body, "the fatbin"); !entries.done();) {
      fatbins.back().push_back(read_entry(entries));
    }
    bytes = {body.end(), bytes.end()};
  }
  return fatbins;
}

std::string unpack(const DeviceCode& code) {
  auto plain = code.compression == Compression::none ? std::string(code.payload) : decompress(code);
  if (code.kind == CodeKind::ptx) {
    plain.resize(std::min(plain.find('\0'), plain.size()));
  }
  return plain;
}

}  // namespace twinptx::binary
