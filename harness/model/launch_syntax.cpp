#include "model/launch_syntax.h"

#include "model/symbol_name.h"
#include "support/text.h"

namespace twinptx {

// The demangler gives a function among the template's arguments its whole type.
std::optional<std::string> kernel_expression(std::string_view symbol) {
  auto name = replace_all(canonical_name(symbol).name, "(anonymous namespace)::", "");
  if (name.find_first_of("'${") != std::string::npos) {
    return std::nullopt;
  }
  for (auto at = name.find('&'); at != std::string::npos; at = name.find('&', at + 1)) {
    const auto open = name.find('(', at);
    const auto close = name.find(')', at);
    if (open < close && close != std::string::npos && is_word(name[at + 1])) {
      name.erase(open, close + 1 - open);
      const auto blank = name.rfind(' ', std::min(open, name.find('<', at)));
      name.erase(at + 1, blank != std::string::npos && blank > at ? blank - at : 0);
    }
  }
  return name;
}

std::string shape_text(const LaunchShape& shape) {
  std::span<const std::uint32_t> sizes(shape);
  while (sizes.size() > 1 && sizes.back() == 1) {
    sizes = sizes.first(sizes.size() - 1);
  }
  return join(sizes, ",");
}

std::string shape_expression(const LaunchShape& shape) {
  if (shape[1] == 1 && shape[2] == 1) {
    return std::to_string(shape[0]);
  }
  return fmt::format("dim3({})", join(shape, ", "));
}

std::vector<std::string> cluster_config_lines(std::string_view kernel, const LaunchShape& grid,
                                              const LaunchShape& block, const LaunchShape& cluster,
                                              std::uint32_t shared_bytes) {
  std::vector<std::string> lines{
      "cudaLaunchAttribute clusters{cudaLaunchAttributeClusterDimension};",
      fmt::format("clusters.val.clusterDim = {{{}, {}, {}}};", cluster[0], cluster[1], cluster[2]),
      fmt::format("const cudaLaunchConfig_t config{{{}, {}, {}, 0, &clusters, 1}};",
                  shape_expression(grid), shape_expression(block), shared_bytes)};
  if (cluster[0] * cluster[1] * cluster[2] > most_portable_cluster_blocks) {
    lines.push_back(fmt::format(
        "cudaFuncSetAttribute({}, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);", kernel));
  }
  return lines;
}

}  // namespace twinptx
