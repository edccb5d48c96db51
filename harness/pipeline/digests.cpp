#include "pipeline/digests.h"

#include <algorithm>
#include <set>

#include "model/symbol_name.h"
#include "ptx/instruction.h"
#include "ptx/lexer.h"
#include "ptx/listing.h"
#include "support/hash.h"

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

std::vector<std::string_view> initializer_tokens(const ptx::Module& module,
                                                 const ptx::Variable& variable) {
  std::vector<std::string_view> tokens;
  if (!variable.initializer.empty()) {
    for (ptx::Lexer lexer(module.text, variable.initializer); !lexer.peek().empty();) {
      tokens.push_back(lexer.next());
    }
  }
  return tokens;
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
      if (!variable.is_extern && !is_string_literal(variable.name)) {
        variables_.try_emplace(variable.name, Definition{module, &variable});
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
  if (auto variables = variables_reached(kernel); !variables.empty()) {
    digests["initial data"] = digest_of_all(std::move(variables));
  }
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

// The digests of the variables that the code names, and of those that their values point to.
Strings KernelDigester::variables_reached(const ptx::Kernel& kernel) {
  std::set<std::string_view> seen;
  std::vector<std::string_view> symbols;
  const auto reach = [&](std::string_view symbol) {
    if (variables_.contains(symbol) && seen.insert(symbol).second) {
      symbols.push_back(symbol);
    }
  };
  for (const auto& body : kernel.bodies) {
    for (const auto& instruction : body.function.instructions) {
      ptx::for_each_read(instruction, [&](const ptx::Term& term) {
        if (term.kind == ptx::Term::Kind::symbol) {
          reach(term.text);
        }
      });
    }
  }
  Strings digests;
  for (std::size_t at = 0; at < symbols.size(); ++at) {
    const auto& value = value_of(symbols[at]);
    std::ranges::for_each(value.pointees, reach);
    if (!value.digest.empty()) {
      digests.push_back(value.digest);
    }
  }
  return digests;
}

const KernelDigester::InitialValue& KernelDigester::value_of(std::string_view symbol) {
  const auto [known, is_new] = values_.try_emplace(symbol);
  auto& value = known->second;
  const auto& [module, variable] = variables_.at(symbol);
  if (!is_new || variable->initializer.empty()) {
    return value;
  }
  auto text = fmt::format("{}[{}]", canonical_name(symbol).name, variable->bytes);
  for (const auto token : initializer_tokens(*module, *variable)) {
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
        parts.push_back(digest(canonical_text(alone)));
        append(parts, variables_reached(alone));
      }
    }
  }
  return every_function_.emplace(digest_of_all(std::move(parts)));
}

}  // namespace twinptx::pipeline
