#include "emulator/checks/bounds.h"

#include "emulator/core/access.h"
#include "emulator/core/faults.h"
#include "model/findings/async_work.h"

namespace twinptx::emulator {
namespace {

// An address this little before a shared variable is taken to be meant for it.
constexpr Address shared_underrun_bytes = 1 << 15;
// Addresses below this are a null pointer and an offset.
constexpr Address null_page_bytes = 1 << 16;

// Whether an index into the allocation could have gone that far astray.
bool is_near(const Allocation& allocation, Address address) {
  const auto reach = 2 * allocation.bytes + (1 << 20);
  return address - allocation.address + reach < 2 * reach;
}

std::optional<Allocation> intended_buffer(const Warp& warp, Address address) {
  const auto& grid = *warp.grid;
  const Allocation* nearest = nullptr;
  Allocation shared;
  if (in_window(address, shared_window)) {
    shared = shared_variable_near(warp, address + shared_underrun_bytes);
    if (shared.name.empty()) {
      return shared;
    }
    nearest = &shared;
  } else if (const auto* const bank = bank_near(*warp.worker, address)) {
    nearest = bank;
  } else if (in_window(address, parameter_window)) {
    nearest = parameter_near(*warp.worker, address);
  } else {
    nearest = grid.memory.nearest(address);
  }
  if (nearest == nullptr || !is_near(*nearest, address)) {
    return std::nullopt;
  }
  return *nearest;
}

// The address would be right in a larger cluster.
bool is_in_absent_block(const Warp& warp, Address address) {
  if (!in_window(address, shared_window) || rank_in(address) < warp.block->cluster->blocks.size()) {
    return false;
  }
  const auto variable = shared_variable_near(warp, in_block(address, 0));
  return in_block(address, 0) - variable.address < variable.bytes;
}

findings::AddressPlace place_by(findings::AddressPlace::Kind kind, const Allocation& allocation,
                                Address address) {
  return {.kind = kind,
          .address = address,
          .offset = static_cast<std::int64_t>(address - allocation.address),
          .buffer = buffer_of(allocation)};
}

findings::AddressPlace place_of(const Warp& warp, const BadAccess& access) {
  using Kind = findings::AddressPlace::Kind;
  const auto address = access.address;
  if (in_window(address, local_window)) {
    return {.kind = Kind::local,
            .address = address,
            .offset = static_cast<std::int32_t>(address - local_window),
            .local_bytes = warp.activation->local_end};
  }
  // The host may give the address of freed memory to a new allocation.
  if (access.buffer == nullptr) {
    if (const auto* freed = warp.grid->memory.find_freed(address)) {
      return place_by(Kind::freed, *freed, address);
    }
  }
  if (const auto intended = intended_buffer(warp, address)) {
    const auto kind = in_window(address, shared_window) ? Kind::shared : Kind::global;
    return place_by(kind, *intended, address);
  }
  if (address < null_page_bytes) {
    return {.kind = Kind::null, .address = address};
  }
  return {.kind = Kind::wild, .address = address};
}

}  // namespace

void BoundsCheck::on_bad_access(Warp& warp, const BadAccess& access) {
  if (is_in_absent_block(warp, access.address)) {
    const findings::InvalidClusterRank invalid{access_of(warp, access.lane, access.site),
                                               rank_in(access.address),
                                               warp.block->cluster->blocks.size()};
    report_fault(warp,
                 {.rule = Rule::out_of_bounds, .cause = Cause::cluster_rank, .values = invalid});
    return;
  }
  const findings::InvalidAccess invalid{.access = access_of(warp, access.lane, access.site),
                                        .place = place_of(warp, access),
                                        .problem = access.problem,
                                        .opcode = std::string(access.site.opcode)};
  auto rule = Rule::out_of_bounds;
  if (access.problem == findings::AccessProblem::misaligned) {
    rule = Rule::misaligned;
  }
  report_fault(warp, {.rule = rule, .cause = cause_of(invalid), .values = invalid});
}

}  // namespace twinptx::emulator
