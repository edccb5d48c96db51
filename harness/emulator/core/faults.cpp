#include "emulator/core/faults.h"

#include "emulator/core/access.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

constexpr std::size_t listed_waits = 8;

std::string describe_position(std::uint64_t number, const Dim3& size) {
  const auto [x, y, z] = position_in(size, number);
  if (size[2] > 1) {
    return fmt::format("({},{},{})", x, y, z);
  }
  return size[1] > 1 ? fmt::format("({},{})", x, y) : std::to_string(x);
}

std::string describe_access(const Warp& warp, const Site& site, unsigned lane) {
  const auto* write_verb = site.reads ? "updates" : "writes";
  return fmt::format("{} {} {}", describe_thread(warp, lane), site.writes ? write_verb : "reads",
                     count_of(site.bytes, "byte"));
}

std::optional<Allocation> nearest_buffer(Warp& warp, Address address) {
  auto& machine = warp.grid->machine;
  const Allocation* nearest = nullptr;
  if (in_window(address, shared_window)) {
    nearest = machine.program.shared_variable_before(address + (1 << 15));
    if (nearest == nullptr) {
      return Allocation{dynamic_shared_address, warp.grid->launch.dynamic_shared_bytes};
    }
  } else {
    nearest = in_window(address, parameter_window) ? &warp.grid->parameters
                                                   : machine.memory.nearest(address);
  }
  const auto reach = nearest == nullptr ? 0 : 2 * nearest->bytes + (1 << 20);
  return nearest != nullptr && address - nearest->address + reach < 2 * reach
             ? std::optional(*nearest)
             : std::nullopt;
}

// Where an address lies, and the kind of fault that an access there is.
std::pair<std::string, std::string> describe_address(Warp& warp, Address address) {
  if (in_window(address, local_window)) {
    const auto offset = static_cast<std::int32_t>(address - local_window);
    return {fmt::format("offset {} of its local memory ({} bytes in use)", offset,
                        warp.activation->local_end),
            "local"};
  }
  if (const auto* freed = warp.grid->machine.memory.find_freed(address);
      freed != nullptr && find_buffer(warp, address) == nullptr) {
    return {fmt::format("offset {} of {}, which has been freed", address - freed->address,
                        describe(*freed)),
            "use-after-free"};
  }
  if (const auto near = nearest_buffer(warp, address)) {
    return {fmt::format("offset {} of {}", static_cast<std::int64_t>(address - near->address),
                        describe(*near)),
            in_window(address, shared_window) ? "shared" : "global"};
  }
  return {fmt::format("address {:#x}, which belongs to no allocation", address),
          address < 1 << 16 ? "null-pointer" : "wild-pointer"};
}

std::string hint_for_address(std::string_view cause) {
  if (cause == "use-after-free") {
    return "free the memory only after its last use";
  }
  return cause.ends_with("pointer")
             ? "pass memory from cudaMalloc, cudaMallocManaged or cudaMallocHost"
             : "check the index against the size of the array";
}

struct Wait {
  const Site* site;
  std::string what;
  std::string first_thread;
  std::int64_t threads = 0;
  bool for_lanes = false;
};

std::string describe_wait(const Warp& warp, const LaneGroup& group) {
  if (group.state == LaneGroup::State::ready) {
    return "in a loop";
  }
  if (group.collective().is_barrier()) {
    return fmt::format("at barrier {}", group.members);
  }
  return fmt::format("at `{}` for the lanes {:#010x}", before(group.pc->site->opcode, "."),
                     group.members & warp.live);
}

const Site* site_near(const MicroOp* op) {
  while (op->site == nullptr) {
    ++op;
  }
  return op->site;
}

std::vector<Wait> waits_of(std::span<ThreadBlock* const> blocks) {
  std::vector<Wait> waits;
  for (const auto* block : blocks) {
    for (const auto& warp : block->warps) {
      for (const auto& group : warp.groups) {
        const auto* site = site_near(group.pc);
        const auto what = describe_wait(warp, group);
        auto wait = std::ranges::find_if(waits, [&](const Wait& known) {
          return known.site->location == site->location && known.what == what;
        });
        if (wait == waits.end()) {
          wait = waits.insert(
              wait, {site, what, describe_thread(warp, first_lane(group.lanes)), 0,
                     group.state == LaneGroup::State::waiting && !group.collective().is_barrier()});
        }
        wait->threads += std::popcount(group.lanes);
      }
    }
  }
  return waits;
}

void list_waits(Finding& finding, const std::vector<Wait>& waits) {
  for (const auto& wait : std::span(waits).first(std::min(waits.size(), listed_waits))) {
    const auto who = wait.threads == 1
                         ? wait.first_thread + " waits"
                         : fmt::format("{} and {} more wait", wait.first_thread, wait.threads - 1);
    finding.related.push_back({*wait.site->location, fmt::format("{} {}", who, wait.what)});
  }
  if (waits.size() > listed_waits) {
    finding.details.push_back(fmt::format("Threads wait in {} ways; the first {} are listed.",
                                          waits.size(), listed_waits));
  }
}

[[noreturn]] void stop_at(Grid& grid, const Site* site, Fault fault, std::string_view rule,
                          Finding finding) {
  grid.machine.findings.add(rule, Severity::error, grid.kernel.info.name, site, nullptr,
                            [&] { return std::move(finding); });
  throw Stop(fault);
}

}  // namespace

Dim3 position_in(const Dim3& size, std::uint64_t number) {
  return {static_cast<Word>(number % size[0]), static_cast<Word>(number / size[0] % size[1]),
          static_cast<Word>(number / size[0] / size[1])};
}

