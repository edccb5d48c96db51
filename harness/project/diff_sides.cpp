#include "project/diff_sides.h"

#include <algorithm>
#include <array>

#include "diff/diff.h"
#include "project/evidence.h"
#include "project/examine.h"
#include "project/listings.h"
#include "support/error.h"
#include "support/parallel.h"

namespace twinptx::project {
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
    append(kernels.candidates, pairing_candidates(*part.compilation, part.unit));
    for (std::size_t index = 0; index < part.compilation->cubin.kernels.size(); ++index) {
      kernels.entries.push_back({&part, index});
    }
  }
  return kernels;
}

Level default_level(const DiffSide& left, const DiffSide& right) {
  const auto lacks_ptx = [](const DiffPart& part) { return !part.compilation->module; };
  if (std::ranges::any_of(left.parts, lacks_ptx) || std::ranges::any_of(right.parts, lacks_ptx)) {
    return Level::sass;
  }
  const bool across_compilers = !left.parts.empty() && !right.parts.empty() &&
                                !left.parts[0].compilation->job.source.empty() &&
                                !right.parts[0].compilation->job.source.empty() &&
                                left.parts[0].compilation->job.compiler.family !=
                                    right.parts[0].compilation->job.compiler.family;
  return across_compilers ? Level::lines : Level::ptx;
}

// Returns false if there is no nvdisasm.
bool disassemble_side(SideKernels& kernels, std::size_t side, const std::vector<Pairing>& pairs,
                      bool with_lines, Session& session) {
  std::map<const DiffPart*, std::vector<std::size_t>> wanted;
  for (const auto& pair : pairs) {
    const auto& entry = kernels.entries[pair.members[side].value()];
    wanted[entry.part].push_back(entry.index);
  }
  for (const auto& [part, indices] : wanted) {
    const auto nvdisasm = find_nvdisasm(*part->compilation, session);
    if (!nvdisasm) {
      return false;
    }
    kernels.sass[part] =
        fetch_sass(*part->compilation, indices, with_lines, *nvdisasm, session.runner);
  }
  return true;
}

class SideDiffer {
 public:
  SideDiffer(const DiffSide& left, const DiffSide& right, Level level, Session& session)
      : sides_{&left, &right},
        kernels_{list_kernels(left), list_kernels(right)},
        level_(level),
        session_(session) {}

  Report run() && {
    const auto pairs = find_pairs();
    if (level_ != Level::ptx) {
      disassemble(pairs);
    }
    for (const auto* side : sides_) {
      for (const auto& part : level_ == Level::lines ? side->parts : std::vector<DiffPart>{}) {
        read_sources(*part.compilation, sources_);
      }
    }
    report_.diffs.resize(pairs.size());
    parallel_for(pairs.size(), session_.runner.jobs(),
                 [&](std::size_t at) { report_.diffs[at] = diff_pair(pairs[at]); });
    return std::move(report_);
  }

 private:
  [[nodiscard]] const SideKernels::Entry& entry_of(const Pairing& pair, std::size_t side) const {
    return kernels_.at(side).entries[pair.members[side].value()];
  }

  std::vector<Pairing> find_pairs() {
    std::vector<Pairing> pairs;
    for (auto& pair : pair_kernels({kernels_[0].candidates, kernels_[1].candidates})) {
      if (!kernel_matches(session_.request.kernels, pair.name)) {
        continue;
      }
      if (pair.members[0] && pair.members[1]) {
        pairs.push_back(std::move(pair));
        continue;
      }
      const std::size_t side = pair.members[0] ? 0 : 1;
      const auto& part = *entry_of(pair, side).part;
      auto& finding = report_.findings.emplace_back(
          unpaired_finding({sides_.at(side)->name}, {sides_.at(1 - side)->name}));
      finding.kernel = pair.name;
      finding.location.file = finding.source = part.source;
      finding.arch = part.compilation->arch;
    }
    return pairs;
  }

  void disassemble(const std::vector<Pairing>& pairs) {
    std::array<bool, 2> done{};
    parallel_for(2, session_.runner.jobs(), [&](std::size_t side) {
      done.at(side) =
          disassemble_side(kernels_.at(side), side, pairs, level_ == Level::lines, session_);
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
        std::string(part->compilation->cubin.kernels[index].symbol));
  }

  [[nodiscard]] Listing ptx_of(const Pairing& pair, std::size_t side) const {
    const auto& [part, index] = entry_of(pair, side);
    return ptx_listing(*part->compilation, index, ptx::Numbering::original);
  }

  // By line, SASS is shown where both sides' has lines, and PTX otherwise.
  [[nodiscard]] KernelDiff diff_code(const Pairing& pair) const {
    const auto has_lines = [](const Listing& listing) { return !listing.locations.empty(); };
    if (has_sass_ &&
        (level_ == Level::sass || (has_lines(sass_of(pair, 0)) && has_lines(sass_of(pair, 1))))) {
      return diff::diff_listings(sass_of(pair, 0), sass_of(pair, 1), level_);
    }
    // One huge kernel takes longer to read than to diff.
    std::array<Listing, 2> listings;
    parallel_for(2, report_.diffs.size() == 1 ? session_.runner.jobs() : 1,
                 [&](std::size_t side) { listings.at(side) = ptx_of(pair, side); });
    const auto& [left, right] = listings;
    if (level_ == Level::lines && !(has_lines(left) && has_lines(right))) {
      throw Error("{} has no line information", pair.name)
          .hint("build it with -lineinfo, or use --level ptx");
    }
    return diff::diff_listings(left, right, level_);
  }

  [[nodiscard]] KernelDiff diff_pair(const Pairing& pair) const {
    auto diff = diff_code(pair);
    const auto& part = *entry_of(pair, 1).part;
    diff.kernel = pair.name;
    diff.source = part.source;
    diff.arch = part.compilation->arch;
    diff.left = sides_[0]->name;
    diff.right = sides_[1]->name;
    for (auto& row : diff.rows) {
      row.text = analysis::source_line(sources_, row.location);
    }
    return diff;
  }

  std::array<const DiffSide*, 2> sides_;
  std::array<SideKernels, 2> kernels_;
  Level level_;
  Session& session_;
  bool has_sass_ = false;
  analysis::SourceFiles sources_;
  Report report_;
};

}  // namespace

Report diff_sides(const DiffSide& left, const DiffSide& right, std::optional<Level> level,
                  Session& session) {
  const auto chosen = level.value_or(default_level(left, right));
  auto parts = left.parts;
  append(parts, right.parts);
  parallel_for(chosen == Level::ptx ? 0 : parts.size(), session.runner.jobs(),
               [&](std::size_t at) { ensure_cubin(*parts[at].compilation, session); });
  return SideDiffer(left, right, chosen, session).run();
}

}  // namespace twinptx::project
