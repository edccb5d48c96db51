// cp.async (PTX ISA 9.7.9.25).
#include "emulator/core/access.h"
#include "emulator/core/async_copies.h"
#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

struct CopyInstruction {
  AddressOperand to;
  AddressOperand from;
  const Site* store = nullptr;
  const Site* load = nullptr;
  const Site* load_byte = nullptr;
  Slot size = 0;    // the bytes to read; the rest become zeros
  Slot ignore = 0;  // a predicate: read none
};

void start_copy(const CopyInstruction& instruction, Warp& warp, const Word* frame, Mask mask) {
  auto& copy = warp.copies.emplace_back(AsyncCopy{instruction.store, mask});
  const auto source = [&](unsigned lane) {
    return address_of_lane(warp, frame, instruction.from, lane);
  };
  Mask whole = 0;
  for_each_lane(mask, [&](unsigned lane) {
    copy.targets[lane] = address_of_lane(warp, frame, instruction.to, lane);
    const bool ignored = (frame[instruction.ignore] & lane_bit(lane)) != 0;
    const auto size = ignored ? 0 : read_lane<Word>(frame, instruction.size, lane);
    whole |= size >= copy.site->bytes ? lane_bit(lane) : 0;
    if (size != 0 && source(lane) % copy.site->bytes != 0) {
      stop_at_bad_access(warp, *instruction.load, lane, source(lane));
    }
    for (unsigned at = 0; size < copy.site->bytes && at < size; ++at) {
      copy.data[lane][at] = read_byte(warp, *instruction.load_byte, lane, source(lane) + at);
    }
  });
  LaneBytes(&copy.data, sizeof copy.data[0], *instruction.load).move(warp, whole, {whole, source});
  start_async_copy(warp, copy);
}

void decode_copy_start(Decoder& decoder) {
  const auto bytes = static_cast<std::size_t>(decoder.term(2).value);
  if (!decoder.term(2).is_constant() || bytes > AsyncCopy::most_bytes) {
    throw unknown_form();
  }
  auto& store = access_site(decoder, Direction::write, bytes);
  store.reach = Reach::shared;
  CopyInstruction copy{decoder.pointer(0, shared_window),
                       decoder.pointer(1, 0),
                       &store,
                       &access_site(decoder, Direction::read, bytes),
                       &access_site(decoder, Direction::read, 1),
                       decoder.constant(bytes, ".u32"),
                       decoder.constant(0, ".pred")};
  if (decoder.instruction().operands.size() > (decoder.has(".L2::cache_hint") ? 4 : 3)) {
    const auto& term = decoder.term(3);
    if (term.kind == ptx::Term::Kind::reg &&
        decoder.function().registers[term.index].type == ptx::Type::pred) {
      copy.ignore = decoder.source(term, ".pred");
    } else {
      copy.size = decoder.source(term, ".u32");
    }
  }
  decoder.emit([copy](Warp& warp, Word* frame, Mask mask) { start_copy(copy, warp, frame, mask); });
}

}  // namespace

void decode_async_copy(Decoder& decoder) {
  if (decoder.has(".bulk")) {
    throw Error("bulk and tensor copies (TMA) are not emulated");
  }
  if (decoder.has(".commit_group")) {
    decoder.emit([](Warp& warp, Word*, Mask mask) { commit_async_copies(warp, mask); });
  } else if (decoder.has(".wait_group") || decoder.has(".wait_all") || decoder.has(".mbarrier")) {
    decoder.emit([allowed = decoder.has(".wait_group") ? decoder.term(0).value : -1](
                     Warp& warp, Word*, Mask mask) { wait_for_async_copies(warp, mask, allowed); });
    if (decoder.has(".mbarrier")) {
      decode_mbarrier(decoder);
    }
  } else {
    decode_copy_start(decoder);
  }
}

}  // namespace twinptx::emulator
