// What a listing leaves out about the variables that a kernel uses, as texts to compare. They hold
// no string literal, and no name that depends on a folder.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ptx/kernel.h"
#include "support/text.h"

namespace twinptx::ptx {

struct InitialData {
  std::string text;             // empty if no variable starts with a value
  bool holds_function = false;  // as a table of virtual functions does
};

class ProgramVariables {
 public:
  // The modules that are linked together. They must outlive this.
  explicit ProgramVariables(const std::vector<const Module*>& modules);

  // Which variable each instruction names, since a listing may shorten two names to one, and the
  // space, size and alignment of each. Empty if there is none but scalar parameters.
  [[nodiscard]] std::string layout(const Kernel& kernel) const;
  // The values with which they start, and those that these point to.
  InitialData initial_data(const Kernel& kernel);
  // Of each variable that starts with a function's address, which the host may hand to any kernel.
  Strings function_tables();

 private:
  struct Definition {
    const Variable* variable = nullptr;  // null for a register, a function or a string
    const Module* home = nullptr;
  };
  struct InitialValue {
    std::string digest;
    bool holds_function = false;
    std::vector<Definition> pointees;
  };

  [[nodiscard]] Definition find(std::string_view symbol, const Module* user) const;
  [[nodiscard]] std::vector<Definition> mentions_in(const Kernel& kernel) const;
  [[nodiscard]] InitialValue read_value(const Definition& definition) const;
  const InitialValue& value_of(const Definition& definition);

  std::map<std::pair<const Module*, std::string_view>, const Variable*> by_module_;
  std::map<std::string_view, Definition> exported_;
  std::map<const Declaration*, const Module*> homes_;
  std::map<const char*, InitialValue> values_;  // by initializer; many kernels may share a table
};

}  // namespace twinptx::ptx
