// One launch that the search has tried, and what it reached.
#pragma once

#include <cassert>

#include "launches/search/draft.h"

namespace twinptx::launches {

struct Trial {
  Draft draft;
  KernelLaunch launch;
  std::vector<std::optional<Run>> runs;  // by side

  // Of a side on which it has run.
  [[nodiscard]] const Run& run(std::size_t side) const {
    assert(runs[side]);
    return *runs[side];  // NOLINT(bugprone-unchecked-optional-access)
  }
};

// What any side did with each region. It must have run on all.
std::vector<RegionUse> uses_of_all_sides(const Trial& trial);

// Whether some error of the run may come of a guess: see may_come_of_guess.
bool fails_by_guess(const Run& run, const KernelLaunch& launch);

// Whether the first side has loaded what may be floats.
bool reads_floats(const Trial& trial);

// What a launch may do with a basic block, as bits.
using Feats = std::uint8_t;
inline constexpr Feats feat_reached = 1;
inline constexpr Feats feat_jumped = 2;
inline constexpr Feats feat_fell = 4;
inline constexpr Feats feat_many_blocks = 8;  // several thread blocks store here
inline constexpr Feats feat_many_warps = 16;  // several warps of one store or share here

Feats feats_of(const CodeBlock& block, const BlockTrace& trace);

// What launches have done with the code of each side.
class Coverage {
 public:
  // The subject must outlive this.
  explicit Coverage(const Subject& subject);

  [[nodiscard]] Feats feats(std::size_t side, std::size_t block) const {
    return feats_[side][block];
  }
  // How much the run would add. An instruction counts 1.
  [[nodiscard]] std::uint64_t gain(std::size_t side, const Run& run) const;
  void add(std::size_t side, const Run& run);
  // Of the kernel's own instructions.
  [[nodiscard]] double share(std::size_t side) const;
  // Under the working tree's variant where it is least.
  [[nodiscard]] double share() const;
  // The lines that have code, of which no variant of the working tree has run any.
  [[nodiscard]] std::vector<LineRange> unreached_lines() const;

 private:
  const Subject* subject_;
  std::vector<std::vector<Feats>> feats_;  // by side and block
};

}  // namespace twinptx::launches
