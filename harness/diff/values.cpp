#include "diff/values.h"

#include "support/hash.h"

namespace twinptx::diff {
namespace {

// The latest write of a name.
struct Definition {
  int line = no_writer;
  std::uint64_t value = 0;
};

}  // namespace

Values follow_values(const Listing& listing) {
  Values values;
  std::vector<Definition> definitions(static_cast<std::size_t>(listing.name_count));
  for (const auto& line : listing.lines) {
    auto hash = hash64(line.shape);
    auto& writers = values.writers.emplace_back();
    writers.reserve(line.names.size());
    for (const auto& use : line.names) {
      const auto& definition = definitions[static_cast<std::size_t>(use.id)];
      writers.push_back(definition.line);
      if (reads(line, use)) {
        hash = hash_combine(hash, definition.value);
      }
    }
    std::uint64_t results = 0;
    for (const auto& use : line.names) {
      if (use.written) {
        definitions[static_cast<std::size_t>(use.id)] = {static_cast<int>(values.hashes.size()),
                                                         hash_combine(hash, ++results)};
      }
    }
    values.hashes.push_back(hash);
  }
  return values;
}

}  // namespace twinptx::diff
