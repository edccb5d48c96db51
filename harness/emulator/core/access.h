// The path of every memory access by a kernel. A front end's load, store or atomic goes:
//
//   for_each_access(warp, frame, operand, site, mask, [&](const WarpAccess& access) {
//     observe(warp, access, site);
//     ... touch the bytes at access.at(lane) ...
//   });
#pragma once

#include "emulator/core/simd.h"
#include "emulator/core/worker.h"

namespace twinptx::emulator {

// Whether the instruction can reach the memory in which the address lies.
inline bool reaches(const Site& site, Address address) {
  if (site.reach == Reach::any) {
    return true;
  }
  if (in_window(address, shared_window)) {
    return site.reach == Reach::shared;
  }
  return site.reach == Reach::global && !in_window(address, local_window);
}

Address address_of_lane(const Warp& warp, const Word* frame, const AddressOperand& operand,
                        unsigned lane);

// Finds the buffer of the first of `lanes`, and which of the others access it too. Stops the launch
// if that first access is out of bounds or misaligned.
void locate(WarpAccess& access, Warp& warp, const Word* frame, const AddressOperand& operand,
            const Site& site, Mask lanes);

// Tells the listeners, and ends the launch with the fault that a GPU would give.
[[noreturn, gnu::noinline]] void stop_at_bad_access(Warp& warp, const Site& site, unsigned lane,
                                                    Address address);

// Under a seed, ends the warp's turn now and then, so that warps interleave.
void preempt_at_random(Warp& warp);

// Keeps the counts by which the scheduler tells a thread that waits from one that works.
[[gnu::always_inline]] inline void note_for_scheduler(Warp& warp, const WarpAccess& access,
                                                      const Site& site) {
  warp.bypassing |= warp.awaited & access.lanes;
  if (site.affects_control) {
    ++warp.block->branch_inputs;
    warp.worker->depends_on_host |= access.buffer->is_on_host();
  }
  if (!site.reads) {
    ++warp.worker->progress;  // an atomic counts only if it changes the value
  }
  if (site.is_strong() && site.is_tested) {
    note_poll(warp);
    warp.worker->order_chosen_by = std::max(warp.worker->order_chosen_by, site.chooses_order());
  }
  if (warp.worker->random) {
    preempt_at_random(warp);
  }
}

// Tells the scheduler and the listeners, unless only this thread can reach the memory, or it holds
// the kernel's parameters. Comes before the access itself. A call would cost as much as its body.
[[gnu::always_inline]] inline void observe(Warp& warp, const WarpAccess& access, const Site& site,
                                           const StoredValues* values = nullptr) {
  if (access.buffer == nullptr) {
    for (auto* listener : warp.worker->listeners.of_instructions()) {
      listener->on_local_access(warp, access, site);
    }
    return;
  }
  if (!access.buffer->read_only) {
    note_for_scheduler(warp, access, site);
  } else if (in_window(access.buffer->address, parameter_window)) {
    return;
  }
  for (auto* listener : warp.worker->listeners.of_accesses()) {
    listener->on_access(warp, access, site, values);
  }
}

// Visits the lanes' accesses, buffer by buffer.
template <class Visit>
void for_each_access(Warp& warp, const Word* frame, const AddressOperand& operand, const Site& site,
                     Mask lanes, const Visit& visit) {
  WarpAccess access;
  for (; lanes != 0; lanes &= ~access.lanes) {
    locate(access, warp, frame, operand, site, lanes);
    visit(access);
  }
}

// For lanes that may access one address, where the order decides the result.
template <class Visit>
void for_each_lane_in_turn(Warp& warp, Mask lanes, const Visit& visit) {
  auto& random = warp.worker->random;
  const auto start = random ? (*random)() % warp_size : 0;
  unsigned flip = 0;
  if (warp.worker->order == RunOrder::opposite) [[unlikely]] {
    flip = warp_size - 1;
    for_each_lane(std::exchange(lanes, 0), [&](unsigned lane) { lanes |= lane_bit(lane ^ flip); });
  }
  for_each_lane(std::rotr(lanes, static_cast<int>(start)),
                [&](unsigned lane) { visit(((lane + start) % warp_size) ^ flip); });
}

// For accesses whose addresses and values are not simply in registers.
class LaneAddresses {
 public:
  template <class AddressOf>
  LaneAddresses(Mask lanes, const AddressOf& address_of) {
    write_row<Address>(row_.data(), 0, lanes, address_of);
  }

  template <class Visit>
  void for_each_access(Warp& warp, const Site& site, Mask lanes, const Visit& visit) const {
    emulator::for_each_access(warp, row_.data(), {.base = AddressOperand::Base::row64}, site, lanes,
                              visit);
  }

 private:
  std::array<Word, std::size_t{2} * warp_size> row_{};
};

// Each lane's bytes lie `stride` after those of the lane before.
class LaneBytes final : public StoredValues {
 public:
  LaneBytes(void* first, std::size_t stride, const Site& site)
      : first_(static_cast<std::byte*>(first)), stride_(stride), site_(site) {}

  void get(unsigned lane, std::byte* bytes) const override {
    std::memcpy(bytes, of_lane(lane), site_.bytes);
  }
  // The site's checked load into these bytes, or store from them.
  void move(Warp& warp, Mask lanes, const LaneAddresses& addresses) const;

 private:
  [[nodiscard]] std::byte* of_lane(unsigned lane) const { return first_ + lane * stride_; }

  std::byte* first_;
  std::size_t stride_;
  const Site& site_;
};

// One lane's checked read. The site's width is one byte.
std::byte read_byte(Warp& warp, const Site& site, unsigned lane, Address address);

// Accesses take effect at once and in order, so a fence only tells the listeners. A front end
// leaves fences out of the code if none of them will care.
inline bool needs_fences(const Settings& settings) {
  return settings.check_races || settings.check_overlaps;
}

inline void run_fence(Warp& warp, Mask lanes, const Site& site) {
  for (auto* listener : warp.worker->listeners.of_synchronization()) {
    listener->on_fence(warp, lanes, site);
  }
}

}  // namespace twinptx::emulator
