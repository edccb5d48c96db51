// mov with its packing forms, selp and slct (PTX ISA 9.7.6 and 9.7.9).
#include "emulator/ptx/operations/binding.h"
#include "emulator/semantics/float_bits.h"
#include "ptx/instruction.h"

namespace twinptx::emulator::semantics {
namespace {
namespace movement {

struct Shift {
  U32 bits = 0;
};

template <class Whole, class Part>
Part part_of(Whole whole, const Shift& shift) {
  return static_cast<Part>(whole >> shift.bits);
}

// A shift by 0. GCC 12 turns a plain copy into 16-byte moves, which stall the next 32-byte load.
template <class T>
Run copy() {
  return vectorised<part_of<T, T>>();
}

template <class T>
T selp(T a, T b, bool c) {
  return c ? a : b;
}
template <class T, class Sign, bool ftz>
T slct(T a, T b, Sign c) {
  return flushed<ftz>(c) >= 0 ? a : b;
}

template <class Whole, class Part>
Whole pack_two(Part a, Part b) {
  return static_cast<Whole>(a | Cell<Whole>{b} << width_of<Part>);
}

template <class Whole, class Part>
Whole pack_four(Part a, Part b, Part c, Part d) {
  return pack_two<Whole>(a, b) | pack_two<Whole>(c, d) << 2 * width_of<Part>;
}

// Slot 0 is the whole, here and below.
template <class Whole, class Part>
void run_unpack(const Operation& operation, Word* frame, Mask mask) {
  const Run run = vectorised<part_of<Whole, Part>>();
  for (U32 at = 0; at < sizeof(Whole) / sizeof(Part); ++at) {
    run({.slots = {operation.slots[1 + at], operation.slots[0]},
         .detail = to_detail(Shift{at * width_of<Part>})},
        frame, mask);
  }
}

constexpr Slot upper_row = 2 * warp_size;

// A 128-bit register is two 64-bit rows. `detail` is the run for one of them.
template <std::size_t parts_per_row, bool unpack>
void run_on_both_rows(const Operation& operation, Word* frame, Mask mask) {
  for (Slot row = 0; row < 2; ++row) {
    Operation half{.slots = {operation.slots[0] + row * upper_row,
                             operation.slots[1 + row * parts_per_row],
                             operation.slots[2 + row * parts_per_row]}};
    if (parts_per_row == 1 && unpack) {
      std::swap(half.slots[0], half.slots[1]);
    }
    from_detail<Run>(operation.detail)(half, frame, mask);
  }
}

void run_copy_128(const Operation& operation, Word* frame, Mask mask) {
  for (const Slot row : {Slot{0}, upper_row}) {
    copy<U64>()({.slots = {operation.slots[0] + row, operation.slots[1] + row}}, frame, mask);
  }
}

struct Packing {
  std::string_view whole;
  std::size_t parts;
  std::string_view part;
  Operation pack;
  Operation unpack;
};

std::array<Packing, 7> packings() {
  const Run copy_row = copy<U64>();
  const Run pack_row = vectorised<pack_two<U64, U32>>();
  const Run unpack_row = run_unpack<U64, U32>;
  return {{
      {".b16", 2, ".b8", {lane_by_lane<pack_two<U16, U8>>}, {run_unpack<U16, U8>}},
      {".b32", 2, ".b16", {vectorised<pack_two<U32, U16>>()}, {run_unpack<U32, U16>}},
      {".b32", 4, ".b8", {lane_by_lane<pack_four<U32, U8>>}, {run_unpack<U32, U8>}},
      {".b64", 2, ".b32", {pack_row}, {unpack_row}},
      {".b64", 4, ".b16", {lane_by_lane<pack_four<U64, U16>>}, {run_unpack<U64, U16>}},
      {".b128",
       2,
       ".b64",
       {.run = run_on_both_rows<1, false>, .detail = to_detail(copy_row)},
       {.run = run_on_both_rows<1, true>, .detail = to_detail(copy_row)}},
      {".b128",
       4,
       ".b32",
       {.run = run_on_both_rows<2, false>, .detail = to_detail(pack_row)},
       {.run = run_on_both_rows<2, true>, .detail = to_detail(unpack_row)}},
  }};
}

template <class T>
void add_moves(Table& table, std::string_view types) {
  table.add("mov", types, copy<T>(), carriers_of<T (*)(T)>);
  table.hot<selp<T>>("selp", types);
}

// Floats move as their bits; only their constants are read differently.
template <class T>
void add_float_moves(Table& table, std::string_view type) {
  table.add("mov", type, copy<Cell<T>>(), carriers_of<T (*)(T)>);
  table.add("selp", type, vectorised<selp<Cell<T>>>(), carriers_of<T (*)(T, T, bool)>);
}

template <class T>
Run slct_by(const Type& sign, bool ftz) {
  if (!sign.is_float()) {
    return lane_by_lane<slct<T, S32, false>>;
  }
  return ftz ? lane_by_lane<slct<T, float, true>> : lane_by_lane<slct<T, float, false>>;
}

}  // namespace movement
}  // namespace

void add_move_rows(Table& table) {
  using namespace movement;
  add_moves<U16>(table, ".b16 .u16 .s16");
  add_moves<U32>(table, ".b32 .u32 .s32");
  add_moves<U64>(table, ".b64 .u64 .s64");
  add_float_moves<float>(table, ".f32");
  add_float_moves<double>(table, ".f64");
  static constexpr std::string_view widest[] = {".b128", ".b128"};
  table.add("mov", ".b128", run_copy_128, widest);
}

Bound bind_packing(Binding& binding) {
  const auto& [instruction, operands, opcode] = binding;
  if (instruction.operands.size() != 2 || opcode.types.size() != 1 || !opcode.modifiers.empty()) {
    return std::nullopt;
  }
  const bool unpack = instruction.operands[0].form == ptx::Operand::Form::vector;
  const auto* whole = ptx::single_term(instruction, unpack ? 1 : 0);
  const auto& parts = instruction.operands[unpack ? 0 : 1].terms;
  for (const auto& row : movement::packings()) {
    if (whole != nullptr && find_type(row.whole)->bits == opcode.types[0].bits &&
        row.parts == parts.size()) {
      auto operation = unpack ? row.unpack : row.pack;
      operation.slots[0] =
          unpack ? operands.source(*whole, row.whole) : operands.destination(*whole, row.whole);
      for (std::size_t at = 1; const auto& part : parts) {
        operation.slots[at++] =
            unpack ? operands.destination(part, row.part) : operands.source(part, row.part);
      }
      return operation;
    }
  }
  return std::nullopt;
}

Bound bind_slct(Binding& binding) {
  const auto& types = binding.opcode.types;
  if (types.size() != 2 || types[0].bits > 64 || types[0].bits < 16 || types[1].bits != 32) {
    return std::nullopt;
  }
  const bool ftz = binding.opcode.take(".ftz");
  const auto value = types[0].carrier();
  return binding.bind(types[0].bits == 64 ? movement::slct_by<U64>(types[1], ftz)
                                          : movement::slct_by<U32>(types[1], ftz),
                      std::array{value, value, value, types[1].carrier()});
}

}  // namespace twinptx::emulator::semantics
