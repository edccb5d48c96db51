// What the report of a trial says of each kernel against its twin, which is its build before the
// edit.
#pragma once

#include "experiments/fixes/results.h"
#include "model/report.h"

namespace twinptx::experiments {

// Where the code or the figures differ from the twin's.
std::vector<policy::Place> changed_code(const Report& report);

// Both are nothing if a kernel was not counted.
std::optional<double> time_of(const Report& report, const policy::Place& place);
std::optional<double> ratio_to_twin(const Report& report, const policy::Place& place);

// "clang: frame 192 to 0, 1.7 times faster by estimate; nvcc unchanged; results equal in 3
// launches, 100% covered". The figures are of the finding's kernel and architecture.
std::string evidence_text(const Report& report, const Finding& finding,
                          const std::vector<policy::Place>& changes,
                          const ComparedResults& results);

}  // namespace twinptx::experiments
