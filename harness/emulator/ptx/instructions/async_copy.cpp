// cp.async (PTX ISA 9.7.9.25).
#include "emulator/semantics/memory/async_copy.h"

#include "emulator/core/async_copies.h"
#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

void decode_copy_start(Decoder& decoder) {
  const auto bytes = static_cast<std::size_t>(decoder.term(2).value);
  if (!decoder.term(2).is_constant() || bytes > AsyncCopy::most_bytes) {
    throw unknown_form();
  }
  auto& store = decoder.access_site(Direction::write, bytes);
  store.reach = Reach::shared;
  store.is_async_copy = true;
  semantics::CopyOperands copy{decoder.pointer(0, shared_window),
                               decoder.pointer(1, 0),
                               &store,
                               &decoder.access_site(Direction::read, bytes),
                               &decoder.access_site(Direction::read, 1),
                               decoder.constant(bytes, Type::u32),
                               decoder.constant(0, Type::pred)};
  // A cache policy is the last operand.
  const std::size_t usual_operands = decoder.has(Modifier::l2_cache_hint) ? 4 : 3;
  if (decoder.instruction().operands.size() > usual_operands) {
    const auto& term = decoder.term(3);
    if (term.kind == ptx::Term::Kind::reg &&
        decoder.function().registers[term.index].type == Type::pred) {
      copy.ignore = decoder.source(term, Type::pred);
    } else {
      copy.size = decoder.source(term, Type::u32);
    }
  }
  decoder.emit(semantics::copy_action(copy));
}

void decode_copy_wait(Decoder& decoder) {
  std::int64_t allowed_groups = -1;  // not even the copies that are in no group yet
  if (decoder.has(Modifier::wait_group)) {
    allowed_groups = decoder.term(0).value;
  }
  decoder.emit([allowed_groups](Warp& warp, Word*, Mask mask) {
    wait_for_async_copies(warp, mask, allowed_groups);
  });
  if (decoder.has(Modifier::mbarrier)) {
    decode_mbarrier(decoder);
  }
}

}  // namespace

void decode_async_copy(Decoder& decoder) {
  if (decoder.has(Modifier::bulk)) {
    decode_bulk_copy(decoder);
  } else if (decoder.has(Modifier::commit_group)) {
    decoder.emit([](Warp& warp, Word*, Mask mask) { commit_async_copies(warp, mask); });
  } else if (decoder.has(Modifier::wait_group) || decoder.has(Modifier::wait_all) ||
             decoder.has(Modifier::mbarrier)) {
    decode_copy_wait(decoder);
  } else {
    decode_copy_start(decoder);
  }
}

}  // namespace twinptx::emulator
