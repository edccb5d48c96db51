// What each argument is for, as far as that says which values suit it.
#pragma once

#include "launches/subject.h"

namespace twinptx::launches {

enum class RoleKind : std::uint8_t {
  pointer,
  end_pointer,  // it is only compared with `partner`, or subtracted from it
  real,
  flag,
  size,    // it bounds an index or a loop, or divides
  stride,  // it only scales an index
  offset,  // it is only added to one
  // These three stand for one divisor, which the host has prepared for a multiplication.
  shift,
  reciprocal,
  power,  // 2 to the power of `partner`
  plain,
};

struct Role {
  RoleKind kind = RoleKind::plain;
  std::size_t partner = 0;
  int level = 0;               // of a stride: how many others come before it in one address
  bool scales_thread = false;  // of a stride: it scales an index that varies within a block
};

// By field.
std::vector<Role> find_roles(const Subject& subject);

}  // namespace twinptx::launches
