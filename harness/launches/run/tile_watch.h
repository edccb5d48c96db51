// What the tensor copies of a run tell about the boxes that the kernel's author had in mind.
#pragma once

#include <map>
#include <set>

#include "emulator/core/listener.h"
#include "emulator/tensor_map.h"

namespace twinptx::launches {

// Of the copies with one map.
struct TileUse {
  bool is_loaded = false;
  // What all the distances between their coordinates are multiples of; 0 where those never change.
  emulator::TensorMap::ByDimension<std::int64_t> steps{};
  // The least from a tile up to the next tile or mbarrier, or to the end of its variable.
  std::optional<std::uint64_t> room_bytes;
  std::uint64_t written_bytes = 0;     // the most that a store has found written, from its tile on
  std::int64_t miscounted_copies = 0;  // in the phase that has `missing_bytes`
};

struct TileRecord {
  std::map<std::size_t, TileUse> uses;  // by the region of the tensor
  // What an mbarrier expected beyond the bytes of its copies. Below 0, those were too many.
  std::int64_t missing_bytes = 0;
};

class TileWatch {
 public:
  void on_copy(const emulator::TensorCopyStart& copy, std::size_t region);
  // `findings` are those of the run.
  TileRecord record(const std::vector<Finding>& findings) &&;

 private:
  struct Tensor {
    TileUse use;
    std::optional<emulator::TensorMap::ByDimension<std::int64_t>> first_start;
    std::map<emulator::Address, emulator::Address> tiles;  // each with where its variable starts
    int stores = 0;
  };
  struct Phase {
    std::string variable;  // in which its mbarrier lies
    std::uint64_t offset = 0;
    std::vector<std::size_t> regions;  // of each copy
  };

  void note_load(emulator::Warp& warp, emulator::Address barrier, std::size_t region);

  std::map<std::size_t, Tensor> tensors_;
  // By the start of a shared variable: the places in it at which something else begins.
  std::map<emulator::Address, std::set<emulator::Address>> borders_;
  std::map<std::pair<std::uint64_t, emulator::Address>, Phase> phases_;  // by cluster and mbarrier
};

}  // namespace twinptx::launches
