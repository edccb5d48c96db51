#include "model/findings/emulation.h"

#include "support/text.h"

namespace twinptx::findings {
namespace {

std::string position_phrase(const std::array<std::uint32_t, 3>& size, std::uint64_t number) {
  const auto [x, y, z] = position_in(size, number);
  if (size[2] > 1) {
    return fmt::format("({},{},{})", x, y, z);
  }
  if (size[1] > 1) {
    return fmt::format("({},{})", x, y);
  }
  return std::to_string(x);
}

std::string buffer_title(const GpuBuffer& buffer) {
  switch (buffer.kind) {
    case GpuBuffer::Kind::allocation:
      return fmt::format("allocation {}", buffer.number);
    case GpuBuffer::Kind::heap:
      return "memory from malloc";
    case GpuBuffer::Kind::variable:
      return "variable " + buffer.name;
    case GpuBuffer::Kind::shared_variable:
      return "shared variable " + buffer.name;
    case GpuBuffer::Kind::dynamic_shared:
      return "dynamic shared memory";
    case GpuBuffer::Kind::region:
    case GpuBuffer::Kind::open_region:
    case GpuBuffer::Kind::whole_space:
      return buffer.name;
    case GpuBuffer::Kind::parameter:
      break;
  }
  return fmt::format("parameter {} of the kernel", buffer.number);
}

}  // namespace

std::array<std::uint32_t, 3> position_in(const std::array<std::uint32_t, 3>& size,
                                         std::uint64_t number) {
  return {static_cast<std::uint32_t>(number % size[0]),
          static_cast<std::uint32_t>(number / size[0] % size[1]),
          static_cast<std::uint32_t>(number / size[0] / size[1])};
}

std::string phrase(const GpuThread& thread) {
  return fmt::format("thread {} of block {}", position_phrase(thread.block_size, thread.thread),
                     position_phrase(thread.grid_size, thread.block));
}

std::string phrase(const GpuInstruction& instruction) {
  const auto& [file, line] = instruction.location;
  if (line == 0) {
    return fmt::format("`{}`", instruction.opcode);
  }
  return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
}

std::string phrase(const GpuBuffer& buffer) {
  if (buffer.kind == GpuBuffer::Kind::open_region) {
    return buffer_title(buffer);
  }
  return fmt::format("{} ({})", buffer_title(buffer),
                     count_of(static_cast<std::int64_t>(buffer.bytes), "byte"));
}

void list_callers(Finding& finding, std::span<const Location> callers) {
  for (const auto& caller : callers) {
    if (finding.related.size() < most_listed_places) {
      finding.related.push_back({caller, "called from here"});
    }
  }
}

Sentences describe(const RepeatedFinding& repeated, const Finding& finding) {
  auto sentences = repeated.first.sentences(finding);
  sentences.message += fmt::format(" ({} times)", repeated.count);
  return sentences;
}

}  // namespace twinptx::findings
