#include "pipeline/diffs/sides.h"

#include <algorithm>
#include <array>

#include "diff/diff.h"
#include "model/selector.h"
#include "pipeline/evidence.h"
#include "pipeline/examine.h"
#include "pipeline/listings.h"
#include "support/error.h"

namespace twinptx::pipeline {
namespace {

// The kernels of one side, in the order of its pairing candidates.
struct SideKernels {
  struct Entry {
    const DiffPart* part = nullptr;
    std::size_t index = 0;
  };
  std::vector<PairingCandidate> candidates;
  std::vector<Entry> entries;
  std::map<const DiffPart*, std::map<std::string, Listing>> sass;
};

SideKernels list_kernels(const DiffSide& side) {
  SideKernels kernels;
  for (const auto& part : side.parts) {
    append(kernels.candidates, pairing_candidates(part.evaluation, part.unit));
    for (std::size_t index = 0; index < part.evaluation.kernels().size(); ++index) {
      kernels.entries.push_back({&part, index});
    }
  }
  return kernels;
}

Level default_level(const DiffSide& left, const DiffSide& right) {
  const auto lacks_ptx = [](const DiffPart& part) { return part.evaluation.ptx == nullptr; };
  if (std::ranges::any_of(left.parts, lacks_ptx) || std::ranges::any_of(right.parts, lacks_ptx)) {
    return Level::sass;
  }
  if (left.parts.empty() || right.parts.empty()) {
    return Level::ptx;
  }
  const auto& a = left.parts[0].evaluation;
  const auto& b = right.parts[0].evaluation;
  const bool across_compilers =
      !a.is_ready_made() && !b.is_ready_made() && a.job.compiler.family != b.job.compiler.family;
  return across_compilers ? Level::lines : Level::ptx;
}

bool has_lines(const Listing& listing) { return !listing.locations.empty(); }

// Sources are always built with lines, and ready-made code only on request.
void require_line_information(const DiffSide& side) {
  const auto lacks_lines = [](const DiffPart& part) {
    const auto& code = part.evaluation;
    return code.is_ready_made() && (code.ptx == nullptr || code.ptx->module.files.empty());
  };
  if (!side.parts.empty() && std::ranges::all_of(side.parts, lacks_lines)) {
    throw Error("{} has no line information", side.name)
        .hint("build its PTX with -lineinfo, or use --level ptx or --level sass");
  }
}

void assemble_sides(DiffSide& left, DiffSide& right, const Workspace& workspace) {
  std::vector<Evaluation*> evaluations;
  for (auto* side : {&left, &right}) {
    for (auto& part : side->parts) {
      evaluations.push_back(&part.evaluation);
    }
  }
  workspace.pool().parallel_for(evaluations.size(), [&](std::size_t at) {
    *evaluations[at] = with_cubin(std::move(*evaluations[at]), workspace);
  });
}

// Returns false if there is no nvdisasm.
bool disassemble_side(SideKernels& kernels, std::size_t side, const std::vector<Pairing>& pairs,
                      bool with_lines, const Workspace& workspace) {
  std::map<const DiffPart*, std::vector<std::size_t>> wanted;
  for (const auto& pair : pairs) {
    const auto& entry = kernels.entries[pair.members[side].value()];
    wanted[entry.part].push_back(entry.index);
  }
  for (const auto& [part, indices] : wanted) {
    const auto nvdisasm = find_nvdisasm(part->evaluation, workspace);
    if (!nvdisasm) {
      return false;
    }
    kernels.sass[part] =
        fetch_sass(part->evaluation, indices, with_lines, *nvdisasm, *workspace.runner);
  }
  return true;
}

class SideDiffer {
 public:
  SideDiffer(const DiffSide& left, const DiffSide& right, Level level, const Workspace& workspace)
      : sides_{&left, &right},
        kernels_{list_kernels(left), list_kernels(right)},
        level_(level),
        workspace_(workspace) {}

  Report run() && {
    const auto pairs = find_pairs();
    if (level_ != Level::ptx) {
      disassemble(pairs);
    }
    if (level_ == Level::lines) {
      read_all_sources();
    }
    report_.diffs.resize(pairs.size());
    workspace_.pool().parallel_for(
        pairs.size(), [&](std::size_t at) { report_.diffs[at] = diff_pair(pairs[at]); });
    return std::move(report_);
  }

 private:
  [[nodiscard]] const SideKernels::Entry& entry_of(const Pairing& pair, std::size_t side) const {
    return kernels_.at(side).entries[pair.members[side].value()];
  }

  void read_all_sources() {
    for (const auto* side : sides_) {
      for (const auto& part : side->parts) {
        read_sources(part.evaluation, sources_);
      }
    }
  }

