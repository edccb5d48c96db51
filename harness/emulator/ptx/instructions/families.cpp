// The instructions that do more than compute: the decoder of each, and the modifiers that it knows.
#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {
namespace {

constexpr Modifiers spaces{Modifier::global, Modifier::local,       Modifier::constant,
                           Modifier::param,  Modifier::param_entry, Modifier::param_func,
                           Modifier::shared, Modifier::shared_cta,  Modifier::shared_cluster};
constexpr Modifiers orders{Modifier::weak,    Modifier::volatile_access,
                           Modifier::mmio,    Modifier::relaxed,
                           Modifier::acquire, Modifier::release,
                           Modifier::acq_rel, Modifier::cta,
                           Modifier::cluster, Modifier::gpu,
                           Modifier::sys};
constexpr Modifiers widths{Modifier::v2, Modifier::v4, Modifier::v8};
constexpr Modifiers caches{Modifier::ca,      Modifier::cg,           Modifier::cs,
                           Modifier::lu,      Modifier::cv,           Modifier::nc,
                           Modifier::wb,      Modifier::wt,           Modifier::l1_hint,
                           Modifier::l2_hint, Modifier::l2_cache_hint};
constexpr Modifiers combinations{Modifier::add,     Modifier::min,    Modifier::max,
                                 Modifier::bit_and, Modifier::bit_or, Modifier::bit_xor};

constexpr Modifiers access_modifiers = spaces | orders | widths | caches;
constexpr Modifiers async_store_modifiers{Modifier::async, Modifier::complete_tx_bytes};
constexpr Modifiers atomic_modifiers =
    access_modifiers | combinations |
    Modifiers{Modifier::inc, Modifier::dec, Modifier::cas, Modifier::exch, Modifier::noftz};
constexpr Modifiers barrier_modifiers{
    Modifier::cta,  Modifier::warp,    Modifier::sync,    Modifier::arrive,  Modifier::red,
    Modifier::popc, Modifier::bit_and, Modifier::bit_or,  Modifier::aligned, Modifier::cluster,
    Modifier::wait, Modifier::release, Modifier::acquire, Modifier::relaxed};
constexpr Modifiers bulk_modifiers =
    combinations | Modifiers{Modifier::bulk,    Modifier::bulk_group, Modifier::complete_tx_bytes,
                             Modifier::read,    Modifier::reduce,     Modifier::inc,
                             Modifier::dec,     Modifier::noftz,      Modifier::prefetch,
                             Modifier::l2_hint, Modifier::multicast,  Modifier::tensor,
                             Modifier::tile,    Modifier::im2col,     Modifier::im2col_no_offs,
                             Modifier::dim1,    Modifier::dim2,       Modifier::dim3,
                             Modifier::dim4,    Modifier::dim5};
constexpr Modifiers tensor_map_modifiers = spaces | orders |
                                           Modifiers{Modifier::replace,
                                                     Modifier::tile,
                                                     Modifier::b1024,
                                                     Modifier::global_address,
                                                     Modifier::rank,
                                                     Modifier::box_dim,
                                                     Modifier::global_dim,
                                                     Modifier::global_stride,
                                                     Modifier::element_stride,
                                                     Modifier::elemtype,
                                                     Modifier::interleave_layout,
                                                     Modifier::swizzle_mode,
                                                     Modifier::fill_mode,
                                                     Modifier::cp_fenceproxy,
                                                     Modifier::tensormap_generic,
                                                     Modifier::sync,
                                                     Modifier::aligned};
constexpr Modifiers copy_modifiers =
    spaces | bulk_modifiers |
    Modifiers{
        Modifier::async,         Modifier::ca,           Modifier::cg,         Modifier::l2_hint,
        Modifier::l2_cache_hint, Modifier::commit_group, Modifier::wait_group, Modifier::wait_all,
        Modifier::mbarrier,      Modifier::arrive,       Modifier::noinc};
constexpr Modifiers fence_modifiers = spaces | orders |
                                      Modifiers{Modifier::sc,
                                                Modifier::gl,
                                                Modifier::proxy,
                                                Modifier::alias,
                                                Modifier::async,
                                                Modifier::async_generic,
                                                Modifier::tensormap_generic,
                                                Modifier::mbarrier_init,
                                                Modifier::sync_restrict};
constexpr Modifiers mbarrier_modifiers =
    spaces | orders |
    Modifiers{Modifier::init,        Modifier::inval,       Modifier::arrive,
              Modifier::arrive_drop, Modifier::no_complete, Modifier::test_wait,
              Modifier::try_wait,    Modifier::parity,      Modifier::pending_count,
              Modifier::expect_tx,   Modifier::complete_tx};
constexpr Modifiers matrix_move_modifiers =
    spaces | Modifiers{Modifier::sync, Modifier::aligned, Modifier::m8n8, Modifier::x1,
                       Modifier::x2,   Modifier::x4,      Modifier::trans};
constexpr Modifiers wmma_shapes{Modifier::m8n8k4,   Modifier::m8n8k32,  Modifier::m8n8k128,
                                Modifier::m8n32k16, Modifier::m16n16k8, Modifier::m16n16k16,
                                Modifier::m32n8k16};
constexpr Modifiers fragment_move_modifiers =
    spaces | wmma_shapes |
    Modifiers{Modifier::load, Modifier::store, Modifier::a,       Modifier::b,   Modifier::c,
              Modifier::d,    Modifier::sync,  Modifier::aligned, Modifier::row, Modifier::col};
constexpr Modifiers warpgroup_modifiers{
    Modifier::mma_async, Modifier::fence,   Modifier::commit_group, Modifier::wait_group,
    Modifier::sync,      Modifier::aligned, Modifier::sparse,       Modifier::warpgroup_shape,
    Modifier::satfinite, Modifier::bit_and, Modifier::popc};
constexpr Modifiers geometries{Modifier::dim1,        Modifier::dim2,     Modifier::dim3,
                               Modifier::layered1,    Modifier::layered2, Modifier::cube,
                               Modifier::layered_cube};
constexpr Modifiers fetch_modifiers =
    geometries | widths | Modifiers{Modifier::base, Modifier::level, Modifier::grad, Modifier::r,
                                    Modifier::g,    Modifier::b,     Modifier::a};
constexpr Modifiers size_query_modifiers{Modifier::level, Modifier::width, Modifier::height,
                                         Modifier::depth};
constexpr Modifiers surface_modifiers =
    geometries | widths | caches | combinations |
    Modifiers{Modifier::b, Modifier::p, Modifier::trap, Modifier::clamp, Modifier::zero};

struct Family {
  Opcode opcode;
  void (*decode)(Decoder&);
  Modifiers known;
};

constexpr Family families[] = {
    {Opcode::activemask, decode_active_mask},
    {Opcode::alloca, decode_alloca, {Modifier::local}},
    {Opcode::atom, decode_atomic, atomic_modifiers},
    {Opcode::bar, decode_barrier, barrier_modifiers},
    {Opcode::barrier, decode_barrier, barrier_modifiers},
    {Opcode::bra, decode_branch, {Modifier::uni}},
    {Opcode::brkpt, decode_trap},
    {Opcode::brx, decode_indexed_branch, {Modifier::idx, Modifier::uni}},
    {Opcode::call, decode_call, {Modifier::uni}},
    {Opcode::cp, decode_async_copy, copy_modifiers},
    {Opcode::cvta, decode_convert_address, spaces | Modifier::to},
    {Opcode::elect, decode_elect, {Modifier::sync}},
    {Opcode::exit, decode_exit},
    {Opcode::fence, decode_fence, fence_modifiers},
    {Opcode::griddepcontrol, decode_grid_dependency, {Modifier::wait, Modifier::launch_dependents}},
    {Opcode::getctarank, decode_address_rank, spaces},
    {Opcode::isspacep, decode_is_space, spaces},
    {Opcode::ld, decode_load, access_modifiers},
    {Opcode::ldmatrix, decode_matrix_move, matrix_move_modifiers},
    {Opcode::ldu, decode_load, access_modifiers},
    {Opcode::mapa, decode_map_address, spaces},
    {Opcode::match, decode_match, {Modifier::sync, Modifier::any, Modifier::all}},
    {Opcode::mbarrier, decode_mbarrier, mbarrier_modifiers},
    {Opcode::membar, decode_fence, fence_modifiers},
    {Opcode::nanosleep, decode_sleep},
    {Opcode::red, decode_atomic, atomic_modifiers | async_store_modifiers},
    {Opcode::redux, decode_reduce, combinations | Modifier::sync},
    {Opcode::ret, decode_return, {Modifier::uni}},
    {Opcode::setmaxnreg,
     decode_register_count,
     {Modifier::inc, Modifier::dec, Modifier::sync, Modifier::aligned}},
    {Opcode::shfl,
     decode_shuffle,
     {Modifier::sync, Modifier::up, Modifier::down, Modifier::bfly, Modifier::idx}},
    {Opcode::st, decode_store, access_modifiers | async_store_modifiers},
    {Opcode::stackrestore, decode_stack_restore},
    {Opcode::stacksave, decode_stack_save},
    {Opcode::stmatrix, decode_matrix_move, matrix_move_modifiers},
    {Opcode::suld, decode_surface_load, surface_modifiers},
    {Opcode::suq, decode_texture_query, size_query_modifiers},
    {Opcode::sured, decode_surface_reduction, surface_modifiers},
    {Opcode::sust, decode_surface_store, surface_modifiers},
    {Opcode::tensormap, decode_tensor_map, tensor_map_modifiers},
    {Opcode::tex, decode_texture_fetch, fetch_modifiers},
    {Opcode::tld4, decode_texture_fetch, fetch_modifiers},
    {Opcode::trap, decode_trap},
    {Opcode::txq, decode_texture_query, size_query_modifiers},
    {Opcode::vote,
     decode_vote,
     {Modifier::sync, Modifier::all, Modifier::any, Modifier::uni, Modifier::ballot}},
    {Opcode::wgmma, decode_warpgroup_product, warpgroup_modifiers},
    {Opcode::wmma, decode_fragment_move, fragment_move_modifiers},
};

// These have no effect here, whatever their modifiers: there are no caches and no counters.
bool is_hint(const ptx::Instruction& instruction) {
  return instruction.is_any({Opcode::applypriority, Opcode::createpolicy, Opcode::discard,
                             Opcode::pmevent, Opcode::prefetch, Opcode::prefetchu});
}

}  // namespace

bool decode_in_family(Decoder& decoder) {
  const auto& instruction = decoder.instruction();
  if (is_hint(instruction)) {
    return true;
  }
  const auto* const family = std::ranges::find(families, instruction.opcode, &Family::opcode);
  // wmma.mma only computes.
  if (family == std::end(families) || instruction.has(Modifier::mma)) {
    return false;
  }
  family->decode(decoder);  // first, since it may have a better reason to refuse
  if (const auto unknown = first_modifier_outside(instruction, family->known); !unknown.empty()) {
    throw Error("the modifier {} is not known", unknown);
  }
  return true;
}

}  // namespace twinptx::emulator
