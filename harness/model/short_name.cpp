#include "model/short_name.h"

#include "support/hash.h"
#include "support/text.h"
#include "support/text_width.h"

namespace twinptx {
namespace {

constexpr std::size_t short_name_width = 80;
constexpr std::string_view tag_mark = " #";

// Template arguments that nest deeper than `depth` become "...".
std::string collapse(std::string_view name, int depth) {
  std::string result;
  int level = 0;
  for (const char c : name) {
    if (c == '>' && level > 0) {
      --level;
    }
    if (level <= depth) {
      result += c;
    }
    if (c == '<') {
      if (level == depth) {
        result += "...";
      }
      ++level;
    }
  }
  return result;
}

}  // namespace

std::string short_name(const std::string& name) {
  auto result = name;
  for (int depth = 2; depth >= 0 && text_width(result) > short_name_width; --depth) {
    result = collapse(name, depth);
  }
  if (text_width(result) > short_name_width) {
    return fit(result, short_name_width);
  }
  return result;
}

std::string tagged_name(const std::string& name, std::size_t digits) {
  return fmt::format("{}{}{}", short_name(name), tag_mark, digest(name).substr(0, digits));
}

bool is_short_for(std::string_view text, const std::string& name) {
  constexpr std::string_view ellipsis = "...";
  if (const auto mark = text.rfind(tag_mark); mark != std::string_view::npos) {
    const auto digits = text.size() - mark - tag_mark.size();
    return text == tagged_name(name, digits);
  }
  if (!contains(text, ellipsis)) {
    return false;
  }
  const bool is_start =
      text.ends_with(ellipsis) && name.starts_with(text.substr(0, text.size() - ellipsis.size()));
  return is_start || text == short_name(name);
}

}  // namespace twinptx
