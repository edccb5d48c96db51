#include "sass/operation.h"

#include "support/text.h"

namespace twinptx::sass {
namespace {

MemoryScope memory_scope_of(const Mnemonic& mnemonic) {
  if (mnemonic.has(Modifier::cta) || mnemonic.has(Modifier::sm)) {
    return MemoryScope::block;
  }
  return mnemonic.has(Modifier::sys) ? MemoryScope::system : MemoryScope::device;
}

Operation access_operation(const Mnemonic& mnemonic, const Access& access) {
  const bool lasts = access.space == Space::global || access.space == Space::generic;
  Operation operation{.reads_memory = lasts && !access.is_store,
                      .writes_memory = lasts && access.is_store};
  if (mnemonic.has(Modifier::strong)) {
    operation.kind = OperationKind::volatile_access;
    operation.scope = memory_scope_of(mnemonic);
  }
  return operation;
}

Operation atomic_operation(const Mnemonic& mnemonic) {
  const bool lasts = mnemonic.opcode != Opcode::atoms;
  return {.kind = lasts ? OperationKind::atomic : OperationKind::shared_atomic,
          .scope = memory_scope_of(mnemonic),
          .reads_memory = lasts,
          .writes_memory = lasts,
          .is_compare_and_swap = mnemonic.has(Modifier::cas)};
}

Operation bulk_operation(const Mnemonic& mnemonic, bool is_store) {
  return {.kind = OperationKind::bulk_copy,
          .reads_memory = !is_store,
          .writes_memory = is_store,
          .is_reduction = mnemonic.opcode == Opcode::ublkred || mnemonic.opcode == Opcode::utmaredg,
          .size = bulk_copy_bits};
}

Operation matrix_move(OperationKind kind, const Mnemonic& mnemonic) {
  if (mnemonic.has(Modifier::x4)) {
    return {.kind = kind, .size = 128};
  }
  return {.kind = kind, .size = mnemonic.has(Modifier::x2) ? 64 : 32};
}

// "64x128x16", or with no separators "16816" and "884", where n is always 8.
MatrixShape shape_named_by(std::string_view word) {
  const auto number = [](std::string_view digits) {
    return std::min<int>(parse_integer<std::uint16_t>(digits).value_or(0), 256);
  };
  if (contains(word, "x")) {
    const auto rest = after(word, "x");
    return {number(before(word, "x")), number(before(rest, "x")), number(after(rest, "x"))};
  }
  if (word.starts_with("168")) {
    return {16, 8, number(word.substr(3))};
  }
  if (word.starts_with("88")) {
    return {8, 8, number(word.substr(2))};
  }
  return {};
}

Operation matrix_product(OperationKind kind, const Mnemonic& mnemonic) {
  return {.kind = kind, .size = products_of(kind, spelled_shape(mnemonic))};
}

Operation mbarrier_operation(const Mnemonic& mnemonic) {
  if (mnemonic.has(Modifier::phase_check)) {
    return {.kind = OperationKind::wait};
  }
  // mbarrier.init is an exchange.
  const bool counts = mnemonic.has(Modifier::arrive) || mnemonic.has(Modifier::exchange);
  return {.kind = counts ? OperationKind::barrier : OperationKind::other};
}

bool computes_doubles(const Mnemonic& mnemonic) {
  const auto opcode = before(mnemonic.spelling, ".");
  return contains(mnemonic.spelling, ".F64") ||
         is_one_of(opcode, {"DADD", "DMUL", "DFMA", "DMMA", "DMNMX", "DSETP"});
}

Operation operation_of_any_type(const Mnemonic& mnemonic) {
  using enum Opcode;
  if (const auto access = memory_access(mnemonic)) {
    return access_operation(mnemonic, *access);
  }
  if (class_of(mnemonic.opcode) == OpcodeClass::atomic) {
    return atomic_operation(mnemonic);
  }
  switch (mnemonic.opcode) {
    case tex:
    case tld:
    case tld4:
    case txd:
    case suld:
    case ldgmc:
      return {.reads_memory = true};
    case sust:
      return {.writes_memory = true};
    case sured:
    case suatom:
      return {.kind = OperationKind::atomic, .writes_memory = true};
    case redas:  // red.async and st.async, to the shared memory of a cluster
      return {.kind = OperationKind::shared_atomic, .scope = MemoryScope::cluster};
    case stas:
      return {.kind = OperationKind::barrier, .scope = MemoryScope::cluster};
    case uredgr:  // the same two, to global memory
      return atomic_operation(mnemonic);
    case ustgr:
      return access_operation(mnemonic, {.space = Space::global, .is_store = true});
    case membar:
      return {.kind = OperationKind::fence, .scope = memory_scope_of(mnemonic)};
    case fence:
      return {.kind = OperationKind::proxy_fence};
    case bar:
      return {.kind = OperationKind::barrier, .releases = contains(mnemonic.spelling, ".ARV")};
    case arrives:
    case ucgabar_arv:
    case ucgabar_wait:
    case utcbar:
      return {.kind = OperationKind::barrier};
    case syncs:
      return mbarrier_operation(mnemonic);
    case ldgdepbar:
    case utmacmdflush:
      return {.kind = OperationKind::wait, .is_commit = true};
    case depbar:
    case preexit:
    case acqbulk:
    case warpgroup:
      return {.kind = OperationKind::wait};
    case ldgsts:
      return {.kind = OperationKind::async_load, .reads_memory = true, .size = mnemonic.width_bits};
    case utmaldg:
      return bulk_operation(mnemonic, false);
    case utmastg:
    case utmaredg:
      return bulk_operation(mnemonic, true);
    case ublkcp:
    case ublkred:
      return bulk_operation(mnemonic, after(mnemonic.spelling, ".").starts_with("G."));
    case ldsm:
      return matrix_move(OperationKind::matrix_load, mnemonic);
    case stsm:
      return matrix_move(OperationKind::matrix_store, mnemonic);
    case bmma:
    case dmma:
    case hmma:
    case imma:
    case omma:
    case qmma:
      return matrix_product(OperationKind::mma, mnemonic);
    case bgmma:
    case hgmma:
    case igmma:
    case qgmma:
    case utchmma:
    case utcimma:
    case utcomma:
    case utcqmma:
      return matrix_product(OperationKind::async_mma, mnemonic);
    case call:
    case bpt:
      return {.kind = OperationKind::call};
    default:
      return {};
  }
}

}  // namespace

MatrixShape spelled_shape(const Mnemonic& mnemonic) {
  for (auto rest = after(mnemonic.spelling, "."); !rest.empty(); rest = after(rest, ".")) {
    if (const auto shape = shape_named_by(before(rest, ".")); shape.m * shape.n * shape.k > 0) {
      return shape;
    }
  }
  return {};
}

bool is_warpgroup_product(const Mnemonic& mnemonic) {
  const auto opcode = mnemonic.opcode;
  return opcode == Opcode::hgmma || opcode == Opcode::qgmma || opcode == Opcode::igmma ||
         opcode == Opcode::bgmma;
}

Operation operation_of(const Mnemonic& mnemonic) {
  auto operation = operation_of_any_type(mnemonic);
  operation.is_special_fp64 = computes_doubles(mnemonic);
  return operation;
}

}  // namespace twinptx::sass
