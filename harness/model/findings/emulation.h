// What the emulator's findings refer to: threads, instructions and buffers.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "model/finding.h"

namespace twinptx::findings {

// Threads and blocks are numbered with x varying fastest.
struct GpuThread {
  std::uint64_t thread = 0;
  std::uint64_t block = 0;
  std::array<std::uint32_t, 3> block_size{1, 1, 1};
  std::array<std::uint32_t, 3> grid_size{1, 1, 1};
};

struct GpuInstruction {
  Location location;  // its line is 0 if the code has no line information
  std::string opcode;
};

struct GpuBuffer {
  enum class Kind : std::uint8_t {
    allocation,
    heap,
    variable,
    shared_variable,
    dynamic_shared,
    parameter,
    region,       // what a pointer of an invented launch leads to, with a stated length
    open_region,  // or with none
    whole_space,  // all shared memory, or a bank of constants
  };
  Kind kind = Kind::allocation;
  std::uint64_t bytes = 0;
  std::uint64_t number = 0;  // of an allocation or a parameter, from 1
  std::string name;          // of a variable or a region, as the source spells it
};

enum class GpuAccessKind : std::uint8_t { read, write, update };

// The x, y and z of a thread or block with that number.
std::array<std::uint32_t, 3> position_in(const std::array<std::uint32_t, 3>& size,
                                         std::uint64_t number);

// "thread 5 of block (2,1)".
std::string phrase(const GpuThread& thread);
// "file.cu:12", or the opcode if there is no line.
std::string phrase(const GpuInstruction& instruction);
// "allocation 2 (4096 bytes)", "shared variable tile (1024 bytes)".
std::string phrase(const GpuBuffer& buffer);

// The most related locations that a fault lists.
inline constexpr std::size_t most_listed_places = 8;

// Adds the calls that led to the finding, innermost first, as far as there is room.
void list_callers(Finding& finding, std::span<const Location> callers);

// A finding that has occurred more than once.
struct RepeatedFinding {
  FindingValues first;
  std::uint64_t count = 0;
};
Sentences describe(const RepeatedFinding& repeated, const Finding& finding);

}  // namespace twinptx::findings
