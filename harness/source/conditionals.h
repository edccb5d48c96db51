// What can be said of `#if` and its kin without the values of macros.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/source_file.h"

namespace twinptx::source {

// An arm is entered if `test` has this value. Spellings of one test are made equal: `#ifndef X` and
// `#if !defined(X)` both ask for "defined X" to be false.
struct Condition {
  std::string test;
  bool value = true;
};

bool is_conditional(const PreprocessorLine& line);

// For a line that opens an arm. That of `#else` always holds.
Condition condition_of(const PreprocessorLine& line);

// Whether it holds, if that depends on no macro.
std::optional<bool> constant_outcome(const Condition& condition);

// Tells, line by line, whether a file is inside an arm that no build enters.
class DisabledArms {
 public:
  void follow(const PreprocessorLine& line);
  [[nodiscard]] bool is_inside() const { return !open_.empty() && open_.back().is_disabled; }

 private:
  struct OpenConditional {
    bool is_disabled = false;
    bool disables_later_arms = false;
  };
  std::vector<OpenConditional> open_;
};

}  // namespace twinptx::source
