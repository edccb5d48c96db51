// atom, red and fences (PTX ISA 9.7.13).
#include "emulator/core/access.h"
#include "emulator/ptx/decoder.h"
#include "emulator/semantics/memory/atomic_access.h"

namespace twinptx::emulator {
namespace {

// atom has a result before its address, and red has none.
std::size_t address_index(const Decoder& decoder) {
  return decoder.instruction().opcode == Opcode::atom ? 1 : 0;
}

std::vector<semantics::AtomicElement> atomic_elements(Decoder& decoder) {
  const auto type = decoder.type();
  const bool is_128_bits = type == Type::b128;
  const auto address = address_index(decoder);
  const bool has_result = address == 1;
  const auto& values = decoder.operand(address + 1).terms;
  const std::size_t most_values = is_128_bits ? 1 : semantics::AtomicAccess::most_elements;
  if (values.size() > most_values ||
      (has_result && decoder.operand(0).terms.size() != values.size())) {
    throw unknown_form();
  }
  std::vector<semantics::AtomicElement> elements;
  for (std::size_t at = 0; at < values.size(); ++at) {
    const auto value = decoder.source(values[at], type);
    semantics::AtomicElement element{.b = value, .c = value};
    if (decoder.has(Modifier::cas)) {
      element.c = decoder.source(address + 2, type);
    }
    if (has_result && (is_128_bits || decoder.use_of_result().is_read)) {
      element.result = decoder.destination(decoder.operand(0).terms[at], type);
    }
    elements.push_back(element);
    if (is_128_bits && element.result) {
      elements.push_back({*element.result + upper_row_offset, element.b + upper_row_offset,
                          element.c + upper_row_offset});
    }
  }
  return elements;
}

// Adding 0 is a way to read.
bool counts(const Decoder& decoder, const ptx::Term& amount) {
  if (decoder.has(Modifier::add)) {
    return !amount.is_constant() || amount.value != 0;
  }
  return decoder.has(Modifier::inc) || decoder.has(Modifier::dec);
}

// Nothing for a fence that the race check has no use for. Of the two around a change to a tensor
// map, it takes the second for both.
std::optional<Proxy> proxy_of_fence(const Decoder& decoder) {
  if (!decoder.has(Modifier::proxy)) {
    return Proxy::generic;
  }
  if (decoder.has(Modifier::async) || decoder.has(Modifier::async_generic)) {
    return Proxy::async;
  }
  if (decoder.has(Modifier::tensormap_generic) && decoder.has(Modifier::acquire)) {
    return Proxy::tensor_map;
  }
  return std::nullopt;
}

}  // namespace

void decode_atomic(Decoder& decoder) {
  if (decoder.has(Modifier::async)) {
    decode_async_store(decoder);
    return;
  }
  const auto type = decoder.type();
  const auto bytes = static_cast<unsigned>(type_bytes(type));
  const auto address = address_index(decoder);
  semantics::AtomicAccess atomic{.pointer = decoder.pointer(address),
                                 .function = atomic_function(decoder.instruction()),
                                 .compares = decoder.has(Modifier::cas),
                                 .bytes = std::min(bytes, 8U)};
  const auto values = decoder.operand(address + 1).terms.size();
  if (atomic.function == nullptr && type != Type::b128) {
    throw unknown_form();
  }
  atomic.elements = atomic_elements(decoder);
  auto& site = decoder.access_site(Direction::update, values * bytes);
  site.is_atomic = true;
  site.counts = counts(decoder, decoder.term(address + 1));
  atomic.site = &site;
  decoder.emit(semantics::atomic_action(std::move(atomic)));
}

// One that orders only mbarrier.init, or only shared memory, counts for all accesses here.
void decode_fence(Decoder& decoder) {
  const auto proxy = proxy_of_fence(decoder);
  if (!proxy || decoder.is_clangs_ordering()) {
    return;
  }
  auto& site = decoder.new_site();
  site.proxy = *proxy;
  if (decoder.instruction().space == StateSpace::shared) {
    site.reach = Reach::shared;
  } else if (decoder.has(Modifier::global)) {
    site.reach = Reach::global;
  }
  site.scope = scope_of(decoder.instruction());
  site.acquires = !decoder.has(Modifier::release);
  site.releases = !decoder.has(Modifier::acquire);
  if (needs_fences(decoder.settings()) || decoder.is_literal()) {
    decoder.emit([&site](Warp& warp, Word*, Mask mask) { run_fence(warp, mask, site); });
  }
}

}  // namespace twinptx::emulator
