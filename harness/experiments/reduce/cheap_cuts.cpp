#include "experiments/reduce/cheap_cuts.h"

#include "experiments/reduce/recipe.h"
#include "model/launch_syntax.h"
#include "model/symbol_name.h"
#include "rewrites/cuts/arms.h"
#include "rewrites/cuts/includes.h"
#include "rewrites/cuts/unused.h"
#include "toolchain/resources.h"

namespace twinptx::experiments::reduce {
namespace {

namespace cuts = rewrites::cuts;
using cuts::Keep;

std::string_view long_name(const toolchain::Flag& flag) {
  return flag.row == nullptr ? "" : before(flag.row->nvcc, " ");
}

// The line that does what the flag does, or nothing.
std::string directive_for(const toolchain::Flag& flag) {
  const auto name = long_name(flag);
  if (name == "define-macro") {
    const auto value = contains(flag.value, "=") ? after(flag.value, "=") : "1";
    return fmt::format("#define {} {}\n", before(flag.value, "="), value);
  }
  if (name == "undefine-macro") {
    return fmt::format("#undef {}\n", flag.value);
  }
  return name == "pre-include" ? fmt::format("#include \"{}\"\n", flag.value) : "";
}

// Looks where the compilers do, and takes only what they have read.
cuts::FindHeader finder_among(std::set<fs::path> headers, std::vector<fs::path> folders) {
  return [headers = std::move(headers), folders = std::move(folders)](
             std::string_view name, const fs::path& includer) -> std::optional<cuts::Header> {
    auto places = folders;
    if (name.starts_with('"')) {
      places.insert(places.begin(), includer.parent_path());
    }
    for (const auto& folder : name.size() > 2 ? places : std::vector<fs::path>()) {
      const auto path = real_path(folder / name.substr(1, name.size() - 2));
      if (headers.contains(path)) {
        return cuts::Header{path, read_text(path)};
      }
    }
    return std::nullopt;
  };
}

cuts::FindHeader finder_of_own_headers(const FoundFault& found, const Workspace& workspace) {
  std::set<fs::path> headers;
  std::vector<fs::path> folders;
  for (const auto& variant : {found.fault.good, found.fault.bad}) {
    if (found.fault.finding.rule == Rule::portability && variant.name == found.fault.bad.name) {
      continue;  // it may not build
    }
    const auto built =
        evaluate(found.unit, variant, {found.fault.arch}, pipeline::Stage::ptx, workspace);
    for (const auto& list : {user_headers(built), isystem_headers(built)}) {
      std::ranges::transform(list, std::inserter(headers, headers.end()), real_path);
    }
    append(folders, built.job.options.include_folders);
    append(folders, built.job.options.system_folders);
  }
  folders.push_back(toolchain::kernels_include_folder());
  return finder_among(std::move(headers), std::move(folders));
}

// The host's pass must still build, and it decides these otherwise.
Specimen with_arms_chosen(Specimen specimen, const Fault& fault, const Workspace& workspace) {
  const WrittenSpecimen marked(fault, {cuts::with_arms_marked(specimen.text)});
  const std::array variants{&fault.good, &fault.bad};
  std::array<Outcome, 2> outcomes;
  workspace.pool().parallel_for(variants.size(), [&](std::size_t at) {
    const auto recipe = recipe_for(*variants.at(at), fault, specimen);
    outcomes.at(at) =
        workspace.runner->run(command_of(recipe, recipe.to_text, {repro_name}, marked.folder()));
  });
  if (outcomes[0].status == 0 && outcomes[1].status == 0) {
    specimen.text = cuts::with_arms_chosen(specimen.text, {outcomes[0].out, outcomes[1].out},
                                           {"__CUDA_ARCH__"});
  }
  return specimen;
}

// A template or a static kernel has no code unless something uses it. The first line is empty.
Strings lines_that_use_kernel(const Fault& fault) {
  const auto kernel = kernel_expression(fault.symbol);
  if (!kernel) {
    return {""};
  }
  return {"", fmt::format("void* kernel_instance = (void*){};\n", *kernel),
          fmt::format("void (*kernel_instance){} = {};\n", canonical_name(fault.symbol).parameters,
                      *kernel)};
}

// From the boldest to the one that keeps all.
std::vector<Specimen> selections(const Specimen& whole, const Fault& fault) {
  const bool gets_main = fault.method == Method::replay;
  const auto is_template = contains(canonical_name(fault.symbol).name, "<");
  std::vector<Specimen> specimens;
  for (const auto keep : {Keep::named, Keep::unclear, Keep::callers, Keep::all}) {
    for (const auto& line : lines_that_use_kernel(fault)) {
      auto specimen = whole;
      specimen.text = cuts::without_unused(whole.text, line.empty() ? fault.kernel_word() : line,
                                           keep, !gets_main);
      (gets_main ? specimen.tail : specimen.text) += line;
      const auto is_same = [&](const Specimen& other) {
        return other.text == specimen.text && other.tail == specimen.tail;
      };
      const bool has_chance = !line.empty() || !is_template || keep >= Keep::unclear;
      if (has_chance && std::ranges::none_of(specimens, is_same)) {
        specimens.push_back(std::move(specimen));
      }
    }
  }
  return specimens;
}

// Headers take most of a compile's time, so each selection is first tried with none.
bool cut_declarations(const Specimen& whole, Reduction& reduction, Clock::time_point deadline) {
  for (const auto& specimen : selections(whole, reduction.fault())) {
    auto bare = specimen;
    bare.text = cuts::without_includes(bare.text, cuts::include_lines(bare.text));
    if (reduction.offer(bare) || (bare.text != specimen.text && reduction.offer(specimen))) {
      return true;
    }
    if (Clock::now() > deadline) {
      break;
    }
  }
  return false;
}

// The screen alone is far quicker, and mostly right.
void cut_includes(Reduction& reduction, Clock::time_point deadline) {
  const auto lines = cuts::include_lines(reduction.best().text);
  auto kept = reduction.best();
  const auto drop_while = [&](const std::function<bool(const Specimen&)>& will_do) {
    drop_by_halves(lines.size(), deadline, [&](std::size_t first, std::size_t end) {
      auto specimen = kept;
      specimen.text = cuts::without_includes(kept.text, {&lines[first], &lines[end - 1] + 1});
      const bool is_dropped = will_do(specimen);
      kept = is_dropped ? std::move(specimen) : kept;
      return is_dropped;
    });
  };
  drop_while([&](const Specimen& specimen) { return reduction.passes_screen(specimen); });
  if (kept.text != reduction.best().text && !reduction.offer(kept)) {
    kept = reduction.best();
    drop_while([&](const Specimen& specimen) { return reduction.offer(specimen); });
  }
}

// drop_by_halves goes from the end, so the flags before a range are still in their places.
void cut_flags(Reduction& reduction, Clock::time_point deadline) {
  drop_by_halves(reduction.best().flags.size(), deadline, [&](std::size_t first, std::size_t end) {
    auto specimen = reduction.best();
    const auto start = specimen.flags.begin();
    specimen.flags.erase(start + static_cast<std::ptrdiff_t>(first),
                         start + static_cast<std::ptrdiff_t>(end));
    return reduction.offer(std::move(specimen));
  });
}

// With those of its parts, such as "nvcc_math.cuh", whose names start so.
std::string compat_header_text(std::string_view part) {
  const auto find = [&](std::string_view name, const fs::path& /*includer*/) {
    const auto path = toolchain::compat_folder() / name.substr(1, name.size() - 2);
    const bool is_wanted = name.substr(1).starts_with(part) || path.stem() == "nvcc_compat";
    std::optional<cuts::Header> header;
    if (name.starts_with('"')) {
      header = {path, is_wanted ? replace_all(read_text(path), "#pragma once", "") : ""};
    }
    return header;
  };
  return cuts::with_headers_inlined({"", "#include \"nvcc_compat.cuh\"\n"}, find);
}

// So that plain clang builds it.
void take_in_compat_header(Reduction& reduction) {
  reduction.drop_screen();
  for (const auto keep : {Keep::named, Keep::all}) {
    for (const auto* const part : {"none", "nvcc_atomics", "nvcc_math", "nvcc_"}) {
      auto specimen = reduction.best();
      const auto needed =
          cuts::without_unused(compat_header_text(part), specimen.text, keep, false);
      specimen.text = fmt::format("#ifdef __clang__\n{}#endif\n{}", needed, specimen.text);
      specimen.may_need_compat_header = false;
      if (reduction.offer(std::move(specimen))) {
        return;
      }
    }
  }
}

}  // namespace

Specimen flattened(const FoundFault& found, const Workspace& workspace) {
  Specimen specimen{.launch = found.launch,
                    .may_need_compat_header = found.sighting.needs_compat_header};
  std::string directives;
  std::string forced_includes;
  for (const auto& flag : found.unit.flags) {
    const auto line = directive_for(flag);
    (long_name(flag) == "pre-include" ? forced_includes : directives) += line;
    if (line.empty()) {
      specimen.flags.push_back(flag);
    }
  }
  const auto text = directives + forced_includes + read_text(found.unit.path);
  specimen.text = cuts::with_headers_inlined({real_path(found.unit.path), text},
                                             finder_of_own_headers(found, workspace));
  return specimen;
}

void make_cheap_cuts(Reduction& reduction, Clock::time_point deadline) {
  const auto whole = reduction.best();
  const auto chosen = with_arms_chosen(whole, reduction.fault(), reduction.workspace());
  reduction.renew_screen();
  if (!cut_declarations(chosen, reduction, deadline) &&
      (chosen.text == whole.text || !cut_declarations(whole, reduction, deadline)) &&
      !reduction.offer(whole)) {
    throw Error("the finding is gone once the source and its headers are one file")
        .hint("does it include a file by a macro, use __FILE__, or need other sources to link?");
  }
  cut_includes(reduction, deadline);
  cut_flags(reduction, deadline);
  if (reduction.best().may_need_compat_header) {
    take_in_compat_header(reduction);
  }
}

}  // namespace twinptx::experiments::reduce
