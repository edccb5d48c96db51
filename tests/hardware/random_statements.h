// The plain statements of random kernels, from which random_kernels.cpp picks.
//
// `>x` is a register that is written and `<x` one that is read, and `?x` is as often a constant.
// `(a|b)` is a choice, and `[a|b]` one that holds for all the brackets of a statement.
//
//   r, l, h  32, 64 and 16 bits      f, d  f32 and f64      x  two f16      p  a predicate
//   u, v     32 and 64 bits that all threads of a block have in common
//
// %t, %w, %s, %g and %q are for values in between. Floats reach an integer only by a conversion or
// a comparison, so the bits of a NaN never do.
#pragma once

#include <string_view>

namespace twinptx::hardware {

inline constexpr std::string_view integer_statements[] = {
    "(add|sub|mul.lo|mul.hi|min|max).(u32|s32) >r, <r, ?r",
    "(add|sub|mul.lo).u32 >r, <r, (?r|<u)",
    "(mad.lo|mad.hi|sad).(u32|s32) >r, <r, ?r, ?r",
    "(and|or|xor).b32 >r, <r, (?r|<u)",
    "(not.b32|neg.s32|abs.s32|popc.b32|clz.b32|brev.b32|bfind.u32|bfind.s32|cnot.b32) >r, <r",
    "(shl.b32|shr.u32|shr.s32) >r, <r, ?n",
    "and.b32 %t0, <r, (31|63|7); (shl.b32|shr.u32|shr.s32) >r, ?r, %t0",
    "shf.(l|r).(wrap|clamp).b32 >r, <r, ?r, (?n|<r)",
    "and.b32 %t0, ?r, 31; and.b32 %t1, ?r, 31; bfe.(u32|s32) >r, <r, %t0, %t1",
    "and.b32 %t0, ?r, 31; and.b32 %t1, ?r, 31; bfi.b32 >r, <r, ?r, %t0, %t1",
    "prmt.b32 >r, <r, ?r, (0x3210|0x5140|0x7362|0x8880|0xb9a1|0x4440|<r)",
    "lop3.b32 >r, <r, <r, ?r, (0x96|0xe8|0xca|0x1e|0x17|0x80|0xd8)",
    "and.b32 %t0, ?r, (0xff|0x7fffffff); or.b32 %t0, %t0, 1; (div|rem).(u32|s32) >r, <r, %t0",
    "(dp4a|dp2a.lo|dp2a.hi).(u32|s32).(u32|s32) >r, <r, <r, ?r",
    "(mul24.lo|mul24.hi).(u32|s32) >r, <r, ?r",
    "(add|sub).sat.s32 >r, <r, ?r",
    "selp.b32 >r, ?r, ?r, <p",
    "@(|!)<p (add.u32|xor.b32|min.s32) >r, <r, ?r",
    "[add|sub].cc.u32 >r, <r, ?r; [addc|subc].u32 >r, ?r, ?r",
    "[add|sub].cc.u32 >r, ?r, <r; [addc|subc].cc.u32 >r, <r, ?r; [addc|subc].u32 >r, ?r, ?r",
    "mad.lo.cc.u32 >r, <r, ?r, ?r; madc.hi.u32 >r, <r, ?r, ?r",
    "(add|sub|mul.lo|mul.hi|min|max).(u64|s64) >l, <l, (?l|<v)",
    "(add|sub).u64 >l, <l, ?l",
    "mad.lo.u64 >l, <l, ?l, ?l",
    "(and|or|xor).b64 >l, <l, ?l",
    "(not.b64|neg.s64|abs.s64|brev.b64) >l, <l",
    "(popc|clz).b64 >r, <l",
    "(shl.b64|shr.u64|shr.s64) >l, <l, ?n",
    "and.b32 %t0, <r, (63|127); (shl.b64|shr.u64|shr.s64) >l, ?l, %t0",
    "mul.wide.(u32|s32) >l, <r, ?r",
    "mad.wide.(u32|s32) >l, <r, ?r, ?l",
    "and.b64 %w0, ?l, (0xffff|0xffffffffffff); or.b64 %w0, %w0, 1; (div|rem).(u64|s64) >l, <l, %w0",
    "cvt.[u64.u32|s64.s32] >l, <r",
    "cvt.u32.u64 >r, <l",
    "mov.b64 >l, {<r, <r}",
    "mov.b64 {%t0, %t1}, <l; mov.b32 >r, %t1",
    "selp.b64 >l, ?l, ?l, <p",
    "(add|sub|mul.lo|mul.hi|min|max).(u16|s16) >h, <h, ?h",
    "(shl.b16|shr.u16|shr.s16) >h, <h, ?n",
    "mul.wide.(u16|s16) >r, <h, <h",
    "cvt.(u16.u32|sat.s16.s32|sat.u16.s32) >h, <r",
    "cvt.(u32.u16|s32.s16|s32.s8|u32.u8) >r, <h",
    "setp.(eq|ne|lt|le|gt|ge).(u32|s32) >p, <r, (?r|<u)",
    "setp.(eq|ne|lt|le|gt|ge).(and|or|xor).(u32|s32) >p, <r, ?r, (|!)<p",
    "setp.(eq|ne|lt|le|gt|ge).(u64|s64) >p, <l, ?l",
    "setp.(lt|ge).(u16|s16) >p, <h, ?h",
    "(and|or|xor).pred >p, <p, <p",
};

// These keep what is common to the block so, and stand only where all its threads go.
inline constexpr std::string_view uniform_statements[] = {
    "(add|sub|mul.lo|mul.hi|min|max).(u32|s32) >u, <u, ?u",
    "(and|or|xor).b32 >u, <u, ?u",
    "(shl.b32|shr.u32|shr.s32) >u, <u, ?n",
    "(popc|clz|brev).b32 %t0, <u; add.u32 >u, <u, %t0",
    "setp.(lt|ne|ge).(u32|s32) %q0, <u, ?u; selp.b32 >u, <u, ?u, %q0",
    "(add|sub|mul.lo).u64 >v, <v, ?v",
    "mad.wide.(u32|s32) >v, <u, ?u, <v",
    "(shl.b64|shr.u64|shr.s64) >v, <v, ?n",
    "setp.(lt|eq|ge).(u64|s64) %q0, <v, ?v; selp.b64 >v, <v, ?v, %q0",
    "cvt.u32.u64 >u, <v",
};

// An approximation takes a value of the input, so that ptxas cannot fold it.
inline constexpr std::string_view float_statements[] = {
    "(add|sub|mul).(rn|rn|rz|rm|rp)(||.ftz)(|||.sat).f32 >f, <f, ?f",
    "fma.(rn|rn|rz|rm|rp)(||.ftz).f32 >f, <f, ?f, ?f",
    "(neg|abs).f32 %g0, <f; (add|mul).rn.f32 >f, %g0, ?f",
    "(min|max).f32 >f, <f, ?f",
    "div.(rn|rn|rz).f32 >f, <f, ?f",
    "abs.f32 %g0, <f; (sqrt|rcp).rn.f32 >f, %g0",
    "add.rn.f32 %g0, <f, %given; (ex2|lg2|rsqrt|sqrt|sin|cos).approx(|.ftz).f32 >f, %g0",
    "cvt.(rni|rzi|rmi|rpi).f32.f32 >f, <f",
    "cvt.(rni|rzi|rmi|rpi).(s32|u32).f32 >r, <f",
    "cvt.(rn|rz|rm|rp).f32.(s32|u32) >f, <r",
    "and.b32 %t0, <r, 0xfff; cvt.rn.f32.u32 %g0, %t0; mul.rn.f32 >f, %g0, 0.0078125",
    "selp.f32 >f, <f, ?f, <p",
    "setp.(eq|ne|lt|le|gt|ge|ltu|geu|neu|num).f32 >p, <f, ?f",
    "(add|sub|mul).(rn|rn|rz|rp).f64 >d, <d, ?d",
    "fma.(rn|rn|rm).f64 >d, <d, ?d, ?d",
    "(neg|abs).f64 >d, <d",
    "(min|max|div.rn).f64 >d, <d, ?d",
    "abs.f64 %s0, <d; sqrt.rn.f64 >d, %s0",
    "cvt.f64.f32 >d, <f",
    "cvt.(rn|rz).f32.f64 >f, <d",
    "cvt.(rni|rzi).(s64|u64).f64 >l, <d",
    "cvt.rn.f64.(s64|u64) >d, <l",
    "setp.(eq|lt|ge|gtu).f64 >p, <d, ?d",
    "(add|sub|mul).rn.f16x2 >x, <x, <x",
    "fma.rn.f16x2 >x, <x, <x, <x",
    "cvt.rn.f16.f32 %k0, <f; cvt.rn.f16.f32 %k1, <f; mov.b32 >x, {%k0, %k1}",
    "mov.b32 {%k0, %k1}, <x; cvt.f32.f16 >f, (%k0|%k1)",
};

// Each thread has 64 bytes of its own at %own, %mine and %stack, in global, shared and local
// memory. In these, # stands for a square bracket's opening and $ for its closing.
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
inline constexpr std::string_view memory_statements[] = {
    "and.b32 %t0, ?r, 60; cvt.u64.u32 %w0, %t0; add.u64 %w0, %w0, [%own|%mine|%stack]; "
    "ld.(u32|u16|s16|u8|s8) >r, #%w0$",
    "and.b32 %t0, ?r, 60; cvt.u64.u32 %w0, %t0; add.u64 %w0, %w0, [%own|%mine|%stack]; "
    "st.(u32|u16|u8) #%w0$, <r",
    "and.b32 %t0, ?r, 48; cvt.u64.u32 %w0, %t0; add.u64 %w0, %w0, [%own|%mine|%stack]; "
    "ld.v4.u32 {%t0, %t1, %t2, %t3}, #%w0$; xor.b32 >r, %t0, %t3; sub.u32 >r, %t1, %t2",
    "and.b32 %t0, ?r, 56; cvt.u64.u32 %w0, %t0; add.u64 %w0, %w0, [%own|%mine|%stack]; "
    "(st.u64 #%w0$, <l|st.v2.u32 #%w0$, {<r, <r}|ld.u64 >l, #%w0$)",
    "selp.b64 %w0, (%own|%mine), (%mine|%stack), <p; (ld.u32 >r, #%w0+8$|st.u32 #%w0+12$, <r)",
    "atom.(add.u32|min.s32|max.u32|xor.b32|exch.b32|inc.u32) >r, #(%own|%mine)+4$, <r",
    "atom.(add.u64|max.s64|exch.b64) >l, #(%own|%mine)+16$, <l",
    "ld.u32 %t0, #[%own|%mine]$; selp.b32 %t0, %t0, 5, <p; atom.cas.b32 >r, #[%own|%mine]$, %t0, "
    "<r",
    "red.shared.add.u32 #totals$, <r",
    "red.shared.(max.s32 #totals+4$|xor.b32 #totals+8$), <r",
    "and.b32 %t0, (<r|<u), 28; cvt.u64.u32 %w0, %t0; mov.u64 %w1, table; add.u64 %w0, %w0, %w1; "
    "ld.const.u32 >r, #%w0$",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

// %members stands for the mask of the lanes that are there.
inline constexpr std::string_view masked_warp_statements[] = {
    "bfind.u32 %t0, %members; shfl.sync.idx.b32 >r, <r, %t0, 31, %members",
    "vote.sync.(all|any|uni).pred >p, (|!)<p, %members",
    "vote.sync.ballot.b32 >r, <p, %members",
    "and.b32 %t0, <r, 3; match.any.sync.b32 >r, %t0, %members",
    "bar.warp.sync %members",
};

inline constexpr std::string_view whole_warp_statements[] = {
    "shfl.sync.(up.b32 >r, <r, ?n, 0|down.b32 >r, <r, ?n, 31|bfly.b32 >r, <r, ?n, 31), -1",
    "shfl.sync.idx.b32 >r, <r, <r, (31|0x181f), -1",
};

inline constexpr std::string_view block_statements[] = {
    "bar.red.popc.u32 >r, 0, <p",
    "bar.red.(and|or).pred >p, 0, <p",
    "st.u32 #%mine$, <r; bar.sync 0; and.b32 %t0, <r, 63; mov.u32 %t1, tile; "
    "mad.lo.u32 %t0, %t0, 64, %t1; ld.shared.u32 >r, #%t0$; bar.sync 0",
    "bar.sync 0; ld.shared.u32 >r, #totals(|+4|+8)$; bar.sync 0",
};

}  // namespace twinptx::hardware
