// A kernel with everything that it calls, and where each instruction stands in the user's code.
#pragma once

#include <string>
#include <vector>

#include "model/control_flow.h"
#include "model/location.h"
#include "ptx/module.h"
#include "ptx/positions.h"

namespace twinptx::ptx {

struct Body {
  Function function;
  ControlFlow flow;
  // By instruction, an index in function.positions: the innermost position in the user's code.
  // Where the compiler gives none, the last such position before it. -1 if there is none at all.
  std::vector<int> user_positions;
  std::vector<std::size_t> callees;  // in Kernel::bodies

  [[nodiscard]] const Position* user_position(std::size_t instruction) const;
  [[nodiscard]] Location location(std::size_t instruction) const;
};

struct Kernel {
  std::vector<Body> bodies;  // the kernel first, then callees in the order of their first call
  std::vector<std::string_view> external_calls;
};

Body load_body(const Module& module, const Declaration& function, const SystemFolders& folders);
Body make_body(Function function, const SystemFolders& folders);
// `linked` are the other modules of a relocatable program, in which callees are sought too.
Kernel load_kernel(const Module& module, const Declaration& entry, const SystemFolders& folders,
                   const std::vector<const Module*>& linked = {});

// The line on which a function starts, found without parsing its body. Empty if it has no lines.
Location head_location(const Module& module, const Declaration& function);

bool calls_through_pointer(const Kernel& kernel);

// Functions that the driver supplies, such as vprintf and malloc.
bool is_system_call(std::string_view name);
// Those and libdevice's own helpers.
bool is_library_function(std::string_view name);

}  // namespace twinptx::ptx
