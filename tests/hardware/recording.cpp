#include "hardware/recording.h"

#include <zstd.h>

#include "support/byte_reader.h"
#include "support/hash.h"
#include "support/text.h"

namespace twinptx::hardware {
namespace {

constexpr std::string_view signature = "twinptx recording 1\n";

std::string entry_name(const Probe& probe, std::string_view variant) {
  const auto values = probe.input_values();
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), 8 * values.size());
  return fmt::format("{}{:016x}", variant, hash64(bytes, hash64(probe.text)));
}

// Calls visit(cell, shift) for each byte of the outputs, in the order of the file.
template <class Visit>
void for_each_output_byte(const Probe& probe, const Visit& visit) {
  for (std::size_t column = 0; column < probe.outputs.size(); ++column) {
    for (unsigned byte = 0; byte < probe.outputs[column].bytes(); ++byte) {
      for (std::size_t thread = 0; thread < probe.threads; ++thread) {
        visit(thread * probe.outputs.size() + column, 8 * byte);
      }
    }
  }
}

void append_sized(std::string& file, std::string_view bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  file.append(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
}

}  // namespace

Recording::Recording(const fs::path& path) {
  const auto packed = read_file(path);
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::string file(size <= max_file_bytes ? size : 0, '\0');
  if (ZSTD_decompress(file.data(), file.size(), packed.data(), packed.size()) != size ||
      !file.starts_with(signature)) {
    throw Error("{} is damaged, or is no recording of this version", path);
  }
  for (ByteReader reader(std::string_view(file).substr(signature.size()), "a recording");
       !reader.done();) {
    const auto name = reader.take(reader.read<std::uint32_t>());
    entries_.emplace_back(name, reader.take(reader.read<std::uint32_t>()));
  }
}

void Recording::save(const fs::path& path) const {
  std::string file(signature);
  for (const auto& [name, contents] : entries_) {
    append_sized(file, name);
    append_sized(file, contents);
  }
  std::string packed(ZSTD_compressBound(file.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), file.data(), file.size(), 19));
  write_file(path, packed);
}

void Recording::add(std::string name, std::string contents) {
  entries_.emplace_back(std::move(name), std::move(contents));
}

const std::string& Recording::at(std::string_view name) const {
  const auto found =
      std::ranges::find_if(entries_, [&](const auto& entry) { return entry.first == name; });
  if (found == entries_.end()) {
    throw Error("the recording has no entry {}: run tests/hardware/record on a GPU", name);
  }
  return found->second;
}

void Recording::add_outputs(const Probe& probe, std::string_view variant,
                            std::span<const std::uint64_t> cells) {
  std::string bytes;
  for_each_output_byte(probe, [&](std::size_t cell, unsigned shift) {
    bytes += static_cast<char>(cells[cell] >> shift);
  });
  add(entry_name(probe, variant), std::move(bytes));
}

std::vector<std::uint64_t> Recording::outputs(const Probe& probe, std::string_view variant) const {
  ByteReader reader(at(entry_name(probe, variant)), "a probe's recording");
  std::vector<std::uint64_t> cells(probe.threads * probe.outputs.size());
  for_each_output_byte(probe, [&](std::size_t cell, unsigned shift) {
    cells[cell] |= std::uint64_t{reader.read<std::uint8_t>()} << shift;
  });
  return cells;
}

}  // namespace twinptx::hardware
