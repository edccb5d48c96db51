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

bool is_outside(const Location& place, const Strings& system_folders) {
  const auto holds = [&](const std::string& folder) {
    return path_within(place.file, folder) || path_within(real_path(place.file), folder);
  };
  // The C library's lines have relative paths.
  return place.line > 0 && place.file.starts_with('/') &&
         std::ranges::none_of(system_folders, holds);
}

// Of the frames from `frame` on that lie in one file, which it moves past.
std::vector<Location> next_places(const HostStack& stack, HostStack::const_iterator& frame) {
  const auto tool = find_program("addr2line", path_folders());
  if (!tool) {
    frame = stack.end();
    return {};
  }
  Command command{.arguments = {*tool, "--inlines", "--exe=" + frame->file}};
  for (const auto& file = frame->file; frame != stack.end() && frame->file == file; ++frame) {
    command.arguments.push_back(fmt::format("{:#x}", frame->offset));
  }
  const auto text = with_working_folder(run_process(command).out, fs::current_path());
  std::vector<Location> places;
  std::ranges::transform(split_lines(text), std::back_inserter(places), parse_place);
  return places;
}

}  // namespace

Location host_location(const HostStack& stack, const Strings& system_folders) {
  for (auto frame = stack.begin(); frame != stack.end();) {
    for (const auto& place : next_places(stack, frame)) {
      // nvcc's launch stubs lie in a file of its own.
      if (is_outside(place, system_folders) && !contains(place.file, ".cudafe1.")) {
        return place;
      }
    }
  }
  return {};
}

// With no files, since addr2line 2.40 gives some of the user's lines the name of nvcc's own file.
std::vector<int> host_line_numbers(const HostStack& stack, const Strings& system_folders) {
  std::vector<int> numbers;
  for (auto frame = stack.begin(); frame != stack.end();) {
    for (const auto& place : next_places(stack, frame)) {
      if (is_outside(place, system_folders)) {
        numbers.push_back(place.line);
      }
    }
  }
  return numbers;
}

}  // namespace twinptx
