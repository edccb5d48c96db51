// The folder of goldens: <compiler>-<major.minor>[-<variant>]/<arch>/<source>.{facts,ptx}
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/goldens/format.h"
#include "support/error.h"
#include "support/files.h"

namespace twinptx::golden {

// One variant's folder.
struct VariantFolder {
  std::string compiler;
  int major = 0;
  int minor = 0;
  std::string variant;  // empty unless the variant has a name of its own

  auto operator<=>(const VariantFolder&) const = default;
  [[nodiscard]] std::string name() const;
};

struct Key {
  VariantFolder variant_folder;
  std::string arch;
  fs::path source;  // relative

  bool operator<(const Key& other) const { return stem() < other.stem(); }
  // Below the golden folder, less the extension.
  [[nodiscard]] std::string stem() const;
};

// The folder of that version if it has any golden for `arch`, else the nearest one that has.
std::optional<VariantFolder> nearest_variant_folder(const fs::path& folder,
                                                    const VariantFolder& wanted,
                                                    const std::string& arch);

// Every variant folder with each architecture that it has. The keys have no source.
std::vector<Key> list_architecture_folders(const fs::path& folder);

bool has_golden(const fs::path& folder, const Key& key);
// 0 if it names none.
int format_of(const fs::path& folder, const Key& key);
// Nothing if there is no such golden. Listings are read only on request.
std::optional<Golden> read_golden(const fs::path& folder, const Key& key, bool with_listings);
// The error for facts that parse, but cannot be what twinptx wrote.
Error damaged(const fs::path& folder, const Key& key, std::string_view sign);
// For kernels that the facts lack. Throws if the listing has one, since it is then not new.
void require_unlisted(const fs::path& folder, const Key& key, const Strings& kernels);

// Returns whether a file changed.
bool write_golden(const fs::path& folder, const Key& key, const Golden& golden);
// Returns whether there was one. Also removes the folders that this leaves empty.
bool remove_golden(const fs::path& folder, const Key& key);
// The sources that have a golden here. Files that twinptx did not write are left out.
std::vector<fs::path> list_sources(const fs::path& folder, const VariantFolder& variant_folder,
                                   const std::string& arch);

}  // namespace twinptx::golden