std::string describe_thread(std::uint64_t thread, const Dim3& block_size, std::uint64_t block,
                            const Dim3& grid_size) {
  return fmt::format("thread {} of block {}", describe_position(thread, block_size),
                     describe_position(block, grid_size));
}

std::string describe_thread(const Warp& warp, unsigned lane) {
  const auto& launch = warp.grid->launch;
  return describe_thread(warp.index * warp_size + lane, launch.block, warp.block->number,
                         launch.grid);
}

void stop_launch(Warp& warp, Fault fault, std::string_view rule, Finding finding) {
  for (const auto* callee = warp.activation;
       callee->caller != nullptr && finding.related.size() < listed_waits;
       callee = callee->caller) {
    finding.related.push_back({*callee->call->site->location, "called from here"});
  }
  stop_at(*warp.grid, warp.pc->site, fault, rule, std::move(finding));
}

void stop_at_bad_access(Warp& warp, const Site& site, unsigned lane, Address address) {
  const auto [place, cause] = describe_address(warp, address);
  Finding finding{.cause = cause,
                  .message = fmt::format("{} at {}", describe_access(warp, site, lane), place),
                  .hint = hint_for_address(cause)};
  const auto* buffer = find_buffer(warp, address);
  if (!reaches(site, address) && (buffer != nullptr || cause == "local")) {
    const bool global = site.reach == Reach::global;
    finding.cause = "address-space";
    finding.message +=
        fmt::format(", and `{}` reaches only {} memory", site.opcode, global ? "global" : "shared");
    finding.hint = "pass a pointer to that kind of memory, or use a plain access";
    stop_launch(warp, global ? Fault::illegal_address : Fault::illegal_instruction, "out-of-bounds",
                std::move(finding));
  }
  if (address % site.bytes != 0 && (buffer != nullptr || cause == "local")) {
    finding.message += fmt::format(", an address that is no multiple of {}", site.bytes);
    finding.hint = "align the data, or access it through a narrower type";
    stop_launch(warp, Fault::misaligned_address, "misaligned", std::move(finding));
  }
  if (buffer != nullptr && buffer->read_only && site.writes) {
    finding.cause = "read-only";
    finding.message += ", which kernels can only read";
    finding.hint = "write to a copy, or to a __device__ variable";
  }
  stop_launch(warp, Fault::illegal_address, "out-of-bounds", std::move(finding));
}

void stop_runaway(Warp& warp, unsigned lane) {
  Finding finding{
      .cause = "runaway-loop",
      .message = fmt::format("{} is still in this loop at the limit of {} iterations",
                             describe_thread(warp, lane), warp.grid->machine.settings.loop_limit),
      .hint = "if the loop does end, raise the loop limit"};
  list_waits(finding, waits_of({&warp.block, 1}));
  stop_launch(warp, Fault::deadlock, "deadlock", std::move(finding));
}

void stop_endless_loop(ThreadBlock& block) {
  const auto waits = waits_of(std::array{&block});
  const auto loop = std::ranges::find(waits, "in a loop", &Wait::what);
  Finding finding{.cause = "runaway-loop",
                  .message = fmt::format("{} never leaves this loop: all that decides its branches "
                                         "has come back to the same values",
                                         loop->first_thread),
                  .hint = "check the loop's condition and its step"};
  list_waits(finding, waits);
  stop_at(*block.warps.front().grid, loop->site, Fault::deadlock, "deadlock", std::move(finding));
}

void stop_deadlock(std::span<ThreadBlock* const> blocks, bool blocks_remain) {
  auto& grid = *blocks.front()->warps.front().grid;
  const auto waits = waits_of(blocks);
  const auto loop = std::ranges::find(waits, "in a loop", &Wait::what);
  const auto collective = std::ranges::find_if(waits, &Wait::for_lanes);
  const auto* culprit = &waits.front();
  Finding finding{.cause = "barrier",
                  .hint = "make every thread that a barrier counts reach that same barrier"};
  std::string_view reason = "the other threads never come";
  if (loop != waits.end()) {
    culprit = &*loop;
    reason = "nothing that it reads can change any more";
    finding.cause = "endless-wait";
    finding.hint = blocks_remain
                       ? "wait only for blocks that have started, or use a cooperative launch"
                       : "have another thread end the wait, through an atomic or volatile flag";
    if (grid.polls == 0) {
      finding.hint = "check the loop's condition and its step, or " + finding.hint;
    }
  } else if (collective != waits.end()) {
    culprit = &*collective;
    reason = "its mask names lanes that wait elsewhere, or with another mask";
    finding.cause = "collective-mask";
    finding.hint = "give every lane that takes part the same mask, and name no others in it";
  }
  finding.message =
      fmt::format("{} waits for ever {}: {}", culprit->first_thread, culprit->what, reason);
  list_waits(finding, waits);
  stop_at(grid, culprit->site, Fault::deadlock, "deadlock", std::move(finding));
}

void report_uninitialized(Warp& warp, const Site& site, unsigned lane, const Buffer& buffer,
                          std::uint64_t offset) {
  warp.grid->machine.findings.add(
      "uninitialized-read", Severity::warning, warp.grid->kernel.info.name, &site, nullptr, [&] {
        return Finding{
            .cause = buffer.is_shared ? "shared" : "global",
            .message = fmt::format("{} at offset {} of {}, which nothing has written",
                                   describe_access(warp, site, lane), offset, describe(buffer)),
            .hint = buffer.is_shared
                        ? "write it first: shared memory does not start as zeros"
                        : "fill or copy to it first: cudaMalloc does not clear memory"};
      });
}

}  // namespace twinptx::emulator
