#include "crosscheck/endings.h"

#include <csignal>

#include "crosscheck/host_source.h"

namespace twinptx {
namespace {

Location place_of_ending(const ProgramRun& run, const LaunchOptions& options) {
  if (!run.journal.stop) {
    return {};
  }
  return host_location(run.journal.stop->stack, options.orders.system_folders);
}

// Null unless the finding is about one of several builds that failed alike.
const findings::FailedProgram* alike_failure(const Finding& finding) {
  const auto* const failed = finding.values.get_if<findings::FailedProgram>();
  return failed != nullptr && failed->alike_builds > 1 ? failed : nullptr;
}

}  // namespace

bool was_killed_from_outside(const Outcome& outcome) {
  constexpr std::array own_faults{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
  return outcome.signal != 0 && !is_in(outcome.signal, own_faults);
}

Finding program_failure(const Program& program, const ProgramRun& run,
                        const LaunchOptions& options) {
  const findings::FailedProgram failed{program.variant, last_words(run, options)};
  return make_finding({.rule = Rule::program_failed,
                       .source = program.name,
                       .variant = program.variant,
                       .location = place_of_ending(run, options),
                       .cause = Cause::program_failed,
                       .values = failed});
}

bool fail_alike(const ProgramRun& a, const ProgramRun& b, const LaunchOptions& options) {
  const bool is_own_doing = a.outcome.status != 0 && !was_killed_from_outside(a.outcome);
  return is_own_doing && a.outcome.status == b.outcome.status &&
         a.outcome.signal == b.outcome.signal &&
         place_of_ending(a, options) == place_of_ending(b, options);
}

void merge_alike_failures(std::vector<Finding>& findings) {
  for (std::size_t at = 0; at < findings.size(); ++at) {
    if (alike_failure(findings[at]) == nullptr) {
      continue;
    }
    auto merged = findings[at];
    const auto is_twin = [&](const Finding& other) {
      return alike_failure(other) != nullptr && other.source == merged.source &&
             other.severity == merged.severity && other.accepted == merged.accepted;
    };
    findings::AlikeFailures alike;
    for (const auto& other : findings) {
      if (is_twin(other)) {
        alike.builds.push_back(*alike_failure(other));
      }
    }
    if (alike.builds.size() != alike.builds.front().alike_builds) {
      continue;
    }
    std::erase_if(findings, is_twin);
    merged.variant.clear();
    merged.values = std::move(alike);
    write_sentences(merged);
    findings.insert(findings.begin() + static_cast<std::ptrdiff_t>(at), std::move(merged));
  }
}

}  // namespace twinptx
