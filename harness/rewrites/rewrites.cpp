#include "rewrites/rewrites.h"

#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {

const std::vector<Rewrite>& rewrite_table() {
  using enum Rule;
  static const std::vector<Rewrite> table{
      {"table-in-place", table_in_place, {local_memory, param_copy}},
      {"member-choice", member_choice, {local_memory, param_copy, narrow_access}},
      {"member-swap", member_swap, {local_memory, narrow_access}},
      {"const-reference", const_reference, {param_copy, local_memory}},
      {"split-parameter", split_parameter, {param_copy}},
      {"grid-constant", grid_constant, {param_copy}},
      {"unroll", unroll, {local_memory, param_copy, lost_unrolling}},
      {"guarded-unroll", guarded_unroll, {local_memory, param_copy}},
      {"member-copy", member_copy, {local_memory, param_copy, narrow_access, lost_readonly}},
      {"typed-copy", typed_copy, {narrow_access, local_memory}},
      {"whole-vector", whole_vector, {narrow_access}},
      {"force-inline",
       force_inline,
       {local_memory, param_copy, call, generic_address, register_spill}},
      {"selects", selects, {local_memory, param_copy}, Risk::none, true},
      {"overrule-noinline", overrule_noinline, {local_memory, param_copy}, Risk::none, true},
      {"launch-bounds", launch_bounds, {register_spill}},
      {"pad-shared", pad_shared, {bank_conflict}},
      {"plain-load", plain_load, {early_load}},
      {"float-literals", float_literals, {fp64}, Risk::rounding},
      {"restrict", restrict_pointers, {aliasing, lost_readonly, narrow_access}, Risk::contract},
      {"narrow-indices", narrow_indices, {slow_division}, Risk::contract},
  };
  return table;
}

Edits edits_of(const std::vector<Edits>& parts) {
  Edits all;
  for (const auto& part : parts) {
    all.insert(part.begin(), part.end());
  }
  return all;
}

Proposals proposals_of(const Rewrite& rewrite, const Site& site) {
  Proposals kept;
  for (auto& [title, parts, preconditions] : rewrite.propose(site)) {
    Proposal proposal{std::move(title), {}, std::move(preconditions)};
    for (auto& part : parts) {
      if (part.empty() || is_in(part, proposal.parts)) {
        continue;
      }
      proposal.parts.push_back(std::move(part));
      if (!are_compatible(edits_of(proposal.parts))) {
        proposal.parts.pop_back();
      }
    }
    const auto is_the_same = [&](const Proposal& other) { return other.parts == proposal.parts; };
    if (!proposal.parts.empty() && std::ranges::none_of(kept, is_the_same)) {
      kept.push_back(std::move(proposal));
    }
  }
  return kept;
}

std::string names_text(const Strings& names) {
  constexpr std::size_t most_named = 3;
  Strings quoted;
  for (const auto& name : names) {
    add_unique(quoted, "`" + name + "`");
  }
  if (const auto count = quoted.size(); count > most_named) {
    quoted.resize(most_named);
    quoted.back() = fmt::format("{} more", count - most_named + 1);
  }
  return prose_list(quoted);
}

}  // namespace twinptx::rewrites
