#include "launches/work/counting.h"

#include "launches/verdict/launch_words.h"
#include "launches/work/kept_launch.h"
#include "model/findings/launches.h"
#include "support/error.h"
#include "support/hash.h"

namespace twinptx::launches {
namespace {

// Of the bytes that have changed, so that a store of what was there already makes no difference.
// Regions go by their numbers, which a new name leaves alone.
std::string results_digest(const KernelLaunch& launch, const WrittenMemory& memory) {
  std::string changes;
  for (const auto& [name, granules] : memory.regions) {
    const auto region = std::ranges::find(launch.regions, name, &Region::name);
    const auto key =
        region == launch.regions.end() ? name : std::to_string(region - launch.regions.begin());
    for (const auto& [number, granule] : granules) {
      std::string change(granule_bytes, '\0');
      for (std::int64_t at = 0; at < granule_bytes; ++at) {
        if (region == launch.regions.end() || !is_padding(*region, number * granule_bytes + at)) {
          change[at] = static_cast<char>(granule.before[at] ^ granule.after[at]);
        }
      }
      if (change.find_first_not_of('\0') != std::string::npos) {
        changes += fmt::format("{} {} {}\n", key, number, digest(change));
      }
    }
  }
  return digest(changes);
}

std::string obstacle_of_run(const Run& run) {
  if (run.ending == Ending::unsupported) {
    return run.reason;
  }
  return run.ending == Ending::out_of_steps ? "its launch takes too many steps"
                                            : "its launch ends in a fault";
}

void count_launch(Side& side, const Trial& trial, const Run& of_ptx, CountedWork& work) {
  auto run = of_ptx.ending == Ending::finished
                 ? side.count(trial.launch, of_ptx, shared_bytes_of(trial))
                 : of_ptx;
  if (!run.counts) {
    work.obstacle = obstacle_of_run(run);
    return;
  }
  add_launch(std::move(*run.counts), work.counts);
  work.has_defined_results &= of_ptx.findings.empty() && !run.has_read_clock;
  work.results = digest(work.results + results_digest(trial.launch, run.memory.written));
}

CountedWork& work_of(const std::string& variant, std::vector<CountedWork>& all) {
  const auto known = std::ranges::find(all, variant, &CountedWork::variant);
  return known != all.end() ? *known : all.emplace_back(CountedWork{variant});
}

void report_new_errors(const Subject& subject, const SearchSpace& space, const Trial& trial,
                       std::size_t side, KernelOutcome& outcome) {
  auto shown = trial;
  shown.runs[0] = trial.run(side);
  for (auto finding : trial.run(side).findings) {
    if (finding.severity != Severity::error) {
      continue;
    }
    finding.kernel = subject.name;
    finding.is_regression = true;
    finding.variant = subject.sides[side].order().variant;
    finding.values = findings::InLaunch{
        std::move(finding.values), launch_text(describe_launch(space, shown)), false, "its golden"};
    write_sentences(finding);
    std::erase_if(outcome.findings, [&](const Finding& known) {
      return known.variant == finding.variant && is_like_trouble(known, finding);
    });
    outcome.findings.push_back(std::move(finding));
  }
}

// With a stride for each axis of its tensors, only its caller knows which axis is the dense one.
bool takes_any_layout(const SearchSpace& space) {
  constexpr int strides_of_tensor = 3;
  const auto is_stride = [](const auto& role) { return role.kind == RoleKind::stride; };
  return !space.constraints.is_stated &&
         std::ranges::count_if(space.roles, is_stride) >= strides_of_tensor;
}

void blame_scatter_on_arguments(CountedWork& work) {
  for (auto& launch : work.counts) {
    for (auto& [opcode, location, counts] : launch.instructions) {
      if (counts.excess_sectors > 0) {
        counts.data_dependent = counts.warp_instructions;
      }
    }
  }
}

}  // namespace

void count_workloads(Subject& subject, const SearchSpace& space,
                     const std::vector<Trial>& workloads, KernelOutcome& outcome) {
  for (const auto& trial : workloads) {
    auto& report = outcome.launches.emplace_back(describe_launch(space, trial));
    report.verdict = LaunchVerdict::counted;
    for (std::size_t at = 0; at < subject.sides.size(); ++at) {
      auto& side = subject.sides[at];
      auto& work = work_of(side.order().variant, outcome.work);
      work.launches.push_back(kept_text(space, trial, trial.run(at).is_sound()));
      count_launch(side, trial, trial.run(at), work);
    }
  }
  if (takes_any_layout(space)) {
    std::ranges::for_each(outcome.work, blame_scatter_on_arguments);
  }
}

void count_kept_launches(Subject& subject, const KernelOrder& order, std::uint64_t most_steps,
                         bool holds_clean, KernelOutcome& outcome) {
  for (std::size_t at = 0; at < subject.sides.size(); ++at) {
    auto& side = subject.sides[at];
    const auto& kept = order.sides[subject.orders_of_sides[at]].kept_launches;
    const auto fresh = std::ranges::find(outcome.work, side.order().variant, &CountedWork::variant);
    if (kept.empty() || (fresh != outcome.work.end() && kept == fresh->launches)) {
      continue;
    }
    auto& work = outcome.kept_work.emplace_back(CountedWork{side.order().variant, kept});
    try {
      SearchSpace space(subject, nullptr);
      for (const auto& text : kept) {
        const auto [trial, has_same_arguments] = replay(text, subject, space, at, most_steps);
        if (holds_clean && has_same_arguments && was_clean(text)) {
          report_new_errors(subject, space, trial, at, outcome);
        }
        count_launch(side, trial, trial.run(at), work);
        work.has_defined_results &= has_same_arguments;
      }
    } catch (const Error& error) {
      work.obstacle = error.what();
    }
  }
}

}  // namespace twinptx::launches
