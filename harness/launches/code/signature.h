// A kernel's parameters, taken apart into scalars: the members of structs and closures too.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launches/code/kernel_code.h"
#include "launches/kernel_launch.h"
#include "launches/orders.h"

namespace twinptx::launches {

// Where a scalar lies in the parameters.
struct Placement {
  std::uint32_t parameter = 0;
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;  // 0 if this build has no such scalar

  bool operator==(const Placement&) const = default;
};

struct Field {
  std::string name;  // "n", "p.rows", "p.sizes.2", or with no source "arg3" and "arg3+16"
  Placement place;
  DeclaredKind kind = DeclaredKind::unknown;
  bool is_read = false;
  // The rest is for pointers.
  bool is_followed = false;         // the code uses it as more than a number
  TypeId element = unknown_type;    // in Signature::types
  std::uint64_t element_bytes = 0;  // 0 if unknown

  // A tensor map counts as a pointer to its tensor.
  [[nodiscard]] bool is_tensor_map() const { return place.bytes == tensor_map_bytes; }
};

// Where a launch must put a tensor map.
struct MapSlot {
  std::string name;    // that of its field, or of its holder with any offset: "maps+128"
  std::string holder;  // the pointer or the variable; empty for a field
  std::uint64_t offset = 0;
  std::uint64_t stride = 0;  // as in HeldMap
  unsigned rank = 0;
};

struct Signature {
  std::vector<Field> fields;  // in the order of their places
  Strings parameter_names;
  std::vector<std::uint32_t> parameter_bytes;
  DeclaredTypes types;
  std::vector<MapSlot> tensor_maps;
};

// Types come from the source if `declared` has the kernel, else from its mangled name, and what
// those leave open from the uses in its PTX.
Signature read_signature(const KernelCode& code, const KernelSource& source,
                         const DeclaredTypes& declared);

// Where `other` takes each field of `own`. Nothing if a launch of the one does not fit the other.
std::optional<std::vector<Placement>> place_fields(const Signature& own, const Signature& other);

// The bits of a field's value. `addresses` are those of the launch's regions.
std::uint64_t argument_bits(const Field& field, const Argument& argument,
                            std::span<const std::uint64_t> addresses);

}  // namespace twinptx::launches
