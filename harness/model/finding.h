// One problem in the user's code: a static rule, a broken golden or a result mismatch alike.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding_values.h"
#include "model/location.h"
#include "model/rule.h"

namespace twinptx {

struct Related {
  Location location;
  std::string label;                      // what happens there; several things are joined by "; "
  std::vector<std::string> declarations;  // those of them that only declare a variable
};

// Both add to the label, unless it says so already.
void add_use(Related& related, std::string_view use);
void add_declaration(Related& related, std::string_view variable);
// The parts of the label that are no declarations.
std::vector<std::string> uses_of(const Related& related);
// A stored report keeps only the label, from which this gets the declarations back.
std::vector<std::string> stored_declarations(std::string_view label);

// A stretch of a kernel's stack frame.
struct FrameSlot {
  std::int64_t bytes = 0;
  std::vector<std::string> variables;  // several may share a slot; none if it is unexplained
  Location declared;
};

// What made a finding a note. `other` is the rule itself, its cost, or nothing.
enum class AcceptedBy : std::uint8_t {
  other,
  waiver,
  expectation,
  golden,
  base_commit,
  debt_of_base,
  budget
};

struct Finding {
  OpenEnum<Rule> rule;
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
  OpenEnum<Cause> cause;
  FindingValues values;  // empty in a finding that was read from a file
  // Only write_sentences assigns these three, and no code decides anything by them.
  std::string message;
  std::vector<std::string> details;
  std::string hint;
  std::vector<std::string> avoided_by;  // variants without this finding
  std::vector<std::string> remedies;    // each was tried, and worked
  std::string measured;                 // what `twinptx bench` found the kernel to lose
  std::string library;                  // the library function that the cost belongs to
  std::string accepted;                 // why a golden, waiver or expectation made it a note
  AcceptedBy accepted_by = AcceptedBy::other;
  int loop_depth = 0;
  std::int64_t bytes = 0;
  bool rests_on_guess = false;  // it shows only in an invented launch, and so is never an error
  bool is_regression = false;   // the same launch is clean at the base or in the golden
  std::optional<double> cost;   // how many times slower its cause makes the kernel, by estimate
  std::string group;            // findings with one cause share it
  bool is_symptom = false;      // it is shown under another of its kernel and group
};

// Fills `message`, `details` and `hint` from the values or, with none, from the rule's row.
void write_sentences(Finding& finding);

// The finding with its sentences, and with the default severity of its rule.
Finding make_finding(Finding finding);

// Makes it a note, and says why. One that is a note already keeps its own reason.
void accept(Finding& finding, AcceptedBy by, std::string_view reason = "");

// A stored report keeps only `accepted`, from which this gets the kind back.
AcceptedBy stored_accepted_by(std::string_view accepted);

bool has_error(const std::vector<Finding>& findings);

// The order of a report: by severity, then cost, then loop depth, then bytes. An unknown cost
// ranks with the least that is felt.
bool is_worse(const Finding& a, const Finding& b);

}  // namespace twinptx
