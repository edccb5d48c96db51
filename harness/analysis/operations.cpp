#include "analysis/operations.h"

#include <algorithm>
#include <set>

#include "analysis/source_places.h"

namespace twinptx::analysis {
namespace {

using Operations = std::vector<Operation>;

std::optional<Operations> operations_in(const Build& build) {
  Operations all;
  if (build.ptx) {
    all = operations_by_place(*build.ptx);
  } else if (build.sass != nullptr) {
    std::ranges::transform(build.sass->lines, std::back_inserter(all), &ListingLine::performs);
    // SASS calls these through a table of addresses.
    if (std::ranges::any_of(build.binary->external_calls, ptx::is_system_call)) {
      all.push_back({.is_system_call = true});
    }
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

std::int64_t measure_commits(const Operations& all) {
  return std::ranges::count_if(all, &Operation::is_commit);
}

std::int64_t measure_cluster_signals(const Operations& all) {
  return count_kind(all, OperationKind::barrier, MemoryScope::cluster) +
         count_kind(all, OperationKind::wait, MemoryScope::cluster) +
         count_kind(all, OperationKind::shared_atomic, MemoryScope::cluster);
}

std::int64_t measure_proxy_fences(const Operations& all) {
  return count_kind(all, OperationKind::proxy_fence);
}

std::int64_t measure_shared_atomics(const Operations& all) {
  return count_kind(all, OperationKind::shared_atomic);
}

std::int64_t measure_volatile_accesses(const Operations& all) {
  return count_kind(all, OperationKind::volatile_access);
}

std::int64_t measure_block_relaxed_accesses(const Operations& all) {
  return count_kind(all, OperationKind::volatile_access, MemoryScope::block);
}

std::int64_t measure_cluster_relaxed_accesses(const Operations& all) {
  return count_kind(all, OperationKind::volatile_access, MemoryScope::cluster);
}

std::int64_t measure_device_relaxed_accesses(const Operations& all) {
  return count_kind(all, OperationKind::volatile_access, MemoryScope::device);
}

std::int64_t measure_has_special_fp64(const Operations& all) {
  return std::ranges::any_of(all, &Operation::is_special_fp64);
}

std::int64_t measure_has_system_calls(const Operations& all) {
  return std::ranges::any_of(all, &Operation::is_system_call);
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

std::int64_t measure_bulk_reductions(const Operations& all) {
  return std::ranges::count_if(all, &Operation::is_reduction);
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
