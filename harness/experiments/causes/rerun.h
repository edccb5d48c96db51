// What a command has run, so that it can be run again under other builds: a whole program, a test
// binary's cases, or launches with no host program. All of it runs as PTX on the emulator.
#pragma once

#include <memory>

#include "model/findings/launches.h"
#include "pipeline/programs/launch.h"
#include "pipeline/targets.h"

namespace twinptx::experiments {

using workspace::Plan;
using workspace::Variant;
using workspace::Workspace;

// A finding of a rerun. A *subject* is what a mismatch or a fault names as its kernel, and so may
// be a case.
struct Sighting {
  Finding finding;
  Strings subjects;                          // those whose trouble it may explain
  std::optional<findings::InLaunch> launch;  // with no values
  bool is_steady_on_left = false;  // of a mismatch: only the right variant depends on the schedule
};

// Each function throws if a build fails, or if the run does not come as far as its subjects.
class Rerun {
 public:
  Rerun() = default;
  Rerun(const Rerun&) = delete;
  Rerun& operator=(const Rerun&) = delete;
  virtual ~Rerun() = default;

  // The emulator's findings.
  virtual std::vector<Sighting> run(const Variant& variant) = 0;
  // A result-mismatch for each subject that differs, with its likely cause.
  virtual std::vector<Sighting> compare(const Variant& left, const Variant& right) = 0;
  // The kernels of a subject. Those of a case are known once `run` has been called.
  [[nodiscard]] virtual Strings kernels_of(const std::string& subject) const { return {subject}; }
};

// In all three, `subjects` are those that have a mismatch or a fault, and variants are told apart
// by their names. The arguments must outlive the result.
std::unique_ptr<Rerun> rerun_of_program(const Plan& plan, const Strings& subjects,
                                        const LaunchOptions& launch, const Tolerance& tolerance,
                                        const Workspace& workspace);
std::unique_ptr<Rerun> rerun_of_cases(const Plan& plan, const Strings& subjects,
                                      const LaunchOptions& launch, const Workspace& workspace);
// `kernels` has the launches to repeat of each kernel.
std::unique_ptr<Rerun> rerun_of_launches(const Plan& plan, const workspace::Target& target,
                                         std::map<std::string, launches::Repeats> kernels,
                                         launches::LaunchSettings settings,
                                         const Workspace& workspace);

}  // namespace twinptx::experiments
