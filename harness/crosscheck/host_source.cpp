#include "crosscheck/host_source.h"

#include "model/working_folder.h"
#include "support/process.h"

namespace twinptx {
namespace {

// "/a/b.cu:12 (discriminator 3)", or "??:0".
Location parse_place(std::string_view text) {
  text = before(text, " (discriminator");
  const auto colon = std::min(text.rfind(':'), text.size());
  return {fs::path(text.substr(0, colon)).lexically_normal(),
          leading_integer<int>(after(text.substr(colon), ":")).value_or(0)};
}

bool is_users(const Location& place, const Strings& system_folders) {
  const auto holds = [&](const std::string& folder) {
    return path_within(place.file, folder) || path_within(real_path(place.file), folder);
  };
  // The C library's lines have relative paths, and nvcc's launch stubs lie in a file of its own.
  return place.line > 0 && place.file.starts_with('/') && !contains(place.file, ".cudafe1.") &&
         std::ranges::none_of(system_folders, holds);
}

}  // namespace

Location host_location(const HostStack& stack, const Strings& system_folders) {
  const auto tool = find_program("addr2line", path_folders());
  for (auto frame = stack.begin(); tool && frame != stack.end();) {
    Command command{.arguments = {*tool, "--inlines", "--exe=" + frame->file}};
    for (const auto& file = frame->file; frame != stack.end() && frame->file == file; ++frame) {
      command.arguments.push_back(fmt::format("{:#x}", frame->offset));
    }
    const auto places = with_working_folder(run_process(command).out, fs::current_path());
    for (const auto line : split_lines(places)) {
      if (auto place = parse_place(line); is_users(place, system_folders)) {
        return place;
      }
    }
  }
  return {};
}

}  // namespace twinptx
