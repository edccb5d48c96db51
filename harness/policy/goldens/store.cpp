#include "policy/goldens/store.h"

#include "support/error.h"

namespace twinptx::golden {
namespace {

std::optional<VariantFolder> parse_variant_folder(std::string_view name) {
  const auto version = before(after(name, "-"), "-");
  const auto major = parse_integer<std::uint16_t>(before(version, "."));
  const auto minor = parse_integer<std::uint16_t>(after(version, "."));
  if (!major || !minor) {
    return std::nullopt;
  }
  return VariantFolder{std::string(before(name, "-")), *major, *minor,
                       std::string(after(after(name, "-"), "-"))};
}

fs::path golden_file(const fs::path& folder, const Key& key, std::string_view extension) {
  return folder / key.stem().append(extension);
}

bool is_ours(const fs::path& file) { return is_file(file) && is_golden_text(read_text(file)); }

Error unusable(const fs::path& file, std::string_view reason) {
  return Error("the golden {} cannot be used, {}", file, reason)
      .hint("restore it, or write it anew with `twinptx check --update`");
}

void parse_file(const fs::path& file, void (*parse)(std::string_view, Golden&), Golden& golden) {
  const auto text = read_text(file);
  try {
    parse(text, golden);
  } catch (const Error& error) {
    throw unusable(file, error.what());
  }
}

// A checkout with CRLF line ends is left as it is.
bool write_if_changed(const fs::path& file, const std::string& text) {
  if (is_file(file) && replace_all(read_text(file), "\r\n", "\n") == text) {
    return false;
  }
  write_file(file, text);
  return true;
}

}  // namespace

std::string VariantFolder::name() const {
  auto text = fmt::format("{}-{}.{}", compiler, major, minor);
  if (!variant.empty()) {
    text += "-" + variant;
  }
  return text;
}

std::string Key::stem() const { return fs::path(variant_folder.name()) / arch / source; }

std::optional<VariantFolder> nearest_variant_folder(const fs::path& folder,
                                                    const VariantFolder& wanted,
                                                    const std::string& arch) {
  std::vector<VariantFolder> candidates;
  for (const auto& entry : list_folder(folder)) {
    const auto found = parse_variant_folder(entry.filename().string());
    const bool is_alike =
        found && found->compiler == wanted.compiler && found->variant == wanted.variant;
    if (is_alike && !list_folder(entry / arch).empty()) {
      candidates.push_back(*found);
    }
  }
  if (candidates.empty()) {
    return std::nullopt;
  }
  // Of two that are equally near, the older is what an upgrade started from.
  return std::ranges::min(candidates, {}, [&](const VariantFolder& each) {
    const int distance = std::abs((each.major - wanted.major) * 100 + each.minor - wanted.minor);
    return std::pair(distance, each);
  });
}

std::vector<Key> list_architecture_folders(const fs::path& folder) {
  std::vector<Key> keys;
  for (const auto& entry : list_folder(folder)) {
    if (const auto variant_folder = parse_variant_folder(entry.filename().string())) {
      for (const auto& arch : list_folder(entry)) {
        keys.push_back({*variant_folder, arch.filename().string(), {}});
      }
    }
  }
  return keys;
}

bool has_golden(const fs::path& folder, const Key& key) {
  return is_file(golden_file(folder, key, ".facts"));
}

int format_of(const fs::path& folder, const Key& key) {
  return format_of(read_text(golden_file(folder, key, ".facts")));
}

std::optional<Golden> read_golden(const fs::path& folder, const Key& key, bool with_listings) {
  if (!has_golden(folder, key)) {
    return std::nullopt;
  }
  Golden golden;
  parse_file(golden_file(folder, key, ".facts"), parse_facts, golden);
  if (with_listings) {
    parse_file(golden_file(folder, key, ".ptx"), parse_listings, golden);
  }
  return golden;
}

Error damaged(const fs::path& folder, const Key& key, std::string_view sign) {
  return unusable(golden_file(folder, key, ".facts"),
                  fmt::format("it was cut short or edited: {}", sign));
}

void require_unlisted(const fs::path& folder, const Key& key, const Strings& kernels) {
  if (const auto file = golden_file(folder, key, ".ptx"); !kernels.empty() && is_file(file)) {
    Golden golden;
    parse_file(file, parse_listings, golden);
    for (const auto& kernel : kernels) {
      if (golden.listings.contains(kernel)) {
        throw damaged(folder, key, fmt::format("it lacks {}, which its listing has", kernel));
      }
    }
  }
}

bool write_golden(const fs::path& folder, const Key& key, const Golden& golden) {
  // The facts come last, so that an interrupted update never gates on more than was reviewed.
  const bool listings_changed =
      write_if_changed(golden_file(folder, key, ".ptx"), format_listings(golden));
  return write_if_changed(golden_file(folder, key, ".facts"), format_facts(golden)) ||
         listings_changed;
}

bool remove_golden(const fs::path& folder, const Key& key) {
  bool removed = false;
  for (const auto* extension : {".ptx", ".facts"}) {
    if (const auto file = golden_file(folder, key, extension); is_ours(file)) {
      removed = fs::remove(file);
    }
  }
  std::error_code not_empty;
  for (auto above = fs::path(key.stem()).parent_path();
       removed && !above.empty() && is_folder(folder / above) && !fs::is_symlink(folder / above);
       above = above.parent_path()) {
    fs::remove(folder / above, not_empty);
  }
  return removed;
}

std::vector<fs::path> list_sources(const fs::path& folder, const VariantFolder& variant_folder,
                                   const std::string& arch) {
  const auto top = folder / variant_folder.name() / arch;
  std::vector<fs::path> sources;
  std::error_code absent;
  for (const auto& entry : fs::recursive_directory_iterator(top, absent)) {
    if (entry.path().extension() == ".facts" && is_ours(entry.path())) {
      sources.push_back(entry.path().lexically_relative(top).replace_extension());
    }
  }
  std::ranges::sort(sources);
  return sources;
}

}  // namespace twinptx::golden
