// The members of an aligned struct in memory are read or written one by one, and a store that may
// alias keeps them apart. The struct is loaded before the first and stored behind the last.
//
// Invented launches give each pointer its own memory, so a trial would not notice if that changed
// what overlapping arguments do. The checks here have to rule it out.
#include <ranges>

#include "rewrites/kinds/kinds.h"

namespace twinptx::rewrites {
namespace {

// One struct in memory, and the accesses to its members in one function.
struct Vector {
  const Node* base = nullptr;  // the struct, or a pointer to it
  Span span;
  Nodes members;

  [[nodiscard]] bool is_pointer() const { return base->type->kind == TypeKind::pointer; }
  [[nodiscard]] const CodeType& type() const {
    return is_pointer() ? *base->type->element : *base->type;
  }
  [[nodiscard]] bool is_written() const {
    return std::ranges::any_of(members, [](const Node* member) { return is_assigned(*member); });
  }
};

using Vectors = std::vector<Vector>;

Vectors vectors_in(const Site& site, const Node& function) {
  constexpr std::int64_t least_alignment = 4;
  Vectors vectors;
  for (const auto* member : nodes_within(function, NodeKind::member)) {
    if (member->children.empty() || !is_in_memory(*member)) {
      continue;
    }
    const Vector found{member->children.data(), site.operand_span(member->children[0]), {member}};
    const auto scalars = std::ssize(scalars_of(found.type()));
    if (scalars < 2 || found.type().alignment < least_alignment ||
        found.type().alignment * scalars <= found.type().bytes || !found.span.is_whole() ||
        has_effects(*found.base)) {
      continue;
    }
    const auto known = std::ranges::find_if(vectors, [&](const Vector& each) {
      return each.span.key() == found.span.key() &&
             variables_in(*each.base) == variables_in(*found.base);
    });
    if (known == vectors.end()) {
      vectors.push_back(found);
    } else {
      known->members.push_back(member);
    }
  }
  std::erase_if(vectors, [&](const Vector& vector) {
    return std::ranges::none_of(vector.members,
                                [&](const Node* each) { return site.is_blamed(*each); });
  });
  return vectors;
}

// The statements of one block, from the first access to the last.
std::span<const Node> statements_around(const Vectors& vectors) {
  Nodes members;
  for (const auto& vector : vectors) {
    append(members, vector.members);
  }
  for (const auto* block = members[0]; block != nullptr; block = block->parent) {
    const auto is_inside = [&](const Node* member) { return is_within(*member, *block); };
    if (block->kind != NodeKind::compound || !std::ranges::all_of(members, is_inside)) {
      continue;
    }
    const auto has_one = [&](const Node& statement) {
      return std::ranges::any_of(members,
                                 [&](const Node* each) { return is_within(*each, statement); });
    };
    const auto& all = block->children;
    return {std::ranges::find_if(all, has_one),
            std::ranges::find_if(std::views::reverse(all), has_one).base()};
  }
  return {};
}

bool is_restricted(const Node& access) {
  const auto* const root = root_of(access);
  return root != nullptr && (root->type->is_restrict || root->storage == Storage::constant);
}

// Nothing else in the statement may see the memory, change it, or change which struct is meant.
bool keeps_apart(const Node& statement, const Vectors& vectors) {
  using enum NodeKind;
  const bool stores = std::ranges::any_of(vectors, &Vector::is_written);
  const auto is_theirs = [&](const Node& access) {
    return std::ranges::any_of(vectors, [&](const Vector& vector) {
      return std::ranges::any_of(vector.members, [&](const Node* member) {
        return is_within(access, *member) || &whole_access(*member) == &access;
      });
    });
  };
  const auto disturbs = [&](const Node* node) {
    const auto is_in_a_base = [&](const Vector& each) {
      return mentions(*each.base, {node->declaration});
    };
    if ((node->kind == variable ||
         (node->kind == name && is_assigned(*node) && !is_theirs(*node))) &&
        std::ranges::any_of(vectors, is_in_a_base)) {
      return true;
    }
    if (node->kind == call || node->kind == jump || node->kind == assembly) {
      return has_effects(*node);
    }
    const bool is_access = &whole_access(*node) == node && is_in_memory(*node) && !node->value &&
                           root_of(*node) != nullptr && !root_of(*node)->type->is_const;
    return node->kind == address || (is_access && !is_theirs(*node) && !is_restricted(*node) &&
                                     (stores || is_assigned(*node)));
  };
  return std::ranges::none_of(nodes_within(statement), disturbs);
}

// Whether it is read only for the same member of `written`, which is right even if both are one.
bool follows_member_by_member(const Site& site, const Vector& read, const Vector& written) {
  const auto path_of = [&](const Node& member) {
    return Span{site.word(member.at), site.operand_span(whole_access(member)).last}.key();
  };
  std::set<std::string> stored;
  for (const auto* store : written.members) {
    if (is_assigned(*store) && !stored.insert(path_of(*store)).second) {
      return false;
    }
  }
  return std::ranges::all_of(read.members, [&](const Node* load) {
    return std::ranges::any_of(written.members, [&](const Node* store) {
      return is_assigned(*store) && is_within(*load, *whole_access(*store).parent) &&
             path_of(*load) == path_of(*store);
    });
  });
}

bool can_be_moved(const Site& site, const Vectors& vectors, std::span<const Node> statements) {
  for (const auto& vector : vectors) {
    const auto always_runs = [&](const Node* member) {
      return (is_assigned(*member) || !vector.is_written()) &&
             !is_conditional(*member, *statements[0].parent);
    };
    const auto may_overlap = [&](const Vector& other) {
      return &other != &vector && other.is_written() && !is_restricted(*other.base) &&
             !is_restricted(*vector.base) &&
             (vector.is_written() || !follows_member_by_member(site, vector, other));
    };
    if (std::ranges::none_of(vector.members, always_runs) ||
        std::ranges::any_of(vectors, may_overlap)) {
      return false;
    }
  }
  return std::ranges::all_of(statements,
                             [&](const Node& each) { return keeps_apart(each, vectors); });
}

Edits loaded_and_stored(const Site& site, const Vectors& vectors, bool by_members) {
  const auto statements = statements_around(vectors);
  if (statements.empty() || !can_be_moved(site, vectors, statements)) {
    return {};
  }
  const auto* const first = site.statement_span(statements.front()).first;
  const auto gap = statement_break(first);
  Edits edits;
  std::string loads;
  std::string stores;
  Strings taken;
  for (const auto& vector : vectors) {
    const auto* const root = root_of(*vector.base);
    const auto name =
        site.fresh_name(*vector.base, (root != nullptr ? root->name + "_" : "") + "value", taken);
    const auto place = vector.is_pointer() ? "*" + as_operand(vector.span) : vector.span.text();
    const auto type = vector.is_pointer() ? "auto" : site.type_name(*vector.base);
    loads +=
        fmt::format("{}{} {} = {};{}", vector.is_written() ? "" : "const ", type, name, place, gap);
    if (vector.is_written()) {
      stores += fmt::format("{}{} = {};", gap, place,
                            by_members ? copied_by_scalars(vector.type(), name) : name);
    }
    for (const auto* member : vector.members) {
      edits.insert(replace({site.word(member->first), site.word(member->at) - 1}, name + "."));
    }
  }
  // A pragma belongs to its loop.
  auto load = insert_before(first, loads);
  if (!first->is_end() && first->text == "for" && first->file->directive_before(first) != nullptr) {
    load = insert_after(first - 1, gap + loads.substr(0, loads.size() - gap.size()));
  }
  edits.insert(load);
  if (!stores.empty()) {
    edits.insert(insert_after(site.statement_span(statements.back()).last, stores));
  }
  return edits;
}

}  // namespace

Proposals whole_vector(const Site& site) {
  Proposals proposals;
  for (const bool by_members : {false, true}) {
    Proposal proposal;
    Strings names;
    for (const auto& function : site.functions()) {
      const auto vectors = vectors_in(site, function.definition);
      auto together = vectors.empty() ? Edits{} : loaded_and_stored(site, vectors, by_members);
      for (const auto& vector : vectors) {
        names.push_back(vector.span.text());
        if (together.empty()) {
          proposal.parts.push_back(loaded_and_stored(site, {vector}, by_members));
        }
      }
      proposal.parts.push_back(std::move(together));
    }
    proposal.title = fmt::format("move {} as a whole{}", names_text(names),
                                 by_members ? ", built from its members" : "");
    proposals.push_back(std::move(proposal));
  }
  return proposals;
}

}  // namespace twinptx::rewrites
