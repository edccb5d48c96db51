#include "pipeline/digests.h"

#include <algorithm>

#include "model/symbol_name.h"
#include "ptx/instruction.h"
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

std::vector<const ptx::Module*> modules_of(const Evaluation& evaluation) {
  std::vector<const ptx::Module*> modules;
  if (evaluation.ptx) {
    modules.push_back(&evaluation.ptx->module);
  }
  for (const auto& other : evaluation.linked) {
    modules.push_back(&other->ptx->module);
  }
  return modules;
}

struct NamedFunctions {
  std::string parameters;  // of each mention, since a listing gives only the name
  bool takes_address = false;
};

NamedFunctions functions_named_by(const ptx::Kernel& kernel, const ptx::Module& module) {
  NamedFunctions named;
  for (const auto& body : kernel.bodies) {
    for (const auto& instruction : body.function.instructions) {
      ptx::for_each_read(instruction, [&](const ptx::Term& term) {
        if (term.kind == ptx::Term::Kind::symbol && module.function_index.contains(term.text)) {
          named.parameters += canonical_name(term.text).parameters;
          named.takes_address |= instruction.opcode != ptx::Opcode::call;
        }
      });
    }
  }
  return named;
}

std::string pragmas_text(const ptx::Kernel& kernel) {
  std::string text;
  for (std::size_t at = 0; at < kernel.bodies.size(); ++at) {
    text += kernel.bodies[at].function.declaration->pragmas;
    for (const auto& pragma : kernel.bodies[at].function.pragmas) {
      text += fmt::format("{} {} {}\n", at, pragma.instruction, pragma.text);
    }
  }
  return text;
}

// A listing numbers registers by their first use, and so does not say which of them is which
// parameter. Only PTX that is written by hand has such parameters.
std::string register_parameters_text(const ptx::Kernel& kernel) {
  std::string text;
  for (const auto& body : kernel.bodies) {
    const auto& declaration = *body.function.declaration;
    for (const auto* list : {&declaration.results, &declaration.parameters}) {
      for (const auto& parameter : *list) {
        if (parameter.space == ptx::StateSpace::reg) {
          text += fmt::format("{} {} ", parameter.name, digest(declaration.body));
        }
      }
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

KernelDigester::KernelDigester(const Evaluation& evaluation)
    : evaluation_(evaluation), modules_(modules_of(evaluation)) {
  if (!evaluation.machine->log) {
    cubin_ = binary::digest_cubin(evaluation.machine->bytes);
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
  for (const auto& other : evaluation_.linked) {
    if (other->job.options.ptxas != evaluation_.job.options.ptxas) {
      options.emplace_back("and for a callee");
      std::ranges::copy_if(other->job.options.ptxas, std::back_inserter(options), changes_code);
    }
  }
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
  const auto data = variables_.initial_data(kernel);
  const auto functions = functions_named_by(kernel, own);
  add("initial data", data.text);
  add("choice of overloads", functions.parameters);
  add("layout of variables", variables_.layout(kernel));
  add("list of pragmas", own.pragmas + pragmas_text(kernel));
  add("code with register parameters", register_parameters_text(kernel));
  add("C linkage", entry.name.starts_with("_Z") || contains(entry.name, "__Z") ? "" : "C");
  const auto is_listed = [&](const ptx::Body& body) {
    const auto* declaration = body.function.declaration;
    const auto known = own.function_index.find(declaration->name);
    return known != own.function_index.end() && &own.functions[known->second] == declaration;
  };
  // Another kernel may make the call, with what this one stores.
  if (ptx::calls_through_pointer(kernel) || data.holds_function || functions.takes_address) {
    digests["called code"] = every_function_digest();
  } else if (!std::ranges::all_of(kernel.bodies, is_listed)) {
    digests["called code"] = short_digest(canonical_text(kernel));
  }
}

// A pointer may lead to any function of the program.
const std::string& KernelDigester::every_function_digest() {
  if (every_function_) {
    return *every_function_;
  }
  auto parts = variables_.function_tables();
  for (const auto* module : modules_) {
    for (const auto& function : module->functions) {
      if (!function.is_kernel && !function.body.empty()) {
        ptx::Kernel alone;
        alone.bodies.push_back(ptx::load_body(*module, function, evaluation_.system_folders));
        parts.push_back(digest(canonical_text(alone) + variables_.layout(alone) +
                               variables_.initial_data(alone).text + pragmas_text(alone)));
      }
    }
  }
  return every_function_.emplace(digest_of_all(std::move(parts)));
}

}  // namespace twinptx::pipeline
