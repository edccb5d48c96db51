// Static libraries in the GNU ar format: "!<arch>\n", then members on even offsets, each behind a
// 60-byte header with the name at 0 and the decimal size at 48. The member "//" holds long names,
// to which a name of the form "/offset" refers. A thin archive ("!<thin>\n", Meson's default) holds
// only the headers, and each name is a path from the archive's folder. The member "/" is the index
// of symbols: a count and then each one's member, as big-endian offsets of 4 bytes (8 in
// "/SYM64/").
#pragma once

#include <string_view>
#include <vector>

namespace twinptx::binary {

struct ArchiveMember {
  std::string_view name;
  std::string_view bytes;
  bool is_elsewhere = false;  // in a thin archive
};

bool is_archive(std::string_view bytes);
std::vector<ArchiveMember> parse_archive(std::string_view bytes);

}  // namespace twinptx::binary
