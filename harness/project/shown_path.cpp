#include "project/shown_path.h"

namespace twinptx::project {

std::string shown_path(const fs::path& path) {
  const auto here = fs::current_path();
  const auto inside = path.is_absolute() && here.has_relative_path()
                          ? path_within(path.lexically_normal(), here)
                          : std::nullopt;
  return inside.value_or(path);
}

}  // namespace twinptx::project
