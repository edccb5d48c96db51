// The decoders of the families of instructions. families.cpp says which opcodes each one takes.
#pragma once

#include "emulator/sass/decoder.h"
#include "emulator/semantics/matrix.h"

namespace twinptx::emulator::machine_code {

using Family = void (*)(Decoder& decoder);

// Null if the opcode is not known.
Family find_family(std::string_view opcode);

// What several families share.
Rounding take_rounding(Decoder& decoder);
// Gives a row, or for an f64 a pair, to which `-` and `| |` have been applied.
Slot signed_source(Decoder& decoder, const Input& input, Immediate type);
// Gives both halves of a pair, as its suffix chooses them, with their signs.
Slot half_source(Decoder& decoder, Immediate type);
// Moves the byte or the half that the suffix names to the bottom, and removes the suffix.
Input selected_part(Decoder& decoder, Input input);

// addition.cpp
void decode_add(Decoder& decoder);
void decode_add_three(Decoder& decoder);
void decode_multiply_add(Decoder& decoder);
void decode_shift_add(Decoder& decoder);

// integer.cpp
void decode_absolute(Decoder& decoder);
void decode_absolute_difference(Decoder& decoder);
void decode_absolute_differences(Decoder& decoder);
void decode_add_extreme(Decoder& decoder);
void decode_dot_product(Decoder& decoder);
void decode_extreme(Decoder& decoder);
void decode_extreme_of_three(Decoder& decoder);
void decode_packed_add(Decoder& decoder);

// bits.cpp
void decode_bit_mask(Decoder& decoder);
void decode_bit_reverse(Decoder& decoder);
void decode_extend(Decoder& decoder);
void decode_leading_one(Decoder& decoder);
void decode_logic(Decoder& decoder);
void decode_permute(Decoder& decoder);
void decode_population(Decoder& decoder);
void decode_shift(Decoder& decoder);

// moves.cpp
void decode_move(Decoder& decoder);
void decode_predicate_logic(Decoder& decoder);
void decode_predicates_to_register(Decoder& decoder);
void decode_register_to_predicates(Decoder& decoder);
void decode_register_to_uniform(Decoder& decoder);
void decode_select(Decoder& decoder);
void decode_spare_register(Decoder& decoder);

// bulk_copy.cpp
void decode_async_store(Decoder& decoder);
void decode_bulk_cache_control(Decoder& decoder);
void decode_cluster_arrive(Decoder& decoder);
void decode_cluster_wait(Decoder& decoder);
void decode_commit_bulk_copies(Decoder& decoder);
void decode_linear_copy(Decoder& decoder);
void decode_tensor_copy(Decoder& decoder);

// special_registers.cpp
void decode_special(Decoder& decoder);
void decode_wide_special(Decoder& decoder);

// comparison.cpp
void decode_compare_doubles(Decoder& decoder);
void decode_compare_halves(Decoder& decoder);
void decode_compare_integers(Decoder& decoder);
void decode_compare_singles(Decoder& decoder);
void decode_set_halves(Decoder& decoder);
void decode_set_single(Decoder& decoder);

// floating.cpp
void decode_division_check(Decoder& decoder);
void decode_double_add(Decoder& decoder);
void decode_double_fma(Decoder& decoder);
void decode_double_multiply(Decoder& decoder);
void decode_paired_add(Decoder& decoder);
void decode_paired_fma(Decoder& decoder);
void decode_paired_multiply(Decoder& decoder);
void decode_single_add(Decoder& decoder);
void decode_single_extreme(Decoder& decoder);
void decode_single_extreme_of_three(Decoder& decoder);
void decode_single_fma(Decoder& decoder);
void decode_single_multiply(Decoder& decoder);
void decode_single_select(Decoder& decoder);
void decode_special_function(Decoder& decoder);

// half.cpp
void decode_half_add(Decoder& decoder);
void decode_half_extreme(Decoder& decoder);
void decode_half_fma(Decoder& decoder);
void decode_half_multiply(Decoder& decoder);

// conversion.cpp
void decode_float_to_float(Decoder& decoder);
void decode_float_to_integer(Decoder& decoder);
void decode_integer_to_float(Decoder& decoder);
void decode_integer_to_integer(Decoder& decoder);
void decode_pack_floats(Decoder& decoder);
void decode_pack_floats_as_integers(Decoder& decoder);
void decode_pack_integers(Decoder& decoder);
void decode_round(Decoder& decoder);

// memory.cpp
void decode_async_copy(Decoder& decoder);
void decode_commit_copies(Decoder& decoder);
void decode_load_constant(Decoder& decoder);
void decode_query_space(Decoder& decoder);
void decode_wait_for_copies(Decoder& decoder);
void decode_load(Decoder& decoder, Address window, Reach reach);
void decode_store(Decoder& decoder, Address window, Reach reach);
// Takes the modifiers that order an access, and says whether it is volatile or atomic.
bool take_memory_order(Decoder& decoder);

// atomics.cpp
void decode_generic_atomic(Decoder& decoder);
void decode_global_atomic(Decoder& decoder);
void decode_reduction(Decoder& decoder);
void decode_shared_atomic(Decoder& decoder);

// mbarrier.cpp
void decode_arrive_for_copies(Decoder& decoder);
void decode_mbarrier(Decoder& decoder);
std::uint64_t arrive_before_sm_90(std::uint64_t old, std::uint64_t b, std::uint64_t c, bool shared);

// matrix.cpp
inline constexpr matrix::ElementType sum_of_integers{.bits = 32, .is_signed = true};
matrix::ElementType take_sum_type(Decoder& decoder);
matrix::ElementType take_half_factor(Decoder& decoder);
matrix::ElementType take_byte_float_factor(Decoder& decoder);
matrix::ElementType take_integer_factor(Decoder& decoder);
void decode_bit_product(Decoder& decoder);
void decode_byte_float_product(Decoder& decoder);
void decode_double_product(Decoder& decoder);
void decode_half_product(Decoder& decoder);
void decode_integer_product(Decoder& decoder);
void decode_load_matrix(Decoder& decoder);
void decode_move_matrix(Decoder& decoder);
void decode_store_matrix(Decoder& decoder);

// warpgroups.cpp
void decode_register_count(Decoder& decoder);
void decode_warpgroup_bit_product(Decoder& decoder);
void decode_warpgroup_byte_float_product(Decoder& decoder);
void decode_warpgroup_half_product(Decoder& decoder);
void decode_warpgroup_integer_product(Decoder& decoder);
void decode_warpgroup_order(Decoder& decoder);

// textures.cpp
void decode_surface_load(Decoder& decoder);
void decode_surface_reduction(Decoder& decoder);
void decode_surface_store(Decoder& decoder);
void decode_texture_gather(Decoder& decoder);
void decode_texture_gradient(Decoder& decoder);
void decode_texture_load(Decoder& decoder);
void decode_texture_query(Decoder& decoder);
void decode_texture_sample(Decoder& decoder);
// For a call of one of the driver's functions that fetch with gradients. False for any other.
bool decode_gradient_call(Decoder& decoder, std::string_view name);

// collectives.cpp
void decode_barrier(Decoder& decoder);
void decode_barrier_result(Decoder& decoder);
void decode_elect(Decoder& decoder);
void decode_end_collective(Decoder& decoder);
void decode_match(Decoder& decoder);
void decode_nothing(Decoder& decoder);
void decode_reduce(Decoder& decoder);
void decode_shuffle(Decoder& decoder);
void decode_vote(Decoder& decoder);
void decode_warp_sync(Decoder& decoder);

// control.cpp
void decode_branch(Decoder& decoder);
void decode_break(Decoder& decoder);
void decode_call(Decoder& decoder);
void decode_converge(Decoder& decoder);
void decode_enter_region(Decoder& decoder);
void decode_exit(Decoder& decoder);
void decode_indexed_branch(Decoder& decoder);
void decode_move_barrier(Decoder& decoder);
void decode_program_counter(Decoder& decoder);
void decode_return(Decoder& decoder);
void decode_sleep(Decoder& decoder);
void decode_dependency_wait(Decoder& decoder);
void decode_trigger(Decoder& decoder);
void decode_memory_barrier(Decoder& decoder);
void decode_trap(Decoder& decoder);
void decode_yield(Decoder& decoder);

}  // namespace twinptx::emulator::machine_code
