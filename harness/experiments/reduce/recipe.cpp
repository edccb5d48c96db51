#include "experiments/reduce/recipe.h"

#include "toolchain/compatibility.h"
#include "toolchain/target_arguments.h"

namespace twinptx::experiments::reduce {
namespace {

using toolchain::Family;
using toolchain::Goal;

void add_nvcc_commands(const toolchain::Job& job, Recipe& recipe) {
  append(recipe.compiler, nvcc_target_arguments(job, Goal::ptx));
  for (const auto& option : job.options.compiler) {
    // nvcc would split a macro's value at its commas.
    const bool is_macro = toolchain::is_macro_option(option);
    recipe.compiler.push_back(is_macro ? replace_all(option, ",", "\\,") : option);
  }
  recipe.to_ptx = {"--ptx"};
  recipe.to_text = {"-E"};
  for (const auto& flag : job.options.ptxas_given) {
    recipe.to_program.push_back("-Xptxas=" + flag);
  }
}

void add_clang_commands(toolchain::Job job, const Specimen& specimen, Recipe& recipe) {
  const auto& toolkit = job.compiler.toolkit;
  const bool has_includes = contains(specimen.text, "#include");
  // The options are settled, and all that this still does is to keep nvcc's macros out.
  if (!has_includes && !contains(specimen.text, "__CUDA_ARCH_")) {
    job.options.written_for = Family::clang;
  }
  append(recipe.compiler,
         {"-x", "cuda", fmt::format("--cuda-path={}", toolkit.root), "-Wno-unknown-cuda-version"});
  append(recipe.compiler, clang_target_arguments(job, Goal::ptx));
  append(recipe.compiler, job.options.compiler);
  if (has_includes && is_folder(toolkit.root / "include/cccl")) {
    append(recipe.compiler, {"-isystem", toolkit.root / "include/cccl"});
  }
  if (specimen.may_need_compat_header) {
    append(recipe.compiler, toolchain::compat_arguments());
  }
  recipe.to_ptx = {"--cuda-device-only", "-S"};
  recipe.to_text = {"--cuda-device-only", "-E"};
  recipe.to_program = {"--no-offload-new-driver", fmt::format("-B{}", toolkit.bin)};
  for (const auto& flag : job.options.ptxas) {
    append(recipe.to_program, {"-Xcuda-ptxas", flag});
  }
  const auto libraries = toolkit.library_folder();
  append(recipe.to_program,
         {fmt::format("-L{}", libraries), fmt::format("-Wl,-rpath,{}", libraries), "-lcudart"});
}

}  // namespace

Recipe recipe_for(const Variant& variant, const Fault& fault, const Specimen& specimen) {
  const Unit unit{.flags = specimen.flags, .written_for = fault.written_for};
  auto job = make_job(unit, variant, {fault.arch});
  if (!contains(specimen.text, "__CUDA_ARCH_LIST__")) {
    job.options.virtual_archs.clear();
  }
  const auto& compiler = variant.compiler;
  Recipe recipe{.variant = variant_info(variant),
                .compiler = {compiler.program},
                .assembler = {compiler.toolkit.bin / "ptxas", "-arch=" + fault.arch}};
  append(recipe.assembler, job.options.ptxas);
  if (compiler.family == Family::nvcc) {
    add_nvcc_commands(job, recipe);
  } else {
    add_clang_commands(job, specimen, recipe);
  }
  return recipe;
}

Command command_of(const Recipe& recipe, const Strings& goal, const Strings& files,
                   const fs::path& folder) {
  Command command{recipe.compiler, folder, {{"TMPDIR", folder}}};
  append(command.arguments, goal);
  append(command.arguments, files);
  return command;
}

}  // namespace twinptx::experiments::reduce
