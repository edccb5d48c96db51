// Counts the kernels that a test binary or a program launches.
#pragma once

#include "pipeline/programs/launch.h"

namespace twinptx::pipeline {

// By the kernel's name with its parameters. Each has an entry for the variants that launched it.
using WorkByKernel = std::map<std::string, std::vector<CountedWork>>;

struct CountedExecutable {
  Workload workload = Workload::cases;
  WorkByKernel kernels;
  Limits not_checked;
};

// Builds the plan's units into one executable for each variant, for that architecture, and runs its
// SASS. Throws if one does not build.
CountedExecutable count_executable(const Plan& plan, const std::string& arch,
                                   const RunOptions& options, const Workspace& workspace);

// Likewise for executables that are built already, each of which is a variant.
CountedExecutable count_ready_made(const Strings& paths, const RunOptions& options,
                                   const Workspace& workspace);

// What `launches` of a CountedWork holds for an executable is a digest of the shapes of its
// launches and one of their inputs. With either the same, so is the work.
bool is_of_executable(const Strings& launches);
bool is_same_work(const Strings& launches, const Strings& other);
bool has_same_inputs(const Strings& launches, const Strings& other);

}  // namespace twinptx::pipeline
