#include "launches/search/roles.h"

namespace twinptx::launches {
namespace {

// Whatever is computed from a shift's count or a reciprocal may be a bound or a factor too.
RoleKind role_of(const Field& field, const FieldUse& use) {
  if (field.kind == DeclaredKind::pointer) {
    return RoleKind::pointer;
  }
  if (is_real(field.kind)) {
    return RoleKind::real;
  }
  if (field.kind == DeclaredKind::boolean || (field.place.bytes == 1 && !use.is_bound)) {
    return RoleKind::flag;
  }
  if (use.is_reciprocal) {
    return RoleKind::reciprocal;
  }
  if (use.is_shift) {
    return RoleKind::shift;
  }
  if (use.is_bound || use.is_divisor || use.is_dividend) {
    return RoleKind::size;
  }
  if (use.is_in_address) {
    return use.is_factor ? RoleKind::stride : RoleKind::offset;
  }
  return RoleKind::plain;
}

// A struct of three holds the reciprocal, the shift and the divisor itself.
void find_divisors(const std::vector<Field>& fields, std::vector<Role>& roles) {
  for (std::size_t first = 0; first + 3 <= fields.size(); ++first) {
    const auto triple = std::span(roles).subspan(first, 3);
    const auto shift = std::ranges::find(triple, RoleKind::shift, &Role::kind);
    if (fields[first].place.parameter != fields[first + 2].place.parameter ||
        shift == triple.end() ||
        std::ranges::count(triple, RoleKind::reciprocal, &Role::kind) != 1) {
      continue;
    }
    for (auto& role : triple) {
      if (role.kind == RoleKind::size || role.kind == RoleKind::stride ||
          role.kind == RoleKind::plain) {
        role = {RoleKind::power, first + static_cast<std::size_t>(shift - triple.begin())};
      }
    }
    first += 2;
  }
}

void find_end_pointers(const std::vector<Field>& fields, const std::vector<FieldUse>& uses,
                       std::vector<Role>& roles) {
  for (std::size_t at = 1; at < fields.size(); ++at) {
    const bool follows_its_like = roles[at - 1].kind == RoleKind::pointer &&
                                  fields[at - 1].element_bytes == fields[at].element_bytes;
    const bool is_accessed = fields[at].is_followed && uses[at].is_in_address;
    if (roles[at].kind == RoleKind::pointer && !is_accessed && uses[at].is_bound &&
        follows_its_like) {
      roles[at] = {RoleKind::end_pointer, at - 1};
    }
  }
}

// Where a kernel chooses between tensors, one address has the strides of them all.
void rank_strides(const Influences& influences, std::vector<Role>& roles) {
  constexpr int most_axes = 4;
  for (const auto& address : influences.global_addresses) {
    int level = 0;
    for (std::size_t at = 0; at < roles.size(); ++at) {
      if (roles[at].kind == RoleKind::stride && address.meets(Sources::field(at))) {
        roles[at].level = std::max(roles[at].level, level++ % most_axes);
        roles[at].scales_thread = influences.fields[at].scales_thread;
      }
    }
  }
}

}  // namespace

std::vector<Role> find_roles(const Subject& subject) {
  const auto& fields = subject.signature.fields;
  const auto& influences = subject.lead().influences();
  std::vector<Role> roles;
  roles.reserve(fields.size());
  for (std::size_t at = 0; at < fields.size(); ++at) {
    roles.push_back({role_of(fields[at], influences.fields[at])});
  }
  find_divisors(fields, roles);
  find_end_pointers(fields, influences.fields, roles);
  rank_strides(influences, roles);
  return roles;
}

}  // namespace twinptx::launches
