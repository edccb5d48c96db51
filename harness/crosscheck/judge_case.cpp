#include "crosscheck/judge_case.h"

#include <map>
#include <tuple>

#include "crosscheck/approximations.h"
#include "results/array_compare.h"
#include "results/scalars.h"

namespace twinptx {
namespace {

constexpr const char* rounding_hint =
    "this is as small as rounding: compilers differ in which multiplications they fuse, and in how "
    "exact sqrtf and division are. If that will do, pass a tolerance such as twinptx::ulps(2) to "
    "output(); if not, fix the rounding with __fsqrt_rn, __fmul_rn or fmaf";
constexpr const char* mismatch_hint =
    "look for a race, a read of unwritten memory or undefined behaviour, then compare the code "
    "with `twinptx diff`";
constexpr const char* inputs_hint =
    "make inputs with c.random, each in a statement of its own: compilers order a call's arguments "
    "differently. Clear the padding of structs passed to c.input";
constexpr const char* rebuild_hint =
    "build every variant from the same sources, and look for an #if that tells compilers apart";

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

class CaseJudge {
 public:
  CaseJudge(const std::vector<CaseSide>& sides, Report& report)
      : sides_(sides),
        report_(report),
        known_(*std::ranges::find_if(sides, [](const auto& side) { return side.record; })->record) {
  }

  CaseResult run() && {
    std::vector<CaseSide> finished;
    for (const auto& side : sides_) {
      if (status_of(side) == TestStatus::passed || status_of(side) == TestStatus::failed) {
        finished.push_back(side);
        report_failures(side);
      }
    }
    report_absences(finished);
    for (auto later = finished.begin(); later != finished.end(); ++later) {
      // Agreement within a tolerance is not transitive, so every pair counts.
      std::ignore = std::all_of(finished.begin(), later,
                                [&](const CaseSide& earlier) { return agree(earlier, *later); });
    }
    const bool is_complete = finished.size() == sides_.size();
    if (is_complete && findings_.empty() && result_.elements == 0) {
      report_.not_checked.push_back(
          fmt::format("case {} passed, but recorded no values to compare", known_.name));
    }
    for (const auto& name : known_.early_outputs) {
      report_.not_checked.push_back(
          fmt::format("output \"{}\" of case {}, which is an input recorded before any launch",
                      name, known_.name));
    }
    result_.name = known_.name;
    for (const auto& side : finished) {
      add_approximations(result_, side.record->approximations);
    }
    result_.verdict = verdict(is_complete);
    if (is_one_of(result_.verdict, {"equal", "within-tolerance"}) && report_approximations()) {
      result_.verdict = "needs-gpu";
    }
    publish_findings();
    return result_;
  }

 private:
  struct Repeated {
    Finding finding;
    std::int64_t more = 0;
  };

  static std::optional<TestStatus> status_of(const CaseSide& side) {
    return side.record ? std::optional(side.record->status) : std::nullopt;
  }

  std::string verdict(bool is_complete) const {
    if (has_mismatch_) {
      return "mismatch";
    }
    if (has_failure_) {
      return "failed";
    }
    if (!is_complete || !findings_.empty() || result_.elements == 0) {
      return "not-compared";
    }
    return used_tolerance_ ? "within-tolerance" : "equal";
  }

  // A call in a loop may go wrong many times. Its first finding stands for all.
  void add(const CaseSide& side, Finding finding) {
    finding.rule = "result-mismatch";
    finding.severity = Severity::error;
    finding.kernel = known_.name;
    finding.source = known_.location.file;
    finding.variant = side.variant;
    auto key = std::tuple(finding.location, finding.cause, finding.variant);
    const auto [entry, is_new] = findings_.try_emplace(std::move(key), std::move(finding));
    entry->second.more += is_new ? 0 : 1;
  }

  // Returns whether one variant used approximate instructions that another did not.
  bool report_approximations() {
    const auto before = report_.findings.size();
    for (const auto& side : sides_) {
      for (const auto& other : sides_) {
        const auto opcodes = only_in(side.record->approximations, other.record->approximations);
        if (!opcodes.empty()) {
          auto& finding = report_.findings.emplace_back(
              needs_gpu_finding(side.variant, other.variant, opcodes));
          finding.kernel = known_.name;
          finding.source = known_.location.file;
          finding.location = known_.location;
          break;
        }
      }
    }
    return report_.findings.size() > before;
  }

  void publish_findings() {
    for (auto& [key, repeated] : findings_) {
      if (repeated.more > 0) {
        repeated.finding.details.push_back(fmt::format("and {} more at this line", repeated.more));
      }
      report_.findings.push_back(std::move(repeated.finding));
    }
  }

  void report_failures(const CaseSide& side) {
    has_failure_ = has_failure_ || side.record->status == TestStatus::failed;
    auto failures = side.record->failures;
    if (failures.empty() && side.record->status == TestStatus::failed) {
      failures.push_back({side.record->location, "the case failed"});
    }
    for (const auto& failure : failures) {
      const auto details = split_lines(after(failure.message, "\n"));
      add(side,
          {.location = failure.location,
           .cause = "case-failed",
           .message = fmt::format("under {}, {}", side.variant, before(failure.message, "\n")),
           .details = {details.begin(), details.end()}});
    }
  }

