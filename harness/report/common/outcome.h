// How a run, and each of its cases, came out.
#pragma once

#include <cstdint>
#include <string>

#include "model/report.h"

namespace twinptx::report {

enum class Conclusion : std::uint8_t {
  incomplete,  // something failed to run
  failed,
  passed,
  done,  // of a diff, which passes no judgement
};

inline std::span<const std::string_view> enum_names(Conclusion /*unused*/) {
  static constexpr std::string_view names[] = {"INCOMPLETE", "FAILED", "PASSED", "DONE"};
  return names;
}

Conclusion conclusion_of(const Report& report);

// "1 error, 0 warnings, 2 notes"
std::string severities_text(const Report& report);

// "12 kernels; 1 error, 0 warnings, 2 notes; 1 part not checked"
std::string totals_text(const Report& report);

bool has_passed(const CaseResult& result);
// Neither passed nor failed. A verdict that this version does not know counts as such.
bool is_undecided(const CaseResult& result);

// Its verdict, and which opcodes the emulator only approximated.
std::string case_text(const CaseResult& result);

}  // namespace twinptx::report
