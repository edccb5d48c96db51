#include "binary/archive.h"

#include <climits>

#include "support/byte_reader.h"
#include "support/text.h"

namespace twinptx::binary {

bool is_archive(std::string_view bytes) {
  return bytes.starts_with("!<arch>\n") || bytes.starts_with("!<thin>\n");
}

std::vector<ArchiveMember> parse_archive(std::string_view bytes) {
  ByteReader reader(bytes, "the archive");
  if (reader.take(8) == "!<thin>\n") {
    throw Error("a thin archive holds no code").hint("pass the objects that `ar t` lists");
  }
  std::vector<ArchiveMember> members;
  std::string_view long_names;
  while (!reader.done()) {
    const auto header = reader.take(60);
    const auto size = parse_integer<std::uint64_t>(trim(header.substr(48, 10)));
    if (!size || !header.ends_with("`\n")) {
      throw Error("the archive is damaged: a member's header is not readable");
    }
    auto name = trim(header.substr(0, 16));
    const auto contents = reader.take(*size);
    reader.take(reader.done() ? 0 : *size % 2);
    if (name == "//") {
      long_names = contents;
    } else if (const auto offset = name.starts_with('/')
                                       ? parse_integer<std::uint64_t>(name.substr(1))
                                       : std::nullopt) {
      if (*offset >= long_names.size()) {
        throw Error("the archive is damaged: a member's name is missing");
      }
      members.push_back({before(long_names.substr(*offset, PATH_MAX), "/\n"), contents});
    } else if (!name.starts_with('/')) {
      members.push_back({before(name, "/"), contents});
    }
  }
  return members;
}

}  // namespace twinptx::binary
