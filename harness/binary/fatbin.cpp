#include "binary/fatbin.h"

#include <lz4.h>
#include <zstd.h>

#include <memory>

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
  if ((flags & family_specific_flag) != 0) {
    return "f";
  }
  return "";
}

CodeKind code_kind(std::uint16_t kind) {
  switch (kind) {
    case 1:
      return CodeKind::ptx;
    case 2:
      return CodeKind::cubin;
    default:
      return CodeKind::other;
  }
}

DeviceCode read_entry(ByteReader& entries) {
  const auto header_bytes = ByteReader(entries.rest(), "a fatbin entry").at<std::uint32_t>(4);
  const ByteReader header(entries.take(header_bytes), "a fatbin entry's header");
  const auto kind = code_kind(header.at<std::uint16_t>(0));
  const auto flags = header.at<std::uint64_t>(40);
  DeviceCode code{.kind = kind,
                  .arch = fmt::format("sm_{}{}", header.at<std::uint32_t>(28), arch_suffix(flags)),
                  .payload = entries.take(header.at<std::uint64_t>(8))};
  const auto source_offset = header.at<std::uint32_t>(32);
  if (source_offset < header_bytes) {
    code.source = header.rest().substr(source_offset, header.at<std::uint32_t>(36));
  }
  // Code for link-time optimisation is packed in a way of its own.
  if (kind != CodeKind::other && (flags & (lz4_flag | zstd_flag)) != 0) {
    const auto packed_bytes = header.at<std::uint32_t>(16);
    code.compression = (flags & zstd_flag) != 0 ? Compression::zstd : Compression::lz4;
    code.payload = ByteReader(code.payload, "a fatbin entry").slice(0, packed_bytes);
    code.plain_bytes = header.at<std::uint64_t>(56);
  }
  return code;
}

std::string unpack_lz4(std::string_view payload, std::uint64_t plain_bytes) {
  // Checked before allocating: lz4 expands at most 255 times.
  if (plain_bytes > payload.size() * 255) {
    return {};
  }
  std::string plain(plain_bytes, '\0');
  const int size =
      LZ4_decompress_safe(payload.data(), plain.data(), static_cast<int>(payload.size()),
                          static_cast<int>(plain.size()));
  plain.resize(static_cast<std::size_t>(std::max(size, 0)));
  return plain;
}

// Grows with the data, so that a damaged size costs no memory.
std::string unpack_zstd(std::string_view payload, std::uint64_t plain_bytes) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     &ZSTD_freeDCtx);
  ZSTD_inBuffer input{payload.data(), payload.size(), 0};
  ZSTD_outBuffer output{};
  std::string plain;
  for (std::size_t pending = 1; pending != 0;) {
    const auto progress = input.pos + output.pos;
    plain.resize(
        std::min<std::uint64_t>(plain_bytes, std::max(2 * output.pos, 64 * payload.size())));
    output = {plain.data(), plain.size(), output.pos};
    pending = ZSTD_decompressStream(context.get(), &output, &input);
    if (ZSTD_isError(pending) != 0 || (pending != 0 && input.pos + output.pos == progress)) {
      return {};
    }
  }
  plain.resize(output.pos);
  return plain;
}

std::string decompress(const DeviceCode& code) {
  if (code.compression == Compression::none) {
    return std::string(code.payload);
  }
  const auto unpack_payload = code.compression == Compression::zstd ? unpack_zstd : unpack_lz4;
  auto plain = unpack_payload(code.payload, code.plain_bytes);
  if (plain.empty() || plain.size() != code.plain_bytes) {
    throw Error("a compressed fatbin entry for {} is damaged", code.arch);
  }
  return plain;
}

// PTX is padded with NUL bytes, and a bare file may have a byte-order mark.
void trim_ptx(std::string& text, std::string_view arch) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  text.resize(text.find_last_not_of('\0') + 1);
  if (text.empty() || text.find('\0') != std::string::npos) {
    throw Error("the PTX for {} is damaged: it is empty or holds NUL bytes", arch);
  }
  if (text.starts_with(byte_order_mark)) {
    text.erase(0, byte_order_mark.size());
  }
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
  // Less for packed code: that it is damaged may show only once all of it is in memory.
  const auto limit = code.compression == Compression::none ? max_file_bytes : max_file_bytes / 2;
  if (const auto size = std::max<std::uint64_t>(code.plain_bytes, code.payload.size());
      size > limit) {
    throw Error("the code for {} has {} MiB; the limit is {} MiB", code.arch, size >> 20,
                limit >> 20);
  }
  auto plain = decompress(code);
  if (code.kind == CodeKind::ptx) {
    trim_ptx(plain, code.arch);
  }
  return plain;
}

}  // namespace twinptx::binary
