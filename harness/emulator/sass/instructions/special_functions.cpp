// MUFU, the instruction of the special function unit.

#include "emulator/semantics/special_functions.h"

#include "emulator/sass/instructions/families.h"

namespace twinptx::emulator::machine_code {
namespace {

// All lanes often have one argument, such as the divisor of an integer division.
template <U32 (*function)(U32)>
void run_special_function(const Operation& operation, Word* frame, Mask mask) {
  const Word first = frame[operation.slots[1] + first_lane(mask)];
  const auto* const row = frame + operation.slots[1];
  if (std::all_of(row, row + warp_size, [&](Word value) { return value == first; })) {
    fill_row(frame, operation.slots[0], mask, function(first), false);
  } else {
    lane_by_lane<function>(operation, frame, mask);
  }
}

void decode_half_function(Decoder& decoder, bool is_bf16) {
  using namespace special;
  constexpr Run runs[2][2] = {
      {run_special_function<power_of_two_f16>, run_special_function<power_of_two_bf16>},
      {run_special_function<hyperbolic_tangent_f16>,
       run_special_function<hyperbolic_tangent_bf16>}};
  const auto function = decoder.require_one_of({"EX2", "TANH"});
  const auto result = decoder.result();
  const auto source = selected_part(decoder, decoder.input());
  decoder.emit(runs[function][is_bf16], {result, signed_source(decoder, source, Immediate::f16)});
}

}  // namespace

void decode_special_function(Decoder& decoder) {
  if (const auto half = decoder.take_one_of({"F16", "BF16"})) {
    decode_half_function(decoder, *half == 1);
    return;
  }
  using namespace special;
  constexpr Run runs[] = {run_special_function<reciprocal_upper>,
                          run_special_function<reciprocal_root_upper>,
                          run_special_function<reciprocal>,
                          run_special_function<root>,
                          run_special_function<reciprocal_root>,
                          run_special_function<power_of_two>,
                          run_special_function<logarithm>,
                          run_special_function<hyperbolic_tangent>,
                          run_special_function<sine>,
                          run_special_function<cosine>};
  const auto function = decoder.require_one_of(
      {"RCP64H", "RSQ64H", "RCP", "SQRT", "RSQ", "EX2", "LG2", "TANH", "SIN", "COS"});
  const auto type = function < 2 ? Immediate::f64_upper : Immediate::f32;
  decoder.emit(runs[function],
               {decoder.result(), signed_source(decoder, decoder.input(type), type)});
}

}  // namespace twinptx::emulator::machine_code
