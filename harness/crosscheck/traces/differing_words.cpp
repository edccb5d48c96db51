#include "crosscheck/traces/differing_words.h"

namespace twinptx {
namespace {

// One page of one run, around a launch.
struct PageChange {
  PageVersion old;
  PageVersion now;
  bool is_touched = false;

  [[nodiscard]] WordMarks marks_at(std::uint64_t at) const {
    auto marks = std::bit_cast<WordMarks>(word_at(now.marks, at));
    if (!is_touched) {
      std::ranges::replace_if(marks, is_store, StoredAs::earlier);
    }
    return marks;
  }

  [[nodiscard]] ByteMask stored_at(std::uint64_t at) const {
    const auto marks = marks_at(at);
    return ~(bytes_marked(marks, StoredAs::none) | bytes_marked(marks, StoredAs::earlier)) & 0xffU;
  }

  [[nodiscard]] ByteMask changed_at(std::uint64_t at) const {
    return unequal_bytes(word_at(old.bytes, at), word_at(now.bytes, at));
  }

  [[nodiscard]] ByteMask written_at(std::uint64_t at) const {
    return now.marks == nullptr ? changed_at(at) : stored_at(at);
  }

  // The stored bytes, less those over which their own value was copied.
  [[nodiscard]] ByteMask stored_anew_at(std::uint64_t at) const {
    const auto was_written =
        ~bytes_marked(std::bit_cast<WordMarks>(word_at(old.marks, at)), StoredAs::none);
    const auto put_back =
        bytes_marked(marks_at(at), StoredAs::copied) & ~changed_at(at) & was_written;
    return stored_at(at) & ~put_back;
  }
};

PageChange change_of(const StepPair& pair, std::size_t side, std::size_t region,
                     std::uint64_t page) {
  const auto& run = *pair.runs.at(side);
  const auto& step = *pair.steps.at(side);
  const auto now = run.page_at(region, page, step.end());
  return {run.page_at(region, page, step.start()), now, now.since == step.end()};
}

std::array<PageChange, 2> changes_of(const StepPair& pair, RegionPair regions, std::uint64_t page) {
  std::array changes{change_of(pair, 0, regions[0], page), change_of(pair, 1, regions[1], page)};
  for (const std::size_t side : {0, 1}) {
    // The trace may lack what the host wrote there, so it is taken to be as in the other run.
    auto& own = changes.at(side);
    if (!own.is_touched && pair.runs.at(side)->region(regions.at(side)).is_read_on_demand) {
      own.old = own.now = changes.at(1 - side).old;
    }
  }
  return changes;
}

// How many bytes of the page lie in both regions.
std::uint64_t common_bytes(const StepPair& pair, RegionPair regions, std::uint64_t page) {
  const auto bytes =
      std::min(pair.runs[0]->region(regions[0]).bytes, pair.runs[1]->region(regions[1]).bytes);
  return std::min(trace_page_bytes, bytes - std::min(bytes, page * trace_page_bytes));
}

ByteMask bytes_before(std::uint64_t end, std::uint64_t at) {
  return byte_range(0, std::min(word_bytes, end - at));
}

bool is_same_page(const char* left, const char* right) {
  return left == right || std::memcmp(left, right, trace_page_bytes) == 0;
}

bool has_unwritten_byte(const char* marks) {
  return marks != nullptr &&
         std::memchr(marks, static_cast<int>(StoredAs::none), trace_page_bytes) != nullptr;
}

// A quick test that is true of nearly all pages that have no differing word.
bool are_alike(const PageVersion& left, const PageVersion& right) {
  if (!is_same_page(left.bytes, right.bytes)) {
    return false;
  }
  return (!has_unwritten_byte(left.marks) && !has_unwritten_byte(right.marks)) ||
         is_same_page(left.marks, right.marks);
}

ByteMask changed_by_host(const PageVersion& page, std::uint64_t at) {
  if (page.host_left == nullptr) {
    return 0;
  }
  return unequal_bytes(word_at(page.host_found, at), word_at(page.host_left, at));
}

}  // namespace

ByteMask DifferingWord::differing_bytes() const {
  auto differing = unequal_bytes(values[0], values[1]);
  if (marks) {
    differing |=
        bytes_marked((*marks)[0], StoredAs::none) ^ bytes_marked((*marks)[1], StoredAs::none);
  }
  return differing & written;
}

std::vector<DifferingWord> differing_words(const StepPair& pair, RegionPair regions,
                                           std::uint64_t page) {
  const auto [left, right] = changes_of(pair, regions, page);
  std::vector<DifferingWord> words;
  if (are_alike(left.now, right.now)) {
    return words;
  }
  const bool has_marks = left.now.marks != nullptr && right.now.marks != nullptr;
  const auto bytes = common_bytes(pair, regions, page);
  for (std::uint64_t at = 0; at < bytes; at += word_bytes) {
    DifferingWord word{page * trace_page_bytes + at,
                       {word_at(left.now.bytes, at), word_at(right.now.bytes, at)}};
    const bool has_same_marks =
        !has_marks || word_at(left.now.marks, at) == word_at(right.now.marks, at);
    if (word.values[0] == word.values[1] && has_same_marks) {
      continue;
    }
    word.written = (left.written_at(at) | right.written_at(at)) & bytes_before(bytes, at);
    // On a GPU, a byte that has not changed may still be a part of the number that has.
    auto differed = unequal_bytes(word_at(left.old.bytes, at), word_at(right.old.bytes, at));
    if (has_marks) {
      differed &= word.written;
      word.marks = {left.marks_at(at), right.marks_at(at)};
      word.put_back = word.written & ~(left.stored_anew_at(at) | right.stored_anew_at(at));
    }
    word.differed_before = differed != 0;
    if (word.differing_bytes() != 0) {
      words.push_back(word);
    }
  }
  return words;
}

std::vector<DifferingWord> equal_opaque_pointers(const StepPair& pair, RegionPair regions,
                                                 std::uint64_t page) {
  std::vector<DifferingWord> words;
  const auto& extent = pair.runs[0]->opaque_extent();
  if (!extent) {
    return words;
  }
  const auto [left, right] = changes_of(pair, regions, page);
  const auto bytes = common_bytes(pair, regions, page);
  for (std::uint64_t at = 0; at + word_bytes <= bytes; at += word_bytes) {
    const auto value = word_at(left.now.bytes, at);
    if (!extent->reaches(value) || value != word_at(right.now.bytes, at)) {
      continue;
    }
    const auto written = left.written_at(at) | right.written_at(at);
    if (written != 0 && pair.runs[0]->opaque_range_of(value) != nullptr &&
        pair.runs[1]->opaque_range_of(value) != nullptr) {
      words.push_back({page * trace_page_bytes + at, {value, value}, written});
    }
  }
  return words;
}

std::vector<DifferingWord> one_sided_zeros(const StepPair& pair, RegionPair regions,
                                           std::uint64_t page) {
  std::vector<DifferingWord> words;
  if (!pair.runs[0]->region(regions[0]).is_read_on_demand) {
    return words;
  }
  const auto [left, right] = changes_of(pair, regions, page);
  if (left.now.marks == nullptr || right.now.marks == nullptr ||
      (left.is_touched == right.is_touched && is_same_page(left.now.marks, right.now.marks))) {
    return words;
  }
  const auto bytes = common_bytes(pair, regions, page);
  for (std::uint64_t at = 0; at < bytes; at += word_bytes) {
    const std::array values{word_at(left.now.bytes, at), word_at(right.now.bytes, at)};
    const auto zeros = bytes_equal_to(values[0] | values[1], 0);
    if (zeros == 0) {
      continue;
    }
    if (const auto one_sided = (left.stored_at(at) ^ right.stored_at(at)) & zeros; one_sided != 0) {
      words.push_back({page * trace_page_bytes + at, values, one_sided});
    }
  }
  return words;
}

std::vector<DifferingWord> differing_input_words(const StepPair& pair, RegionPair regions,
                                                 std::uint64_t page) {
  const auto left = pair.runs[0]->page_at(regions[0], page, pair.steps[0]->start());
  const auto right = pair.runs[1]->page_at(regions[1], page, pair.steps[1]->start());
  std::vector<DifferingWord> words;
  if (left.host_left == nullptr && right.host_left == nullptr) {
    return words;
  }
  // A kernel may have changed the page since.
  const std::array given{left.host_left != nullptr ? left.host_left : left.bytes,
                         right.host_left != nullptr ? right.host_left : right.bytes};
  if (is_same_page(given[0], given[1])) {
    return words;
  }
  const auto bytes = common_bytes(pair, regions, page);
  for (std::uint64_t at = 0; at < bytes; at += word_bytes) {
    const auto written = changed_by_host(left, at) | changed_by_host(right, at);
    const DifferingWord word{page * trace_page_bytes + at,
                             {word_at(given[0], at), word_at(given[1], at)},
                             written & bytes_before(bytes, at)};
    if (word.differing_bytes() != 0) {
      words.push_back(word);
    }
  }
  return words;
}

}  // namespace twinptx
