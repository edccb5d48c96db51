// The registers that PTX predefines, such as %tid and %clock.
#pragma once

#include <cstdint>
#include <string_view>

namespace twinptx::ptx {

enum class SpecialRegister : std::uint8_t {
  unknown,
#define TWINPTX_SPECIAL_REGISTER(name, spelling, per_lane) name,
#include "ptx/tables/special_registers.def"
#undef TWINPTX_SPECIAL_REGISTER
};

// `name` is "%tid" of "%tid.x".
SpecialRegister find_special_register(std::string_view name);
bool differs_by_lane(SpecialRegister special);

}  // namespace twinptx::ptx
