// A stated launch, with its names looked up among a kernel's arguments.
#pragma once

#include "launches/search/region_plan.h"
#include "model/stated_launch.h"

namespace twinptx::launches {

struct FieldConstraint {
  std::optional<NumberRange> range;
  bool is_null = false;
  bool is_needed = false;            // something is stated about its memory
  std::optional<std::size_t> alias;  // another field
  std::int64_t alias_elements = 0;
};

struct BufferConstraint {
  std::optional<NumberRange> range;
  bool has_length = false;
  std::uint64_t length = 1;          // in elements, times the values of these
  std::vector<std::size_t> factors;  // fields
};

struct Constraints {
  bool is_stated = false;
  StatedLaunch stated;
  std::vector<FieldConstraint> fields;
  std::map<std::string, BufferConstraint> buffers;  // by the region's name
  std::map<std::string, StatedTexture> textures;    // likewise
  std::optional<NumberRange> floats;                // in all other buffers
  std::map<std::string, StatedMap> maps;
};

// The name that stands for all buffers of floats, unless an argument has it.
inline constexpr std::string_view all_floats = "floats";

// With no statement there are none. Throws Error for one that does not suit the kernel.
Constraints read_constraints(const Statement* statement, const Subject& subject);

}  // namespace twinptx::launches
