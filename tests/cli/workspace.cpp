#include "cli/workspace.h"

namespace twinptx::test {
namespace {

Json matching_items(const Json& items, const Json& wanted) {
  auto found = Json::array();
  for (const auto& item : items) {
    auto merged = item;
    merged.update(wanted);
    if (merged == item) {
      found.push_back(item);
    }
  }
  return found;
}

}  // namespace

Json Run::findings(const Json& wanted) const {
  return matching_items(report.at("findings"), wanted);
}

void Workspace::write(const fs::path& name, std::string_view text) const {
  write_file(path() / name, text);
}

std::string Workspace::read(const fs::path& name) const { return read_file(path() / name); }

std::map<std::string, std::string> Workspace::read_all(const fs::path& name) const {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(path() / name)) {
    if (entry.is_regular_file()) {
      files[entry.path().lexically_relative(path() / name)] = read_file(entry.path());
    }
  }
  return files;
}

Run Workspace::run(const Strings& arguments, const fs::path& from) const {
  Command command{{TWINPTX_PROGRAM}, path() / from, environment};
  append(command.arguments, arguments);
  return {run_process(command), nullptr};
}

Run Workspace::report(Strings arguments, const fs::path& from) const {
  const TempFolder scratch;
  arguments.insert(arguments.begin() + 1,
                   {"--out", fmt::format("json={}", scratch / "report.json")});
  auto result = run(arguments, from);
  result.report = Json::parse(read_file(scratch / "report.json"));
  return result;
}

Run Workspace::shell(const std::string& script) const {
  return {run_process({{"bash", "-c", script, TWINPTX_PROGRAM}, path(), environment}), nullptr};
}

void Workspace::tool(const Strings& arguments) const {
  run_checked({arguments, path(), environment});
}

bool Workspace::machine_has(const std::string& what) const {
  return run({"doctor", "--has", what}).status == 0;
}

}  // namespace twinptx::test
