// Where a kernel finds its tensor maps, and what its tiles seem to hold. The PTX tells the first by
// the address that each tensor copy takes.
#pragma once

#include "emulator/tensor_map.h"
#include "launches/code/kernel_code.h"

namespace twinptx::launches {

struct MapPlace {
  enum class Holder : std::uint8_t {
    parameter,
    pointer,  // the memory behind one, which lies at `pointer_offset` of the parameter
    variable,
  };
  Holder holder = Holder::parameter;
  std::uint32_t parameter = 0;
  std::uint32_t pointer_offset = 0;
  std::string_view variable;
  std::int64_t offset = 0;
  bool is_indexed = false;  // a value that is known only at run time adds to that
  unsigned rank = 0;

  bool operator==(const MapPlace&) const = default;
};

std::vector<MapPlace> find_map_places(const KernelCode& code);

// From its matrix instructions, or else from what it does with the values in shared memory.
emulator::TensorType likely_tile_type(const KernelCode& code);

}  // namespace twinptx::launches
