// Bulk and tensor copies, asynchronous stores, and the barrier of a cluster.
//
// A bulk copy takes its operands from runs of uniform registers. "[UR8]" for shared memory that is
// written names its address, then that of the mbarrier, and then any coordinates; a store has no
// mbarrier. One more register holds 16 bits each of the ranks of a multicast, and of the size or
// the offsets of im2col.

#include "emulator/core/bulk_copies.h"
#include "emulator/core/cluster_barrier.h"
#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/memory/tensor_copy.h"

namespace twinptx::emulator::machine_code {
namespace {

AddressOperand shared_at(Slot slot) {
  return {.base = AddressOperand::Base::row32, .slot = slot, .window = shared_window};
}

AddressOperand global_at(Slot slot) {
  return {.base = AddressOperand::Base::row_pair, .slot = slot};
}

// The first row of the run.
Slot take_run(Decoder& decoder) {
  const auto& operand = decoder.next();
  const auto& address = operand.address;
  if (operand.kind != OperandKind::memory || address.offset != 0 ||
      address.base.has_value() == address.uniform.has_value()) {
    throw unknown_form();
  }
  return decoder.frame().of(address.base ? *address.base : *address.uniform);
}

void skip_cache_policy(Decoder& decoder) {
  if (decoder.operands_left() == 1 && decoder.peek().text.starts_with("desc[")) {
    decoder.next();
  }
}

std::optional<Reduction> take_reduction(Decoder& decoder) {
  const auto index = decoder.take_one_of({"ADD", "MIN", "MAX", "INC", "DEC", "AND", "OR", "XOR"});
  return index ? std::optional(static_cast<Reduction>(*index)) : std::nullopt;
}

TensorType take_reduced_type(Decoder& decoder) {
  using enum TensorType;
  constexpr TensorType types[] = {u32, s32, u64, u64, s64, f16, bf16, f32, f64};
  decoder.ignore({"RN"});
  return types[decoder.take_one_of({"32", "S32", "64", "U64", "S64", "F16", "BF16", "F32", "F64"})
                   .value_or(0)];
}

Site& blank_site(Decoder& decoder, unsigned bytes) {
  return decoder.access_site(false, false, bytes);
}

// `target` is the run of a copy to shared memory.
CopyForm copy_form(Decoder& decoder, std::optional<Slot> target, Reach from, Proxy proxy) {
  CopyForm form{.reduction = take_reduction(decoder), .is_uniform = proxy == Proxy::async};
  if (target) {
    form.barrier = shared_at(*target + next_row);
  }
  form.sites = make_copy_sites(form, from, target ? Reach::shared : Reach::global, proxy,
                               [&](unsigned bytes) -> Site& { return blank_site(decoder, bytes); });
  return form;
}

std::optional<BitField> take_multicast(Decoder& decoder, Slot packed) {
  return decoder.take("MULTICAST") ? std::optional(BitField{packed, 16, 16}) : std::nullopt;
}

}  // namespace

// The spaces stand in the order of the operands.
void decode_linear_copy(Decoder& decoder) {
  const bool to_shared = decoder.require_one_of({"G", "S"}) == 1;
  const bool from_shared = decoder.require_one_of({"G", "S"}) == 1;
  const auto to = take_run(decoder);
  const auto from = take_run(decoder);
  const auto packed = decoder.source();
  LinearCopy copy{.form = copy_form(decoder, to_shared ? std::optional(to) : std::nullopt,
                                    from_shared ? Reach::shared : Reach::global, Proxy::async),
                  .to = to_shared ? shared_at(to) : global_at(to),
                  .from = from_shared ? shared_at(from) : global_at(from),
                  .size = {packed, 0, 16},
                  .size_unit_bytes = 16,
                  .type = take_reduced_type(decoder)};
  if (to_shared) {
    copy.form.multicast = take_multicast(decoder, packed);
  }
  skip_cache_policy(decoder);
  decoder.emit(linear_copy_action(copy));
}

void decode_tensor_copy(Decoder& decoder) {
  const bool loads = decoder.instruction().opcode == sass::Opcode::utmaldg;
  const auto rank =
      static_cast<unsigned>(decoder.require_one_of({"1D", "2D", "3D", "4D", "5D"})) + 1;
  const auto run = take_run(decoder);
  TensorCopy copy{.form = copy_form(decoder, loads ? std::optional(run) : std::nullopt,
                                    loads ? Reach::global : Reach::shared, Proxy::async),
                  .tile = shared_at(run),
                  .map = global_at(take_run(decoder)),
                  .map_site = &make_map_site(blank_site(decoder, 16)),
                  .is_im2col = decoder.take("IM2COL")};
  for (unsigned dimension = 0; dimension < rank; ++dimension) {
    copy.coordinates.push_back(run + (dimension + (loads ? 2 : 1)) * next_row);
  }
  if (loads && decoder.operands_left() > 0 && decoder.peek().kind == OperandKind::reg) {
    const auto packed = decoder.source();
    copy.form.multicast = take_multicast(decoder, packed);
    for (unsigned index = 0; copy.is_im2col && index + 2 < rank; ++index) {
      const unsigned bits = 16 / (rank - 2);
      copy.offsets.push_back({packed, index * bits, bits});
    }
  }
  skip_cache_policy(decoder);
  decoder.emit(tensor_copy_action(std::move(copy)));
}

void decode_async_store(Decoder& decoder) {
  const auto run = take_run(decoder);
  AsyncStore store{.form = copy_form(decoder, run, Reach::shared, Proxy::generic),
                   .to = shared_at(run),
                   .type = take_reduced_type(decoder)};
  store.bytes = decoder.take("128") ? 16 : element_bytes(store.type);
  if (store.bytes < sizeof(Word)) {
    throw unknown_form();
  }
  const unsigned rows = store.bytes / sizeof(Word);
  store.get_value = [rows, first = decoder.source(rows)](const Word* frame, unsigned lane,
                                                         std::byte* to) {
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(to + row * sizeof(Word), frame + first + row * next_row + lane, sizeof(Word));
    }
  };
  decoder.emit(async_store_action(store));
}

// The groups belong to the warp.
void decode_commit_bulk_copies(Decoder& decoder) {
  decoder.emit([](Warp& warp, Word*, Mask) { commit_bulk_copies(warp, all_lanes); });
}

// Prefetches, and the cache of tensor maps.
void decode_bulk_cache_control(Decoder& decoder) {
  decoder.ignore({"L2", "PF", "IV", "IVALL", "1D", "2D", "3D", "4D", "5D", "IM2COL"});
  while (decoder.operands_left() > 0) {
    decoder.next();
  }
}

void decode_cluster_arrive(Decoder& decoder) {
  decoder.emit([&site = decoder.new_site()](Warp& warp, Word*, Mask mask) {
    arrive_at_cluster_barrier(warp, mask, site);
  });
}

void decode_cluster_wait(Decoder& decoder) {
  decoder.emit([](Warp& warp, Word*, Mask mask) { wait_at_cluster_barrier(warp, mask); });
}

}  // namespace twinptx::emulator::machine_code
