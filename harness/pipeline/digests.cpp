#include "pipeline/digests.h"

#include <algorithm>
#include <set>

#include "model/symbol_name.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "ptx/listing.h"
#include "support/hash.h"
#include "support/interner.h"

namespace twinptx::pipeline {
namespace {

std::string short_digest(std::string_view text) { return digest(text).substr(0, 16); }

// Sorted, since the order of a file's functions and variables is no part of any kernel.
std::string digest_of_all(Strings parts) {
  std::ranges::sort(parts);
  return short_digest(join(parts, "\n"));
}

std::string canonical_text(const ptx::Kernel& kernel) {
  return golden::listing_text(ptx::make_listing(kernel, ptx::Numbering::canonical));
}

bool calls_through_pointer(const ptx::Body& body) {
  return std::ranges::any_of(body.function.instructions, [](const ptx::Instruction& instruction) {
    const auto* target = ptx::call_target(instruction);
    return target != nullptr && target->kind == ptx::Term::Kind::reg;
  });
}

std::vector<std::string_view> symbols_named_by(const ptx::Function& function) {
  std::vector<std::string_view> symbols;
  for (const auto& instruction : function.instructions) {
    ptx::for_each_read(instruction, [&](const ptx::Term& term) {
      if (term.kind == ptx::Term::Kind::symbol) {
        symbols.push_back(term.text);
      }
    });
  }
  return symbols;
}

InitialValue initial_value_of(const ptx::Variable& variable) {
  InitialValue value;
  if (variable.initializer.empty()) {
    return value;
  }
  auto text = fmt::format("{}[{}]", canonical_name(variable.name).name, variable.bytes);
  for (ptx::Lexer lexer(variable.initializer, variable.initializer); !lexer.peek().empty();) {
    const auto token = lexer.next();
    if (!ptx::is_name(token)) {
      text += token;
    } else if (!is_string_literal(token)) {
      text += canonical_name(token).name;
      value.pointees.push_back(token);
    }
  }
  value.digest = digest(text);
  return value;
}

std::string pragmas_text(const ptx::Kernel& kernel) {
  std::string text;
  for (std::size_t at = 0; at < kernel.bodies.size(); ++at) {
    for (const auto& pragma : kernel.bodies[at].function.pragmas) {
      text += fmt::format("{} {} {}\n", at, pragma.instruction, pragma.text);
    }
  }
  return text;
}

// The others only make ptxas say more.
bool changes_code(std::string_view ptxas_option) {
  const auto name =
      ptxas_option.substr(std::min(ptxas_option.find_first_not_of('-'), ptxas_option.size()));
  return !is_one_of(name, {"v", "verbose", "w", "Werror", "lineinfo", "generate-line-info"}) &&
         !contains(name, "warn");
}

}  // namespace

KernelDigester::KernelDigester(const Evaluation& evaluation) : evaluation_(evaluation) {
  if (!evaluation.machine->log) {
    cubin_ = binary::digest_cubin(evaluation.machine->bytes);
  }
  if (evaluation.ptx) {
    modules_.push_back(&evaluation.ptx->module);
  }
  for (const auto& other : evaluation.linked) {
    modules_.push_back(&other->ptx->module);
  }
  for (const auto* module : modules_) {
    for (const auto& variable : module->variables) {
      if (is_string_literal(variable.name)) {
        continue;
      }
      auto& known = variables_[variable.name];
      if (known == nullptr || known->is_extern) {
        known = &variable;
      }
    }
  }
}

golden::Digests KernelDigester::digests_of(const binary::CubinKernel& kernel) {
  golden::Digests digests;
  if (const auto* entry = evaluation_.entry_of(kernel)) {
    add_ptx_digests(*entry, digests);
  }
  if (cubin_) {
    digests["SASS"] = short_digest(cubin_->kernels.at(kernel.symbol) + cubin_->shared);
    return digests;
  }
  Strings options;
  std::ranges::copy_if(evaluation_.job.options.ptxas, std::back_inserter(options), changes_code);
  if (!options.empty()) {
    digests["ptxas command"] = short_digest(join(options, " "));
  }
  return digests;
}

void KernelDigester::add_ptx_digests(const ptx::Declaration& entry, golden::Digests& digests) {
  const auto& own = *modules_.front();
  const auto kernel = ptx::load_kernel(own, entry, evaluation_.system_folders, modules_);
  const auto add = [&](const char* name, const std::string& text) {
    if (!text.empty()) {
      digests[name] = short_digest(text);
    }
  };
  add("initial data", join(variables_reached(kernel), "\n"));
  add("layout of variables", layout_text(kernel));
  add("list of pragmas", pragmas_text(kernel));
  const auto is_listed = [&](const ptx::Body& body) {
    const auto* declaration = body.function.declaration;
    const auto known = own.function_index.find(declaration->name);
    return known != own.function_index.end() && &own.functions[known->second] == declaration;
  };
  if (std::ranges::any_of(kernel.bodies, calls_through_pointer)) {
    digests["called code"] = every_function_digest();
  } else if (!std::ranges::all_of(kernel.bodies, is_listed)) {
    digests["called code"] = short_digest(canonical_text(kernel));
  }
}

// Null for a register, a scalar parameter and a string.
const ptx::Variable* KernelDigester::variable_of(const ptx::Term& term,
                                                 const ptx::Function& function) const {
  if (term.kind == ptx::Term::Kind::variable) {
    const auto& variable = function.variables[term.index];
    return variable.space == ptx::StateSpace::param && !variable.is_array ? nullptr : &variable;
  }
  const auto found =
      term.kind == ptx::Term::Kind::symbol ? variables_.find(term.text) : variables_.end();
  return found == variables_.end() ? nullptr : found->second;
}

// Which variable each instruction names, as a listing shortens two names to one, and how it lies.
std::string KernelDigester::layout_text(const ptx::Kernel& kernel) const {
  Interner<const ptx::Variable*> numbers;
  std::string text;
  for (const auto& body : kernel.bodies) {
    for (const auto& instruction : body.function.instructions) {
      ptx::for_each_read(instruction, [&](const ptx::Term& term) {
        if (const auto* variable = variable_of(term, body.function)) {
          text += fmt::format("{} ", numbers(variable));
        }
      });
    }
  }
  for (const auto* variable : numbers.values()) {
    text += fmt::format("\n{} {} {} {}", name_of(variable->space), variable->bytes,
                        variable->alignment, variable->is_managed);
  }
  return text;
}

// The digests of the variables that the code names or declares, and of those that their values
// point to.
Strings KernelDigester::variables_reached(const ptx::Kernel& kernel) {
  std::vector<std::string_view> symbols;
  Strings digests;
  const auto add = [&](const InitialValue& value) {
    append(symbols, value.pointees);
    if (!value.digest.empty()) {
      digests.push_back(value.digest);
    }
  };
  for (const auto& body : kernel.bodies) {
    append(symbols, symbols_named_by(body.function));
    for (const auto& variable : body.function.variables) {
      add(initial_value_of(variable));
    }
  }
  std::set<std::string_view> seen;
  while (!symbols.empty()) {
    const auto symbol = symbols.back();
    symbols.pop_back();
    if (variables_.contains(symbol) && seen.insert(symbol).second) {
      add(value_of(symbol));
    }
  }
  return digests;
}

const InitialValue& KernelDigester::value_of(std::string_view symbol) {
  const auto [known, is_new] = values_.try_emplace(symbol);
  if (is_new) {
    known->second = initial_value_of(*variables_.at(symbol));
  }
  return known->second;
}

// A pointer may lead to any function of the program.
const std::string& KernelDigester::every_function_digest() {
  if (every_function_) {
    return *every_function_;
  }
  Strings parts;
  for (const auto* module : modules_) {
    for (const auto& function : module->functions) {
      if (!function.is_kernel && !function.body.empty()) {
        ptx::Kernel alone;
        alone.bodies.push_back(ptx::load_body(*module, function, evaluation_.system_folders));
        parts.push_back(digest(canonical_text(alone) + layout_text(alone) + pragmas_text(alone)));
        append(parts, variables_reached(alone));
      }
    }
  }
  return every_function_.emplace(digest_of_all(std::move(parts)));
}

}  // namespace twinptx::pipeline
