// The path of every memory access by a kernel: find the buffer, check, then touch the bytes.
#pragma once

#include "emulator/core/execution.h"
#include "emulator/core/warp_access.h"
#include "emulator/ptx/decoder.h"

namespace twinptx::emulator {

inline bool reaches(const Site& site, Address address) {
  const bool is_shared = in_window(address, shared_window);
  return site.reach == Reach::any ||
         (site.reach == Reach::shared ? is_shared
                                      : !is_shared && !in_window(address, local_window));
}

// Null for local memory and for addresses that belong to nothing.
Buffer* find_buffer(Warp& warp, Address address);
Address address_of_lane(const Warp& warp, const Word* frame, const AddressOperand& pointer,
                        unsigned lane);

// Finds the buffer of the first of `lanes`, and which of the others access it too. Stops the launch
// if that first access is out of bounds or misaligned.
void locate(WarpAccess& access, Warp& warp, const Word* frame, const AddressOperand& pointer,
            const Site& site, Mask lanes);

// The checks for races and unwritten bytes. Comes before the access itself.
void observe(Warp& warp, const WarpAccess& access, const Site& site,
             const StoredValues* values = nullptr);

template <class Visit>
void for_each_access(Warp& warp, const Word* frame, const AddressOperand& pointer, const Site& site,
                     Mask lanes, const Visit& visit) {
  WarpAccess access;
  for (; lanes != 0; lanes &= ~access.lanes) {
    locate(access, warp, frame, pointer, site, lanes);
    visit(access);
  }
}

// For lanes that may access one address, where the order decides the result.
template <class Visit>
void for_each_lane_in_turn(Warp& warp, Mask lanes, const Visit& visit) {
  auto& random = warp.grid->random;
  const auto start = random ? (*random)() % warp_size : 0;
  for_each_lane(std::rotr(lanes, static_cast<int>(start)),
                [&](unsigned lane) { visit((lane + start) % warp_size); });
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
    emulator::for_each_access(warp, row_.data(),
                              {.base = AddressOperand::Base::row64, .pattern = &warp.grid->pattern},
                              site, lanes, visit);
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
    std::memcpy(bytes, first_ + lane * stride_, site_.bytes);
  }
  // The site's checked load into these bytes, or store from them.
  void move(Warp& warp, Mask lanes, const LaneAddresses& addresses) const;

 private:
  std::byte* first_;
  std::size_t stride_;
  const Site& site_;
};

// One lane's checked read. The site's width is one byte.
std::byte read_byte(Warp& warp, const Site& site, unsigned lane, Address address);

// A site for the instruction being decoded, with the order and scope that its modifiers give.
enum class Direction : std::uint8_t { read, write, update };
Site& access_site(Decoder& decoder, Direction direction, std::size_t bytes);

}  // namespace twinptx::emulator
