#include "policy/goldens/format.h"

#include "support/error.h"

namespace twinptx::golden {
namespace {

constexpr int format_version = 1;
constexpr std::string_view facts_magic = "# twinptx facts ";
constexpr std::string_view listing_magic = "// twinptx listing ";
constexpr std::string_view kernel_marker = "// kernel: ";
constexpr std::string_view digest_marker = "// digest of ";

// The lines of a sound file, the first included, less any blanks that an editor left at their ends.
std::vector<std::string_view> checked_lines(std::string_view text, std::string_view magic) {
  auto lines = split_lines(text);
  for (std::size_t at = 0; at < lines.size(); ++at) {
    if (is_one_of(lines[at].substr(0, 7), {"<<<<<<<", "=======", ">>>>>>>", "|||||||"})) {
      throw Error("line {}: it holds merge-conflict markers", at + 1);
    }
    lines[at] = lines[at].substr(0, lines[at].find_last_not_of(" \t") + 1);
  }
  std::optional<std::int64_t> version;
  if (text.starts_with(magic)) {
    version = parse_integer(trim(after(lines[0], magic)));
  }
  if (!version) {
    throw Error("line 1: it does not start with \"{}{}\"", magic, format_version);
  }
  if (*version > format_version) {
    throw Error("line 1: its format {} is newer than this twinptx, which reads format {}", *version,
                format_version);
  }
  return lines;
}

void parse_fact(std::string_view line, std::size_t number, Golden& golden) {
  const auto bar = line.rfind(" | ");
  std::string_view fact;
  if (bar != std::string_view::npos) {
    fact = trim(line.substr(bar + 3));
  }
  const auto value = parse_integer(after(fact, " "));
  if (!value) {
    throw Error("line {}: expected \"kernel | fact number\"", number);
  }
  auto& of_kernel = golden.facts[std::string(line.substr(0, bar))];
  if (!of_kernel.emplace(before(fact, " "), *value).second) {
    throw Error("line {}: this fact is given twice", number);
  }
}

}  // namespace

std::string format_facts(const Golden& golden) {
  auto text = fmt::format("{}{}\n", facts_magic, format_version);
  for (const auto& line : golden.header) {
    text += fmt::format("# {}\n", line);
  }
  Strings lines;
  for (const auto& [kernel, facts] : golden.facts) {
    for (const auto& [fact, value] : facts) {
      lines.push_back(fmt::format("{} | {} {}\n", kernel, fact, value));
    }
  }
  std::ranges::sort(lines);
  return text + join(lines, "");
}

std::string format_listings(const Golden& golden) {
  auto text = fmt::format("{}{}\n", listing_magic, format_version);
  auto entries = golden.listings;
  for (const auto& [kernel, digests] : golden.digests) {
    for (const auto& [name, value] : digests) {
      entries[kernel] += fmt::format("{}{}: {}\n", digest_marker, name, value);
    }
  }
  for (const auto& [kernel, entry] : entries) {
    text += fmt::format("\n{}{}\n{}", kernel_marker, kernel, entry);
  }
  return text;
}

void parse_facts(std::string_view text, Golden& golden) {
  const auto lines = checked_lines(text, facts_magic);
  for (std::size_t at = 1; at < lines.size(); ++at) {
    if (lines[at].starts_with('#')) {
      golden.header.emplace_back(trim(lines[at].substr(1)));
    } else if (!lines[at].empty()) {
      parse_fact(lines[at], at + 1, golden);
    }
  }
}

void parse_listings(std::string_view text, Golden& golden) {
  std::string kernel;
  std::string* listing = nullptr;
  for (const auto line : checked_lines(text, listing_magic)) {
    if (line.starts_with(kernel_marker)) {
      kernel = line.substr(kernel_marker.size());
      listing = &golden.listings[kernel];
    } else if (listing != nullptr && line.starts_with(digest_marker)) {
      const auto entry = line.substr(digest_marker.size());
      golden.digests[kernel].emplace(before(entry, ": "), after(entry, ": "));
    } else if (listing != nullptr && !line.empty()) {
      listing->append(line).push_back('\n');
    }
  }
}

bool is_golden_text(std::string_view text) {
  return text.starts_with(facts_magic) || text.starts_with(listing_magic);
}

std::string listing_text(const Listing& listing) {
  std::string text;
  for (const auto& line : listing.lines) {
    text += fmt::format("{}{}\n", line.opcode.empty() ? "" : "  ", line.text);
  }
  return text;
}

}  // namespace twinptx::golden
