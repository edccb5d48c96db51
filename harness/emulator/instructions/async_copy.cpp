// cp.async (PTX ISA 9.7.9.25). The bytes are read at once and arrive as late as PTX allows, so a
// missing wait shows.
#include "emulator/access.h"
#include "emulator/races/race_check.h"

namespace twinptx::emulator {
namespace {

struct CopyInstruction {
  Pointer to;
  Pointer from;
  const Site* store = nullptr;
  const Site* load = nullptr;
  const Site* load_byte = nullptr;
  Slot size = 0;    // the bytes to read; the rest become zeros
  Slot ignore = 0;  // a predicate: read none
};

AsyncCopies& copies_of(Warp& warp, unsigned lane) {
  warp.copies.resize(warp_size);
  return warp.copies[lane];
}

void start_copy(const CopyInstruction& instruction, Warp& warp, const Word* frame, unsigned lane) {
  auto& copies = copies_of(warp, lane);
  AsyncCopy copy{instruction.store, address_of_lane(warp, frame, instruction.to, lane),
                 copies.batches};
  const auto from = address_of_lane(warp, frame, instruction.from, lane);
  const bool ignored = (frame[instruction.ignore] & lane_bit(lane)) != 0;
  const auto size = ignored ? 0 : read_lane<Word>(frame, instruction.size, lane);
  if (size >= copy.site->bytes) {
    std::memcpy(copy.data.data(), read_bytes(warp, *instruction.load, lane, from),
                copy.site->bytes);
  } else {
    for (unsigned at = 0; at < size; ++at) {
      copy.data[at] = *read_bytes(warp, *instruction.load_byte, lane, from + at);
    }
  }
  // The write may as well happen now, so it must not race with what came before.
  Span span;
  locate(span, warp, nullptr, {.offset = copy.to}, *copy.site, lane_bit(lane));
  if (span.buffer != nullptr && warp.grid->machine.settings.check_races) {
    const GivenBytes values(copy.data.data(), copy.site->bytes);
    check_races(warp, span, *copy.site, &values);
  }
  copies.pending.push_back(copy);
}

// Completes all batches but the latest `allowed`. With -1, the one that is still open too.
void complete_copies(Warp& warp, Mask lanes, std::int64_t allowed) {
  for_each_lane(lanes, [&](unsigned lane) {
    auto& [pending, batches] = copies_of(warp, lane);
    auto copy = pending.begin();
    for (; copy != pending.end() && copy->batch + allowed < batches; ++copy) {
      write_bytes(warp, *copy->site, lane, copy->to, copy->data.data());
    }
    pending.erase(pending.begin(), copy);
  });
}

void decode_copy_start(Decoder& decoder) {
  const auto bytes = static_cast<std::size_t>(decoder.term(2).value);
  if (!decoder.term(2).is_constant() || bytes > sizeof(AsyncCopy::data)) {
    throw unknown_form();
  }
  CopyInstruction copy{decoder.pointer(0, shared_window),
                       decoder.pointer(1, 0),
                       &access_site(decoder, Direction::write, bytes),
                       &access_site(decoder, Direction::read, bytes),
                       &access_site(decoder, Direction::read, 1),
                       decoder.constant(bytes, ".u32"),
                       decoder.constant(0, ".pred")};
  if (decoder.instruction().operands.size() > (decoder.has(".L2::cache_hint") ? 4 : 3)) {
    const auto& term = decoder.term(3);
    if (term.kind == ptx::Term::Kind::reg &&
        decoder.function().registers[term.index].type == ".pred") {
      copy.ignore = decoder.source(term, ".pred");
    } else {
      copy.size = decoder.source(term, ".u32");
    }
  }
  decoder.emit([copy](Warp& warp, Word* frame, Mask mask) {
    for_each_lane(mask, [&](unsigned lane) { start_copy(copy, warp, frame, lane); });
  });
}

}  // namespace

void finish_async_copies(Warp& warp, Mask lanes) { complete_copies(warp, lanes, -1); }

void decode_async_copy(Decoder& decoder) {
  if (decoder.has(".bulk")) {
    throw Error("bulk and tensor copies (TMA) are not emulated");
  }
  if (decoder.has(".commit_group")) {
    decoder.emit([](Warp& warp, Word*, Mask mask) {
      for_each_lane(mask, [&](unsigned lane) { ++copies_of(warp, lane).batches; });
    });
  } else if (decoder.has(".wait_group") || decoder.has(".wait_all") || decoder.has(".mbarrier")) {
    decoder.emit([allowed = decoder.has(".wait_group") ? decoder.term(0).value : -1](
                     Warp& warp, Word*, Mask mask) { complete_copies(warp, mask, allowed); });
    if (decoder.has(".mbarrier")) {
      decode_mbarrier(decoder);
    }
  } else {
    decode_copy_start(decoder);
  }
}

}  // namespace twinptx::emulator
