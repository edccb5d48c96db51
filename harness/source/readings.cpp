#include "source/readings.h"

#include <algorithm>
#include <limits>

#include "source/conditionals.h"
#include "source/statement_scan.h"
#include "support/text.h"

namespace twinptx::source {
namespace {

// The values of the conditions that a path has met, by Condition::test.
using Choices = std::map<std::string, bool>;

struct Path {
  StatementScan scan;
  Choices choices;
};

using Paths = std::vector<Path>;

// Each new condition doubles the paths. When they are many, those that have read alike become one,
// which keeps the choices that they share. That may add readings, and never loses one.
void merge_if_many(Paths& paths) {
  constexpr std::size_t most_paths = 64;
  if (paths.size() <= most_paths) {
    return;
  }
  std::map<StatementScan, Choices> merged;
  for (const auto& path : paths) {
    auto& shared = merged.try_emplace(path.scan, path.choices).first->second;
    std::erase_if(shared, [&](const auto& choice) { return !is_in(choice, path.choices); });
  }
  paths.clear();
  for (auto& [scan, choices] : merged) {
    paths.push_back({scan, std::move(choices)});
  }
}

// Takes out of `waiting` the paths that enter an arm. One that may go either way is split.
Paths enter_arm(Paths& waiting, const Condition& condition) {
  const auto constant = constant_outcome(condition);
  Paths entering;
  Paths passing;
  for (auto& path : waiting) {
    auto enters = constant;
    if (const auto made = path.choices.find(condition.test); made != path.choices.end()) {
      enters = made->second == condition.value;
    }
    if (!enters) {
      entering.push_back(path);
      entering.back().choices[condition.test] = condition.value;
      path.choices[condition.test] = !condition.value;
    }
    auto& destination = enters.value_or(false) ? entering : passing;
    destination.push_back(std::move(path));
  }
  waiting = std::move(passing);
  return entering;
}

class PathWalker {
 public:
  PathWalker(const SourceFile& file, int line, Macros& macros)
      : tokens_(file.tokens()), macros_(macros), paths_{{StatementScan(line)}} {
    const auto& all = file.preprocessor_lines();
    const auto below = std::ranges::upper_bound(all, line, {}, &PreprocessorLine::first_line);
    preprocessor_lines_ = {below, all.end()};
    next_token_ = file.first_token_from(line);
  }

  std::set<Reading> run() && {
    while (next_token_ < tokens_.size() && (!paths_.empty() || has_parked_paths())) {
      if (!preprocessor_lines_.empty() && preprocessor_lines_[0].next_token <= next_token_) {
        follow(preprocessor_lines_[0]);
        preprocessor_lines_ = preprocessor_lines_.subspan(1);
      } else {
        read_code();
      }
    }
    while (!open_.empty()) {
      close_conditional();
    }
    for (const auto& path : paths_) {
      add_reading(path.scan, std::numeric_limits<int>::max());
    }
    return std::move(readings_);
  }

 private:
  // The paths that are not in its present arm are parked here.
  struct OpenConditional {
    Paths waiting;  // for a later arm
    Paths done;     // with an earlier one
  };

  [[nodiscard]] bool has_parked_paths() const {
    return std::ranges::any_of(open_, [](const OpenConditional& conditional) {
      return !conditional.waiting.empty() || !conditional.done.empty();
    });
  }

  void follow(const PreprocessorLine& line) {
    if (line.opens_conditional()) {
      open_.push_back({.waiting = std::exchange(paths_, {})});
      open_arm(line);
    } else if (line.opens_later_arm()) {
      // If the conditional encloses the comment, no path waits for its other arms.
      if (open_.empty()) {
        open_.emplace_back();
      }
      open_arm(line);
    } else if (line.closes_conditional() && !open_.empty()) {
      close_conditional();
    } else if (is_one_of(line.name, {"define", "undef"}) && !line.arguments.empty()) {
      forget_choices_about(line.arguments[0].text);
    }
  }

  void open_arm(const PreprocessorLine& line) {
    auto& conditional = open_.back();
    append(conditional.done, paths_);
    paths_ = enter_arm(conditional.waiting, condition_of(line));
  }

  void close_conditional() {
    append(paths_, open_.back().done);
    append(paths_, open_.back().waiting);
    open_.pop_back();
    // A comment above `#if A` is about the code in it. Without A, it is not about what comes next.
    if (has_met_code_) {
      std::erase_if(paths_, [](const Path& path) { return !path.scan.has_started(); });
    }
    merge_if_many(paths_);
  }

  void forget_choices_about(std::string_view macro) {
    for (auto& path : paths_) {
      std::erase_if(path.choices,
                    [&](const auto& choice) { return is_in(macro, split(choice.first, ' ')); });
    }
  }

  void read_code() {
    const auto at = next_token_++;
    const auto& token = tokens_[at];
    std::erase_if(paths_, [&](const Path& path) {
      const bool is_over = path.scan.is_lost() || path.scan.ends_before(token);
      if (is_over) {
        add_reading(path.scan, token.line);
      }
      return is_over;
    });
    if (paths_.empty()) {
      return;
    }
    has_met_code_ = true;
    if (const auto use = macros_.use_at(tokens_, at)) {
      read_macro(token, *use);
      return;
    }
    for (auto& path : paths_) {
      path.scan.take(token);
    }
  }

  void read_macro(const Token& name, const MacroUse& use) {
    for (const auto& path : std::exchange(paths_, {})) {
      for (const auto& effect : use.effects) {
        paths_.push_back(path);
        paths_.back().scan.take(name, effect, tokens_[use.last_token].line);
      }
    }
    merge_if_many(paths_);
    next_token_ = use.last_token + 1;
  }

  void add_reading(const StatementScan& scan, int next_line) {
    if (scan.has_started()) {
      const bool has_end = scan.may_end() && !scan.is_lost();
      readings_.insert({scan.first_line(), scan.last_line(), next_line, has_end});
    }
  }

  Tokens tokens_;
  std::size_t next_token_ = 0;
  std::span<const PreprocessorLine> preprocessor_lines_;  // those that are still to come
  Macros& macros_;
  Paths paths_;  // those that pass through the present line
  std::vector<OpenConditional> open_;
  bool has_met_code_ = false;
  std::set<Reading> readings_;
};

}  // namespace

std::set<Reading> find_readings(const SourceFile& file, int line, Macros& macros) {
  return PathWalker(file, line, macros).run();
}

}  // namespace twinptx::source
