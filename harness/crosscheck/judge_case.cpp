#include "crosscheck/judge_case.h"

#include <cassert>
#include <map>
#include <tuple>

#include "crosscheck/approximations.h"
#include "model/findings/cases.h"
#include "results/array_compare.h"
#include "results/scalars.h"

namespace twinptx {
namespace {

using findings::CaseArrays;

std::string array_text(const ArrayRecord& array) {
  return fmt::format("{} x {}", array.elements, type_name(array.type));
}

// Equal text means comparable arrays.
std::string signature(const InputRecord& input) {
  return fmt::format("{}, digest {}", array_text(input), input.digest);
}

std::string signature(const OutputRecord& output) {
  return fmt::format("\"{}\", {}, {}", output.name, array_text(output),
                     tolerance_text(output.tolerance));
}

const CaseRecord& any_record(const std::vector<CaseSide>& sides) {
  const auto side = std::ranges::find_if(sides, [](const CaseSide& each) { return each.record; });
  assert(side != sides.end());
  return *side->record;
}

bool has_status(const CaseSide& side, TestStatus status) {
  return side.record != nullptr && side.record->status == status;
}

// On a GPU it only looks so.
bool is_unwritten(const OutputFile& output) {
  if (const auto flags = output.unwritten()) {
    return !flags->empty() && flags->find('\0') == std::string_view::npos;
  }
  return is_poison(output.bytes());
}

// Those of which no byte is, as far as that is known. Padding leaves only a part unwritten.
std::int64_t unwritten_elements(const OutputFile& output, ElementType type) {
  const auto flags = output.unwritten().value_or("");
  const auto width = element_bytes(type);
  std::int64_t count = 0;
  for (std::size_t at = 0; at < flags.size(); at += width) {
    if (flags.substr(at, width).find('\0') == std::string_view::npos) {
      ++count;
    }
  }
  return count;
}

// Kernel by kernel, unless the results are too old to tell.
Strings one_sided_approximations(const CaseRecord& own, const CaseRecord& other) {
  const auto& theirs = other.kernel_approximations;
  if (own.kernel_approximations.empty() || theirs.empty()) {
    return only_in(own.approximations, other.approximations);
  }
  Strings all;
  for (const auto& [kernel, opcodes] : own.kernel_approximations) {
    for (const auto& opcode :
         only_in(opcodes, theirs.contains(kernel) ? theirs.at(kernel) : Strings{})) {
      add_unique(all, opcode);
    }
  }
  return all;
}

class CaseJudge {
 public:
  CaseJudge(const std::vector<CaseSide>& sides, Report& report)
      : sides_(sides), report_(report), case_(any_record(sides)) {}

  CaseResult run() && {
    std::vector<CaseSide> finished;
    for (const auto& side : sides_) {
      if (has_status(side, TestStatus::passed) || has_status(side, TestStatus::failed)) {
        finished.push_back(side);
        report_failures(side);
        add_approximations(result_, side.record->approximations);
      }
    }
    for (const auto& side : sides_) {
      report_absence(side, finished);
    }
    compare_pairs(finished);
    const bool is_complete = finished.size() == sides_.size();
    report_limits(is_complete);
    result_.name = case_.name;
    result_.verdict = verdict(is_complete);
    const bool agrees =
        result_.verdict == CaseVerdict::equal || result_.verdict == CaseVerdict::within_tolerance;
    if (agrees && report_approximations()) {
      result_.verdict = CaseVerdict::needs_gpu;
    }
    publish_findings();
    return result_;
  }

 private:
  struct CountedFinding {
    Finding first;
    std::int64_t more = 0;
  };

  CaseVerdict verdict(bool is_complete) const {
    if (has_mismatch_) {
      return CaseVerdict::mismatch;
    }
    if (has_failure_) {
      return CaseVerdict::failed;
    }
    if (!is_complete || !findings_.empty() || result_.elements == 0) {
      return CaseVerdict::not_compared;
    }
    if (used_tolerance_) {
      return CaseVerdict::within_tolerance;
    }
    return CaseVerdict::equal;
  }

