#include "binary/container.h"

#include <map>

#include "binary/archive.h"
#include "binary/cubin.h"
#include "binary/elf.h"
#include "support/byte_reader.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

// Only comments and .version may precede .target.
constexpr std::size_t longest_ptx_preamble = 1 << 20;

// A bare cubin or PTX text names its own architecture.
DeviceCode bare_code(std::string_view bytes) {
  if (is_cubin(bytes)) {
    return {CodeKind::cubin, parse_cubin(bytes).arch, bytes};
  }
  const auto preamble = bytes.substr(0, longest_ptx_preamble);
  for (auto rest = preamble.substr(0, preamble.find('\0')); !rest.empty();
       rest = after(rest, "\n")) {
    if (const auto line = trim(before(rest, "\n")); line.starts_with(".target")) {
      const auto target = after(line, "sm_");
      const std::string number(target.begin(), std::ranges::find_if_not(target, is_word));
      return {number.empty() ? CodeKind::other : CodeKind::ptx, "sm_" + number, bytes};
    }
  }
  return {.payload = bytes};
}

// clang -fgpu-rdc writes LLVM offload binaries: {u32 magic, u32 version, u64 size, u64 offset of
// the entry}, whose entry has the image's u64 offset and size at 24 and 32.
Fatbin parse_offload_binaries(std::string_view bytes) {
  Fatbin code;
  for (auto at = bytes.find("\x10\xFF\x10\xAD"); at != std::string_view::npos;
       at = bytes.find("\x10\xFF\x10\xAD")) {
    const ByteReader rest(bytes.substr(at), "the offload section");
    const auto binary = rest.slice(0, rest.at<std::uint64_t>(8));
    const ByteReader reader(binary, "an offload binary");
    const auto entry = reader.at<std::uint64_t>(16);
    code.push_back(bare_code(
        reader.slice(reader.at<std::uint64_t>(entry + 24), reader.at<std::uint64_t>(entry + 32))));
    bytes.remove_prefix(at + binary.size());
  }
  return code;
}

std::vector<Fatbin> fatbins_of_host_file(std::string_view bytes) {
  std::map<std::string_view, std::string_view> sections;
  const auto elf = parse_elf(bytes);
  for (const auto& section : elf.sections) {
    sections.emplace(section.name, section.bytes);
  }
  auto fatbins = parse_fatbins(sections[".nv_fatbin"]);
  // A linked program keeps its relocatable code too, which would list each kernel twice.
  if (fatbins.empty() || elf.header.e_type == ET_REL) {
    append(fatbins, parse_fatbins(sections["__nv_relfatbin"]));
    if (auto offloaded = parse_offload_binaries(sections[".llvm.offloading"]); !offloaded.empty()) {
      fatbins.push_back(std::move(offloaded));
    }
  }
  return fatbins;
}

std::vector<Fatbin> fatbins_of(std::string_view bytes) {
  if (is_fatbin(bytes)) {
    return parse_fatbins(bytes);
  }
  if (is_elf(bytes) && !is_cubin(bytes)) {
    return fatbins_of_host_file(bytes);
  }
  if (auto code = bare_code(bytes); code.kind != CodeKind::other) {
    return {{std::move(code)}};
  }
  throw Error("this is no PTX, cubin, fatbin, object, library or executable");
}

}  // namespace

std::vector<EmbeddedUnit> find_device_code(std::string_view bytes,
                                           const MemberReader& read_member) {
  std::map<std::string, std::vector<Fatbin>> by_member;
  if (is_archive(bytes)) {
    for (const auto& member : parse_archive(bytes)) {
      if (member.is_elsewhere && !read_member) {
        throw Error("a thin archive holds no code");
      }
      const auto contents = member.is_elsewhere ? read_member(member.name) : member.bytes;
      if (is_elf(contents) || is_fatbin(contents)) {
        const auto name = member.name.substr(member.name.rfind('/') + 1);
        append(by_member[fmt::format("({})", name)], fatbins_of(contents));
      }
    }
  } else {
    by_member[""] = fatbins_of(bytes);
  }
  std::vector<EmbeddedUnit> units;
  for (const auto& [member, fatbins] : by_member) {
    for (std::size_t at = 0; at < fatbins.size(); ++at) {
      units.push_back(
          {fatbins.size() == 1 ? member : fmt::format("{}#{}", member, at + 1), fatbins[at]});
    }
  }
  return units;
}

}  // namespace twinptx::binary
