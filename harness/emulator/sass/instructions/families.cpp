// The opcodes that the emulator knows, and the decoder of each.

#include "emulator/sass/instructions/families.h"

namespace twinptx::emulator::machine_code {
namespace {

template <Address window, Reach reach>
void decode_load_from(Decoder& decoder) {
  decode_load(decoder, window, reach);
}

template <Address window, Reach reach>
void decode_store_to(Decoder& decoder) {
  decode_store(decoder, window, reach);
}

// These four have no effect here: accesses take effect at once and in order, there are no caches
// and no counters, and launches never overlap.
void decode_no_effect(Decoder& /*decoder*/) {}

void decode_fence(Decoder& decoder) {
  decoder.ignore({"SC", "ALL", "CTA", "SM", "GPU", "SYS", "VC", "MMIO", "VIEW", "ASYNC", "S", "G"});
}

void decode_cache_control(Decoder& decoder) {
  decoder.ignore({"E", "C", "IV", "IVALL", "PF1", "PF2", "RML2", "DML2", "WB", "WBALL", "LDCU"});
  if (decoder.operands_left() > 0) {
    decoder.next();
  }
}

void decode_counter_event(Decoder& decoder) { decoder.number(); }

struct FamilyRow {
  std::string_view opcode;
  Family decode;
  bool has_uniform_twin = false;  // the same on uniform registers, with a U before its name
};

constexpr FamilyRow family_rows[] = {
    {"ACQBULK", decode_dependency_wait},
    {"ARRIVES", decode_arrive_for_copies},
    {"ATOM", decode_generic_atomic},
    {"ATOMG", decode_global_atomic},
    {"ATOMS", decode_shared_atomic},
    {"B2R", decode_barrier_result},
    {"BAR", decode_barrier},
    {"BGMMA", decode_warpgroup_bit_product},
    {"BMMA", decode_bit_product},
    {"BMOV", decode_move_barrier},
    {"BMSK", decode_bit_mask, true},
    {"BPT", decode_trap},
    {"BRA", decode_branch},
    {"BREAK", decode_break},
    {"BREV", decode_bit_reverse, true},
    {"BRX", decode_indexed_branch},
    {"BRXU", decode_indexed_branch},
    {"BSSY", decode_enter_region},
    {"BSYNC", decode_converge},
    {"CALL", decode_call},
    {"CCTL", decode_cache_control},
    {"CGAERRBAR", decode_no_effect},
    {"CREDUX", decode_reduce},
    {"CS2R", decode_wide_special},
    {"CS2UR", decode_wide_special},
    {"DADD", decode_double_add},
    {"DEPBAR", decode_wait_for_copies},
    {"DFMA", decode_double_fma},
    {"DMMA", decode_double_product},
    {"DMUL", decode_double_multiply},
    {"DSETP", decode_compare_doubles},
    {"ELECT", decode_elect},
    {"ENDCOLLECTIVE", decode_end_collective},
    {"ERRBAR", decode_no_effect},
    {"EXIT", decode_exit},
    {"F2F", decode_float_to_float, true},
    {"F2FP", decode_pack_floats, true},
    {"F2I", decode_float_to_integer, true},
    {"F2IP", decode_pack_floats_as_integers, true},
    {"FADD", decode_single_add, true},
    {"FADD2", decode_paired_add},
    {"FCHK", decode_division_check},
    {"FENCE", decode_fence},
    {"FFMA", decode_single_fma, true},
    {"FFMA2", decode_paired_fma},
    {"FLO", decode_leading_one, true},
    {"FMNMX", decode_single_extreme, true},
    {"FMNMX3", decode_single_extreme_of_three},
    {"FMUL", decode_single_multiply, true},
    {"FMUL2", decode_paired_multiply},
    {"FRND", decode_round, true},
    {"FSEL", decode_single_select, true},
    {"FSET", decode_set_single, true},
    {"FSETP", decode_compare_singles, true},
    {"HADD2", decode_half_add},
    {"HFMA2", decode_half_fma},
    {"HGMMA", decode_warpgroup_half_product},
    {"HMMA", decode_half_product},
    {"HMNMX2", decode_half_extreme},
    {"HMUL2", decode_half_multiply},
    {"HSET2", decode_set_halves},
    {"HSETP2", decode_compare_halves},
    {"I2F", decode_integer_to_float, true},
    {"I2FP", decode_integer_to_float, true},
    {"I2I", decode_integer_to_integer, true},
    {"I2IP", decode_pack_integers, true},
    {"IABS", decode_absolute, true},
    {"IADD", decode_add},
    {"IADD3", decode_add_three, true},
    {"IDP", decode_dot_product},
    {"IGMMA", decode_warpgroup_integer_product},
    {"IMAD", decode_multiply_add, true},
    {"IMMA", decode_integer_product},
    {"IMNMX", decode_extreme, true},
    {"ISETP", decode_compare_integers, true},
    {"LD", decode_load_from<0, Reach::any>},
    {"LDC", decode_load_constant, true},
    {"LDCU", decode_load_constant},
    {"LDG", decode_load_from<0, Reach::global>},
    {"LDGDEPBAR", decode_commit_copies},
    {"LDGSTS", decode_async_copy},
    {"LDL", decode_load_from<local_window, Reach::any>},
    {"LDS", decode_load_from<shared_window, Reach::shared>},
    {"LDSM", decode_load_matrix},
    {"LEA", decode_shift_add, true},
    {"LEPC", decode_program_counter},
    {"LOP3", decode_logic, true},
    {"MATCH", decode_match},
    {"MEMBAR", decode_memory_barrier},
    {"MOV", decode_move, true},
    {"MOVM", decode_move_matrix},
    {"MUFU", decode_special_function},
    {"NANOSLEEP", decode_sleep},
    {"NOP", decode_nothing},
    {"P2R", decode_predicates_to_register},
    {"PLOP3", decode_predicate_logic, true},
    {"PMTRIG", decode_counter_event},
    {"POPC", decode_population, true},
    {"PREEXIT", decode_trigger},
    {"PRMT", decode_permute, true},
    {"QGMMA", decode_warpgroup_byte_float_product},
    {"QMMA", decode_byte_float_product},
    {"QSPC", decode_query_space},
    {"R2P", decode_register_to_predicates},
    {"R2UR", decode_register_to_uniform},
    {"RED", decode_reduction},
    {"REDAS", decode_async_store},
    {"REDG", decode_reduction},
    {"REDUX", decode_reduce},
    {"RET", decode_return},
    {"RPCMOV", decode_spare_register},
    {"S2R", decode_special},
    {"S2UR", decode_special},
    {"SEL", decode_select, true},
    {"SGXT", decode_extend, true},
    {"SHF", decode_shift, true},
    {"SHFL", decode_shuffle},
    {"ST", decode_store_to<0, Reach::any>},
    {"STAS", decode_async_store},
    {"STG", decode_store_to<0, Reach::global>},
    {"STL", decode_store_to<local_window, Reach::any>},
    {"STS", decode_store_to<shared_window, Reach::shared>},
    {"STSM", decode_store_matrix},
    {"SULD", decode_surface_load},
    {"SURED", decode_surface_reduction},
    {"SUST", decode_surface_store},
    {"SYNCS", decode_mbarrier},
    {"TEX", decode_texture_sample},
    {"TLD", decode_texture_load},
    {"TLD4", decode_texture_gather},
    {"TXD", decode_texture_gradient},
    {"TXQ", decode_texture_query},
    {"UBLKCP", decode_linear_copy},
    {"UBLKPF", decode_bulk_cache_control},
    {"UBLKRED", decode_linear_copy},
    {"UCGABAR_ARV", decode_cluster_arrive},
    {"UCGABAR_WAIT", decode_cluster_wait},
    {"UP2UR", decode_predicates_to_register},
    {"UR2UP", decode_register_to_predicates},
    {"USETMAXREG", decode_register_count},
    {"UTMACCTL", decode_bulk_cache_control},
    {"UTMACMDFLUSH", decode_commit_bulk_copies},
    {"UTMALDG", decode_tensor_copy},
    {"UTMAPF", decode_bulk_cache_control},
    {"UTMAREDG", decode_tensor_copy},
    {"UTMASTG", decode_tensor_copy},
    {"VABSDIFF", decode_absolute_difference},
    {"VABSDIFF4", decode_absolute_differences},
    {"VIADD", decode_packed_add, true},
    {"VIADDMNMX", decode_add_extreme},
    {"VIMNMX", decode_extreme, true},
    {"VIMNMX3", decode_extreme_of_three},
    {"VOTE", decode_vote},
    {"VOTEU", decode_vote},
    {"WARPGROUP", decode_warpgroup_order},
    {"WARPSYNC", decode_warp_sync},
    {"YIELD", decode_yield},
};

static_assert(std::ranges::is_sorted(family_rows, {}, &FamilyRow::opcode));

const FamilyRow* find_family_row(std::string_view opcode) {
  const auto* const row = std::ranges::lower_bound(family_rows, opcode, {}, &FamilyRow::opcode);
  return row != std::end(family_rows) && row->opcode == opcode ? row : nullptr;
}

}  // namespace

Family find_family(std::string_view opcode) {
  if (const auto* const row = find_family_row(opcode)) {
    return row->decode;
  }
  const auto* const twin = opcode.starts_with('U') ? find_family_row(opcode.substr(1)) : nullptr;
  return twin != nullptr && twin->has_uniform_twin ? twin->decode : nullptr;
}

}  // namespace twinptx::emulator::machine_code
