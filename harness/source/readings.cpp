#include "source/readings.h"

#include <algorithm>
#include <limits>

#include "source/conditionals.h"
#include "source/statement_scan.h"
#include "support/text.h"

namespace twinptx::source {
namespace {

constexpr int end_of_file = std::numeric_limits<int>::max();

// The values of the conditions that a path has met, by Condition::test.
using Choices = std::map<std::string, bool>;

// How much of the file is walked. Paths on which its brackets do not balance show only in all of
// it.
enum class Reach : std::uint8_t { statement, file };

struct Progress {
  StatementScan scan;
  std::optional<Reading> reading;  // once the statement is over
  int open_brackets = 0;

  auto operator<=>(const Progress&) const = default;
};

struct Path {
  Progress progress;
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
  std::map<Progress, Choices> merged;
  for (const auto& path : paths) {
    auto& shared = merged.try_emplace(path.progress, path.choices).first->second;
    std::erase_if(shared, [&](const auto& choice) { return !is_in(choice, path.choices); });
  }
  paths.clear();
  for (auto& [progress, choices] : merged) {
    paths.push_back({progress, std::move(choices)});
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

Reading reading_of(const StatementScan& scan, int next_line) {
  return {scan.first_line(), scan.last_line(), next_line, scan.may_end() && !scan.is_lost()};
}

class PathWalker {
 public:
  PathWalker(const SourceFile& file, int line, Reach reach, Macros& macros)
      : file_(file), line_(line), reach_(reach), macros_(macros), paths_{{{StatementScan(line)}}} {}

  std::set<Reading> run() && {
    const auto& lines = file_.preprocessor_lines();
    const auto below = std::ranges::upper_bound(lines, line_, {}, &PreprocessorLine::first_line);
    const auto start = file_.first_token_from(line_);
    if (reach_ == Reach::file) {
      walk(file_.tokens().first(start), {lines.begin(), below});
      // The paths in other arms do not pass the comment.
      open_.clear();
    }
    next_token_ = start;
    is_below_comment_ = true;
    walk(file_.tokens(), {below, lines.end()});
    while (!open_.empty()) {
      close_conditional();
    }
    for (const auto& path : paths_) {
      add_reading_at_end(path.progress);
    }
    return std::move(readings_);
  }

 private:
  // The paths that are not in its present arm are parked here.
  struct OpenConditional {
    Paths waiting;  // for a later arm
    Paths done;     // with an earlier one
  };

  [[nodiscard]] bool has_paths() const {
    const auto holds_paths = [](const OpenConditional& conditional) {
      return !conditional.waiting.empty() || !conditional.done.empty();
    };
    return !paths_.empty() || std::ranges::any_of(open_, holds_paths);
  }

  void walk(Tokens tokens, std::span<const PreprocessorLine> lines) {
    while (has_paths()) {
      if (!lines.empty() && lines[0].next_token <= next_token_) {
        follow(lines[0]);
        lines = lines.subspan(1);
      } else if (next_token_ < tokens.size()) {
        read_code(tokens);
      } else {
        return;
      }
    }
  }

  void follow(const PreprocessorLine& line) {
    if (line.ends_disabled_code) {
      has_met_code_ = is_below_comment_;
    }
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
      std::erase_if(paths_, [](const Path& path) { return !path.progress.scan.has_started(); });
    }
    merge_if_many(paths_);
  }

  void forget_choices_about(std::string_view macro) {
    for (auto& path : paths_) {
      std::erase_if(path.choices,
                    [&](const auto& choice) { return is_in(macro, split(choice.first, ' ')); });
    }
  }

  [[nodiscard]] bool is_scanning(const Progress& progress) const {
    return is_below_comment_ && !progress.reading;
  }

  void finish_statements_before(const Token& token) {
    for (auto& path : paths_) {
      auto& progress = path.progress;
      if (is_scanning(progress) && (progress.scan.is_lost() || progress.scan.ends_before(token))) {
        progress.reading = reading_of(progress.scan, token.line);
        if (reach_ == Reach::statement) {
          readings_.insert(*progress.reading);
        }
      }
    }
    if (reach_ == Reach::statement) {
      std::erase_if(paths_, [](const Path& path) { return path.progress.reading.has_value(); });
    }
  }

  void read_code(Tokens tokens) {
    const auto at = next_token_++;
    const auto& token = tokens[at];
    finish_statements_before(token);
    if (paths_.empty()) {
      return;
    }
    has_met_code_ = is_below_comment_;
    if (const auto use = macros_.use_at(tokens, at)) {
      read_macro(token, use->effects, tokens[use->last_token].line);
      next_token_ = use->last_token + 1;
      return;
    }
    for (auto& path : paths_) {
      path.progress.open_brackets += depth_change(token);
      if (is_scanning(path.progress)) {
        path.progress.scan.take(token);
      }
    }
  }

  void read_macro(const Token& name, const std::set<BracketEffect>& effects, int last_line) {
    for (const auto& path : std::exchange(paths_, {})) {
      for (const auto& effect : effects) {
        auto& progress = paths_.emplace_back(path).progress;
        progress.open_brackets += effect.depth_change;
        if (is_scanning(progress)) {
          progress.scan.take(name, effect, last_line);
        }
      }
    }
    merge_if_many(paths_);
  }

  void add_reading_at_end(const Progress& progress) {
    const bool is_possible = reach_ == Reach::statement || progress.open_brackets == 0;
    if (is_possible && progress.scan.has_started()) {
      readings_.insert(progress.reading.value_or(reading_of(progress.scan, end_of_file)));
    }
  }

  const SourceFile& file_;
  int line_;
  Reach reach_;
  Macros& macros_;
  std::size_t next_token_ = 0;
  Paths paths_;  // those that pass through the present line
  std::vector<OpenConditional> open_;
  bool is_below_comment_ = false;
  bool has_met_code_ = false;  // below the comment
  std::set<Reading> readings_;
};

}  // namespace

std::set<Reading> find_readings(const SourceFile& file, int line, Macros& macros) {
  auto readings = PathWalker(file, line, Reach::statement, macros).run();
  if (readings_agree(readings)) {
    return readings;
  }
  // If no path balances, an unseen macro has a bracket, and nothing can be ruled out.
  auto possible = PathWalker(file, line, Reach::file, macros).run();
  return possible.empty() ? readings : possible;
}

bool readings_agree(const std::set<Reading>& readings) {
  int last_line = 0;
  for (const auto& reading : readings) {
    last_line = std::max(last_line, reading.last_line);
  }
  return std::ranges::all_of(readings, [&](const Reading& reading) {
    return reading.has_end && (reading.last_line == last_line || reading.next_line > last_line);
  });
}

}  // namespace twinptx::source
