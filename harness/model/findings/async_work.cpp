#include "model/findings/async_work.h"

#include <fmt/format.h>

namespace twinptx::findings {
namespace {

std::string exit_advice(const UseOfAbsentBlock& use) {
  if (!use.is_own_block) {
    return "end the kernel with cluster.sync(), after the last access to another block and the "
           "waits for all copies";
  }
  if (use.access.async == AsyncWork::wgmma) {
    return "run wgmma.commit_group and wgmma.wait_group 0 before the block exits";
  }
  if (use.access.async == AsyncWork::grouped_copy) {
    return "in the thread that starts the copy, run cp.async.bulk.commit_group and "
           "cp.async.bulk.wait_group.read 0 before it exits";
  }
  return "wait at the copy's mbarrier before the block exits, or do not start the copy; if it goes "
         "to another block, run cluster.sync() after that block's wait";
}

}  // namespace

Sentences describe(const WrongTransactionCount& wrong) {
  const bool is_short = wrong.copied_bytes < wrong.expected_bytes;
  return {.message = fmt::format(
              "the mbarrier at offset {} of {} expects {} bytes in one phase, and its copies bring "
              "{}: {}",
              wrong.offset, phrase(wrong.buffer), wrong.expected_bytes, wrong.copied_bytes,
              is_short ? "the phase never ends" : "the phase may end before they have arrived"),
          .details = {"it shows at " + phrase(wrong.thread)},
          .hint =
              "before the last arrival, announce with expect_tx the bytes of all the copies "
              "that signal this mbarrier; a tensor copy counts its whole box, even out of range"};
}

std::vector<Related> related_places(const WrongTransactionCount& wrong) {
  if (!wrong.copy) {
    return {};
  }
  return {{wrong.copy->location, "a copy signals it here"}};
}

Sentences describe(const SurplusArrival& surplus) {
  if (surplus.expected == 0) {
    return {.message = phrase(surplus.thread) + " arrives at an mbarrier that expects no arrival",
            .hint = "run mbarrier.init first, and then a barrier for all threads that use it"};
  }
  return {.message = fmt::format(
              "{} counts {} on an mbarrier whose phase waits for only {} more of "
              "its {} arrivals",
              phrase(surplus.thread), surplus.arrivals, surplus.pending, surplus.expected),
          .hint =
              "check the count in mbarrier.init, and arrive for the next phase only after this "
              "one has ended, with all its bytes"};
}

Sentences describe(const AccessToOtherBlock& access) {
  return {.message = fmt::format("{} runs `{}` on the shared memory of the block of rank {}, and "
                                 "that instruction reaches only its own",
                                 phrase(access.thread), access.opcode, access.rank),
          .hint =
              "use .shared::cluster or a generic address; a thread can wait only at an mbarrier "
              "of its own block"};
}

Sentences describe(const UseOfAbsentBlock& use) {
  const auto place =
      fmt::format("{} offset {} of {}", racing_phrase(use.access), use.offset, phrase(use.buffer));
  if (use.is_own_block) {
    return {.message = place + ", and the block may exit before that ends",
            .hint = exit_advice(use)};
  }
  const auto remote = fmt::format("{} in the block of rank {}", place, use.owner_rank);
  if (use.is_before_start) {
    return {.message = remote + ", which may not have started",
            .hint = "run cluster.sync() before the first access to another block"};
  }
  return {.message = remote + ", which may have exited", .hint = exit_advice(use)};
}

Cause cause_of(const UseOfAbsentBlock& use) {
  return use.is_before_start ? Cause::between_blocks : Cause::exited_block;
}

Sentences describe(const InvalidClusterRank& invalid) {
  return {.message = fmt::format("{} accesses the shared memory of the block of rank {}, and its "
                                 "cluster has only {}",
                                 phrase(invalid.access.thread), invalid.rank, invalid.blocks),
          .hint = invalid.blocks > 1
                      ? "check the rank, and the size of the cluster in the launch"
                      : "give the launch a cluster size; clang 22 drops that of __cluster_dims__"};
}

Sentences describe(const InvalidCopy& invalid) {
  const auto say = [&](std::string_view what, std::string hint) {
    return Sentences{.message = fmt::format("{} starts a copy {}", phrase(invalid.thread), what),
                     .hint = std::move(hint)};
  };
  switch (invalid.fault) {
    case CopyFault::size:
      return say(fmt::format("of {} bytes, which is no multiple of 16", invalid.value),
                 "round the size, or copy the rest by other means");
    case CopyFault::tile_alignment:
      return say(fmt::format("whose tile lies {} bytes past a multiple of 128", invalid.value),
                 "declare the tile with alignas(128), or with alignas(1024) for a swizzle");
    case CopyFault::coordinate:
      return say(fmt::format("whose box starts at byte {} of a row, which is no multiple of 16",
                             invalid.value),
                 "round the first coordinate");
    case CopyFault::negative_store:
      return say("to a box with a negative coordinate", "only a load may start before the tensor");
    case CopyFault::no_tensor_map:
      return say("with bytes that are no tensor map",
                 "check what cuTensorMapEncodeTiled returned, and pass the map as a "
                 "`const __grid_constant__` parameter, aligned to 64 bytes");
    case CopyFault::rank:
      return say(fmt::format("with other than the {} dimensions of its tensor map", invalid.value),
                 "give one coordinate for each dimension");
    case CopyFault::mode:
      return say("in another mode than its tensor map was encoded for",
                 "use cuTensorMapEncodeIm2col for .im2col, and cuTensorMapEncodeTiled otherwise");
    case CopyFault::reduction:
      return say("with a reduction that its tensor map's type does not have",
                 "check the type that the map was encoded with");
    case CopyFault::foreign_barrier:
      break;
  }
  return say("whose mbarrier lies in another block than its target",
             "map both addresses to the same rank");
}

}  // namespace twinptx::findings
