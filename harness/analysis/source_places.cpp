#include "analysis/source_places.h"

#include <algorithm>
#include <map>
#include <set>

#include "ptx/instruction.h"
#include "ptx/operation.h"
#include "support/text.h"

namespace twinptx::analysis {
namespace {

using SourcePoint = std::tuple<std::string_view, int, int>;  // file, line and column

// A point, and then that of each call through which its code was inlined.
struct CallPath {
  std::vector<SourcePoint> points;
  bool has_guess = false;
};

CallPath call_path(const ptx::Function& function, int position) {
  CallPath path;
  while (position >= 0) {
    const auto& point = function.positions[static_cast<std::size_t>(position)];
    path.points.emplace_back(point.file, point.line, point.column);
    path.has_guess = path.has_guess || point.has_guessed_caller;
    position = point.inlined_at;
  }
  return path;
}

// Loads part no stretch, since a compiler may move one anywhere.
bool is_store(const ptx::Instruction& instruction) {
  return instruction.opcode == ptx::Opcode::st && instruction.space != ptx::StateSpace::param;
}

// Before clang 22, inlined code has the lines of its callee and nothing of the call. That shows by
// code from elsewhere than below the function's own head.
bool hides_inlined_calls(const ptx::Function& function) {
  return std::ranges::any_of(function.positions, [&](const ptx::Position& position) {
    const auto& head = function.positions.front();
    return position.inlined_at < 0 && (position.file != head.file || position.line < head.line);
  });
}

// As when a macro has code of its own, and also calls a function.
bool is_within(const std::vector<SourcePoint>& inner, const std::vector<SourcePoint>& outer) {
  return !outer.empty() && inner.size() >= outer.size() &&
         std::equal(outer.rbegin(), outer.rend(), inner.rbegin());
}

// The calls that lead to one instruction and to nothing else, as within `block.sync()`.
std::set<SourcePoint> calls_of_one_instruction(const ptx::Function& function) {
  std::map<SourcePoint, std::set<std::pair<std::string_view, SourcePoint>>> contents;
  for (const auto& instruction : function.instructions) {
    const auto points = call_path(function, instruction.position).points;
    for (std::size_t at = 1; at < points.size(); ++at) {
      if (auto& known = contents[points[at]]; known.size() < 2) {
        known.emplace(instruction.spelling, points.front());
      }
    }
  }
  std::set<SourcePoint> calls;
  for (const auto& [call, instructions] : contents) {
    if (instructions.size() == 1) {
      calls.insert(call);
    }
  }
  return calls;
}

// A place counts as often as it occurs in one stretch of one statement. The copies that unrolling
// makes are parted by the loop's other statements. All that a macro expands to has the place of its
// use, and stays together.
class PlaceCounter {
 public:
  explicit PlaceCounter(const ptx::Function& function) : function_(function) {}

  void enter_statement(std::vector<SourcePoint> statement) {
    if (is_within(statement_, statement)) {
      statement_ = std::move(statement);
    } else if (!is_within(statement, statement_) && statement != statement_) {
      statement_ = std::move(statement);
      in_stretch_.clear();
    }
  }

  // False for a copy of a place that has been counted. `name` is the mnemonic, or the callee.
  bool is_new(std::string_view name, int position) {
    auto path = call_path(function_, position);
    if (path.has_guess) {
      return !is_known_copy(position, path);
    }
    const Place place{name, std::move(path.points)};
    if (++in_stretch_[place] <= counted_[place]) {
      return false;
    }
    ++counted_[place];
    return true;
  }

 private:
  using Place = std::pair<std::string_view, std::vector<SourcePoint>>;

  // The first instruction of an inlined call has no guessed caller. In any other case of doubt each
  // instruction counts, so that the loss of one shows.
  bool is_known_copy(int position, const CallPath& path) {
    if (!plain_wrappers_) {
      plain_wrappers_ = calls_of_one_instruction(function_);
    }
    return function_.positions[static_cast<std::size_t>(position)].has_guessed_caller &&
           plain_wrappers_->contains(path.points.at(1));
  }

  const ptx::Function& function_;
  std::vector<SourcePoint> statement_;
  std::map<Place, int> counted_;
  std::map<Place, int> in_stretch_;
  std::optional<std::set<SourcePoint>> plain_wrappers_;
};

// nvcc keeps the code behind __trap() in the PTX, and both compilers that behind asm("exit;").
std::vector<bool> reachable_instructions(const ptx::Body& body) {
  const auto& instructions = body.function.instructions;
  std::vector<bool> is_reached(instructions.size());
  std::vector<std::size_t> waiting;
  if (!instructions.empty()) {
    waiting.push_back(0);
  }
  while (!waiting.empty()) {
    const auto& block = body.flow.blocks[waiting.back()];
    waiting.pop_back();
    bool goes_on = !is_reached[block.first];
    for (auto at = block.first; goes_on && at < block.last; ++at) {
      is_reached[at] = true;
      goes_on = instructions[at].opcode != ptx::Opcode::trap || instructions[at].guard.has_value();
    }
    if (goes_on) {
      append(waiting, block.successors);
    }
  }
  return is_reached;
}

struct OwnOperations {
  std::vector<Operation> operations;
  std::vector<std::string_view> calls;  // the callee of each place
};

OwnOperations own_operations(const ptx::Body& body) {
  const auto& function = body.function;
  OwnOperations own;
  std::set<Operation> uncounted;
  PlaceCounter places(function);
  const bool has_places = !hides_inlined_calls(function);
  const auto is_reached = reachable_instructions(body);
  for (std::size_t at = 0; at < function.instructions.size(); ++at) {
    if (!is_reached[at]) {
      continue;
    }
    const auto& instruction = function.instructions[at];
    const auto operation = ptx::operation_of(instruction);
    if (has_places && (is_counted(operation) || is_store(instruction))) {
      places.enter_statement(call_path(function, body.user_positions[at]).points);
    }
    if (!is_counted(operation)) {
      uncounted.insert(operation);
      continue;
    }
    const auto* callee = ptx::call_target(instruction);
    const auto name = callee != nullptr ? callee->text : instruction.spelling;
    if (places.is_new(name, instruction.position)) {
      own.operations.push_back(operation);
      if (callee != nullptr) {
        own.calls.push_back(callee->text);
      }
    }
  }
  own.operations.insert(own.operations.end(), uncounted.begin(), uncounted.end());
  return own;
}

}  // namespace

bool is_counted(const Operation& operation) {
  const bool has_size = operation.size > 0;
  return (operation.kind != OperationKind::other && !has_size) || operation.acquires ||
         operation.releases || operation.is_reduction;
}

// A callee counts once for each place that calls it, as it would if it were inlined.
std::vector<Operation> operations_by_place(const ptx::Kernel& kernel) {
  // Recursion would never end, and calls can multiply beyond any use.
  constexpr int most_visits = 64;
  std::map<std::string_view, std::pair<OwnOperations, int>> functions;
  for (const auto& body : kernel.bodies) {
    functions.try_emplace(body.function.declaration->name, own_operations(body), 0);
  }
  std::vector<Operation> all;
  for (std::vector waiting{kernel.bodies.front().function.declaration->name}; !waiting.empty();) {
    const auto found = functions.find(waiting.back());
    waiting.pop_back();
    if (found == functions.end()) {
      continue;
    }
    if (auto& [own, visits] = found->second; ++visits <= most_visits) {
      append(all, own.operations);
      append(waiting, own.calls);
    }
  }
  return all;
}

}  // namespace twinptx::analysis
