// From a survey to what its kernels cost: runs their SASS, estimates their times, prices the
// survey's findings, and adds those that only counts show.
#pragma once

#include "pipeline/programs/launch.h"
#include "policy/goldens/lineage.h"

namespace twinptx::pipeline {

using policy::Place;

struct CostRequest {
  RunOptions options;
  workspace::Invention invention = workspace::Invention::rest;
  bool runs_programs = false;  // those with a main, beside cases
  bool is_asked_for = false;   // ready-made code runs too, and a kernel that is named must run
  bool has_all_lines = false;  // else only the kernels in which there is something to explain
  double slowdown_limit = usual_slowdown_limit;
  // These two are for `check`.
  const policy::Lineage* lineage = nullptr;
  bool holds_kept_clean = false;  // a race or a fault in a golden's clean launch is an error
  bool has_base = false;

  // Null if the golden keeps none.
  [[nodiscard]] const golden::KeptWork* kept_work(const Place& place) const;
  // Whether its golden is older than costs, and so judges it by its facts.
  [[nodiscard]] bool has_only_facts(const Place& place) const;
  [[nodiscard]] bool wants(const Place& place) const { return has_base || !has_only_facts(place); }
};

// For `compare`, `check` and `diff`, as the options and the config have it. Nothing if they are to
// run no kernel.
std::optional<CostRequest> usual_cost_request(const Workspace& workspace);

// What a golden is to keep of each kernel, and how its cost has moved against the golden.
using CostsForGoldens = std::map<Place, policy::CostAgainstGolden>;

// The report is that of a survey of the plan, or one with no kernels. A kernel that cannot be run
// is listed as not checked.
CostsForGoldens measure_costs(const Plan& plan, const CostRequest& request,
                              const Workspace& workspace, Report& report);

// For test binaries and programs that are built already.
Report ready_made_costs(const CostRequest& request, const Workspace& workspace);

}  // namespace twinptx::pipeline
