#include "experiments/fixes/tree_copy.h"

namespace twinptx::experiments {
namespace {

constexpr std::string_view name_of_before = "before";

}  // namespace

std::string twin_of(const std::string& variant) {
  return fmt::format("{}@{}", variant, name_of_before);
}

void change_paths(Finding& finding, const std::function<std::string(const fs::path&)>& change) {
  const auto change_file = [&](Location& location) {
    location.file = location.file.empty() ? "" : change(location.file);
  };
  change_file(finding.location);
  for (auto& related : finding.related) {
    change_file(related.location);
  }
  for (auto& slot : finding.slots) {
    change_file(slot.declared);
  }
}

TreeCopy::TreeCopy(const Project& project, ProjectSources sources, const Texts& edited)
    : project_(project), sources_(std::move(sources)), root_(real_path(folder_.path())) {
  write_files(edited);
  const workspace::BaseTree here{.work_tree = "/", .copy = root_};
  plan_.variants = project.plan().variants;
  for (auto& variant : plan_.variants) {
    move_paths_to_base(here, variant.flags);
  }
  for (const auto* source : sources_) {
    for (const auto& arch : source->archs) {
      plan_.targets.push_back({plan_.inputs.units.size(), arch});
    }
    auto& unit = plan_.inputs.units.emplace_back(source->unit);
    unit.path = place_of(unit.path);
    unit.is_named = false;
    move_paths_to_base(here, unit.flags);
  }
}

// A file that was found through a link gets a link too, so that `#pragma once` knows it again.
void TreeCopy::write_files(const Texts& edited) {
  for (const auto* source : sources_) {
    for (const auto& file : source->files) {
      write_file(place_of(file),
                 edited.contains(file) ? edited.at(file) : project_.texts().at(file));
    }
  }
  for (const auto* source : sources_) {
    for (const auto& spelling : source->spellings) {
      std::error_code is_there;
      fs::create_directories(place_of(spelling).parent_path(), is_there);
      fs::create_symlink(place_of(real_path(spelling)), place_of(spelling), is_there);
    }
  }
}

Plan TreeCopy::plan_against(const TreeCopy& before) const {
  auto plan = plan_;
  plan.variants.clear();
  for (const auto& variant : plan_.variants) {
    auto& twin = plan.variants.emplace_back(variant);
    twin.name = twin_of(variant.name);
    twin.base = {std::string(name_of_before), root_, before.root_};
    plan.variants.push_back(variant);
  }
  return plan;
}

Workspace TreeCopy::workspace_for(const Plan& plan, Strings kernels) const {
  auto workspace = project_.workspace();
  auto& config = workspace.config;
  workspace.is_whole_project = false;
  workspace.request = {.with = workspace.request.with,
                       .archs = workspace.request.archs,
                       .kernels = std::move(kernels),
                       .base = base_of(plan.variants) != nullptr ? std::string(name_of_before) : "",
                       .jobs = workspace.request.jobs,
                       .timeout_seconds = workspace.request.timeout_seconds};
  for (const auto& unit : plan.inputs.units) {
    workspace.request.inputs.push_back(unit.path);
  }
  config.file = config.file.empty() ? config.file : place_of(config.file);
  config.sources.clear();
  // As if they were the config's, so that a source which has none of them is no failure.
  config.kernels = workspace.request.kernels;
  config.tolerance.clear();
  config.code.reset();
  if (config.invention == workspace::Invention::none) {
    config.invention = workspace::Invention::rest;
  }
  return workspace;
}

fs::path TreeCopy::original_of(const std::string& file) const {
  if (file.empty()) {
    return file;
  }
  const auto path = real_path(file);
  const auto inside = path_within(path, root_);
  return inside ? "/" / *inside : path;
}

void TreeCopy::restore(Finding& finding) const {
  for (std::size_t at = 0; at < sources_.size(); ++at) {
    if (finding.source == unit_name(plan_.inputs.units[at])) {
      finding.source = unit_name(sources_[at]->unit);
      break;
    }
  }
  change_paths(finding, [&](const fs::path& file) { return original_of(file).string(); });
  finding.group = without_root(finding.group);
}

std::string TreeCopy::without_root(const std::string& text) const {
  const auto here = fs::current_path();
  const auto shorter =
      here.has_relative_path() ? replace_all(text, (place_of(here) / "").string(), "") : text;
  return replace_all(shorter, root_.string(), "");
}

}  // namespace twinptx::experiments
