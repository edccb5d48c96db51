#include "ptx/scopes.h"

#include "support/text.h"

namespace twinptx::ptx {
namespace {

Register register_like(const Variable& variable) {
  return {variable.name, variable.type, variable.vector_width};
}

}  // namespace

const Register* Scopes::Scope::find_register(std::string_view name) const {
  if (const auto single = registers.find(name); single != registers.end()) {
    return &single->second;
  }
  const auto digits = name.find_last_not_of("0123456789") + 1;
  const auto range = register_ranges.find(name.substr(0, digits));
  const auto number = parse_integer(name.substr(digits));
  if (range != register_ranges.end() && number && *number < range->second.count) {
    return &range->second.declared;
  }
  return nullptr;
}

void Scopes::open() {
  scopes_.push_back({.parent = current_, .depth = depth() + 1});
  current_ = scopes_.size() - 1;
}

void Scopes::declare_register(const Variable& variable, std::optional<std::size_t> index) {
  auto declared = register_like(variable);
  declared.variable = index;
  scopes_[current_].registers[variable.name] = declared;
}

void Scopes::declare_registers(const Variable& prefix, std::int64_t count) {
  scopes_[current_].register_ranges[prefix.name] = {register_like(prefix), count};
}

void Scopes::declare_variable(std::string_view name, std::size_t index) {
  scopes_[current_].names[name] = {Term::Kind::variable, index};
}

void Scopes::declare_label(std::string_view name, std::size_t index) {
  scopes_[current_].names[name] = {Term::Kind::label, index};
}

// ptxas takes %r02 for %r2, if that is one of "%r<9>".
std::string_view Scopes::without_leading_zeros(std::string_view name) {
  const auto digits = name.find_last_not_of("0123456789") + 1;
  if (name.size() < digits + 2 || name[digits] != '0') {
    return name;
  }
  const auto number = parse_integer(name.substr(digits)).value_or(0);
  return *respelled_.insert(fmt::format("{}{}", name.substr(0, digits), number)).first;
}

std::optional<Term> Scopes::find_operand(std::string_view name, std::vector<Register>& used) {
  for (auto at = current_;; at = scopes_[at].parent) {
    auto& scope = scopes_[at];
    if (const auto known = scope.names.find(name); known != scope.names.end()) {
      const auto [kind, index] = known->second;
      // A label waits for the end of the function: an inner scope may yet define one of that name.
      return Term{.kind = kind == Term::Kind::label ? Term::Kind::symbol : kind, .index = index};
    }
    if (const auto* declared = scope.find_register(name)) {
      const auto key = declared->name == name ? name : without_leading_zeros(name);
      const auto [entry, is_new] =
          scope.names.try_emplace(key, Meaning{Term::Kind::reg, used.size()});
      if (is_new) {
        used.push_back({name, declared->type, declared->vector_width, declared->variable});
      }
      return Term{.kind = entry->second.kind, .index = entry->second.index};
    }
    if (at == 0) {
      return std::nullopt;
    }
  }
}

std::optional<std::size_t> Scopes::find_label(std::string_view name, std::size_t scope) const {
  for (; scope != 0; scope = scopes_[scope].parent) {
    const auto known = scopes_[scope].names.find(name);
    if (known != scopes_[scope].names.end() && known->second.kind == Term::Kind::label) {
      return known->second.index;
    }
  }
  return std::nullopt;
}

}  // namespace twinptx::ptx
