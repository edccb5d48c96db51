#include "crosscheck/types/store_patterns.h"

#include "binary/container.h"
#include "binary/elf.h"
#include "crosscheck/types/congruences.h"
#include "ptx/instruction.h"

namespace twinptx {
namespace {

bool writes_global_memory(const ptx::Instruction& instruction) {
  using enum ptx::Opcode;
  const bool stores = instruction.is_any({st, atom, red, cp, multimem}) ||
                      (instruction.opcode == wmma && instruction.has(ptx::Modifier::store));
  const auto space = instruction.space;
  return stores && (space == ptx::StateSpace::global || space == ptx::StateSpace::generic) &&
         ptx::address_operand(instruction) != nullptr;
}

// None if the store cannot reach the region.
std::optional<StorePattern> pattern_of(const ptx::Instruction& store, const Congruence& address,
                                       const ptx::StoredTypes& types, std::size_t region) {
  const bool is_anywhere =
      address.region == Congruence::no_region || address.region == Congruence::any_region;
  if (!is_anywhere && address.region != region) {
    return std::nullopt;
  }
  StorePattern pattern{address.offset, address.stride,
                       std::int64_t{type_bytes(store.last_type())} * store.vector_width,
                       types.of(store)};
  const bool is_plain = store.is_any({ptx::Opcode::st, ptx::Opcode::atom, ptx::Opcode::red});
  if (!is_plain || pattern.bytes == 0 || pattern.bytes > std::ssize(pattern.types)) {
    return StorePattern{0, 1, 1, pattern.types};
  }
  // All that is known then is that the store is aligned.
  if (is_anywhere || pattern.stride % pattern.bytes != 0) {
    pattern.offset = 0;
    pattern.stride = pattern.bytes;
  }
  return pattern;
}

// `none` if the pattern does not reach the byte.
StoredAs mark_in(const StorePattern& pattern, std::int64_t offset) {
  auto distance = offset - pattern.offset;
  if (pattern.stride != 0) {
    distance = (distance % pattern.stride + pattern.stride) % pattern.stride;
  }
  if (distance < 0 || distance >= pattern.bytes) {
    return StoredAs::none;
  }
  return pattern.types.at(static_cast<std::size_t>(distance));
}

}  // namespace

WordMarks marks_at(const StorePatterns& patterns, std::uint64_t offset) {
  WordMarks marks{};
  for (std::size_t byte = 0; byte < word_bytes; ++byte) {
    auto& known = marks.at(byte);
    for (const auto& pattern : patterns) {
      const auto mark = mark_in(pattern, static_cast<std::int64_t>(offset + byte));
      if (mark != StoredAs::none) {
        known = known == StoredAs::none || known == mark ? mark : StoredAs::untyped;
      }
    }
  }
  return marks;
}

StorePatterns store_patterns(const ptx::Kernel& kernel, std::size_t region, const TracedMemory& run,
                             const Step& step) {
  const auto find_callee = [&](std::string_view name) -> std::optional<ptx::Function> {
    for (const auto& body : kernel.bodies) {
      if (body.function.declaration->name == name) {
        return body.function;
      }
    }
    return std::nullopt;
  };
  StorePatterns patterns;
  for (const auto& body : kernel.bodies) {
    const Congruences values(body.function, run, step);
    const ptx::StoredTypes types(body.function, find_callee);
    for (const auto& instruction : body.function.instructions) {
      if (!writes_global_memory(instruction)) {
        continue;
      }
      const auto address = values.address(*ptx::address_operand(instruction));
      if (const auto pattern = pattern_of(instruction, address, types, region)) {
        add_unique(patterns, *pattern);
      }
    }
  }
  return patterns;
}

void ProgramStores::read_modules() {
  const MappedFile file(executable_);
  if (!binary::is_elf(file.bytes())) {
    return;
  }
  for (const auto& unit : binary::find_device_code(file.bytes())) {
    for (const auto& code : unit.code) {
      if (code.kind == binary::CodeKind::ptx) {
        modules_.push_back(ptx::parse_module(texts_.emplace_back(binary::unpack(code))));
      }
    }
  }
}

const std::vector<ptx::Kernel>& ProgramStores::kernels_named(const std::string& symbol) {
  if (!std::exchange(is_read_, true)) {
    read_modules();
  }
  const auto [entry, is_new] = kernels_.try_emplace(symbol);
  if (!is_new) {
    return entry->second;
  }
  std::vector<const ptx::Module*> linked;
  linked.reserve(modules_.size());
  for (const auto& module : modules_) {
    linked.push_back(&module);
  }
  for (const auto& module : modules_) {
    const auto found = module.function_index.find(symbol);
    if (found != module.function_index.end() && !module.functions[found->second].body.empty()) {
      entry->second.push_back(
          ptx::load_kernel(module, module.functions[found->second], {}, linked));
    }
  }
  return entry->second;
}

StorePatterns ProgramStores::into(std::size_t region, const TracedMemory& run, const Step& step) {
  StorePatterns patterns;
  for (const auto& kernel : kernels_named(step.symbol)) {
    append(patterns, store_patterns(kernel, region, run, step));
  }
  return patterns;
}

}  // namespace twinptx