  // A case that is still pending is a failure of its whole run, and is reported there.
  void report_absences(const std::vector<CaseSide>& finished) {
    for (const auto& side : sides_) {
      const auto status = status_of(side);
      if (!status) {
        add_absence(side, fmt::format("{} has no case {}", side.variant, known_.name));
      } else if (status == TestStatus::skipped || status == TestStatus::disabled) {
        const auto why = status == TestStatus::disabled ? "it is disabled" : side.record->reason;
        if (finished.empty()) {
          add_unique(report_.not_checked, fmt::format("case {} did not run: {}", known_.name, why));
        } else {
          add_absence(side, fmt::format("case {} ran under {} and not under {}: {}", known_.name,
                                        finished.front().variant, side.variant, why));
        }
      }
    }
  }

  void add_absence(const CaseSide& side, std::string message) {
    add(side, {.location = known_.location,
               .cause = "missing-case",
               .message = std::move(message),
               .hint = rebuild_hint});
  }

  bool agree(const CaseSide& left, const CaseSide& right) {
    if (!same_list(left, right, &CaseRecord::inputs, "input", inputs_hint) ||
        !same_list(left, right, &CaseRecord::outputs, "output", rebuild_hint)) {
      return false;
    }
    const auto count = std::min(left.record->outputs.size(), right.record->outputs.size());
    std::int64_t elements = 0;
    bool agreed = true;
    for (std::size_t index = 0; index < count; ++index) {
      agreed = same_values(left, right, index, elements) && agreed;
    }
    result_.outputs = std::max(result_.outputs, static_cast<std::int64_t>(count));
    result_.elements = std::max(result_.elements, elements);
    return agreed;
  }

  // Whether the two sides made the same inputs, or recorded outputs of the same form.
  template <class Array>
  bool same_list(const CaseSide& left, const CaseSide& right, std::vector<Array> CaseRecord::* list,
                 std::string_view noun, const char* hint) {
    const auto& ours = left.record->*list;
    const auto& theirs = right.record->*list;
    const auto text = [](const Array& array) { return signature(array); };
    const auto [a, b] = std::ranges::mismatch(ours, theirs, {}, text, text);
    // A case that failed may have stopped early, and has its finding already.
    const auto stopped = [](const CaseSide& side) { return status_of(side) == TestStatus::failed; };
    if ((a == ours.end() && (b == theirs.end() || stopped(left))) ||
        (b == theirs.end() && stopped(right))) {
      return true;
    }
    add(right,
        {.location = b == theirs.end() ? a->location : b->location,
         .cause = fmt::format("{}s-differ", noun),
         .message = fmt::format("the case's {}s differ between {} and {}, so no values were "
                                "compared",
                                noun, left.variant, right.variant),
         .details = {fmt::format("{}: {}", left.variant, a == ours.end() ? "none" : text(*a)),
                     fmt::format("{}: {}", right.variant, b == theirs.end() ? "none" : text(*b))},
         .hint = hint});
    return false;
  }

  // Adds those that it compared to `elements`.
  bool same_values(const CaseSide& left, const CaseSide& right, std::size_t index,
                   std::int64_t& elements) {
    const auto& output = right.record->outputs[index];
    const OutputFile ours(*left.record, index);
    const OutputFile theirs(*right.record, index);
    const auto result = compare_arrays(output.type, output.tolerance, {left.variant, ours.bytes()},
                                       {right.variant, theirs.bytes()});
    used_tolerance_ = used_tolerance_ || result.unequal > 0;
    if (result.unequal == 0 && is_poison(ours.bytes())) {
      add_unique(report_.not_checked, fmt::format("nothing wrote to output \"{}\" of case {}",
                                                  output.name, known_.name));
    } else {
      elements += static_cast<std::int64_t>(output.elements);
    }
    if (result.outside == 0) {
      return true;
    }
    has_mismatch_ = true;
    add(right, {.location = output.location,
                .variables = {output.name},
                .cause = result.is_rounding ? "rounding" : "values-differ",
                .message = fmt::format("output \"{}\" differs between {} and {}: {}", output.name,
                                       left.variant, right.variant, result.summary),
                .details = result.details,
                .hint = result.is_rounding ? rounding_hint : mismatch_hint});
    return false;
  }

  const std::vector<CaseSide>& sides_;
  Report& report_;
  const CaseRecord& known_;
  CaseResult result_;
  std::map<std::tuple<Location, std::string, std::string>, Repeated> findings_;
  bool has_mismatch_ = false;
  bool has_failure_ = false;
  bool used_tolerance_ = false;
};

}  // namespace

CaseResult judge_case(const std::vector<CaseSide>& sides, Report& report) {
  return CaseJudge(sides, report).run();
}

}  // namespace twinptx
