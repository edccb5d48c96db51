#include "experiments/reduce/reduction.h"

#include "experiments/reduce/observation.h"
#include "experiments/reduce/replay.h"
#include "model/bug_report.h"

namespace twinptx::experiments::reduce {

WrittenSpecimen::WrittenSpecimen(const Fault& fault, const Specimen& specimen)
    : unit_{
          .path = folder_ / repro_name, .flags = specimen.flags, .written_for = fault.written_for} {
  write_file(unit_.path, specimen.text + specimen.tail);
}

std::optional<Sighting> sight(const Fault& fault, const Specimen& specimen, Likeness likeness,
                              const Workspace& workspace) {
  const WrittenSpecimen written(fault, specimen);
  if (fault.method == Method::replay) {
    return sight_by_replay(fault, written.unit(), specimen.launch, likeness, workspace);
  }
  return sight_by_rules(fault, written.unit(), likeness, workspace);
}

Reduction::Reduction(Fault fault, Specimen first, Sighting sighting, const Workspace& workspace,
                     Say say)
    : fault_(std::move(fault)),
      best_(std::move(first)),
      sighting_(std::move(sighting)),
      say_(std::move(say)),
      workspace_(workspace) {
  // The kernel may lose its namespace, its parameters and its template's, and all comments go.
  const auto name = fault_.kernel_word();
  workspace_.request.kernels = {name};
  workspace_.config.launches.clear();
  for (const auto& statement : fault_.statements) {
    workspace_.config.launches.push_back({{.kernels = {name}}, statement});
  }
  workspace_ = new_workspace(workspace.request.jobs);
}

Workspace Reduction::new_workspace(int jobs) const {
  auto workspace = workspace_;
  workspace.request.jobs = jobs;
  std::chrono::seconds timeout(workspace.request.timeout_seconds);
  // A candidate on which a compiler hangs must not use up the time.
  if (time_of_test_.count() > 0) {
    timeout = std::chrono::ceil<std::chrono::seconds>(4 * time_of_test_) + std::chrono::seconds(10);
  }
  workspace.runner = std::make_shared<toolchain::Runner>(jobs, timeout, cache_.path());
  return workspace;
}

void Reduction::renew_screen() { screen_.emplace(fault_, best_, workspace_); }

std::optional<Sighting> Reduction::test(const Specimen& specimen,
                                        const Workspace& workspace) const {
  try {
    if (screen_ && !screen_->admits(specimen, workspace)) {
      return std::nullopt;
    }
    auto sighting = sight(fault_, specimen, Likeness::exact, workspace);
    if (sighting && sighting->needs_compat_header && !specimen.may_need_compat_header) {
      return std::nullopt;
    }
    return sighting;
  } catch (const Error&) {
    return std::nullopt;
  }
}

bool Reduction::offer(Specimen specimen) {
  const auto start = Clock::now();
  auto sighting = test(specimen, workspace_);
  if (!sighting) {
    return false;
  }
  time_of_test_ = Clock::now() - start;
  accept(std::move(specimen), std::move(*sighting));
  return true;
}

void Reduction::accept(Specimen specimen, Sighting sighting) {
  best_ = std::move(specimen);
  best_.may_need_compat_header = sighting.needs_compat_header;
  sighting_ = std::move(sighting);
}

void drop_by_halves(std::size_t count, Clock::time_point deadline,
                    const std::function<bool(std::size_t, std::size_t)>& try_dropping) {
  std::vector<std::pair<std::size_t, std::size_t>> ranges{{0, count}};
  while (!ranges.empty() && Clock::now() < deadline) {
    const auto [first, end] = ranges.back();
    ranges.pop_back();
    if (first < end && !try_dropping(first, end) && end - first > 1) {
      const auto middle = first + (end - first) / 2;
      ranges.emplace_back(first, middle);
      ranges.emplace_back(middle, end);
    }
  }
}

std::string size_text(const Specimen& specimen) {
  return count_of(std::ranges::count(specimen.text + specimen.tail, '\n'), "line");
}

}  // namespace twinptx::experiments::reduce
