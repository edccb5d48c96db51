// Slots and latencies are those that benchmarks/cost/rates.cu measures on an H200, where it has a
// kernel for the instruction or its like. They define counts, and so hold for every architecture.
#include "emulator/sass/timing.h"

#include "sass/operation.h"
#include "support/text.h"

namespace twinptx::emulator::machine_code {
namespace {

struct TimingRow {
  std::string_view spellings;  // each is an opcode, with or without its first modifiers
  std::int64_t Counts::* pipe = nullptr;
  std::uint16_t slots = 1;
  std::uint16_t latency_cycles = 4;
  InstructionKind kind = InstructionKind::plain;
};

// The first row that fits counts. Any other instruction takes only its issue slot.
constexpr TimingRow timing_rows[] = {
    {"FADD FFMA FMUL FADD2 FFMA2 FMUL2 HADD2 HFMA2 HMUL2", &Counts::fp32_slots},
    {"IMAD.WIDE IMAD.HI", &Counts::multiplier_slots, 2, 6},
    {"IMAD IDP VIADD", &Counts::multiplier_slots},
    {"IADD IADD3 IABS IMNMX ISETP LEA LOP3 PLOP3 SHF PRMT SEL MOV SGXT BMSK P2R R2P VIMNMX VIMNMX3 "
     "VIADDMNMX VABSDIFF VABSDIFF4 FMNMX FMNMX3 FSEL FSET FSETP HMNMX2 HSET2 HSETP2 F2FP F2IP I2FP "
     "I2I I2IP VOTE CS2R",
     &Counts::logic_slots},
    {"DADD DFMA DMUL DSETP", &Counts::fp64_slots, 1, 8},
    {"MUFU F2F F2I I2F FRND FCHK POPC FLO BREV", &Counts::special_slots, 1, 17},
    {"HMMA.1688.F32.TF32 HMMA.16816 HMMA.SP.16832 HMMA.SP.16816.F32.TF32 IMMA.16832 IMMA.SP.16864 "
     "QMMA DMMA",
     &Counts::tensor_slots, 4, 32},
    {"HMMA IMMA BMMA", &Counts::tensor_slots, 2, 24},
    {"SHFL MOVM", &Counts::cache_wavefronts, 1, 25},
    {"REDUX MATCH", &Counts::cache_wavefronts, 2, 25},
    {"S2R S2UR", nullptr, 0, 25},
    {"RET", &Counts::calls},
    {"BAR", &Counts::barriers},
    {"MEMBAR.SC.SYS MEMBAR.ALL.SYS", &Counts::system_fences, 1, 995, InstructionKind::fence},
    {"MEMBAR.SC.GPU MEMBAR.ALL.GPU", &Counts::device_fences, 1, 400, InstructionKind::fence},
    {"MEMBAR", &Counts::block_fences},
    {"BRA BRX BRXU EXIT", nullptr, 0, 0, InstructionKind::branch},
    {"LDC", nullptr, 0, 25, InstructionKind::constant_load},
    {"LD LDG LDL LDS", nullptr, 0, 0, InstructionKind::load},
    {"ST STG STL STS", nullptr, 0, 0, InstructionKind::store},
    {"TEX TLD TLD4 TXD SULD SUST SURED", nullptr, 0, 0, InstructionKind::texture},
    {"LDSM STSM", nullptr, 0, 0, InstructionKind::matrix_move},
    {"LDGSTS.E.BYPASS", nullptr, 0, 0, InstructionKind::bypassing_copy},
    {"LDGSTS", nullptr, 0, 0, InstructionKind::async_copy},
    {"ATOMS.POPC", nullptr, 0, 0, InstructionKind::count_of_lanes},
    {"ATOMS.CAST.SPIN ATOM.E.CAST.SPIN", nullptr, 0, 0, InstructionKind::spinning_swap},
    {"ATOMS.CAS ATOMS.CAST ATOM.E.CAS ATOM.E.CAST ATOMG.E.CAS", nullptr, 0, 0,
     InstructionKind::swap},
    {"ATOM ATOMG ATOMS RED REDG", nullptr, 0, 0, InstructionKind::integer_atomic},
};

// Asynchronous copies write this one, and the wait for all of them reads it.
constexpr MachineRegister copies_in_flight = machine_registers - 1;

TimingRow timing_row_of(std::string_view spelling) {
  for (const auto& row : timing_rows) {
    for (auto rest = row.spellings; !rest.empty(); rest = after(rest, " ")) {
      const auto start = before(rest, " ");
      if (spelling.starts_with(start) &&
          (spelling.size() == start.size() || spelling[start.size()] == '.')) {
        return row;
      }
    }
  }
  return {};
}

void add_registers(const sass::Operand& operand, std::vector<MachineRegister>& registers) {
  constexpr int starts[] = {0, 256, 512, 528};  // by RegisterFile
  for (const auto& mention : operand.mentions) {
    if (!mention.reg || mention.reg->number < 0 || mention.reg->file == RegisterFile::barrier) {
      continue;
    }
    int count = mention.is_pair ? 2 : operand.register_count;
    if (mention.reg->is_predicate()) {
      count = 1;
    }
    const int first = starts[static_cast<int>(mention.reg->file)] + mention.reg->number;
    for (int number = first; number < std::min<int>(first + count, copies_in_flight); ++number) {
      registers.push_back(static_cast<MachineRegister>(number));
    }
  }
}

bool waits_for_all_copies(const sass::Instruction& instruction) {
  return instruction.opcode == sass::Opcode::depbar && instruction.operands.size() > 1 &&
         instruction.operands[1].integer == 0;
}

// Its slots follow from the H200's published rate. It reads 32 bytes of each row of A and each
// column of B, or 64 of a column if it is sparse, and no layout has a bank conflict.
void describe_warpgroup_product(const sass::Instruction& instruction, MachineInstruction& timing) {
  constexpr int lines_of_wavefront = 4;
  const auto shape = sass::spelled_shape(instruction);
  const auto& operands = instruction.operands;
  const int a_lines = operands.size() > 1 && operands[1].has_brackets() ? shape.m : 0;
  const int b_lines = contains(instruction.spelling, ".SP.") ? 2 * shape.n : shape.n;
  timing.pipe = &Counts::tensor_slots;
  timing.slots = static_cast<std::uint16_t>(shape.n / 8);
  timing.latency_cycles = static_cast<std::uint16_t>(shape.n / 2);
  timing.warpgroup_wavefronts =
      static_cast<std::uint16_t>((a_lines + b_lines) / lines_of_wavefront);
}

}  // namespace

MachineInstruction describe_timing(const sass::Instruction& instruction) {
  const auto row = timing_row_of(instruction.spelling);
  MachineInstruction timing{.opcode = instruction.spelling,
                            .kind = row.kind,
                            .pipe = row.pipe,
                            .slots = row.slots,
                            .latency_cycles = row.latency_cycles};
  if (row.kind == InstructionKind::integer_atomic &&
      (contains(instruction.spelling, ".F") || contains(instruction.spelling, ".BF16"))) {
    timing.kind = InstructionKind::float_atomic;
  }
  if (sass::is_warpgroup_product(instruction)) {
    describe_warpgroup_product(instruction, timing);
  }
  const bool is_branch = row.kind == InstructionKind::branch;
  for (const auto& operand : instruction.operands) {
    add_registers(operand, operand.is_written ? timing.writes : timing.reads);
    if (is_branch || operand.has_brackets()) {
      add_registers(operand, timing.steering);
    } else if (!operand.is_written) {
      add_registers(operand, timing.values);
    }
  }
  if (instruction.guard) {
    add_registers(*instruction.guard, timing.reads);
  }
  if (instruction.guard && is_branch) {
    add_registers(*instruction.guard, timing.steering);
  }
  if (instruction.opcode == sass::Opcode::ldgsts) {
    timing.writes = {copies_in_flight};
  } else if (waits_for_all_copies(instruction)) {
    timing.reads.push_back(copies_in_flight);
  }
  return timing;
}

}  // namespace twinptx::emulator::machine_code
