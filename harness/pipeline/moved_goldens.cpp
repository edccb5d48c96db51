#include "pipeline/moved_goldens.h"

#include <algorithm>
#include <cassert>
#include <set>

#include "model/unit_label.h"
#include "support/error.h"
#include "workspace/ready_made.h"

namespace twinptx::pipeline {
namespace {

// A member without a golden, or a golden without a member.
struct Unmatched {
  golden::Key key;
  std::set<std::string> kernels;  // as goldens name them
};

struct UnmatchedInFile {
  std::vector<Unmatched> members;  // in the file's order
  std::vector<Unmatched> goldens;
};

struct MoveCandidate {
  std::int64_t shared_kernels = 0;
  std::size_t all_kernels = 0;  // of both
  std::size_t member = 0;
  std::size_t golden = 0;
};

// None for a damaged golden, which then counts as one whose member has vanished.
std::set<std::string> kernels_of_golden(const fs::path& folder, const golden::Key& key) {
  std::set<std::string> kernels;
  try {
    const auto stored = golden::read_golden(folder, key, false).value_or(golden::Golden{});
    for (const auto& [kernel, facts] : stored.facts) {
      kernels.insert(kernel);
    }
  } catch (const Error&) {
    return {};
  }
  return kernels;
}

// An overloaded kernel's name has its parameters, so each is here in both forms.
std::set<std::string> kernels_of_member(const Unit& unit, const std::string& arch) {
  const auto chosen = workspace::choose_code(unit.code, arch);
  const auto* code = chosen.cubin != nullptr ? chosen.cubin : chosen.ptx;
  std::set<std::string> kernels;
  if (code != nullptr) {
    for (const auto& kernel : workspace::kernels_in(*code)) {
      kernels.insert({kernel.name, kernel.name + kernel.parameters});
    }
  }
  return kernels;
}

// Best first. Among equals, the first member gets the first golden.
std::vector<MoveCandidate> ranked_moves(const UnmatchedInFile& file) {
  std::map<std::string_view, std::vector<std::size_t>> goldens_with;
  for (std::size_t at = 0; at < file.goldens.size(); ++at) {
    for (const auto& kernel : file.goldens[at].kernels) {
      goldens_with[kernel].push_back(at);
    }
  }
  std::vector<MoveCandidate> moves;
  for (std::size_t member = 0; member < file.members.size(); ++member) {
    const auto& kernels = file.members[member].kernels;
    std::map<std::size_t, std::int64_t> shared;  // by golden
    for (const auto& kernel : kernels) {
      for (const auto at : goldens_with[kernel]) {
        ++shared[at];
      }
    }
    for (const auto& [at, count] : shared) {
      moves.push_back({count, file.goldens[at].kernels.size() + kernels.size(), member, at});
    }
  }
  std::ranges::stable_sort(moves, {}, [](const MoveCandidate& move) {
    return std::pair(-move.shared_kernels, move.all_kernels);
  });
  return moves;
}

void add_moves(const UnmatchedInFile& file, std::map<golden::Key, golden::Key>& moved) {
  std::vector<bool> has_golden(file.members.size());
  std::vector<bool> has_member(file.goldens.size());
  for (const auto& move : ranked_moves(file)) {
    if (!has_golden[move.member] && !has_member[move.golden]) {
      has_golden[move.member] = true;
      has_member[move.golden] = true;
      moved.emplace(file.members[move.member].key, file.goldens[move.golden].key);
    }
  }
}

// Those of other shards too, whose goldens must not seem to be left over.
std::set<std::size_t> members_for(const Plan& plan, const std::string& arch) {
  std::set<std::size_t> members;
  for (std::size_t at = 0; at < plan.inputs.units.size(); ++at) {
    if (is_in(arch, workspace::held_architectures(plan.inputs.units[at].code))) {
      members.insert(at);
    }
  }
  for (const auto& target : plan.targets) {
    if (target.arch == arch && !plan.unit_of(target).is_source()) {
      members.insert(target.unit);
    }
  }
  return members;
}

std::map<std::string, UnmatchedInFile> unmatched_by_file(const Plan& plan,
                                                         const std::vector<fs::path>& sources,
                                                         const fs::path& folder,
                                                         const std::string& arch) {
  const golden::VariantFolder prebuilt{std::string(prebuilt_variant)};
  auto stored = golden::list_sources(folder, prebuilt, arch);
  // So that "#2" comes before "#10".
  std::ranges::stable_sort(stored, {}, [](const fs::path& path) { return path.native().size(); });
  const std::set<fs::path> current(sources.begin(), sources.end());
  std::map<std::string, UnmatchedInFile> files;
  for (const auto& source : stored) {
    if (!current.contains(source)) {
      const golden::Key key{prebuilt, arch, source};
      files[without_unit_label(source.native())].goldens.push_back(
          {key, kernels_of_golden(folder, key)});
    }
  }
  const std::set<fs::path> with_golden(stored.begin(), stored.end());
  for (const auto unit : members_for(plan, arch)) {
    const auto file = files.find(without_unit_label(sources[unit].native()));
    if (file != files.end() && !with_golden.contains(sources[unit])) {
      file->second.members.push_back(
          {{prebuilt, arch, sources[unit]}, kernels_of_member(plan.inputs.units[unit], arch)});
    }
  }
  return files;
}

}  // namespace

std::map<golden::Key, golden::Key> find_moved_goldens(const Plan& plan,
                                                      const std::vector<fs::path>& sources,
                                                      const fs::path& golden_folder) {
  assert(sources.size() == plan.inputs.units.size());
  std::set<std::string> archs;
  for (const auto& target : plan.targets) {
    if (!plan.unit_of(target).is_source()) {
      archs.insert(target.arch);
    }
  }
  std::map<golden::Key, golden::Key> moved;
  for (const auto& arch : archs) {
    for (const auto& [name, file] : unmatched_by_file(plan, sources, golden_folder, arch)) {
      add_moves(file, moved);
    }
  }
  return moved;
}

}  // namespace twinptx::pipeline
