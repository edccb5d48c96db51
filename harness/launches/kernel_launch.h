// One launch of a kernel, whole: its shape, its arguments, and what its memory holds. It means the
// same under every variant.
//
// Each pointer leads to a region of its own. A region has no known end unless one was stated, and
// each of its bytes is a function of the region and the offset.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "launches/fixed_launch.h"
#include "launches/tensor_maps.h"
#include "model/declared_types.h"
#include "model/launch_report.h"
#include "model/stated_texture.h"

namespace twinptx::launches {

inline constexpr int no_region = -1;

// How far a region with no stated length reaches on either side of its pointer.
inline constexpr std::int64_t region_bytes_before = std::int64_t{64} << 20;
inline constexpr std::int64_t region_bytes_after = std::int64_t{1} << 30;
// All the pointers in one member of a region lead to one further region, each to a slot of its own.
inline constexpr std::int64_t region_slot_bytes = 1 << 16;

// A launch with more dynamic shared memory than this first raises the kernel's limit.
inline constexpr std::uint32_t unasked_shared_bytes = 16 << 10;

enum class IntegerOrder : std::uint8_t {
  shuffled,   // all of the range before any value comes again
  ascending,  // from its start and without end, as the offsets of a sparse matrix's rows
};

struct Contents {
  IntegerOrder order = IntegerOrder::shuffled;
  std::int64_t least = 0;  // of integers
  std::int64_t most = 63;
  double low = 0.25;  // of floats
  double high = 1.25;

  [[nodiscard]] bool is_zero() const { return most == 0 && least == 0 && low == 0 && high == 0; }
  auto operator<=>(const Contents&) const = default;
};

inline constexpr Contents zero_contents{IntegerOrder::shuffled, 0, 0, 0, 0};

// `count` scalars that follow each other.
struct ScalarRun {
  std::uint64_t offset = 0;
  std::uint64_t count = 1;
  std::uint32_t bytes = 0;
  DeclaredKind kind = DeclaredKind::unknown;
  int target = no_region;  // of pointers, which are null with none

  bool operator==(const ScalarRun&) const = default;
};

// It repeats with its period. Bytes in no run are ordinary as floats of any width.
struct Layout {
  std::uint64_t period = 1;
  std::vector<ScalarRun> runs;

  bool operator==(const Layout&) const = default;
};

struct Region {
  std::string name;
  Layout layout;
  Contents contents;
  std::uint64_t salt = 0;
  std::uint64_t element_bytes = 1;       // for its length and for messages
  std::optional<std::uint64_t> bytes;    // if stated
  bool has_slots = false;                // it is reached through loaded pointers
  bool is_variable = false;              // `name` is that of a __device__ or __constant__ variable
  std::vector<bool> padding;             // by byte of its declared element; empty if that has none
  const FixedBytes* listed = nullptr;    // what it holds, in place of `contents`
  std::vector<HeldMap> maps;             // likewise, where they lie
  std::optional<StatedTexture> texture;  // see region_textures.h
};

// The value of one scalar in the parameters.
struct Argument {
  std::int64_t integer = 0;  // for a pointer, its offset in the region
  double real = 0;
  int region = no_region;
};

struct KernelLaunch {
  LaunchShape grid{1, 1, 1};
  LaunchShape block{1, 1, 1};
  std::optional<std::uint32_t> shared_bytes;  // if stated; else it gets as much as it touches
  std::vector<Argument> arguments;            // by Signature::fields
  std::vector<Region> regions;
  const std::vector<FixedBytes>* listed = nullptr;  // by parameter, in place of `arguments`
  LaunchShape cluster = single_block;
  bool has_guessed_cluster = false;
  std::vector<LaunchMap> maps;  // wherever they lie
};

inline std::uint64_t volume(const LaunchShape& shape) {
  return std::uint64_t{shape[0]} * shape[1] * shape[2];
}

inline bool is_integer(DeclaredKind kind) {
  return kind == DeclaredKind::signed_integer || kind == DeclaredKind::unsigned_integer;
}

inline bool is_real(DeclaredKind kind) {
  return kind == DeclaredKind::ieee || kind == DeclaredKind::bfloat;
}

std::uint64_t real_bits(double value, DeclaredKind kind, std::uint32_t bytes);

// Whether the finding may come of no more than a wrong guess at a tensor map or a cluster's size.
bool may_come_of_guess(const Finding& finding, const KernelLaunch& launch);

bool may_hold_floats(const Layout& layout);

// The run that holds the byte at `offset`, or null.
const ScalarRun* run_at(const Region& region, std::int64_t offset);

bool is_padding(const Region& region, std::int64_t offset);

// Writes what the region holds from `offset` on. `addresses` are those of the launch's regions.
void fill_region(const Region& region, std::int64_t offset, std::span<std::byte> memory,
                 std::span<const std::uint64_t> addresses);
// Likewise. `offset` is a multiple of 8.
void fill_listed(const FixedBytes& listed, std::int64_t offset, std::span<std::byte> memory,
                 std::span<const std::uint64_t> addresses);

}  // namespace twinptx::launches
