#include "pipeline/costs/executables.h"

#include "crosscheck/test_run.h"
#include "pipeline/programs/link.h"
#include "support/hash.h"
#include "toolchain/resources.h"

namespace twinptx::pipeline {
namespace {

// What it has counted until then still holds, so a program that fails is only listed.
CountedRun run_and_count(const Program& program, const LaunchOptions& options) {
  const TempFolder folder;
  auto run = run_program(program, folder / "run", options);
  CountedRun counted{std::move(run.journal.counted)};
  if (const auto failure = unsupported_part(program, run, options)) {
    counted.obstacle = before(failure->message, "\n");
  } else if (run.outcome.status != 0) {
    counted.obstacle = "it " + describe_ending(run.outcome);
  }
  return counted;
}

// Cases are a function of their binary, which a program with files to read is not.
CountedRun cached_count(const Program& program, const LaunchOptions& options,
                        toolchain::Runner& runner) {
  if (!options.orders.digests_memory || !environment_value("GTEST_FILTER").empty()) {
    return run_and_count(program, options);
  }
  const auto emulator = toolchain::guest_libraries_folder() / "emulator/libcudart.so.13";
  Strings key{"counts", digest(MappedFile(program.path).bytes()),
              runner.cache().fingerprint(emulator),
              fmt::format("{} {}", options.orders.capability, options.orders.loop_limit)};
  append(key, options.arguments);
  const auto make = [&] {
    return toolchain::Product{{counted_run_text(run_and_count(program, options))}};
  };
  return parse_counted_run(runner.cache().get(key, make).at(0));
}

CountedExecutable count_programs(const std::vector<Program>& programs, const std::string& name,
                                 LaunchOptions options, const Workspace& workspace) {
  const bool has_cases = is_test_binary(programs.front().path);
  options.orders.code = ExecutedCode::sass;
  options.orders.counts = true;
  options.orders.digests_memory = has_cases;
  std::vector<CountedRun> runs(programs.size());
  workspace.pool().parallel_for(programs.size(), [&](std::size_t at) {
    runs[at] = cached_count(programs[at], options, *workspace.runner);
  });
  CountedExecutable counted{has_cases ? Workload::cases : Workload::program};
  for (std::size_t at = 0; at < programs.size(); ++at) {
    for (auto& [kernel, work] : runs[at].kernels) {
      work.variant = programs[at].variant;
      counted.kernels[kernel].push_back(std::move(work));
    }
    if (!runs[at].obstacle.empty() && !has_cases) {
      counted.not_checked.emplace_back(
          fmt::format("the cost of what {} would do later under {}: {}", name, programs[at].variant,
                      runs[at].obstacle));
    }
  }
  return counted;
}

LaunchOptions counting_options(RunOptions options, const Plan& plan, const Workspace& workspace) {
  options.code = name_of(ExecutedCode::sass);
  return launch_options(options, choose_backend("cpu"), plan, workspace);
}

std::string_view digest_named(std::string_view name, const Strings& launches) {
  return is_of_executable(launches) ? before(after(launches[0], name), " ") : "";
}

}  // namespace

CountedExecutable count_executable(const Plan& plan, const std::string& arch,
                                   const RunOptions& options, const Workspace& workspace) {
  auto one_gpu = workspace;
  one_gpu.request.archs = {arch};
  auto own = plan;
  own.targets = {{0, arch}};
  const TempFolder folder;
  return count_programs(build_programs(own, folder.path(), one_gpu),
                        unit_name(plan.inputs.units[0]), counting_options(options, own, one_gpu),
                        workspace);
}

CountedExecutable count_ready_made(const Strings& paths, const RunOptions& options,
                                   const Workspace& workspace) {
  std::vector<Program> programs;
  for (const auto& path : paths) {
    if (is_folder(path)) {
      throw Error("{} is a results folder, and counting needs the test binary itself", path);
    }
    programs.push_back({path, path, path});
  }
  return count_programs(programs, paths.front(), counting_options(options, {}, workspace),
                        workspace);
}

bool is_of_executable(const Strings& launches) {
  return launches.size() == 1 && launches[0].starts_with("cases ");
}

bool has_same_inputs(const Strings& launches, const Strings& other) {
  const auto inputs = digest_named("inputs=", launches);
  return !inputs.empty() && inputs == digest_named("inputs=", other);
}

bool is_same_work(const Strings& launches, const Strings& other) {
  const auto shapes = digest_named("shapes=", launches);
  return launches == other || has_same_inputs(launches, other) ||
         (!shapes.empty() && shapes == digest_named("shapes=", other));
}

}  // namespace twinptx::pipeline
