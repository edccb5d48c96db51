#include "binary/archive.h"

#include <cassert>
#include <climits>

#include "support/byte_reader.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

struct MemberHeader {
  std::string_view name;
  std::uint64_t bytes = 0;
};

MemberHeader read_member_header(ByteReader& reader) {
  const auto header = reader.take(60);
  const auto size = parse_integer<std::uint64_t>(trim(header.substr(48, 10)));
  if (!size || !header.ends_with("`\n")) {
    throw Error("the archive is damaged: a member's header is not readable");
  }
  return {trim(header.substr(0, 16)), *size};
}

std::string_view member_name(std::string_view field, std::string_view long_names) {
  if (!field.starts_with('/')) {
    return before(field, "/");
  }
  const auto offset = leading_integer<std::uint64_t>(field.substr(1));
  if (!offset || *offset >= long_names.size()) {
    throw Error("the archive is damaged: a member's name is missing");
  }
  return before(long_names.substr(*offset, PATH_MAX), "/\n");
}

std::uint64_t read_big_endian(ByteReader& reader, std::size_t bytes) {
  assert(bytes <= sizeof(std::uint64_t));
  std::uint64_t value = 0;
  for (const char byte : reader.take(bytes)) {
    value = value << 8 | static_cast<unsigned char>(byte);
  }
  return value;
}

// An archive that was cut between two members is well formed, but for its index.
void require_indexed_members(std::string_view index, std::size_t offset_bytes,
                             std::size_t archive_bytes) {
  ByteReader reader(index, "the archive's index");
  for (auto count = read_big_endian(reader, offset_bytes); count > 0; --count) {
    if (read_big_endian(reader, offset_bytes) >= archive_bytes) {
      throw Error("the archive is truncated or damaged: its index names a member that it lacks");
    }
  }
}

}  // namespace

bool is_archive(std::string_view bytes) {
  return bytes.starts_with("!<arch>\n") || bytes.starts_with("!<thin>\n");
}

std::vector<ArchiveMember> parse_archive(std::string_view bytes) {
  ByteReader reader(bytes, "the archive");
  const bool is_thin = reader.take(8) == "!<thin>\n";
  std::vector<ArchiveMember> members;
  std::string_view long_names;
  while (!reader.done()) {
    const auto [name, size] = read_member_header(reader);
    const bool is_table = is_one_of(name, {"/", "//", "/SYM64/"});
    std::string_view contents;
    if (is_table || !is_thin) {
      contents = reader.take(size);
    }
    if (contents.size() % 2 != 0 && !reader.done()) {
      reader.take(1);
    }
    if (name == "//") {
      long_names = contents;
    } else if (is_table) {
      const std::size_t offset_bytes = name == "/" ? 4 : 8;
      require_indexed_members(contents, offset_bytes, bytes.size());
    } else {
      members.push_back({member_name(name, long_names), contents, is_thin});
    }
  }
  return members;
}

}  // namespace twinptx::binary
