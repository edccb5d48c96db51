#include "binary/archive.h"

#include <climits>

#include "support/byte_reader.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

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

// An archive that was cut between two members is well formed, but for its index.
void require_indexed_members(std::string_view index, std::size_t width, std::size_t archive_bytes) {
  ByteReader reader(index, "the archive's index");
  const auto number = [&] {
    std::uint64_t value = 0;
    for (const char byte : reader.take(width)) {
      value = value << 8 | static_cast<unsigned char>(byte);
    }
    return value;
  };
  for (auto count = number(); count > 0; --count) {
    if (number() >= archive_bytes) {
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
    const auto header = reader.take(60);
    const auto size = parse_integer<std::uint64_t>(trim(header.substr(48, 10)));
    if (!size || !header.ends_with("`\n")) {
      throw Error("the archive is damaged: a member's header is not readable");
    }
    const auto name = trim(header.substr(0, 16));
    const bool is_table = is_one_of(name, {"/", "//", "/SYM64/"});
    const auto contents = reader.take(is_thin && !is_table ? 0 : *size);
    reader.take(reader.done() ? 0 : contents.size() % 2);
    if (name == "//") {
      long_names = contents;
    } else if (is_table) {
      require_indexed_members(contents, name == "/" ? 4 : 8, bytes.size());
    } else {
      members.push_back({member_name(name, long_names), contents, is_thin});
    }
  }
  return members;
}

}  // namespace twinptx::binary
