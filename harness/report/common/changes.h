// What a commit did to its kernels, from a report that has the base's variants too.
#pragma once

#include "model/report.h"

namespace twinptx::report {

// In the order in which they are shown.
enum class ChangeKind : std::uint8_t { other_results, slower, faster, larger };

struct Change {
  ChangeKind kind = ChangeKind::slower;
  const KernelReport* kernel = nullptr;
  std::string variant;
  double ratio = 1;  // above 1, whichever way it went
  std::string before;
  std::string after;
  Location location;
};

bool has_base(const Report& report);

// The greatest of each kind first. The report must outlive them.
std::vector<Change> changes_of(const Report& report);

// "1.7 times slower"
std::string change_text(const Change& change);

}  // namespace twinptx::report
