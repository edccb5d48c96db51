#include "crosscheck/replay.h"

#include "model/findings/programs.h"
#include "model/symbol_name.h"

namespace twinptx {

Replay::Replay(const Program& program, LaunchOptions options, const ThreadOrdinal& last_launch) {
  options.inherit_streams = false;
  options.environment["TWINPTX_RESULTS"] = "";  // a test binary must not replace its results
  options.orders.traced = true;
  options.orders.check_races = false;
  options.orders.last_launch = last_launch;
  run_program(program, folder(), options);
}

void try_other_schedules(
    const Program& program, const LaunchOptions& options, const fs::path& trace,
    const ThreadOrdinal& last_launch,
    const std::function<bool(std::uint64_t seed, const LaunchDifference&)>& body) {
  auto other = options;
  for (int attempt = 0; attempt < options.other_schedules; ++attempt) {
    ++other.orders.seed;
    const Replay replay(program, other, last_launch);
    TraceComparison comparison(trace, replay.folder(), {.is_cut_short = {true, true}});
    while (const auto difference = comparison.next_difference()) {
      const auto& [ours, theirs] = difference->launches;
      const bool had_same_inputs = ours && theirs && difference->differing_input.empty();
      if (!had_same_inputs) {
        continue;
      }
      const bool result_changed = difference->memory || ours->fault != theirs->fault;
      if (result_changed && !body(other.orders.seed, *difference)) {
        return;
      }
    }
  }
}

void add_replay_seeds(const Program& program, const LaunchOptions& options, Journal& journal) {
  std::vector<Finding*> races;
  for (auto& finding : journal.findings) {
    if (finding.rule == Rule::data_race && finding.severity == Severity::error) {
      races.push_back(&finding);
    }
  }
  if (!journal.has_race_in_own_schedule || journal.faulted || journal.stop ||
      options.other_schedules == 0) {
    return;
  }
  // A race between streams may show only in a later launch, but each replay costs a whole run.
  const ThreadOrdinal last{
      "", journal.last_racy_launch > 0 ? journal.last_racy_launch : journal.launches};
  const Replay usual(program, options, last);
  try_other_schedules(program, options, usual.folder(), last, [&](auto seed, const auto& change) {
    std::erase_if(races, [&](Finding* race) {
      const bool is_affected = race->kernel == canonical_name(change.launches[0]->symbol).name;
      if (is_affected) {
        const Sentences told{race->message, race->details, race->hint};
        race->values = findings::RaceThatShows{told, change.name(), seed};
        write_sentences(*race);
      }
      return is_affected;
    });
    return !races.empty();
  });
}

}  // namespace twinptx
