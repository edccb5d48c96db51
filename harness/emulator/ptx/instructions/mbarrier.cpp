// mbarrier and cp.async.mbarrier.arrive (PTX ISA 9.7.13.15).
#include "emulator/semantics/memory/mbarrier.h"

#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

// An arrival releases and a test acquires, unless they are relaxed.
semantics::MbarrierOperand mbarrier_operand(Decoder& decoder, std::size_t index,
                                            Direction direction) {
  auto& site = decoder.access_site(direction, semantics::mbarrier_bytes);
  site.reach = Reach::shared;
  if (direction != Direction::write) {
    site.scope = Scope::block;
    site.is_used = direction == Direction::read;
    site.is_tested = direction == Direction::read;
  }
  if (direction == Direction::update) {
    site.releases = !decoder.has(Modifier::relaxed);
  } else if (direction == Direction::read) {
    site.acquires = !decoder.has(Modifier::relaxed);
  }
  return {decoder.pointer(index), &site};
}

void decode_mbarrier_arrive(Decoder& decoder) {
  const auto state = decoder.destination(0, Type::b64);
  const auto count = decoder.source_or(2, 1, Type::u32);
  const auto barrier = mbarrier_operand(decoder, 1, Direction::update);
  decoder.emit(
      semantics::mbarrier_arrive(barrier, state, count, decoder.has(Modifier::arrive_drop)));
}

void decode_mbarrier_test(Decoder& decoder) {
  const auto done = decoder.destination(0, Type::pred);
  if (decoder.has(Modifier::parity)) {
    const auto parity = decoder.source(2, Type::u32);
    decoder.emit(semantics::mbarrier_test_parity(mbarrier_operand(decoder, 1, Direction::read),
                                                 done, parity));
  } else {
    const auto state = decoder.source(2, Type::b64);
    decoder.emit(
        semantics::mbarrier_test_state(mbarrier_operand(decoder, 1, Direction::read), done, state));
  }
}

}  // namespace

void decode_mbarrier(Decoder& decoder) {
  if (decoder.has(Modifier::init)) {
    const auto count = decoder.source(1, Type::u32);
    decoder.emit(semantics::mbarrier_init(mbarrier_operand(decoder, 0, Direction::write), count));
  } else if (decoder.instruction().opcode == Opcode::cp) {
    const auto barrier = mbarrier_operand(decoder, 0, Direction::update);
    decoder.emit(semantics::mbarrier_arrive_for_copies(barrier, decoder.has(Modifier::noinc)));
  } else if (decoder.has(Modifier::arrive) || decoder.has(Modifier::arrive_drop)) {
    decode_mbarrier_arrive(decoder);
  } else if (decoder.has(Modifier::test_wait) || decoder.has(Modifier::try_wait)) {
    decode_mbarrier_test(decoder);
  } else if (decoder.has(Modifier::pending_count)) {
    const auto count = decoder.destination(0, Type::u32);
    decoder.emit(semantics::mbarrier_pending_count(count, decoder.source(1, Type::b64)));
  } else if (!decoder.has(Modifier::inval)) {
    throw unknown_form();
  }
}

}  // namespace twinptx::emulator
