// cp.async.bulk and its kin, st.async, red.async and tensormap (PTX ISA 9.7.9).
#include "emulator/core/access.h"
#include "emulator/core/bulk_copies.h"
#include "emulator/core/collectives.h"
#include "emulator/ptx/decoder.h"
#include "emulator/semantics/memory/tensor_copy.h"

namespace twinptx::emulator {
namespace {

using semantics::Reduction;

constexpr std::pair<Modifier, Reduction> reduction_modifiers[] = {
    {Modifier::add, Reduction::add},       {Modifier::min, Reduction::min},
    {Modifier::max, Reduction::max},       {Modifier::inc, Reduction::inc},
    {Modifier::dec, Reduction::dec},       {Modifier::bit_and, Reduction::bit_and},
    {Modifier::bit_or, Reduction::bit_or}, {Modifier::bit_xor, Reduction::bit_xor}};

constexpr std::pair<Type, TensorType> reduced_types[] = {
    {Type::b32, TensorType::u32},  {Type::u32, TensorType::u32}, {Type::s32, TensorType::s32},
    {Type::b64, TensorType::u64},  {Type::u64, TensorType::u64}, {Type::s64, TensorType::s64},
    {Type::f16, TensorType::f16},  {Type::f32, TensorType::f32}, {Type::f64, TensorType::f64},
    {Type::bf16, TensorType::bf16}};

constexpr std::pair<Modifier, TensorMapField> map_fields[] = {
    {Modifier::global_address, TensorMapField::address},
    {Modifier::rank, TensorMapField::rank},
    {Modifier::box_dim, TensorMapField::box},
    {Modifier::global_dim, TensorMapField::size},
    {Modifier::global_stride, TensorMapField::stride},
    {Modifier::element_stride, TensorMapField::element_stride},
    {Modifier::elemtype, TensorMapField::type},
    {Modifier::interleave_layout, TensorMapField::interleave},
    {Modifier::swizzle_mode, TensorMapField::swizzle},
    {Modifier::fill_mode, TensorMapField::fill}};

// That of the first row whose modifier or type the instruction has.
template <class Key, class Value, std::size_t count>
std::optional<Value> value_for(const Decoder& decoder, const std::pair<Key, Value> (&rows)[count]) {
  for (const auto& [key, value] : rows) {
    if (decoder.instruction().has(key)) {
      return value;
    }
  }
  return std::nullopt;
}

Site& blank_site(Decoder& decoder, unsigned bytes) {
  auto& site = decoder.new_site();
  site.bytes = static_cast<std::uint8_t>(bytes);
  site.element_bytes = site.bytes;
  return site;
}

// The mbarrier is operand `barrier`, if the copy has one. A mask of ranks stands `gap` behind it.
semantics::CopyForm copy_form(Decoder& decoder, std::size_t barrier, std::size_t gap = 1) {
  semantics::CopyForm form{.reduction = value_for(decoder, reduction_modifiers)};
  const bool signals = decoder.has(Modifier::complete_tx_bytes);
  const bool is_store_of_values = decoder.instruction().opcode != Opcode::cp;
  if (!signals && (is_store_of_values || !decoder.has(Modifier::bulk_group))) {
    throw unknown_form();
  }
  if (signals) {
    form.barrier = decoder.pointer(barrier, window_of(decoder.instruction().space));
  }
  if (signals && decoder.has(Modifier::multicast)) {
    form.multicast = {decoder.source(barrier + gap, Type::b16), 0, 16};
  }
  const bool reads_global = signals && decoder.has(Modifier::global);
  form.sites = semantics::make_copy_sites(
      form, reads_global ? Reach::global : Reach::shared, signals ? Reach::shared : Reach::global,
      is_store_of_values ? Proxy::generic : Proxy::async,
      [&](unsigned bytes) -> Site& { return blank_site(decoder, bytes); });
  return form;
}

void decode_linear_copy(Decoder& decoder) {
  semantics::LinearCopy copy{.form = copy_form(decoder, 3),
                             .to = decoder.pointer(0),
                             .size = {decoder.source(2, Type::u32), 0, 32},
                             .type = value_for(decoder, reduced_types).value_or(TensorType::u8)};
  const bool reads_global = copy.form.barrier && decoder.has(Modifier::global);
  copy.from = decoder.pointer(1, reads_global ? 0 : shared_window);
  decoder.emit(semantics::linear_copy_action(copy));
}

void decode_tensor_copy(Decoder& decoder) {
  const bool has_offsets = decoder.has(Modifier::im2col);
  semantics::TensorCopy copy{.form = copy_form(decoder, 2, has_offsets ? 2 : 1),
                             .map_site = &semantics::make_map_site(blank_site(decoder, 16)),
                             .is_im2col = has_offsets || decoder.has(Modifier::im2col_no_offs)};
  const std::size_t tensor = copy.form.barrier ? 1 : 0;
  copy.tile = decoder.pointer(1 - tensor, shared_window);
  copy.map = decoder.first_pointer(tensor, 0);
  for (const auto& term : std::span(decoder.operand(tensor).terms).subspan(1)) {
    copy.coordinates.push_back(decoder.source(term, Type::s32));
  }
  if (has_offsets) {
    for (const auto& term : decoder.operand(3).terms) {
      copy.offsets.push_back({decoder.source(term, Type::b16), 0, 16});
    }
  }
  if (copy.coordinates.size() > most_tensor_dimensions ||
      (has_offsets && copy.offsets.size() + 2 != copy.coordinates.size())) {
    throw unknown_form();
  }
  decoder.emit(semantics::tensor_copy_action(std::move(copy)));
}

// Moves a whole map, in one lane.
void move_map(Warp& warp, unsigned lane, const Site& site, Address address, TensorMapBits& bits,
              const TensorMapBits* unchanged = nullptr) {
  for (std::size_t word = 0; word < bits.size(); ++word) {
    if (unchanged == nullptr || (*unchanged)[word] != bits[word]) {
      const LaneAddresses place(lane_bit(lane),
                                [&](unsigned) { return address + word * sizeof(Word); });
      LaneBytes(&bits[word], 0, site).move(warp, lane_bit(lane), place);
    }
  }
}

const Site& map_word_site(Decoder& decoder, Direction direction) {
  auto& site = blank_site(decoder, sizeof(Word));
  site.reads = direction == Direction::read;
  site.writes = !site.reads;
  site.stored.fill(StoredAs::untyped);
  return site;
}

// The warp copies it as one, so all its lanes know of each other's changes, and of the copy.
void decode_map_copy(Decoder& decoder) {
  const auto to = decoder.pointer(0, 0);
  const auto from = decoder.pointer(1, shared_window);
  const auto& read = map_word_site(decoder, Direction::read);
  const auto& write = map_word_site(decoder, Direction::write);
  auto& fence = decoder.new_site();
  fence.scope = scope_of(decoder.instruction());
  fence.releases = true;
  decoder.emit_for_whole_warp(
      [to, from, &read, &write, &fence](Warp& warp, Word* frame, Mask mask) {
        const auto lane = first_lane(mask);
        TensorMapBits bits{};
        synchronize_lanes(warp, mask);
        move_map(warp, lane, read, address_of_lane(warp, frame, from, lane), bits);
        move_map(warp, lane, write, address_of_lane(warp, frame, to, lane), bits);
        synchronize_lanes(warp, mask);
        run_fence(warp, mask, fence);
      });
}

void decode_map_change(Decoder& decoder) {
  const auto field = value_for(decoder, map_fields);
  const auto last = decoder.instruction().operands.size() - 1;
  const auto dimension = static_cast<std::uint64_t>(last == 2 ? decoder.term(1).value : 0);
  const unsigned dimensions = most_tensor_dimensions - (field == TensorMapField::stride ? 1 : 0);
  if (!field || dimension >= dimensions) {
    throw unknown_form();
  }
  const auto map = decoder.pointer(0);
  const bool wide = decoder.type() == Type::b64;
  const auto value = decoder.source(last, wide ? Type::b64 : Type::b32);
  const auto& read = map_word_site(decoder, Direction::read);
  const auto& write = map_word_site(decoder, Direction::write);
  decoder.emit([=, &read, &write](Warp& warp, Word* frame, Mask mask) {
    for_each_lane(mask, [&](unsigned lane) {
      const auto address = address_of_lane(warp, frame, map, lane);
      TensorMapBits before{};
      move_map(warp, lane, read, address, before);
      auto bits = before;
      replace_field(bits, *field, static_cast<unsigned>(dimension),
                    wide ? read_lane<std::uint64_t>(frame, value, lane) : frame[value + lane]);
      move_map(warp, lane, write, address, bits, &before);
    });
  });
}

}  // namespace

void decode_bulk_copy(Decoder& decoder) {
  if (decoder.has(Modifier::commit_group)) {
    decoder.emit([](Warp& warp, Word*, Mask mask) { commit_bulk_copies(warp, mask); });
  } else if (decoder.has(Modifier::wait_group)) {
    const auto pending = static_cast<std::uint32_t>(decoder.term(0).value);
    decoder.emit([pending, only_reads = decoder.has(Modifier::read)](Warp& warp, Word*, Mask mask) {
      wait_for_bulk_copies(warp, mask, pending, only_reads);
    });
  } else if (decoder.has(Modifier::prefetch)) {
    return;  // there are no caches
  } else if (decoder.has(Modifier::tensor)) {
    decode_tensor_copy(decoder);
  } else {
    decode_linear_copy(decoder);
  }
}

void decode_async_store(Decoder& decoder) {
  const auto type = decoder.type();
  const auto each = static_cast<unsigned>(type_bytes(type));
  std::vector<Slot> values;
  for (const auto& term : decoder.operand(1).terms) {
    values.push_back(decoder.source(term, type));
  }
  const auto bytes = static_cast<unsigned>(values.size()) * each;
  if ((each != 4 && each != 8) || !std::has_single_bit(bytes) || bytes > widest_piece_bytes) {
    throw unknown_form();
  }
  const auto get_value = [values, each](const Word* frame, unsigned lane, std::byte* to) {
    const auto words_before = std::size_t{lane} * each / sizeof(Word);
    for (const auto slot : values) {
      std::memcpy(std::exchange(to, to + each), frame + slot + words_before, each);
    }
  };
  decoder.emit(
      semantics::async_store_action({copy_form(decoder, 2), decoder.pointer(0), get_value, bytes,
                                     value_for(decoder, reduced_types).value_or(TensorType::u8)}));
}

void decode_tensor_map(Decoder& decoder) {
  if (decoder.has(Modifier::cp_fenceproxy)) {
    decode_map_copy(decoder);
  } else {
    decode_map_change(decoder);
  }
}

}  // namespace twinptx::emulator
