// cp.async (PTX ISA 9.7.9.25). The bytes are read at once and arrive as late as PTX allows, so a
// missing wait shows.
#include "emulator/checks/races/race_check.h"
#include "emulator/core/access.h"
#include "emulator/core/faults.h"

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

LaneAddresses targets_of(const AsyncCopy& copy) {
  return {copy.lanes, [&](unsigned lane) { return copy.targets[lane]; }};
}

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
  // The write may as well happen now, so it must not race with what came before.
  const LaneBytes values(&copy.data, sizeof copy.data[0], *copy.site);
  targets_of(copy).for_each_access(warp, *copy.site, mask, [&](const WarpAccess& access) {
    if (access.buffer != nullptr && warp.grid->machine.settings.check_races) {
      check_races(warp, access, *copy.site, &values);
    }
  });
}

// Completes all of a lane's batches but the latest `allowed`. With -1, the open one too.
void complete_copies(Warp& warp, Mask lanes, std::int64_t allowed) {
  for (auto& copy : warp.copies) {
    Mask due = 0;
    for_each_lane(lanes & copy.lanes, [&](unsigned lane) {
      due |= std::cmp_greater(copy.commits[lane], allowed) ? lane_bit(lane) : 0;
    });
    LaneBytes(&copy.data, sizeof copy.data[0], *copy.site).move(warp, due, targets_of(copy));
    copy.lanes &= ~due;
  }
  std::erase_if(warp.copies, [](const AsyncCopy& copy) { return copy.lanes == 0; });
}

void decode_copy_start(Decoder& decoder) {
  const auto bytes = static_cast<std::size_t>(decoder.term(2).value);
  if (!decoder.term(2).is_constant() || bytes > sizeof(AsyncCopy::data) / warp_size) {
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

void finish_async_copies(Warp& warp, Mask lanes) { complete_copies(warp, lanes, -1); }

void decode_async_copy(Decoder& decoder) {
  if (decoder.has(".bulk")) {
    throw Error("bulk and tensor copies (TMA) are not emulated");
  }
  if (decoder.has(".commit_group")) {
    decoder.emit([](Warp& warp, Word*, Mask mask) {
      for (auto& copy : warp.copies) {
        for_each_lane(mask, [&](unsigned lane) { ++copy.commits[lane]; });
      }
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
