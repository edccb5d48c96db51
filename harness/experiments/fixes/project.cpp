#include "experiments/fixes/project.h"

#include "support/error.h"
#include "toolchain/cache/header_names.h"

namespace twinptx::experiments {

Texts overlaid(const Texts& lower, Texts upper) {
  upper.insert(lower.begin(), lower.end());
  return upper;
}

Project::Project(const Plan& plan, const Workspace& workspace)
    : plan_(plan), workspace_(workspace) {
  add_sources(plan, true);
}

void Project::add_sources(const Plan& plan, bool are_inputs) {
  std::map<std::size_t, Strings> archs;
  for (const auto& target : plan.targets) {
    archs[target.unit].push_back(target.arch);
  }
  for (const auto& [index, own_archs] : archs) {
    const auto& unit = plan.inputs.units[index];
    const auto is_known = [&](const ProjectSource& each) {
      return unit_name(each.unit) == unit_name(unit);
    };
    if (unit.is_source() && std::ranges::none_of(sources_, is_known)) {
      sources_.push_back({unit, own_archs, are_inputs});
    }
  }
}

void Project::add_neighbours() {
  Strings names;
  for (const auto& input : workspace_.request.inputs) {
    if (workspace::database_of(input)) {
      names.push_back(input);
    }
  }
  if (names.empty()) {
    names.assign(workspace_.config.sources.begin(), workspace_.config.sources.end());
  }
  for (const auto& source : names.empty() ? sources_ : decltype(sources_){}) {
    for (const auto& file : list_folder(source.unit.path.parent_path())) {
      if (file.extension() == ".cu" && is_file(file)) {
        add_unique(names, file.string());
      }
    }
  }
  auto whole = workspace_;
  whole.request.shard.clear();
  whole.request.base.clear();
  add_sources(make_plan(names, whole), false);
}

void Project::read(ProjectSource& source) {
  if (std::exchange(source.is_read, true)) {
    return;
  }
  source.spellings = {source.unit.path};
  for (const auto& variant : plan_.variants) {
    for (const auto& arch : source.archs) {
      try {
        const auto built = evaluate(source.unit, variant, {arch}, pipeline::Stage::ptx, workspace_);
        source.is_relocatable |= built.job.options.relocatable;
        std::ranges::copy(user_headers(built),
                          std::inserter(source.spellings, source.spellings.end()));
      } catch (const Error&) {
        continue;  // a trial finds that it did not build before the edit either
      }
    }
  }
  for (const auto& spelling : source.spellings) {
    const auto file = real_path(spelling);
    source.files.insert(file);
    if (!texts_.contains(file)) {
      texts_[file] = read_file(file);
    }
  }
}

// By the text alone, as a large project has many sources that need not be compiled to tell.
bool Project::may_include(const ProjectSource& source, const Texts& files) {
  const auto options = make_job(source.unit, plan_.variants.front(), source.archs).options;
  std::set<fs::path> seen{real_path(source.unit.path)};
  for (std::vector<fs::path> waiting{source.unit.path}; !waiting.empty();) {
    const auto file = waiting.back();
    waiting.pop_back();
    const auto text = read_text(file);
    if (files.contains(real_path(file)) || toolchain::has_computed_include(text)) {
      return true;
    }
    auto folders = options.include_folders;
    folders.push_back(file.parent_path());
    for (const auto& header : toolchain::sought_headers(text)) {
      for (const auto& folder : folders) {
        if (const auto path = folder / header.name;
            is_file(path) && seen.insert(real_path(path)).second) {
          waiting.push_back(path);
        }
      }
    }
  }
  return std::ranges::any_of(options.compiler, [](const std::string& option) {
    return option.starts_with("--pre-include") || option == "-include";
  });
}

Texts Project::texts_with(const Texts& edited) const { return overlaid(texts_, edited); }

ProjectSources Project::input_named(const std::string& name) {
  const auto named = std::ranges::find_if(sources_, [&](const ProjectSource& source) {
    return source.is_input && unit_name(source.unit) == name;
  });
  if (named == sources_.end()) {
    return {};
  }
  read(*named);
  ProjectSources found{&*named};
  for (auto& other : sources_) {
    if (named->is_relocatable && other.is_input && &other != &*named) {
      read(other);
      found.push_back(&other);
    }
  }
  return found;
}

ProjectSources Project::sources_reading(const Texts& files) {
  if (!std::exchange(has_neighbours_, true)) {
    add_neighbours();
  }
  ProjectSources found;
  for (auto& source : sources_) {
    if (source.is_read || may_include(source, files)) {
      read(source);
    }
    if (std::ranges::none_of(
            files, [&](const auto& entry) { return source.files.contains(entry.first); })) {
      continue;
    }
    for (const auto* each :
         source.is_input ? input_named(unit_name(source.unit)) : ProjectSources{&source}) {
      add_unique(found, each);
    }
  }
  return found;
}

}  // namespace twinptx::experiments
