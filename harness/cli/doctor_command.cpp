#include <algorithm>
#include <array>
#include <memory>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "commands/doctor.h"
#include "report/terminal/page.h"

namespace twinptx::cli {
namespace {

std::string diagnoses_text(const std::vector<commands::Diagnosis>& diagnoses) {
  using report::Ink;
  constexpr std::array<std::pair<std::string_view, Ink>, 3> marks{
      {{"ok", Ink::green}, {"note", Ink::yellow}, {"error", Ink::red}}};
  const std::string indent(26, ' ');
  report::Page page(uses_colour(stdout));
  for (const auto& diagnosis : diagnoses) {
    const auto& [mark, ink] = marks.at(static_cast<std::size_t>(diagnosis.health));
    page.put(fmt::format("{:7}", mark), ink).put(fmt::format("{:18} ", diagnosis.topic), Ink::bold);
    page.line(before(diagnosis.text, "\n")).block(after(diagnosis.text, "\n"), indent);
    if (!diagnosis.hint.empty()) {
      page.put(indent + "hint: ", Ink::green).line(diagnosis.hint);
    }
  }
  return std::move(page).finish();
}

}  // namespace

Action declare_doctor(CLI::App& app, Invocation& invocation) {
  const auto wanted = std::make_shared<std::string>();
  add_build_options(app, invocation);
  app.add_option("--has", *wanted, "Print nothing; the status is 0 if this is there and 1 if not")
      ->option_text("gpu|nvdisasm|COMPILER");
  return [&invocation, wanted] {
    const auto workspace = open_workspace(invocation.request);
    if (!wanted->empty()) {
      return commands::machine_has(*wanted, workspace) ? status_clean : status_findings;
    }
    const auto diagnoses = commands::diagnose(workspace);
    print(stdout, diagnoses_text(diagnoses));
    const bool is_broken =
        std::ranges::count(diagnoses, commands::Health::broken, &commands::Diagnosis::health) > 0;
    return is_broken ? status_failed : status_clean;
  };
}

}  // namespace twinptx::cli
