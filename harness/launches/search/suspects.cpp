#include "launches/search/suspects.h"

#include <bit>

#include "model/findings/races.h"

namespace twinptx::launches {
namespace {

// A line that the user's code lacks is a library's, and may be anywhere.
bool has_run_line(const KernelCode& code, const std::vector<BlockTrace>& traces, int line) {
  const auto blocks = code.blocks_by_line.find(line);
  return blocks == code.blocks_by_line.end() ||
         std::ranges::any_of(blocks->second, [&](std::size_t at) { return traces[at].visits > 0; });
}

// Whether threads were at work that are as far apart as the two of the race.
bool could_show(const findings::DataRace& race, const std::vector<BlockTrace>& traces,
                const Side& side) {
  using Kind = findings::GpuBuffer::Kind;
  BlockTrace work;
  for (std::size_t at = 0; at < traces.size(); ++at) {
    const auto& block = side.code().blocks[at];
    work.blocks |= block.stores ? traces[at].blocks : 0;
    work.warps |= block.stores || block.shares ? traces[at].warps : 0;
    work.lanes |= block.stores || block.shares ? traces[at].lanes : 0;
  }
  const auto& ours = race.access.thread;
  const auto& theirs = race.other.thread;
  const bool has_blocks = std::popcount(work.blocks) > 1;
  const bool has_warps = std::popcount(work.warps) > 1;
  const bool has_lanes = std::popcount(work.lanes) > 1;
  if (ours.block != theirs.block) {
    return has_blocks;
  }
  if (ours.thread / emulator::warp_size == theirs.thread / emulator::warp_size) {
    return has_lanes || has_warps || has_blocks;
  }
  // Other kernels may be meant for blocks of one warp.
  const bool is_shared =
      race.buffer.kind == Kind::shared_variable || race.buffer.kind == Kind::dynamic_shared;
  return has_warps || !is_shared || !side.influences().finds_its_warp;
}

// What the branches on one field have done, and what else they depend on.
struct GuardTrace {
  Sources sources;
  bool has_gone_both_ways = false;
};

GuardTrace trace_of_guards(const Influences& influences, const std::vector<BlockTrace>& traces,
                           std::size_t field) {
  GuardTrace guards;
  for (std::size_t at = 0; at < traces.size(); ++at) {
    if (const auto& sources = influences.conditions[at].sources;
        sources.meets(Sources::field(field))) {
      guards.sources |= sources;
      guards.has_gone_both_ways |= traces[at].jumped && traces[at].fell;
    }
  }
  return guards;
}

}  // namespace

bool is_same_trouble(const Finding& a, const Finding& b) {
  return a.rule == b.rule && a.cause == b.cause && lines_of(a) == lines_of(b);
}

bool is_like_trouble(const Finding& a, const Finding& b) {
  return a.rule == b.rule && a.cause == b.cause && a.variables == b.variables;
}

// A size that the grid does not reach leaves work undone, and so keeps blocks apart that would
// meet: an in-place reverse of 10,000 elements by 768 threads has no race.
bool Suspects::outgrows_grid(const FinishedRun& run, const KernelLaunch& witness) const {
  constexpr double most_growth = 1.5;  // from a size that ends within the grid to one that fills it
  const auto& influences = subject_.sides[run.side].influences();
  for (std::size_t field = 0; field < influences.fields.size(); ++field) {
    const auto& guarded = influences.fields[field].guarded;
    const auto guards = trace_of_guards(influences, run.traces, field);
    // With tiles of a constant size, more threads do no more work.
    const bool has_fixed_tiles = !guards.sources.meets(Sources::block_size());
    const auto load = [&](const Argument& size, const LaunchShape& grid, const LaunchShape& block) {
      const auto extent = extent_of(guarded, grid, has_fixed_tiles ? witness.block : block);
      return static_cast<double>(size.integer) / static_cast<double>(extent);
    };
    const bool has_grown =
        load(run.arguments[field], run.grid, run.block) >
        most_growth * std::max(load(witness.arguments[field], witness.grid, witness.block), 1.0);
    const bool is_reached =
        guards.sources.meets(Sources::grid_size()) ||
        (guards.has_gone_both_ways && (!has_fixed_tiles || run.block == witness.block));
    if (guarded.meets(Sources::blocks()) && has_grown && !is_reached) {
      return true;
    }
  }
  return false;
}

bool Suspects::clears(const FinishedRun& run, const Suspect& suspect) const {
  const auto& finding = suspect.finding;
  // One race hides another between the same lines.
  const auto is_on_its_lines = [&](const Finding& other) {
    return other.rule == finding.rule && lines_of(other) == lines_of(finding);
  };
  if (run.side != suspect.side || std::ranges::any_of(run.findings, is_on_its_lines)) {
    return false;
  }
  const auto& side = subject_.sides[suspect.side];
  const auto [first, second] = lines_of(finding);
  const auto* const race = findings::race_of(finding);
  if (race != nullptr && race->access.thread.block != race->other.thread.block &&
      outgrows_grid(run, suspect.witness->launch)) {
    return false;
  }
  return has_run_line(side.code(), run.traces, first) &&
         has_run_line(side.code(), run.traces, second) &&
         (race == nullptr || could_show(*race, run.traces, side));
}

void Suspects::add(const TrialPointer& trial, std::size_t side) {
  const auto& run = trial->run(side);
  if (run.ending == Ending::finished) {
    const auto& finished =
        finished_.emplace_back(FinishedRun{side, run.blocks, run.findings, trial->launch.arguments,
                                           trial->launch.grid, trial->launch.block});
    for (auto& suspect : suspects_) {
      suspect.is_cleared = suspect.is_cleared || clears(finished, suspect);
    }
  }
  for (const auto& finding : run.findings) {
    const auto is_it = [&](const Suspect& suspect) {
      return suspect.side == side && is_same_trouble(suspect.finding, finding);
    };
    if (std::ranges::none_of(suspects_, is_it)) {
      Suspect suspect{side, finding, trial};
      suspect.is_cleared = std::ranges::any_of(
          finished_, [&](const FinishedRun& each) { return clears(each, suspect); });
      suspects_.push_back(std::move(suspect));
    }
  }
}

bool Suspects::is_open(std::size_t side, const Finding& finding) const {
  return std::ranges::any_of(suspects_, [&](const Suspect& suspect) {
    return !suspect.is_cleared && suspect.side == side && is_same_trouble(suspect.finding, finding);
  });
}

std::vector<Suspect> Suspects::open() const {
  std::vector<Suspect> open;
  std::ranges::copy_if(suspects_, std::back_inserter(open),
                       [](const Suspect& suspect) { return !suspect.is_cleared; });
  return open;
}

}  // namespace twinptx::launches