  // A call in a loop may go wrong many times. Its first finding stands for all.
  void add(const CaseSide& side, Finding finding) {
    finding.rule = Rule::result_mismatch;
    finding.kernel = case_.name;
    finding.source = case_.location.file;
    finding.variant = side.variant;
    auto key = std::tuple(finding.location, finding.cause, finding.variant);
    const auto [entry, is_new] = findings_.try_emplace(std::move(key), std::move(finding));
    if (!is_new) {
      ++entry->second.more;
    }
  }

  void publish_findings() {
    for (auto& [key, counted] : findings_) {
      auto& [finding, more] = counted;
      if (more > 0) {
        finding.values = findings::Repeated{finding.values, more};
      }
      report_.findings.push_back(make_finding(std::move(finding)));
    }
  }

  void report_limits(bool is_complete) {
    if (is_complete && findings_.empty() && result_.elements == 0) {
      report_.not_checked.push_back(
          Limit::of_case(case_.name, "passed, but recorded no values to compare"));
    }
    if (case_.status == TestStatus::passed && !case_.reason.empty()) {
      report_.not_checked.push_back(Limit::of_case(case_.name, "skipped a round: " + case_.reason));
    }
    for (const auto& name : case_.early_outputs) {
      report_.not_checked.emplace_back(
          fmt::format("output \"{}\" of case {}, which is an input recorded before any launch",
                      name, case_.name));
    }
  }

  // Returns whether one variant used approximate instructions that another did not.
  bool report_approximations() {
    bool found = false;
    for (const auto& side : sides_) {
      for (const auto& other : sides_) {
        assert(side.record != nullptr && other.record != nullptr);
        const auto opcodes = unknown_among(one_sided_approximations(*side.record, *other.record),
                                           side.record->approximations_are_exact);
        if (!opcodes.empty()) {
          auto finding = needs_gpu_finding(side.variant, other.variant, opcodes);
          finding.kernel = case_.name;
          finding.source = case_.location.file;
          finding.location = case_.location;
          report_.findings.push_back(std::move(finding));
          found = true;
          break;
        }
      }
    }
    return found;
  }

  void report_failures(const CaseSide& side) {
    auto failures = side.record->failures;
    if (has_status(side, TestStatus::failed)) {
      has_failure_ = true;
      if (failures.empty()) {
        failures.push_back({side.record->location, "the case failed"});
      }
    }
    for (const auto& failure : failures) {
      add(side, {.location = failure.location,
                 .cause = Cause::case_failed,
                 .values = findings::FailedCase{side.variant, failure.message}});
    }
  }

  // A case that is still pending is a failure of its whole run, and is reported there.
  void report_absence(const CaseSide& side, const std::vector<CaseSide>& finished) {
    Finding finding{.location = case_.location, .cause = Cause::missing_case};
    if (side.record == nullptr) {
      finding.values = findings::AbsentCase{case_.name, side.variant};
      add(side, std::move(finding));
      return;
    }
    const bool is_disabled = has_status(side, TestStatus::disabled);
    if (!is_disabled && !has_status(side, TestStatus::skipped)) {
      return;
    }
    const auto reason = is_disabled ? "it is disabled" : side.record->reason;
    if (finished.empty()) {
      add_unique(report_.not_checked, Limit::of_case(case_.name, "did not run: " + reason));
      return;
    }
    finding.values =
        findings::SkippedCase{case_.name, finished.front().variant, side.variant, reason};
    add(side, std::move(finding));
  }

  // Agreement within a tolerance is not transitive, so every pair counts.
  void compare_pairs(const std::vector<CaseSide>& finished) {
    for (std::size_t later = 1; later < finished.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        if (!agree(finished[earlier], finished[later])) {
          break;
        }
      }
    }
  }

  bool agree(const CaseSide& left, const CaseSide& right) {
    if (!same_arrays(left, right, &CaseRecord::inputs, CaseArrays::inputs) ||
        !same_arrays(left, right, &CaseRecord::outputs, CaseArrays::outputs)) {
      return false;
    }
    const auto count = std::min(left.record->outputs.size(), right.record->outputs.size());
    std::int64_t elements = 0;
    bool agreed = true;
    for (std::size_t index = 0; index < count; ++index) {
      if (!same_values(left, right, index, elements)) {
        agreed = false;
      }
    }
    result_.outputs = std::max(result_.outputs, static_cast<std::int64_t>(count));
    result_.elements = std::max(result_.elements, elements);
    return agreed;
  }

