#include "binary/container.h"

#include <algorithm>
#include <cassert>
#include <map>

#include "binary/archive.h"
#include "binary/cubin.h"
#include "binary/elf.h"
#include "binary/source_names.h"
#include "support/byte_reader.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

// Only comments and .version may precede .target.
constexpr std::size_t longest_ptx_preamble = 1 << 20;

// "sm_90" of the line ".target sm_90, debug". Empty if the text is no PTX.
std::string ptx_target(std::string_view bytes) {
  const auto preamble = bytes.substr(0, longest_ptx_preamble);
  const auto text = preamble.substr(0, preamble.find('\0'));
  for (auto rest = text; !rest.empty(); rest = after(rest, "\n")) {
    const auto line = trim(before(rest, "\n"));
    if (line.starts_with(".target")) {
      const auto target = after(line, "sm_");
      const std::string number(target.begin(), std::ranges::find_if_not(target, is_word));
      return number.empty() ? "" : "sm_" + number;
    }
  }
  return "";
}

// A bare cubin or PTX text names its own architecture.
DeviceCode bare_code(std::string_view bytes) {
  if (is_cubin(bytes)) {
    return {CodeKind::cubin, parse_cubin(bytes).arch, bytes};
  }
  if (auto arch = ptx_target(bytes); !arch.empty()) {
    return {CodeKind::ptx, std::move(arch), bytes};
  }
  return {.payload = bytes};
}

// The entry has the u64 offset and number of its strings at 8 and 16. Each is the u64 offsets of a
// key and of its value.
std::string offload_architecture(const ByteReader& reader, std::uint64_t entry) {
  const auto text_named_at = [&](std::uint64_t place) {
    return reader.string_at(reader.at<std::uint64_t>(place));
  };
  const auto strings = reader.at<std::uint64_t>(entry + 8);
  const auto count = reader.at<std::uint64_t>(entry + 16);
  for (std::uint64_t at = 0; at < count; ++at) {
    if (text_named_at(strings + 16 * at) == "arch") {
      return std::string(text_named_at(strings + 16 * at + 8));
    }
  }
  return "";
}

// clang -fgpu-rdc writes LLVM offload binaries: {u32 magic, u32 version, u64 size, u64 offset of
// the entry}, whose entry has the image's u64 offset and size at 24 and 32.
Fatbin parse_offload_binaries(std::string_view bytes) {
  Fatbin code;
  for (auto at = bytes.find_first_not_of('\0'); at != std::string_view::npos;
       at = bytes.find_first_not_of('\0')) {
    const ByteReader rest(bytes.substr(at), "the offload section");
    if (!rest.rest().starts_with("\x10\xFF\x10\xAD")) {
      throw Error("the offload section is damaged: a header is missing");
    }
    const auto binary = rest.slice(0, rest.at<std::uint64_t>(8));
    const ByteReader reader(binary, "an offload binary");
    const auto entry = reader.at<std::uint64_t>(16);
    const auto image_bytes = reader.at<std::uint64_t>(entry + 32);
    const auto image_offset = reader.at<std::uint64_t>(entry + 24);
    code.push_back(bare_code(reader.slice(image_offset, image_bytes)));
    if (code.back().kind == CodeKind::other) {
      code.back().arch = offload_architecture(reader, entry);
    }
    bytes.remove_prefix(at + binary.size());
  }
  return code;
}

// Code for the host's link-time optimisation holds its fatbin in a form of the host compiler's.
void refuse_host_lto(std::string_view symbols) {
  if (contains(symbols, "__cudaRegister")) {
    throw Error("the device code is within an object for link-time optimisation")
        .hint("pass the linked program or library, or build without -flto");
  }
}

// For a file with no fatbin, which must not pass for one that has no device code.
void refuse_hidden_device_code(const Elf& elf) {
  for (const auto& section : elf.sections) {
    if (section.name == ".nvFatBinSegment") {
      throw Error("the file registers a fatbin that it does not hold: it is stripped or damaged");
    }
    if (section.name.starts_with(".gnu.lto_.symtab")) {
      refuse_host_lto(section.bytes);
    }
  }
}

using Units = std::vector<EmbeddedUnit>;

// A unit has one cubin and one PTX for an architecture. A fatbin with more holds several units.
std::vector<Fatbin> units_in(const Fatbin& fatbin) {
  std::vector<Fatbin> units(1);
  std::map<std::pair<CodeKind, std::string_view>, std::size_t> earlier_entries;
  for (const auto& code : fatbin) {
    std::size_t unit = 0;
    if (code.kind != CodeKind::other) {
      unit = earlier_entries[{code.kind, code.arch}]++;
    }
    units.resize(std::max(units.size(), unit + 1));
    units[unit].push_back(code);
  }
  return units;
}

