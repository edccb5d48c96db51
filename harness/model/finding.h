// One problem in the user's code: a static rule, a broken golden or a result mismatch alike.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/location.h"

namespace twinptx {

enum class Severity : std::uint8_t { note, warning, error };

std::string_view severity_name(Severity severity);
std::optional<Severity> parse_severity(std::string_view name);

struct Related {
  Location location;
  std::string label;  // what happens there
};

// A stretch of a kernel's stack frame.
struct FrameSlot {
  std::int64_t bytes = 0;
  std::vector<std::string> variables;  // several may share a slot; none if it is unexplained
  Location declared;
};

struct Finding {
  std::string rule;
  Severity severity = Severity::note;
  std::string kernel;  // or the name of a test case; empty if the finding is about a whole source
  std::string source;
  std::string arch;
  std::string variant;
  Location location;
  std::string source_line;  // the text at `location`
  std::vector<std::string> variables;
  bool inferred = false;  // the names in `variables` do not come from the compiler
  std::vector<Related> related;
  std::vector<FrameSlot> slots;
  std::string cause;  // a kebab-case kind within the rule
  std::string message;
  std::vector<std::string> details;  // further lines of the message
  std::string hint;
  std::vector<std::string> avoided_by;  // variants without this finding
  std::vector<std::string> remedies;    // each was tried, and worked
  std::string measured;                 // what `twinptx bench` found the kernel to lose
  std::string library;                  // the library function that the cost belongs to
  std::string accepted;                 // why a golden, waiver or expectation made it a note
  int loop_depth = 0;
  std::int64_t bytes = 0;
};

// Makes it a note, and says why. One that is a note already keeps its own reason.
void accept(Finding& finding, std::string reason);

// The order of a report: by severity, then loop depth, then bytes.
bool is_worse(const Finding& a, const Finding& b);

}  // namespace twinptx
