#include "experiments/reduce/traced_launches.h"

#include "crosscheck/replay.h"
#include "crosscheck/traces/traced_memory.h"
#include "model/symbol_name.h"
#include "pipeline/programs/link.h"

namespace twinptx::experiments::reduce {
namespace {

using launches::FixedBytes;

// Takes the memory that one launch can reach, as it was when that launch began.
class Capture {
 public:
  Capture(const TracedMemory& memory, const Step& step)
      : memory_(memory), step_(step), launch_{step.grid, step.block} {}

  launches::FixedLaunch run(const Strings& parameter_names) && {
    for (std::size_t at = 0; at < step_.arguments.size(); ++at) {
      const auto& bytes = step_.arguments[at];
      const bool has_name = at < parameter_names.size() && !parameter_names[at].empty();
      launch_.arguments.push_back(with_pointers(
          {bytes.begin(), bytes.end()}, has_name ? parameter_names[at] : fmt::format("arg{}", at)));
    }
    for (const auto number : memory_.variables()) {
      if (holds_plain_data(number)) {
        buffer_of(number, memory_.region(number).variable);
      }
    }
    // Pointers in one buffer add further ones.
    for (std::size_t at = 0; at < regions_.size(); ++at) {
      auto contents = with_pointers(bytes_of(regions_[at]), launch_.buffers[at].name + "[]");
      contents.size = memory_.region(regions_[at]).bytes;
      launch_.buffers[at].contents = std::move(contents);
    }
    return std::move(launch_);
  }

 private:
  [[nodiscard]] std::string bytes_of(std::size_t number) const {
    const auto size = std::min(memory_.region(number).bytes, launches::most_listed_bytes);
    std::string bytes;
    for (std::uint64_t page = 0; bytes.size() < size; ++page) {
      bytes.append(memory_.page_at(number, page, step_.start()).bytes, trace_page_bytes);
    }
    bytes.resize(size);
    return bytes;
  }

  // Each build has its own strings, and its own addresses of functions.
  [[nodiscard]] bool holds_plain_data(std::size_t variable) const {
    const auto is_opaque = [&](std::uint64_t word) {
      return memory_.opaque_range_of(word) != nullptr;
    };
    return !is_string_literal(memory_.region(variable).symbol) &&
           std::ranges::none_of(launches::words_of_bytes(bytes_of(variable)), is_opaque);
  }

  std::size_t buffer_of(std::size_t number, std::string name) {
    const auto known = std::ranges::find(regions_, number);
    if (known != regions_.end()) {
      return known - regions_.begin();
    }
    if (std::ranges::count(launch_.buffers, name, &launches::FixedBuffer::name) > 0) {
      name += std::to_string(regions_.size());
    }
    regions_.push_back(number);
    launch_.buffers.push_back({name, !memory_.region(number).symbol.empty()});
    return regions_.size() - 1;
  }

  FixedBytes with_pointers(const std::string& bytes, const std::string& name_of_target) {
    FixedBytes fixed{.size = bytes.size(), .words = launches::words_of_bytes(bytes)};
    for (std::size_t at = 0; at < fixed.words.size(); ++at) {
      const auto places = memory_.places_of(fixed.words[at]);
      if (!places.empty() && memory_.region(places[0].region).symbol.empty()) {
        fixed.pointers.push_back(
            {at, buffer_of(places[0].region, name_of_target), places[0].offset});
        fixed.words[at] = 0;
      }
    }
    return fixed;
  }

  const TracedMemory& memory_;
  const Step& step_;
  launches::FixedLaunch launch_;
  std::vector<std::size_t> regions_;  // by buffer
};

}  // namespace

void visit_traced_launches(workspace::Plan executable, const std::string& symbol,
                           const Strings& parameter_names, const pipeline::RunOptions& options,
                           const Workspace& workspace, const LaunchVisitor& visit) {
  executable.variants.resize(1);
  const TempFolder folder;
  const auto program = pipeline::build_programs(executable, folder.path(), workspace).at(0);
  const Replay run(program, launch_options(options, choose_backend("cpu"), executable, workspace),
                   {});
  TracedMemory memory(run.folder());
  const auto wanted = canonical_name(symbol);
  while (const auto step = memory.next_step()) {
    const auto name = canonical_name(step->symbol);
    if (name.name == wanted.name && name.parameters == wanted.parameters &&
        !visit(Capture(memory, *step).run(parameter_names))) {
      return;
    }
  }
}

}  // namespace twinptx::experiments::reduce
