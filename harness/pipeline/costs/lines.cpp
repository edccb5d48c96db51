#include "pipeline/costs/lines.h"

#include "pipeline/evidence.h"
#include "pipeline/examine.h"

namespace twinptx::pipeline {
namespace {

// The listing is of the kernel's own section, and so may end before the instructions do.
void copy_lines(const Listing& listing, cost::Instructions& instructions) {
  std::vector<Location> locations;
  for (const auto& line : listing.lines) {
    if (!line.is_instruction()) {
      continue;
    }
    if (locations.size() == instructions.size() ||
        before(line.opcode, ".") != cost::base_opcode(instructions[locations.size()])) {
      return;
    }
    locations.push_back(listing.location_of(line));
  }
  for (std::size_t at = 0; at < locations.size(); ++at) {
    instructions[at].location = std::move(locations[at]);
  }
}

bool has_lines(const cost::Profile& profile) {
  return std::ranges::any_of(profile.instructions,
                             [](const InstructionCounts& each) { return each.location.line > 0; });
}

}  // namespace

void add_source_lines(const std::vector<NamedProfile>& profiles, const EvaluatedTarget& target,
                      const Workspace& workspace) {
  if (profiles.empty()) {
    return;
  }
  const auto pairings = pairings_of(target);
  workspace.pool().parallel_for(target.sides.size(), [&](std::size_t at) {
    const auto& evaluation = target.sides[at];
    std::map<std::string, std::vector<cost::Profile*>> by_symbol;
    for (const auto& [kernel, profile] : profiles) {
      const auto pairing = std::ranges::find(pairings, kernel, &Pairing::name);
      const auto member = pairing == pairings.end() ? std::nullopt : pairing->members[at];
      if (member && profile->variant == evaluation.variant.name && !has_lines(*profile)) {
        by_symbol[std::string(evaluation.kernels()[*member].symbol)].push_back(profile);
      }
    }
    if (by_symbol.empty() || evaluation.ptx == nullptr) {
      return;
    }
    const auto side = with_cubin(evaluation, workspace);
    std::vector<std::size_t> kernels;
    for (std::size_t index = 0; index < side.kernels().size(); ++index) {
      if (by_symbol.contains(std::string(side.kernels()[index].symbol))) {
        kernels.push_back(index);
      }
    }
    const auto nvdisasm = find_nvdisasm(side, workspace).value_or("nvdisasm");
    for (const auto& [symbol, listing] :
         fetch_sass(side, kernels, true, nvdisasm, *workspace.runner)) {
      for (auto* const profile : by_symbol[std::string(symbol)]) {
        copy_lines(listing, profile->instructions);
      }
    }
  });
}

std::string SourceLines::text_at(const Location& location) {
  const auto [file, is_new] = files_.try_emplace(location.file);
  if (const auto path = workspace::file_behind(location.file, variants_); is_new && is_file(path)) {
    const auto text = read_text(path);
    for (const auto line : split_lines(text)) {
      file->second.emplace_back(line);
    }
  }
  const bool is_there = location.line > 0 && location.line <= std::ssize(file->second);
  return is_there ? file->second[location.line - 1] : "";
}

}  // namespace twinptx::pipeline
