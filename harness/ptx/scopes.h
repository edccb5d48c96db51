// The names that a function declares. Inline assembly opens a scope with '{', whose registers and
// labels may hide outer ones.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/module.h"

namespace twinptx::ptx {

class Scopes {
 public:
  void open();
  // A closed scope is kept, as a label may be defined after the branch to it.
  void close() { current_ = scopes_[current_].parent; }
  [[nodiscard]] std::size_t current() const { return current_; }
  [[nodiscard]] std::size_t depth() const { return scopes_[current_].depth; }

  // A parameter or a result has an `index` in Function::variables.
  void declare_register(const Variable& variable, std::optional<std::size_t> index = {});
  // "%r<9>"
  void declare_registers(const Variable& prefix, std::int64_t count);
  // `index` is in Function::variables, or in Function::labels.
  void declare_variable(std::string_view name, std::size_t index);
  void declare_label(std::string_view name, std::size_t index);

  // What `name` means in the current scope. A register is added to `used` at its first mention.
  std::optional<Term> find_operand(std::string_view name, std::vector<Register>& used);
  [[nodiscard]] std::optional<std::size_t> find_label(std::string_view name,
                                                      std::size_t scope) const;

 private:
  struct Meaning {
    Term::Kind kind = Term::Kind::symbol;
    std::size_t index = 0;
  };
  struct RegisterRange {
    Register declared;
    std::int64_t count = 0;
  };
  struct Scope {
    std::size_t parent = 0;
    std::size_t depth = 0;
    std::unordered_map<std::string_view, Meaning> names;
    // Compilers declare many more registers than they use, so these have no index yet.
    std::unordered_map<std::string_view, Register> registers;
    std::unordered_map<std::string_view, RegisterRange> register_ranges;  // by prefix

    [[nodiscard]] const Register* find_register(std::string_view name) const;
  };

  std::string_view without_leading_zeros(std::string_view name);

  std::set<std::string> respelled_;
  std::vector<Scope> scopes_{1};  // the first holds the parameters
  std::size_t current_ = 0;
};

}  // namespace twinptx::ptx
