// Where an instruction stands in the source, and what the checks are told about its access.
#include <algorithm>
#include <array>
#include <bit>

#include "emulator/ptx/decoder.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

// Headers such as sm_30_intrinsics.hpp only give instructions a name in C++.
bool wraps_instructions(std::string_view file) {
  const auto name = file.substr(file.rfind('/') + 1);
  return contains(name, "intrinsics") || name.starts_with("sm_") || name.starts_with("mma.") ||
         name.starts_with("__clang_cuda_") || contains(file, "atomic") ||
         contains(name, "_functions") || name.starts_with("cuda_fp") || name.starts_with("cuda_bf");
}

// Such as std::swap and cuda::std::copy, which know nothing of other threads.
bool is_standard_library(std::string_view file) {
  return contains(file, "/cuda/std/") || contains(file, "/c++/");
}

// Code in which threads work together. All else, such as thrust::device_ptr or cub::ThreadStore,
// only does for one thread what its caller asks.
bool is_collective_code(std::string_view file) {
  constexpr std::array places{"/cub/agent/",        "/cub/block/", "/cub/device/",
                              "/cub/grid/",         "/cub/warp/",  "/thrust/system/cuda/detail/",
                              "cooperative_groups", "barrier",     "latch",
                              "semaphore",          "pipeline",    "memcpy_async"};
  // These are behind thrust::device_reference.
  const bool moves_one_value = file.ends_with("_value.h") || file.ends_with("/iter_swap.h");
  return !moves_one_value && !wraps_instructions(file) &&
         std::ranges::any_of(places, [&](const char* place) { return contains(file, place); });
}

}  // namespace

Scope scope_of(const ptx::Instruction& instruction) {
  if (instruction.has(Modifier::cta)) {
    return Scope::block;
  }
  return instruction.has(Modifier::cluster) ? Scope::cluster : Scope::device;
}

// Of the inlined calls that lead to the instruction, the first that leaves the user's code.
const ptx::Position* Decoder::library_entry() {
  const ptx::Position* entry = nullptr;
  for (int at = instruction_->position; at >= 0;) {
    const auto& position = function().positions[static_cast<std::size_t>(at)];
    if (user_positions_.is_users(position)) {
      break;
    }
    if (position.line > 0) {
      entry = &position;
    }
    at = position.inlined_at;
  }
  return entry;
}

// By its first line, or by that of its return: clang may start with a line that it has inlined.
bool Decoder::is_library_function() {
  const auto& positions = function().positions;
  if (positions.empty() || user_positions_.is_users(positions.front())) {
    return false;
  }
  return std::ranges::none_of(function().instructions, [&](const ptx::Instruction& instruction) {
    if (instruction.opcode != Opcode::ret || instruction.position < 0 ||
        instruction.borrows_position) {
      return false;
    }
    const auto& position = positions[static_cast<std::size_t>(instruction.position)];
    return position.inlined_at < 0 && user_positions_.is_users(position);
  });
}

// The PTX that clang 22 and older embed does not say where an intrinsic or a helper was inlined. It
// then counts as a part of the code before it.
void Decoder::follow_library_code() {
  const bool has_line =
      instruction_->position >= 0 &&
      function().positions[static_cast<std::size_t>(instruction_->position)].line > 0;
  if (!has_line) {
    return;
  }
  const auto* entry = library_entry();
  if (entry == nullptr) {
    in_library_ = false;
  } else if (entry->inlined_at >= 0) {
    in_library_ = is_collective_code(entry->file);
  } else if (is_collective_code(entry->file)) {
    in_library_ = true;
  } else if (!wraps_instructions(entry->file) && !is_standard_library(entry->file)) {
    in_library_ = in_library_ || in_library_function_;
  }
}

// The user's line, or the library's own where no line of the user's led to the instruction.
Location Decoder::site_location() {
  auto location = body_.location(index_);
  const auto* entry = library_entry();
  if (entry == nullptr) {
    return location;
  }
  // In a library's own kernel, the last line of the user's code is only some functor's.
  const bool in_library_kernel = entry->inlined_at < 0 && in_library_function_;
  if (location.line != 0 && !in_library_kernel) {
    return location;
  }
  const auto& innermost = function().positions[static_cast<std::size_t>(instruction_->position)];
  return {fs::path(innermost.file).lexically_normal(), innermost.line};
}

Site& Decoder::new_site() {
  site_ = &program_.add_site(site_location(), instruction_->spelling);
  site_->in_library = in_library_;
  site_->borrows_line = instruction_->borrows_position ||
                        user_positions_.innermost(function().positions, instruction_->position) < 0;
  site_->function = &loaded_;
  site_->instruction = static_cast<std::uint32_t>(index_);
  return *site_;
}

// For a strong access. A race is judged by what the source says, under every compiler.
void Decoder::describe_protocol(Site& site) const {
  site.is_polled = site.is_tested && protocols_.polls(index_);
  site.may_lock = site.is_tested && protocols_.swaps_constants(index_);
  site.is_exchange = has(Modifier::exch);
  site.awaits_ticket = site.is_polled && protocols_.awaits_ticket(index_);
  site.precedes_wait = site.is_volatile && protocols_.precedes_wait(index_);
  site.is_fenced_by_clang = is_clangs_ordering();
  site.acquires = site.acquires && !site.is_fenced_by_clang;
}

Site& Decoder::access_site(Direction direction, std::size_t bytes) {
  if (!std::has_single_bit(bytes) || bytes > 32) {
    throw unknown_form();
  }
  auto& site = new_site();
  site.bytes = static_cast<std::uint8_t>(bytes);
  site.reads = direction != Direction::write;
  site.writes = direction != Direction::read;
  if (site.writes && stored_types_) {
    site.stored = stored_types_->of(*instruction_);
  }
  if (site.reads && loaded_types_) {
    site.loaded = loaded_types_->of(*instruction_);
  }
  site.element_bytes = static_cast<std::uint8_t>(type_bytes(instruction_->last_type()));
  site.acquires = has(Modifier::acquire) || has(Modifier::acq_rel);
  site.releases = has(Modifier::release) || has(Modifier::acq_rel);
  site.is_volatile = has(Modifier::volatile_access);
  site.is_non_coherent = has(Modifier::nc);
  const auto use = use_of_result();
  site.is_used = use.is_read;
  site.is_tested = use.is_tested;
  site.is_guess = use.is_compared && direction == Direction::read;
  site.affects_control = use.affects_control;
  site.reach = has(Modifier::global) ? Reach::global : Reach::any;
  site.stays_in_block = has(Modifier::shared) || has(Modifier::shared_cta);
  // The first guess of a compare-and-swap loop may be stale: the swap checks it.
  if (direction == Direction::update || use.is_compared || site.acquires || site.releases ||
      site.is_volatile || has(Modifier::relaxed)) {
    site.scope = scope_of(*instruction_);
    describe_protocol(site);
  }
  return site;
}

}  // namespace twinptx::emulator