  std::vector<Pairing> find_pairs() {
    std::vector<Pairing> pairs;
    for (auto& pair : pair_kernels({kernels_[0].candidates, kernels_[1].candidates})) {
      if (!kernel_matches(workspace_.request.kernels, pair.name)) {
        continue;
      }
      if (pair.members[0] && pair.members[1]) {
        pairs.push_back(std::move(pair));
        continue;
      }
      const std::size_t side = pair.members[0] ? 0 : 1;
      const auto& part = *entry_of(pair, side).part;
      const auto& other = *sides_.at(1 - side);
      auto& finding =
          report_.findings.emplace_back(unpaired_finding({.present = {sides_.at(side)->name},
                                                          .missing = {other.name},
                                                          .is_of_new_file = other.lacks_file}));
      finding.kernel = pair.name;
      finding.source = part.source;
      finding.location.file = part.source;
      finding.arch = part.evaluation.arch;
    }
    return pairs;
  }

  void disassemble(const std::vector<Pairing>& pairs) {
    std::array<bool, 2> done{};
    workspace_.pool().parallel_for(2, [&](std::size_t side) {
      done.at(side) =
          disassemble_side(kernels_.at(side), side, pairs, level_ == Level::lines, workspace_);
    });
    has_sass_ = done[0] && done[1];
    if (!has_sass_ && level_ == Level::sass) {
      throw Error("nvdisasm was not found, so there is no SASS to show")
          .hint("run scripts/setup, or use --level ptx");
    }
    if (!has_sass_) {
      report_.not_checked.emplace_back(
          "SASS, since nvdisasm was not found: the operations are PTX");
    }
  }

  [[nodiscard]] const Listing& sass_of(const Pairing& pair, std::size_t side) const {
    const auto& [part, index] = entry_of(pair, side);
    return kernels_.at(side).sass.at(part).at(
        std::string(part->evaluation.kernels()[index].symbol));
  }

  [[nodiscard]] Listing ptx_of(const Pairing& pair, std::size_t side) const {
    const auto& [part, index] = entry_of(pair, side);
    return ptx_listing(part->evaluation, index, ptx::Numbering::original);
  }

  [[nodiscard]] bool has_ptx(const Pairing& pair, std::size_t side) const {
    const auto& [part, index] = entry_of(pair, side);
    return part->evaluation.entry_of(part->evaluation.kernels()[index]) != nullptr;
  }

  [[nodiscard]] KernelDiff diff_sass(const Pairing& pair) const {
    return diff::diff_listings(sass_of(pair, 0), sass_of(pair, 1), level_);
  }

  // By line, SASS is shown unless only the PTX has lines. A kernel that has none in the user's
  // code, as those of CUB may not, makes one row.
  [[nodiscard]] KernelDiff diff_code(const Pairing& pair) const {
    if (has_sass_) {
      const bool sass_has_lines = has_lines(sass_of(pair, 0)) && has_lines(sass_of(pair, 1));
      if (level_ == Level::sass || sass_has_lines || !has_ptx(pair, 0) || !has_ptx(pair, 1)) {
        return diff_sass(pair);
      }
    }
    // One huge kernel takes longer to read than to diff.
    std::array<Listing, 2> listings;
    workspace_.pool().parallel_for(
        2, [&](std::size_t side) { listings.at(side) = ptx_of(pair, side); });
    const auto& [left, right] = listings;
    if (has_sass_ && !has_lines(left) && !has_lines(right)) {
      return diff_sass(pair);
    }
    return diff::diff_listings(left, right, level_);
  }

  [[nodiscard]] KernelDiff diff_pair(const Pairing& pair) const {
    auto diff = diff_code(pair);
    const auto& part = *entry_of(pair, 1).part;
    diff.kernel = pair.name;
    diff.source = part.source;
    diff.arch = part.evaluation.arch;
    diff.left = sides_[0]->name;
    diff.right = sides_[1]->name;
    for (auto& row : diff.rows) {
      row.text = source::source_line(sources_, row.location);
    }
    return diff;
  }

  std::array<const DiffSide*, 2> sides_;
  std::array<SideKernels, 2> kernels_;
  Level level_;
  const Workspace& workspace_;
  bool has_sass_ = false;
  source::SourceFiles sources_;
  Report report_;
};

}  // namespace

Report diff_sides(DiffSide left, DiffSide right, std::optional<Level> level,
                  const Workspace& workspace) {
  const auto chosen = level.value_or(default_level(left, right));
  if (chosen == Level::lines) {
    require_line_information(left);
    require_line_information(right);
  }
  if (chosen != Level::ptx) {
    assemble_sides(left, right, workspace);
  }
  return SideDiffer(left, right, chosen, workspace).run();
}

}  // namespace twinptx::pipeline
