// One function for each row of the table, in the file of its name.
#pragma once

#include "rewrites/rewrites.h"

namespace twinptx::rewrites {

Proposals member_copy(const Site& site);
Proposals member_choice(const Site& site);
Proposals member_swap(const Site& site);
Proposals whole_vector(const Site& site);
Proposals typed_copy(const Site& site);
Proposals unroll(const Site& site);
Proposals guarded_unroll(const Site& site);
Proposals selects(const Site& site);
Proposals const_reference(const Site& site);
Proposals grid_constant(const Site& site);
Proposals split_parameter(const Site& site);
Proposals table_in_place(const Site& site);
Proposals force_inline(const Site& site);
Proposals overrule_noinline(const Site& site);  // beside force_inline
Proposals launch_bounds(const Site& site);
Proposals pad_shared(const Site& site);
Proposals plain_load(const Site& site);
Proposals float_literals(const Site& site);
Proposals restrict_pointers(const Site& site);
Proposals narrow_indices(const Site& site);

// "`a`", "`a` and `b`", "`a`, `b` and 3 more"
std::string names_text(const Strings& names);

}  // namespace twinptx::rewrites
