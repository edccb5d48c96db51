#include "results/journal.h"

#include <unistd.h>

#include "results/json_types.h"

namespace twinptx {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Orders, capability, seed, check_races, loop_limit,
                                   system_folders, traced, kernels_allocate, last_launch,
                                   watched_region, watched_offset)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stop, message, hint, stack, is_crash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Related, location, label)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Finding, rule, severity, kernel, location, variables, related,
                                   cause, message, details, hint, library, accepted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Journal, launches, last_racy_launch, faulted, contracted,
                                   approximations, watched_kernels, refused_launches, findings)

namespace {

void write_for_process(const fs::path& folder, std::string_view kind, const Json& json) {
  write_file(folder / fmt::format("{}-{}.json", kind, getpid()), json_lines(json));
}

void add_process(Journal& all, const Journal& one) {
  all.used_emulator = true;
  all.launches += one.launches;
  all.last_racy_launch = std::max(all.last_racy_launch, one.last_racy_launch);
  all.faulted = all.faulted || one.faulted;
  all.contracted = all.contracted || one.contracted;
  append(all.approximations, one.approximations);
  append(all.watched_kernels, one.watched_kernels);
  append(all.refused_launches, one.refused_launches);
  append(all.findings, one.findings);
}

}  // namespace

void write_orders(const fs::path& folder, const Orders& orders) {
  write_file(folder / "orders.json", json_lines(orders));
}

Orders read_orders(const fs::path& folder) {
  return Json::parse(read_file(folder / "orders.json")).get<Orders>();
}

void write_journal(const fs::path& folder, const Journal& journal) {
  write_for_process(folder, "emulator", journal);
}

void write_stop(const fs::path& folder, const Stop& stop) {
  write_for_process(folder, "stop", stop);
}

Journal read_journal(const fs::path& folder) {
  Journal journal;
  for (const auto& file : list_folder(folder)) {
    const auto name = file.extension() == ".json" ? file.filename().string() : "";
    if (name.starts_with("emulator-")) {
      add_process(journal, Json::parse(read_file(file)).get<Journal>());
    } else if (name.starts_with("stop-") && (!journal.stop || journal.stop->is_crash)) {
      journal.stop = Json::parse(read_file(file)).get<Stop>();
    }
  }
  return journal;
}

}  // namespace twinptx