  // Whether the two sides made the same inputs, or recorded outputs of the same form.
  template <class Array>
  bool same_arrays(const CaseSide& left, const CaseSide& right,
                   std::vector<Array> CaseRecord::* list, CaseArrays which) {
    const auto& lefts = left.record->*list;
    const auto& rights = right.record->*list;
    const auto text = [](const Array& array) { return signature(array); };
    const auto [left_array, right_array] = std::ranges::mismatch(lefts, rights, {}, text, text);
    const bool left_ended = left_array == lefts.end();
    const bool right_ended = right_array == rights.end();
    // A case that failed may have stopped early, and has its finding already.
    const bool stopped_early = (left_ended && has_status(left, TestStatus::failed)) ||
                               (right_ended && has_status(right, TestStatus::failed));
    if ((left_ended && right_ended) || stopped_early) {
      return true;
    }
    findings::UnlikeArrays unlike{which, {left.variant, right.variant}};
    Location location;
    if (!left_ended) {
      unlike.left = signature(*left_array);
      location = left_array->location;
    }
    if (!right_ended) {
      unlike.right = signature(*right_array);
      location = right_array->location;
    }
    const auto cause = which == CaseArrays::inputs ? Cause::inputs_differ : Cause::outputs_differ;
    add(right, {.location = location, .cause = cause, .values = unlike});
    return false;
  }

  void report_gaps(const OutputRecord& output, const OutputFile& file) {
    if (const auto count = unwritten_elements(file, output.type); count > 0) {
      add_unique(
          report_.not_checked,
          Limit(fmt::format("nothing wrote {} of the {} elements of output \"{}\" of case {}",
                            count, output.elements, output.name, case_.name)));
    }
  }

  // Adds those that it compared to `elements`.
  bool same_values(const CaseSide& left, const CaseSide& right, std::size_t index,
                   std::int64_t& elements) {
    const auto& output = right.record->outputs[index];
    const OutputFile left_file(*left.record, index);
    const OutputFile right_file(*right.record, index);
    const auto result = compare_arrays(output.type, output.tolerance,
                                       {left.variant, left_file.bytes(), left_file.unwritten()},
                                       {right.variant, right_file.bytes(), right_file.unwritten()});
    used_tolerance_ = used_tolerance_ || result.unequal > 0;
    if (result.unequal == 0 && is_unwritten(left_file) && is_unwritten(right_file)) {
      add_unique(report_.not_checked, Limit(fmt::format("nothing wrote to output \"{}\" of case {}",
                                                        output.name, case_.name)));
    } else {
      elements += static_cast<std::int64_t>(output.elements);
      if (result.outside == 0) {
        report_gaps(output, left_file);
      }
    }
    if (result.outside == 0) {
      return true;
    }
    has_mismatch_ = true;
    add(right, {.location = output.location,
                .variables = {output.name},
                .cause = result.is_rounding ? Cause::rounding : Cause::values_differ,
                .values = findings::UnequalOutput{.name = output.name,
                                                  .variants = {left.variant, right.variant},
                                                  .summary = result.summary,
                                                  .elements = result.details,
                                                  .is_rounding = result.is_rounding}});
    return false;
  }

  const std::vector<CaseSide>& sides_;
  Report& report_;
  const CaseRecord& case_;  // of the first variant that has it
  CaseResult result_;
  std::map<std::tuple<Location, OpenEnum<Cause>, std::string>, CountedFinding> findings_;
  bool has_mismatch_ = false;
  bool has_failure_ = false;
  bool used_tolerance_ = false;
};

}  // namespace

CaseResult judge_case(const std::vector<CaseSide>& sides, Report& report) {
  assert(sides.size() >= 2);
  return CaseJudge(sides, report).run();
}

}  // namespace twinptx
