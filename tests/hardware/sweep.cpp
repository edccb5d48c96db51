#include "hardware/sweep.h"

#include <fmt/format.h>

#include "support/hash.h"

namespace twinptx::hardware {
namespace {

// The next value of SplitMix64 from %state.
std::string random_into(std::string_view target) {
  return fmt::format(R"(
add.u64 %state, %state, 0x9e3779b97f4a7c15;
shr.u64 %w, %state, 30; xor.b64 {0}, %state, %w; mul.lo.u64 {0}, {0}, 0xbf58476d1ce4e5b9;
shr.u64 %w, {0}, 27; xor.b64 {0}, {0}, %w; mul.lo.u64 {0}, {0}, 0x94d049bb133111eb;
shr.u64 %w, {0}, 31; xor.b64 {0}, {0}, %w;)",
                     target);
}

// Moves a quarter of random floats to within 4 steps of a power of two, a zero or an infinity, and
// shortens the fraction of another quarter. It chooses by the low bits of %choice, and uses them
// up.
std::string toward_edges(std::string_view value, unsigned bits) {
  return fmt::format(R"({{
.reg .b{1} %fraction, %edge, %other; .reg .b32 %kind, %amount; .reg .pred %is;
and.b32 %kind, %choice, 3; shr.u32 %amount, %choice, 2; shr.u32 %choice, %choice, 8;
and.b{1} %fraction, {0}, {2:#x}; xor.b{1} %edge, {0}, %fraction;
and.b{1} %other, {0}, 7; add.s{1} %other, %other, -4; add.s{1} %other, %other, %edge;
setp.eq.u32 %is, %kind, 0; selp.b{1} {0}, %other, {0}, %is;
and.b32 %amount, %amount, {3}; shr.u{1} %other, %fraction, %amount; or.b{1} %other, %other, %edge;
setp.eq.u32 %is, %kind, 1; selp.b{1} {0}, %other, {0}, %is;
}})",
                     value, bits, (std::uint64_t{1} << (bits == 32 ? 23 : 52)) - 1, bits - 1);
}

// From %index to %result.
std::string sweep_step(const Form& form) {
  const std::string seed = "cvt.u64.u32 %state, %index;" + random_into("%x");
  const std::string choose = random_into("%result") + "cvt.u32.u64 %choice, %result;";
  const auto& opcode = form.opcode;
  switch (form.inputs) {
    case Inputs::half:
      return fmt::format("cvt.u16.u32 %h, %index; {} %h, %h; cvt.u64.u16 %result, %h;", opcode);
    case Inputs::half_pair:
      return fmt::format("mul.lo.u32 %a, %index, 0x9e370001; {} %a, %a; cvt.u64.u32 %result, %a;",
                         opcode);
    case Inputs::single:
      return fmt::format("{} %a, %index; cvt.u64.u32 %result, %a;", opcode);
    case Inputs::upper_word:
      return fmt::format(
          "mul.lo.u32 %a, %index, 0x9e3779b9; mov.b64 %x, {{%a, %index}};\n"
          "{} %result, %x;",
          opcode);
    case Inputs::two_singles:
      return fmt::format(
          "{}{} mov.b64 {{%a, %b}}, %x; {}{} {} %a, %a, %b; cvt.u64.u32 %result, %a;", seed, choose,
          toward_edges("%a", 32), toward_edges("%b", 32), opcode);
    default:
      return fmt::format("{}{}{} {} %result, %x;", seed, choose, toward_edges("%x", 64), opcode);
  }
}

}  // namespace

std::vector<Form> approximate_forms() {
  std::vector<Form> forms;
  for (const auto* type : {".f32", ".ftz.f32"}) {
    for (const auto* name : {"rcp", "sqrt", "rsqrt", "ex2", "lg2", "sin", "cos"}) {
      forms.push_back({fmt::format("{}.approx{}", name, type), Inputs::single});
    }
    for (const auto* name : {"div.approx", "div.full"}) {
      forms.push_back({fmt::format("{}{}", name, type), Inputs::two_singles});
    }
  }
  forms.push_back({"tanh.approx.f32", Inputs::single});
  forms.push_back({"rcp.approx.ftz.f64", Inputs::upper_word});
  forms.push_back({"rsqrt.approx.ftz.f64", Inputs::upper_word});
  forms.push_back({"rsqrt.approx.f64", Inputs::one_double});
  for (const std::string opcode :
       {"ex2.approx.f16", "ex2.approx.ftz.bf16", "tanh.approx.f16", "tanh.approx.bf16"}) {
    forms.push_back({opcode, Inputs::half});
    forms.push_back({opcode + "x2", Inputs::half_pair});
  }
  return forms;
}

// Folding the upper word of the digest into the lower keeps two wrong sign bits from cancelling.
std::string sweep_ptx(const Form& form) {
  return fmt::format(R"(.version 8.5
.target sm_90
.address_size 64
.visible .entry {}(.param .align 8 .b8 parameters[24]) {{
.reg .b16 %h; .reg .b32 %thread, %index, %stride, %left, %choice, %a, %b;
.reg .b64 %digest, %result, %state, %x, %w; .reg .pred %more;
mov.u32 %thread, %ctaid.x; mov.u32 %a, %tid.x; mad.lo.u32 %thread, %thread, {}, %a;
ld.param.u32 %index, [parameters+8];
ld.param.u32 %stride, [parameters+12];
ld.param.u32 %left, [parameters+16];
mul.lo.u32 %a, %thread, %left; mad.lo.u32 %index, %a, %stride, %index;
mov.u64 %digest, 0;
next:
{}
shr.u64 %w, %digest, 32; xor.b64 %digest, %digest, %w;
mad.lo.u64 %digest, %digest, 0x9e3779b97f4a7c15, %result;
add.u32 %index, %index, %stride; sub.u32 %left, %left, 1; setp.ne.u32 %more, %left, 0;
@%more bra next;
ld.param.u64 %w, [parameters]; mad.wide.u32 %w, %thread, 8, %w; st.global.u64 [%w], %digest;
ret;
}}
)",
                     sweep_kernel, sweep_block_threads, sweep_step(form));
}

std::vector<Sweep> recorded_sweeps(const Form& form) {
  if (form.inputs <= Inputs::half_pair) {
    return {{.per_thread = 256}};
  }
  // 2^21 indices from end to end, and then each multiple of 2^20 and its two neighbours.
  std::vector<Sweep> sweeps{{.stride = 2053, .per_thread = 1 << 13}};
  for (const std::uint32_t first : {~0U, 0U, 1U}) {
    sweeps.push_back({.first = first, .stride = 1 << 20, .per_thread = 16});
  }
  return sweeps;
}

std::string sweep_entry(const Form& form, const Sweep& sweep) {
  return fmt::format("{} ({:016x}) on {} indices from {:#x} by {:#x}", form.opcode,
                     hash64(sweep_ptx(form)), sweep.threads * sweep.per_thread, sweep.first,
                     sweep.stride);
}

std::string summary_of(const Digests& digests) {
  return digest({reinterpret_cast<const char*>(digests.data()), 8 * digests.size()});
}

}  // namespace twinptx::hardware
