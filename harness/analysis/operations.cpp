#include "analysis/operations.h"

#include <algorithm>
#include <map>
#include <set>

#include "ptx/instruction.h"
#include "ptx/operation.h"
#include "support/text.h"

namespace twinptx::analysis {
namespace {

// One entry for each place in the source, however often the compiler has copied its code.
using Operations = std::vector<Operation>;

// File, line and column, and then those of each call through which the code was inlined.
using CallPath = std::vector<std::tuple<std::string_view, int, int>>;

CallPath call_path(const ptx::Function& function, int position) {
  CallPath path;
  while (position >= 0) {
    const auto& point = function.positions[static_cast<std::size_t>(position)];
    path.emplace_back(point.file, point.line, point.column);
    position = point.inlined_at;
  }
  return path;
}

bool is_counted(const Operation& operation) {
  const bool has_size = operation.size > 0;
  return (operation.kind != OperationKind::other && !has_size) || operation.acquires ||
         operation.releases;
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

struct OwnOperations {
  Operations operations;
  std::vector<std::string_view> calls;  // the callee of each place
};

// A place counts as often as it occurs in one stretch of one statement. The copies that unrolling
// makes are parted by the loop's other statements. All that a macro expands to has the place of its
// use, and stays together.
OwnOperations own_operations(const ptx::Body& body) {
  using Place = std::pair<std::string_view, CallPath>;  // with the mnemonic, or the callee
  const auto& function = body.function;
  OwnOperations own;
  std::set<Operation> uncounted;
  std::map<Place, int> counted;
  std::map<Place, int> in_stretch;
  CallPath statement;
  const bool has_places = !hides_inlined_calls(function);
  for (std::size_t at = 0; at < function.instructions.size(); ++at) {
    const auto& instruction = function.instructions[at];
    const auto operation = ptx::operation_of(instruction);
    if (has_places && (is_counted(operation) || is_store(instruction))) {
      if (auto next = call_path(function, body.user_positions[at]); next != statement) {
        statement = std::move(next);
        in_stretch.clear();
      }
    }
    if (!is_counted(operation)) {
      uncounted.insert(operation);
      continue;
    }
    const auto* callee = ptx::call_target(instruction);
    const Place place{callee != nullptr ? callee->text : instruction.spelling,
                      call_path(function, instruction.position)};
    if (++in_stretch[place] > counted[place]) {
      ++counted[place];
      own.operations.push_back(operation);
      if (callee != nullptr) {
        own.calls.push_back(callee->text);
      }
    }
  }
  own.operations.insert(own.operations.end(), uncounted.begin(), uncounted.end());
  return own;
}

// A callee counts once for each place that calls it, as it would if it were inlined.
Operations with_callees(const ptx::Kernel& kernel) {
  // Recursion would never end, and calls can multiply beyond any use.
  constexpr int most_visits = 64;
  std::map<std::string_view, std::pair<OwnOperations, int>> functions;
  for (const auto& body : kernel.bodies) {
    functions.try_emplace(body.function.declaration->name, own_operations(body), 0);
  }
  Operations all;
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

std::optional<Operations> operations_in(const Build& build) {
  Operations all;
  if (build.ptx) {
    all = with_callees(*build.ptx);
  } else if (build.sass != nullptr) {
    std::ranges::transform(build.sass->lines, std::back_inserter(all), &ListingLine::performs);
  } else {
    return std::nullopt;
  }
  return all;
}

std::int64_t count_kind(const Operations& all, OperationKind kind) {
  return std::ranges::count(all, kind, &Operation::kind);
}

std::int64_t count_kind(const Operations& all, OperationKind kind, MemoryScope scope) {
  return std::ranges::count_if(
      all, [&](const Operation& each) { return each.kind == kind && each.scope == scope; });
}

struct SizeRange {
  int least = 0;
  int most = 0;
};

SizeRange size_range(const Operations& all, bool (*is_chosen)(const Operation&)) {
  std::set<int> sizes;
  for (const auto& operation : all) {
    if (is_chosen(operation) && operation.size > 0) {
      sizes.insert(operation.size);
    }
  }
  if (sizes.empty()) {
    return {};
  }
  return {*sizes.begin(), *sizes.rbegin()};
}

bool is_bulk_load(const Operation& operation) {
  return operation.kind == OperationKind::bulk_copy && operation.reads_memory;
}

bool is_bulk_store(const Operation& operation) {
  return operation.kind == OperationKind::bulk_copy && operation.writes_memory;
}

bool is_async_load(const Operation& operation) {
  return operation.kind == OperationKind::async_load || is_bulk_load(operation);
}

bool is_ldmatrix(const Operation& operation) {
  return operation.kind == OperationKind::matrix_load;
}

bool is_stmatrix(const Operation& operation) {
  return operation.kind == OperationKind::matrix_store;
}

bool is_mma(const Operation& operation) {
  return operation.kind == OperationKind::mma || operation.kind == OperationKind::async_mma;
}

// A call may print, or do anything else.
std::int64_t measure_has_effects(const Operations& all) {
  return std::ranges::any_of(all, &Operation::writes_memory) ||
         count_kind(all, OperationKind::call) > 0;
}

std::int64_t measure_reads_memory(const Operations& all) {
  return std::ranges::any_of(all, &Operation::reads_memory);
}

std::int64_t measure_writes_memory(const Operations& all) {
  return std::ranges::any_of(all, &Operation::writes_memory);
}

std::int64_t measure_narrowest_async_load_bits(const Operations& all) {
  return size_range(all, is_async_load).least;
}

std::int64_t measure_widest_async_load_bits(const Operations& all) {
  return size_range(all, is_async_load).most;
}

std::int64_t measure_has_bulk_loads(const Operations& all) {
  return std::ranges::any_of(all, is_bulk_load);
}

std::int64_t measure_has_bulk_stores(const Operations& all) {
  return std::ranges::any_of(all, is_bulk_store);
}

std::int64_t measure_narrowest_ldmatrix_bits(const Operations& all) {
  return size_range(all, is_ldmatrix).least;
}

std::int64_t measure_widest_ldmatrix_bits(const Operations& all) {
  return size_range(all, is_ldmatrix).most;
}

std::int64_t measure_narrowest_stmatrix_bits(const Operations& all) {
  return size_range(all, is_stmatrix).least;
}

std::int64_t measure_widest_stmatrix_bits(const Operations& all) {
  return size_range(all, is_stmatrix).most;
}

std::int64_t measure_smallest_mma_products(const Operations& all) {
  return size_range(all, is_mma).least;
}

std::int64_t measure_largest_mma_products(const Operations& all) {
  return size_range(all, is_mma).most;
}

std::int64_t measure_has_async_mma(const Operations& all) {
  return count_kind(all, OperationKind::async_mma) > 0;
}

std::int64_t measure_barriers(const Operations& all) {
  return count_kind(all, OperationKind::barrier);
}

std::int64_t measure_warp_barriers(const Operations& all) {
  return count_kind(all, OperationKind::warp_barrier);
}

std::int64_t measure_waits(const Operations& all) { return count_kind(all, OperationKind::wait); }

std::int64_t measure_proxy_fences(const Operations& all) {
  return count_kind(all, OperationKind::proxy_fence);
}

std::int64_t measure_shared_atomics(const Operations& all) {
  return count_kind(all, OperationKind::shared_atomic);
}

std::int64_t measure_volatile_accesses(const Operations& all) {
  return count_kind(all, OperationKind::volatile_access);
}

std::int64_t measure_block_fences(const Operations& all) {
  return count_kind(all, OperationKind::fence, MemoryScope::block);
}

std::int64_t measure_cluster_fences(const Operations& all) {
  return count_kind(all, OperationKind::fence, MemoryScope::cluster);
}

std::int64_t measure_device_fences(const Operations& all) {
  return count_kind(all, OperationKind::fence, MemoryScope::device);
}

std::int64_t measure_system_fences(const Operations& all) {
  return count_kind(all, OperationKind::fence, MemoryScope::system);
}

std::int64_t measure_block_atomics(const Operations& all) {
  return count_kind(all, OperationKind::atomic, MemoryScope::block);
}

std::int64_t measure_cluster_atomics(const Operations& all) {
  return count_kind(all, OperationKind::atomic, MemoryScope::cluster);
}

std::int64_t measure_device_atomics(const Operations& all) {
  return count_kind(all, OperationKind::atomic, MemoryScope::device);
}

std::int64_t measure_system_atomics(const Operations& all) {
  return count_kind(all, OperationKind::atomic, MemoryScope::system);
}

std::int64_t measure_compare_and_swaps(const Operations& all) {
  return std::ranges::count_if(all, &Operation::is_compare_and_swap);
}

std::int64_t measure_acquires(const Operations& all) {
  return std::ranges::count_if(all, &Operation::acquires);
}

std::int64_t measure_releases(const Operations& all) {
  return std::ranges::count_if(all, &Operation::releases);
}

}  // namespace

std::optional<OperationFacts> measure_operations(const Build& build) {
  const auto all = operations_in(build);
  if (!all) {
    return std::nullopt;
  }
  OperationFacts facts;
#define TWINPTX_OPERATION(name, ...) facts.name = measure_##name(*all);
#include "model/facts.def"
  return facts;
}

}  // namespace twinptx::analysis
