// S2R and CS2R.

#include "emulator/core/worker.h"
#include "emulator/sass/instructions/families.h"

namespace twinptx::emulator::machine_code {
namespace {

using WarpValue = std::uint64_t (*)(Warp& warp);
using LaneValue = Word (*)(unsigned lane);

template <std::uint64_t value>
std::uint64_t fixed(Warp& /*warp*/) {
  return value;
}

template <std::size_t axis>
std::uint64_t block_index(Warp& warp) {
  return warp.block->index[axis];
}

std::uint64_t clock_high(Warp& warp) { return read_device_clock(warp) >> 32; }

constexpr std::pair<std::string_view, WarpValue> warp_values[] = {
    {"SR_CTAID.X", block_index<0>},
    {"SR_CTAID.Y", block_index<1>},
    {"SR_CTAID.Z", block_index<2>},
    {"SR_CgaCtaId", [](Warp& warp) -> std::uint64_t { return warp.block->rank; }},
    {"SR_CgaSize", [](Warp& warp) { return volume(cluster_size(*warp.grid)) - 1; }},
    {"SR_CLOCKLO", read_device_clock},
    {"SR_CLOCKHI", clock_high},
    {"SR_GLOBALTIMERLO", read_device_clock},
    {"SR_GLOBALTIMERHI", clock_high},
    {"SR_LMEMHIOFF", fixed<0>},  // the lowest address of the stack
    {"SR_SWINHI", fixed<(shared_window >> 32)>},
    {"SR_VIRTCFG", fixed<(64 << 8)>},
    {"SR_VIRTID", [](Warp& warp) -> std::uint64_t { return warp.index << 8; }},
    {"SR_VIRTUALSMID",
     [](Warp& warp) -> std::uint64_t {
       return warp.block->number % std::max(warp.grid->settings.multiprocessors, 1U);
     }},
};

constexpr std::pair<std::string_view, LaneValue> lane_values[] = {
    {"SR_LANEID", [](unsigned lane) { return lane; }},
    {"SR_EQMASK", lane_bit},
    {"SR_LTMASK", [](unsigned lane) { return ~(all_lanes << lane); }},
    {"SR_LEMASK", [](unsigned lane) { return ~(all_lanes << lane << 1); }},
    {"SR_GEMASK", [](unsigned lane) { return all_lanes << lane; }},
    {"SR_GTMASK", [](unsigned lane) { return all_lanes << lane << 1; }},
};

Action read_thread_index(Slot slot, std::size_t axis) {
  return [=](Warp& warp, Word* frame, Mask mask) {
    const auto* indices = &warp.worker->thread_indices[axis][std::size_t{warp.index} * warp_size];
    write_row<Word>(frame, slot, mask, [indices](std::size_t lane) { return indices[lane]; });
  };
}

Action read_special(const Decoder& decoder, std::string_view name, Slot slot, unsigned rows) {
  for (const auto& [known, value] : warp_values) {
    if (known == name) {
      return [slot, rows, read = value](Warp& warp, Word* frame, Mask mask) {
        const auto bits = read(warp);
        for (unsigned row = 0; row < rows; ++row) {
          fill_row(frame, slot + row * next_row, mask, bits >> 32 * row, false);
        }
      };
    }
  }
  for (const auto& [known, value] : lane_values) {
    if (known == name && rows == 1) {
      return [slot, read = value](Warp&, Word* frame, Mask mask) {
        write_row<Word>(frame, slot, mask, read);
      };
    }
  }
  if (is_one_of(name, {"SR_TID.X", "SR_TID.Y", "SR_TID.Z"}) && rows == 1) {
    return read_thread_index(slot, static_cast<std::size_t>(name.back() - 'X'));
  }
  if (name == "SR_SMEMSZ" && rows == 1) {
    return [slot, reserved = decoder.banks().reserved_shared_bytes()](Warp& warp, Word* frame,
                                                                      Mask mask) {
      const auto& grid = *warp.grid;
      fill_row(frame, slot, mask,
               reserved + grid.kernel.info.shared_bytes + grid.launch.dynamic_shared_bytes, false);
    };
  }
  throw Error("the register {} is not known", name);
}

void decode_special_rows(Decoder& decoder, unsigned rows) {
  const auto result = decoder.result(rows);
  const auto name = decoder.next().text;
  // The performance counters stand still, with no profiler to set them going.
  if (name == "SRZ" || (name.starts_with("SR_PM") && parse_integer<unsigned>(name.substr(5)))) {
    decoder.emit_copy(result, decoder.frame().zeros(), rows);
  } else {
    decoder.emit(read_special(decoder, name, result, rows));
  }
}

}  // namespace

void decode_special(Decoder& decoder) { decode_special_rows(decoder, 1); }

void decode_wide_special(Decoder& decoder) {
  decode_special_rows(decoder, decoder.take("32") ? 1 : 2);
}

}  // namespace twinptx::emulator::machine_code
