#include "policy/goldens/format.h"

#include "support/error.h"

namespace twinptx::golden {
namespace {

constexpr int listing_format = 1;
constexpr std::string_view facts_magic = "# twinptx facts ";
constexpr std::string_view listing_magic = "// twinptx listing ";
constexpr std::string_view kernel_marker = "// kernel: ";
constexpr std::string_view digest_marker = "// digest of ";

// So that they sort in their order, however many there are.
std::string launch_key(std::size_t index) {
  return fmt::format("work.launch.{}{}", std::string(index / 9, '9'), index % 9);
}

// The lines of a sound file, the first included, less any blanks that an editor left at their ends.
std::vector<std::string_view> checked_lines(std::string_view text, std::string_view magic,
                                            int format_version) {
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

void parse_counts_of_work(std::string_view words, KeptWork& work) {
  for (const auto word : split(words, ' ')) {
    const auto name = before(word, "=");
    const auto value = parse_integer(after(word, "="));
    const auto* const count = std::ranges::find(count_table, name, &CountInfo::name);
    if (!value || *value < 0) {
      throw Error("expected \"name=number\"");
    }
    if (name == "resident_warps") {
      work.resident_warps = *value;
    } else if (count != std::end(count_table)) {
      work.counts.*count->member = *value;
    }
  }
}

// The launches come in their order, as the lines are sorted.
void parse_work(std::string_view name, std::string_view value, std::size_t number, KeptWork& work) {
  try {
    if (name == "work.counts") {
      parse_counts_of_work(value, work);
    } else if (name == "work.results") {
      work.results = value;
    } else if (name == launch_key(work.launches.size())) {
      work.launches.emplace_back(value);
    } else {
      throw Error("{} is not the next part of the kernel's work", name);
    }
  } catch (const Error& error) {
    throw Error("line {}: {}", number, error.what());
  }
}

Strings work_lines(const KeptWork& work) {
  auto counts = fmt::format("work.counts resident_warps={}", work.resident_warps);
  for (const auto& [name, member, is_work] : count_table) {
    if (is_work && work.counts.*member != 0) {
      counts += fmt::format(" {}={}", name, work.counts.*member);
    }
  }
  Strings lines{counts};
  for (std::size_t at = 0; at < work.launches.size(); ++at) {
    lines.push_back(fmt::format("{} {}", launch_key(at), work.launches[at]));
  }
  lines.push_back("work.results " + (work.results.empty() ? "undefined" : work.results));
  return lines;
}

void require_whole_work(Golden& golden) {
  for (auto& [kernel, work] : golden.work) {
    if (work.launches.empty() || work.resident_warps == 0 || work.counts.warp_instructions == 0 ||
        work.results.empty() || !golden.facts.contains(kernel)) {
      throw Error("it was cut short or edited: it lacks a part of the work of {}", kernel);
    }
    if (work.results == "undefined") {
      work.results.clear();
    }
  }
}

void parse_fact(std::string_view line, std::size_t number, Golden& golden) {
  const auto bar = line.rfind(" | ");
  std::string_view fact;
  if (bar != std::string_view::npos) {
    fact = trim(line.substr(bar + 3));
  }
  if (fact.starts_with("work.") && golden.format >= format_with_costs) {
    parse_work(before(fact, " "), after(fact, " "), number,
               golden.work[std::string(line.substr(0, bar))]);
    return;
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
  auto text = fmt::format("{}{}\n", facts_magic, format_with_costs);
  for (const auto& line : golden.header) {
    text += fmt::format("# {}\n", line);
  }
  Strings lines;
  for (const auto& [kernel, facts] : golden.facts) {
    for (const auto& [fact, value] : facts) {
      lines.push_back(fmt::format("{} | {} {}\n", kernel, fact, value));
    }
  }
  for (const auto& [kernel, work] : golden.work) {
    for (const auto& line : work_lines(work)) {
      lines.push_back(fmt::format("{} | {}\n", kernel, line));
    }
  }
  std::ranges::sort(lines);
  return text + join(lines, "");
}

std::string format_listings(const Golden& golden) {
  auto text = fmt::format("{}{}\n", listing_magic, listing_format);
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
  const auto lines = checked_lines(text, facts_magic, format_with_costs);
  golden.format = format_of(text);
  for (std::size_t at = 1; at < lines.size(); ++at) {
    if (lines[at].starts_with('#')) {
      golden.header.emplace_back(trim(lines[at].substr(1)));
    } else if (!lines[at].empty()) {
      parse_fact(lines[at], at + 1, golden);
    }
  }
  require_whole_work(golden);
}

void parse_listings(std::string_view text, Golden& golden) {
  std::string kernel;
  std::string* listing = nullptr;
  for (const auto line : checked_lines(text, listing_magic, listing_format)) {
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

int format_of(std::string_view facts) {
  return facts.starts_with(facts_magic)
             ? leading_integer<int>(after(facts, facts_magic)).value_or(0)
             : 0;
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
