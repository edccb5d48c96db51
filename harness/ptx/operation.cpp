#include "ptx/operation.h"

#include "ptx/instruction.h"
#include "ptx/kernel.h"
#include "support/text.h"

namespace twinptx::ptx {
namespace {

bool outlives_block(StateSpace space) {
  return space == StateSpace::global || space == StateSpace::generic ||
         space == StateSpace::constant;
}

MemoryScope memory_scope_of(const Mnemonic& mnemonic) {
  if (mnemonic.has(Modifier::cta)) {
    return MemoryScope::block;
  }
  if (mnemonic.has(Modifier::cluster)) {
    return MemoryScope::cluster;
  }
  return mnemonic.has(Modifier::sys) ? MemoryScope::system : MemoryScope::device;
}

Operation with_memory_order(Operation operation, const Mnemonic& mnemonic) {
  operation.acquires = mnemonic.has(Modifier::acquire) || mnemonic.has(Modifier::acq_rel);
  operation.releases = mnemonic.has(Modifier::release) || mnemonic.has(Modifier::acq_rel);
  return operation;
}

Operation access_operation(const Mnemonic& mnemonic, bool is_store) {
  const bool lasts = outlives_block(mnemonic.space);
  Operation operation{.reads_memory = lasts && !is_store, .writes_memory = lasts && is_store};
  if (mnemonic.has(Modifier::volatile_access) || mnemonic.has(Modifier::relaxed)) {
    operation.kind = OperationKind::volatile_access;
    operation.scope =
        mnemonic.has(Modifier::relaxed) ? memory_scope_of(mnemonic) : MemoryScope::system;
  }
  operation = with_memory_order(operation, mnemonic);
  // It costs and orders as a fence of its scope does.
  if (operation.acquires || operation.releases) {
    operation.kind = OperationKind::fence;
    operation.scope = memory_scope_of(mnemonic);
  }
  return operation;
}

Operation atomic_operation(const Mnemonic& mnemonic) {
  const bool lasts = outlives_block(mnemonic.space);
  return with_memory_order({.kind = lasts ? OperationKind::atomic : OperationKind::shared_atomic,
                            .scope = memory_scope_of(mnemonic),
                            .reads_memory = lasts,
                            .writes_memory = lasts,
                            .is_compare_and_swap = mnemonic.has(Modifier::cas),
                            .is_special_fp64 = mnemonic.has(Type::f64)},
                           mnemonic);
}

Operation fence_operation(const Mnemonic& mnemonic) {
  if (mnemonic.has(Modifier::proxy) || mnemonic.has(Modifier::mbarrier_init)) {
    return {.kind = OperationKind::proxy_fence};
  }
  // A weaker fence than the sequentially consistent one is told apart by what it still does.
  const bool is_weaker = mnemonic.opcode == Opcode::fence && !mnemonic.has(Modifier::sc);
  return {.kind = OperationKind::fence,
          .scope = memory_scope_of(mnemonic),
          .acquires = is_weaker && !mnemonic.has(Modifier::release),
          .releases = is_weaker && !mnemonic.has(Modifier::acquire)};
}

// An arrival releases and a wait acquires, unless it is relaxed. Most barriers are both in one.
Operation barrier_operation(const Mnemonic& mnemonic) {
  if (mnemonic.has(Modifier::warp)) {
    return {.kind = OperationKind::warp_barrier};
  }
  return {.kind = OperationKind::barrier,
          .scope = memory_scope_of(mnemonic),
          .acquires = mnemonic.has(Modifier::wait),
          .releases = mnemonic.has(Modifier::arrive) && !mnemonic.has(Modifier::relaxed)};
}

// cp.async and cp.reduce.async in all their forms.
Operation copy_operation(const Instruction& instruction) {
  if (instruction.has(Modifier::wait_group) || instruction.has(Modifier::wait_all) ||
      instruction.has(Modifier::commit_group)) {
    // PTX ISA, "cp.async.wait_all": it is commit_group and then wait_group 0.
    return {.kind = OperationKind::wait, .is_commit = !instruction.has(Modifier::wait_group)};
  }
  if (instruction.has(Modifier::arrive)) {
    return {.kind = OperationKind::barrier};
  }
  // A prefetch names no shared memory.
  if (!instruction.has(Modifier::shared) && !instruction.has(Modifier::shared_cta) &&
      !instruction.has(Modifier::shared_cluster)) {
    return {};
  }
  if (instruction.has(Modifier::bulk)) {
    const bool is_store = instruction.space == StateSpace::global;
    return {.kind = OperationKind::bulk_copy,
            .reads_memory = !is_store && instruction.has(Modifier::global),
            .writes_memory = is_store,
            .is_reduction = instruction.spelling.starts_with("cp.reduce"),
            .size = bulk_copy_bits};
  }
  Operation operation{.kind = OperationKind::async_load, .reads_memory = true};
  const auto* bytes = single_term(instruction, 2);
  if (bytes != nullptr && bytes->value > 0 && bytes->value <= 16) {
    operation.size = 8 * static_cast<int>(bytes->value);
  }
  return operation;
}

Operation mbarrier_operation(const Mnemonic& mnemonic) {
  const bool orders = !mnemonic.has(Modifier::relaxed);
  if (mnemonic.has(Modifier::test_wait) || mnemonic.has(Modifier::try_wait)) {
    return {.kind = OperationKind::wait, .scope = memory_scope_of(mnemonic), .acquires = orders};
  }
  if (mnemonic.has(Modifier::arrive) || mnemonic.has(Modifier::arrive_drop)) {
    return {.kind = OperationKind::barrier, .scope = memory_scope_of(mnemonic), .releases = orders};
  }
  const bool counts = mnemonic.has(Modifier::init) || mnemonic.has(Modifier::expect_tx) ||
                      mnemonic.has(Modifier::complete_tx);
  return {.kind = counts ? OperationKind::barrier : OperationKind::other};
}

// The registers of a thread that one ldmatrix fills, or one stmatrix empties.
Operation matrix_move(OperationKind kind, const Instruction& instruction) {
  const std::size_t registers_at = kind == OperationKind::matrix_load ? 0 : 1;
  if (registers_at >= instruction.operands.size()) {
    return {.kind = kind};
  }
  const auto registers = std::min<std::size_t>(instruction.operands[registers_at].terms.size(), 8);
  return {.kind = kind, .size = 32 * static_cast<int>(registers)};
}

Operation matrix_product(OperationKind kind, const Mnemonic& mnemonic) {
  return {.kind = kind,
          .is_special_fp64 = mnemonic.has(Type::f64),
          .size = products_of(kind, spelled_shape(mnemonic))};
}

Operation wmma_operation(const Mnemonic& mnemonic) {
  if (mnemonic.has(Modifier::mma)) {
    return matrix_product(OperationKind::mma, mnemonic);
  }
  return access_operation(mnemonic, mnemonic.has(Modifier::store));
}

// wgmma and tcgen05.
Operation async_matrix_operation(const Mnemonic& mnemonic) {
  if (mnemonic.has(Modifier::mma_async) || mnemonic.has(Modifier::mma)) {
    return matrix_product(OperationKind::async_mma, mnemonic);
  }
  if (mnemonic.has(Modifier::fence) || mnemonic.has(Modifier::fence_around)) {
    return {.kind = OperationKind::proxy_fence};
  }
  if (mnemonic.has(Modifier::wait_group) || mnemonic.has(Modifier::commit_group) ||
      mnemonic.has(Modifier::wait_for)) {
    return {.kind = OperationKind::wait, .is_commit = mnemonic.has(Modifier::commit_group)};
  }
  if (mnemonic.spelling.starts_with("tcgen05.commit")) {  // it arrives at an mbarrier
    return {.kind = OperationKind::barrier};
  }
  return {};
}

Operation call_operation(const Instruction& instruction) {
  const auto* callee = call_target(instruction);
  return {.kind = OperationKind::call,
          .is_system_call = callee != nullptr && is_system_call(callee->text)};
}

}  // namespace

MatrixShape spelled_shape(const Mnemonic& mnemonic) {
  for (auto rest = after(mnemonic.spelling, ".m"); !rest.empty(); rest = after(rest, ".m")) {
    const auto word = before(rest, ".");
    const auto m = parse_integer<std::uint8_t>(before(word, "n"));
    const auto n = parse_integer<std::uint16_t>(before(after(word, "n"), "k"));
    const auto k = leading_integer<std::uint16_t>(after(word, "k"));
    if (m && n && k && *n <= 256 && *k <= 256) {
      return {*m, *n, *k};
    }
  }
  return {};
}

Operation operation_of(const Instruction& instruction) {
  using enum Opcode;
  switch (instruction.opcode) {
    case ld:
    case ldu:
      return access_operation(instruction, false);
    case st:
      // st.async counts its bytes at an mbarrier, but for its form that releases.
      if (instruction.has(Modifier::async) && !instruction.has(Modifier::release)) {
        return {.kind = OperationKind::barrier, .scope = MemoryScope::cluster};
      }
      return access_operation(instruction, true);
    case tex:
    case tld4:
    case suld:
      return {.reads_memory = true};
    case sust:
      return {.writes_memory = true};
    case sured:
      return {.kind = OperationKind::atomic, .writes_memory = true};
    case multimem:
      return instruction.has(Modifier::red)
                 ? atomic_operation(instruction)
                 : access_operation(instruction, !writes_first_operand(instruction));
    case atom:
    case red:
      return atomic_operation(instruction);
    case fence:
    case membar:
      return fence_operation(instruction);
    case bar:
    case barrier:
      return barrier_operation(instruction);
    case mbarrier:
      return mbarrier_operation(instruction);
    case griddepcontrol:
      return {.kind = OperationKind::wait};
    case cvt:
      return {.is_special_fp64 =
                  instruction.types[1] == Type::f64 && instruction.types[0] != Type::f32};
    case cp:
      return copy_operation(instruction);
    case ldmatrix:
      return matrix_move(OperationKind::matrix_load, instruction);
    case stmatrix:
      return matrix_move(OperationKind::matrix_store, instruction);
    case mma:
      return matrix_product(OperationKind::mma, instruction);
    case wmma:
      return wmma_operation(instruction);
    case wgmma:
    case tcgen05:
      return async_matrix_operation(instruction);
    case call:
      return call_operation(instruction);
    case trap:
      return {.kind = OperationKind::call};
    default:
      return {};
  }
}

}  // namespace twinptx::ptx