// `sources` has a name for each fatbin, which may be empty.
Units units_of_fatbins(const std::vector<Fatbin>& fatbins, const Strings& sources) {
  assert(sources.size() == fatbins.size());
  Units units;
  for (std::size_t at = 0; at < fatbins.size(); ++at) {
    for (auto& code : units_in(fatbins[at])) {
      auto source = sources[at];
      if (source.empty() && !code.empty()) {
        source = source_stem(code.front().source);
      }
      units.push_back({.source = std::move(source), .code = std::move(code)});
    }
  }
  return units;
}

// What the device link had no cubin of, and the driver compiles and links when the program starts.
std::vector<Fatbin> ptx_of_other_architectures(std::vector<Fatbin> relocatable,
                                               const std::vector<Fatbin>& linked) {
  Strings archs;
  for (const auto& fatbin : linked) {
    for (const auto& code : fatbin) {
      add_unique(archs, code.arch);
    }
  }
  for (auto& fatbin : relocatable) {
    std::erase_if(fatbin, [&](const DeviceCode& code) {
      return code.kind != CodeKind::ptx || is_in(code.arch, archs);
    });
  }
  std::erase_if(relocatable, [](const Fatbin& fatbin) { return fatbin.empty(); });
  return relocatable;
}

Units units_of_host_file(std::string_view bytes) {
  const auto elf = parse_elf(bytes);
  std::vector<Fatbin> linked;
  std::vector<Fatbin> relocatable;
  for (const auto& section : elf.sections) {
    if (section.name == ".nv_fatbin") {
      append(linked, parse_fatbins(section.bytes));
    } else if (section.name == "__nv_relfatbin") {
      append(relocatable, parse_fatbins(section.bytes));
    } else if (section.name == ".llvm.offloading" && !section.bytes.empty()) {
      relocatable.push_back(parse_offload_binaries(section.bytes));
    }
  }
  // A linked program keeps its relocatable code too, which would list each kernel twice.
  if (linked.empty() || elf.header.e_type == ET_REL) {
    append(linked, relocatable);
  }
  if (linked.empty()) {
    refuse_hidden_device_code(elf);
  }
  auto units = units_of_fatbins(linked, fatbin_sources(elf, linked.size()));
  const auto left_to_driver = ptx_of_other_architectures(relocatable, linked);
  append(units, units_of_fatbins(left_to_driver, Strings(left_to_driver.size())));
  return units;
}

Units units_of_file(std::string_view bytes) {
  if (is_fatbin(bytes)) {
    const auto fatbins = parse_fatbins(bytes);
    return units_of_fatbins(fatbins, Strings(fatbins.size()));
  }
  if (is_elf(bytes) && !is_cubin(bytes)) {
    return units_of_host_file(bytes);
  }
  if (auto code = bare_code(bytes); code.kind != CodeKind::other) {
    return {{.code = {std::move(code)}}};
  }
  throw Error("this is no PTX, cubin, fatbin, object, library or executable");
}

// An archive may also hold what is no code at all.
Units units_of_member(std::string_view name, std::string_view bytes) {
  if (bytes.starts_with("BC\xC0\xDE")) {
    refuse_host_lto(bytes);
    return {};
  }
  const auto extension = name.substr(std::min(name.rfind('.'), name.size()));
  const bool is_code = is_elf(bytes) || is_fatbin(bytes) || is_archive(bytes) ||
                       is_one_of(extension, {".o", ".ptx", ".cubin", ".fatbin"});
  if (!is_code) {
    return {};
  }
  return units_of_file(bytes);
}

Units units_of_archive(std::string_view bytes, const MemberReader& read_member) {
  Units units;
  for (const auto& member : parse_archive(bytes)) {
    if (member.is_elsewhere && !read_member) {
      throw Error("a thin archive holds no code");
    }
    const auto contents = member.is_elsewhere ? read_member(member.name) : member.bytes;
    const auto name = member.name.substr(member.name.rfind('/') + 1);
    try {
      for (auto& unit : units_of_member(name, contents)) {
        unit.member = name;
        units.push_back(std::move(unit));
      }
    } catch (const Error& error) {
      throw Error("in its member {}: {}", name, error.what()).hint(error.hint());
    }
  }
  std::ranges::stable_sort(units, {}, &EmbeddedUnit::member);
  return units;
}

}  // namespace

std::vector<EmbeddedUnit> find_device_code(std::string_view bytes,
                                           const MemberReader& read_member) {
  if (is_archive(bytes)) {
    return units_of_archive(bytes, read_member);
  }
  return units_of_file(bytes);
}

}  // namespace twinptx::binary
