#include "launches/verdict/launch_words.h"

#include "model/launch_syntax.h"

namespace twinptx::launches {
namespace {

std::string range_text(auto least, auto most) {
  return least == most ? fmt::format("{}", least) : fmt::format("{}..{}", least, most);
}

// Empty for one that leads to its own region.
std::string pointer_text(const Field& field, const Argument& argument, const KernelLaunch& launch) {
  if (argument.region == no_region) {
    return "null";
  }
  const auto& region = launch.regions[argument.region];
  if (region.name == field.name) {
    return "";
  }
  const auto elements = argument.integer / static_cast<std::int64_t>(region.element_bytes);
  return elements == 0 ? region.name : fmt::format("{}+{}", region.name, elements);
}

// Empty if its floats are like those of all other regions.
std::string contents_text(const Region& region, const RegionUse& use, const Contents& usual) {
  const auto& contents = region.contents;
  const auto& runs = region.layout.runs;
  const auto is_of_integers = [](const ScalarRun& run) { return is_integer(run.kind); };
  if (!use.is_read || !region.maps.empty()) {
    return "";
  }
  if (contents.is_zero()) {
    return "0";
  }
  if (!runs.empty() && std::ranges::all_of(runs, is_of_integers)) {
    const auto elements = use.end / static_cast<std::int64_t>(runs[0].bytes);
    const auto most =
        contents.order == IntegerOrder::ascending ? contents.least + 3 * elements : contents.most;
    return range_text(contents.least, most);
  }
  if (!may_hold_floats(region.layout) ||
      (contents.low == usual.low && contents.high == usual.high)) {
    return "";
  }
  return range_text(static_cast<float>(contents.low), static_cast<float>(contents.high));
}

void add_region_words(const Trial& trial, Strings& words) {
  const auto& usual = trial.draft.contents;
  bool has_usual_floats = false;
  for (std::size_t at = 0; at < trial.launch.regions.size(); ++at) {
    const auto& region = trial.launch.regions[at];
    const auto& use = trial.run(0).memory.uses[at];
    const auto contents = contents_text(region, use, usual);
    const bool has_length = region.bytes && !region.texture;
    const auto length = has_length ? std::to_string(*region.bytes / region.element_bytes) : "";
    if (region.texture) {
      words.push_back(fmt::format("{}={}", region.name, text_of(*region.texture)));
    }
    has_usual_floats =
        has_usual_floats || (use.is_read && contents.empty() && may_hold_floats(region.layout));
    if (!contents.empty() || !length.empty()) {
      words.push_back(
          fmt::format("{}[{}]{}{}", region.name, length, contents.empty() ? "" : "=", contents));
    }
  }
  if (has_usual_floats && usual.low != Contents{}.low) {
    words.push_back(
        fmt::format("{}[]={}", all_floats,
                    range_text(static_cast<float>(usual.low), static_cast<float>(usual.high))));
  }
}

}  // namespace

std::string number_text(const Field& field, const Argument& argument) {
  if (is_real(field.kind)) {
    return field.place.bytes == 8 ? fmt::format("{}", argument.real)
                                  : fmt::format("{}", static_cast<float>(argument.real));
  }
  if (field.kind == DeclaredKind::boolean) {
    return argument.integer != 0 ? "true" : "false";
  }
  if (field.kind == DeclaredKind::unsigned_integer) {
    return std::to_string(static_cast<std::uint64_t>(argument.integer));
  }
  return std::to_string(argument.integer);
}

std::uint32_t shared_bytes_of(const Trial& trial) {
  std::uint32_t bytes = 0;
  for (const auto& run : trial.runs) {
    bytes = std::max(bytes, run ? run->shared_bytes : 0);
  }
  return bytes;
}

LaunchReport describe_launch(const SearchSpace& space, const Trial& trial) {
  constexpr std::size_t most_arguments = 64;
  const auto& launch = trial.launch;
  LaunchReport report{
      .kernel = space.subject.name,
      .origin = space.constraints.is_stated ? LaunchOrigin::stated : LaunchOrigin::invented,
      .grid = launch.grid,
      .block = launch.block,
      .shared_bytes = shared_bytes_of(trial),
      .backend = "cpu"};
  if (launch.cluster != single_block || launch.has_guessed_cluster) {
    report.arguments.push_back("cluster=" + shape_text(launch.cluster));
  }
  for (std::size_t at = 0; at < launch.arguments.size(); ++at) {
    const auto& field = space.fields()[at];
    const auto& argument = launch.arguments[at];
    const bool is_pointer = field.kind == DeclaredKind::pointer || argument.region != no_region;
    const auto text =
        is_pointer ? pointer_text(field, argument, launch) : number_text(field, argument);
    if (field.is_read && !text.empty() && report.arguments.size() < most_arguments) {
      report.arguments.push_back(fmt::format("{}={}", field.name, text));
    }
  }
  for (const auto& map : launch.maps) {
    append(report.arguments, map_words(map));
  }
  add_region_words(trial, report.arguments);
  return report;
}

}  // namespace twinptx::launches
