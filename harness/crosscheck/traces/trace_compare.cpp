#include "crosscheck/traces/trace_compare.h"

#include <cassert>

#include "crosscheck/approximations.h"
#include "crosscheck/correspondence.h"
#include "crosscheck/traces/kernel_match.h"
#include "model/short_name.h"
#include "model/symbol_name.h"

namespace twinptx {
namespace {

LaunchDifference difference_in(const StepPair& pair) {
  LaunchDifference difference;
  for (const std::size_t side : {0, 1}) {
    if (const auto* const step = pair.steps.at(side)) {
      difference.launches.at(side) = static_cast<const TracedLaunch&>(*step);
    }
  }
  return difference;
}

bool ends_in_fault(const std::vector<Step>& steps) {
  return !steps.empty() && !steps.back().fault.empty();
}

bool has_faulted(const Step* step) { return step != nullptr && !step->fault.empty(); }

std::string doubt_text(Doubt doubt, const std::string& region) {
  switch (doubt) {
    case Doubt::presumed_padding:
      return fmt::format(
          "bytes of {} that look like the padding of a struct, and that only one variant wrote",
          region);
    case Doubt::put_back:
      return fmt::format(
          "bytes of {} that differed already, and which a kernel copied over themselves", region);
    case Doubt::written_padding:
      return fmt::format(
          "bytes of {} that the source makes padding, and to which the variants wrote different "
          "values",
          region);
    case Doubt::data_in_padding:
      return fmt::format(
          "bytes of {} that the source makes padding, and to which only one variant wrote data",
          region);
    case Doubt::disputed_type:
      return fmt::format(
          "differences in {} that passed as floats or as padding, though a pointer of another type "
          "may reach them",
          region);
    case Doubt::one_sided_zero:
      return fmt::format("zeros that only one variant wrote to {}, which held zeros already",
                         region);
    case Doubt::pointer:
      return fmt::format(
          "pointers in {} that lead to places with no common name, such as the host's memory or "
          "the kernels' heap",
          region);
    default:
      return fmt::format(
          "values that were copied into {} and look like integers, which got the tolerance of "
          "floats",
          region);
  }
}

std::map<RegionPair, PageSet> written_pages(const StepPair& pair) {
  const Correspondence correspondence(pair);
  std::map<RegionPair, PageSet> pages;
  for (const std::size_t side : {0, 1}) {
    for (const auto& run : pair.steps.at(side)->changed_by_kernel) {
      RegionPair regions{};
      regions.at(side) = run.region;
      regions.at(1 - side) = correspondence.partner_of(side, run.region);
      auto& written = pages[regions];
      for (auto page = run.first; page < run.first + run.count; ++page) {
        written.insert(page);
      }
    }
  }
  return pages;
}

}  // namespace

findings::LaunchName LaunchDifference::name() const {
  const auto& launch = launches[0] ? launches[0] : launches[1];
  assert(launch);
  const auto& id = launch->id;
  return {id.number, id.thread == main_thread ? "" : id.thread};
}

TraceComparison::TraceComparison(const fs::path& left, const fs::path& right,
                                 const ComparisonOptions& options)
    : runs_{TracedMemory(left), TracedMemory(right)},
      options_(options),
      allocations_({runs_.data(), &runs_[1]}, options.system_folders) {
  if (options_.types.declared == nullptr) {
    options_.types.declared = &signature_types_;
  }
  if (!has_threads()) {
    return;
  }
  for (const std::size_t side : {0, 1}) {
    runs_.at(side).keep_history();
    while (auto step = runs_.at(side).next_step()) {
      steps_.at(side).push_back(std::move(*step));
    }
    // The trace ends with a fault, whatever the other threads had still to do.
    options_.is_cut_short.at(side) |= ends_in_fault(steps_.at(side));
  }
  pairs_ = pair_launches({runs_[0], steps_[0]}, {runs_[1], steps_[1]});
}

std::optional<StepPair> TraceComparison::next_pair() {
  StepPair pair{.runs = {runs_.data(), &runs_[1]}, .allocations = &allocations_};
  for (const std::size_t side : {0, 1}) {
    auto& steps = steps_.at(side);
    if (!has_threads()) {
      steps.clear();
      if (auto step = runs_.at(side).next_step()) {
        pair.steps.at(side) = &steps.emplace_back(std::move(*step));
      }
    } else if (next_pair_ < pairs_.size()) {
      if (const auto index = pairs_[next_pair_].at(side)) {
        pair.steps.at(side) = &steps[*index];
      }
    }
  }
  ++next_pair_;
  if (pair.steps[0] == nullptr && pair.steps[1] == nullptr) {
    return std::nullopt;
  }
  return pair;
}

std::optional<MemoryDifference> TraceComparison::compare_lone_region(RegionPair regions) {
  const std::size_t owner = regions[0] == 0 ? 1 : 0;
  const auto& region = runs_.at(owner).region(regions.at(owner));
  if (!region.symbol.empty()) {
    not_checked.insert(region.name + ", which the host can see under one variant only");
    return std::nullopt;
  }
  MemoryDifference difference{.region_name = region.name};
  difference.regions.at(owner) = region.id;
  return difference;
}

// Scratch space may be sized by occupancy, and so by registers.
bool TraceComparison::has_comparable_sizes(const StepPair& pair, RegionPair regions) {
  const auto& left = runs_[0].region(regions[0]);
  if (left.bytes == runs_[1].region(regions[1]).bytes) {
    return true;
  }
  const auto unequal_size = left.name + ", whose size differs between the variants";
  const bool is_laid_out_alike = pair.steps[0]->grid == pair.steps[1]->grid;
  not_checked.insert(is_laid_out_alike ? "the end of " + unequal_size : unequal_size);
  return is_laid_out_alike;
}

// Returns false unless the order of the threads can explain the difference.
bool TraceComparison::postpone(const StepPair& pair, RegionPair regions, DifferingWord word) {
  if (!is_reordered_ || !word.differed_before) {
    return false;
  }
  const auto& region = runs_[0].region(regions[0]);
  const auto page = region.pages.find(word.offset / trace_page_bytes);
  if (page == region.pages.end() || !page->second.has_several_writers) {
    return false;
  }
  not_checked.insert(
      fmt::format("what {} held while several threads were updating it", region.name));
  auto& postponed = postponed_[{regions, word.offset}];
  word.written |= postponed.word.written;
  postponed = {pair, word};
  return true;
}

// The left run made `first` before `second`, and the right run after. Each launch may agree with
// its partner, and yet another one has the last word in each run.
void TraceComparison::compare_last_words(const StepPair& first, const StepPair& second,
                                         RegionPair regions, std::uint64_t page) {
  const std::array last{second.steps[0], first.steps[1]};
  const bool is_one_thread = first.steps[0]->id.thread == second.steps[0]->id.thread &&
                             first.steps[1]->id.thread == second.steps[1]->id.thread;
  std::array<const char*, 2> found{};
  std::array<const char*, 2> left{};
  for (const std::size_t side : {0, 1}) {
    found.at(side) = runs_.at(side).page_at(regions.at(side), page, last.at(side)->start()).bytes;
    left.at(side) = runs_.at(side).page_at(regions.at(side), page, last.at(side)->end()).bytes;
  }
  for (std::uint64_t at = 0; at < trace_page_bytes; at += word_bytes) {
    DifferingWord word{page * trace_page_bytes + at, {word_at(left[0], at), word_at(left[1], at)}};
    word.written = unequal_bytes(word.values[0], word.values[1]) &
                   unequal_bytes(word.values[0], word_at(found[0], at)) &
                   unequal_bytes(word.values[1], word_at(found[1], at));
    if (word.written == 0 || postponed_.contains({regions, word.offset})) {
      continue;
    }
    if (is_one_thread) {
      postponed_[{regions, word.offset}] = {second, word};
    } else {
      not_checked.insert(
          fmt::format("which of several threads wrote {} last", runs_[0].region(regions[0]).name));
    }
  }
}

void TraceComparison::note_writer(const StepPair& pair, RegionPair regions, std::uint64_t page) {
  constexpr std::size_t most_kept = 16;
  auto& earlier = writers_[{regions, page}];
  for (const auto& other : earlier) {
    if (other.steps[1]->index > pair.steps[1]->index) {
      compare_last_words(other, pair, regions, page);
    }
  }
  if (earlier.size() == most_kept) {
    earlier.erase(earlier.begin());
  }
  earlier.push_back(pair);
}

std::optional<MemoryDifference> TraceComparison::take_verdict(const WordJudge& judge,
                                                              RegionPair regions) {
  used_tolerance = used_tolerance || judge.used_tolerance;
  presumed_padding = presumed_padding || judge.doubts.contains(Doubt::presumed_padding);
  for (const auto doubt : judge.doubts) {
    not_checked.insert(doubt_text(doubt, runs_[0].region(regions[0]).name));
  }
  return judge.difference;
}

std::optional<MemoryDifference> TraceComparison::compare_region(const StepPair& pair,
                                                                RegionPair regions,
                                                                const PageSet& pages) {
  if (regions[0] == 0 || regions[1] == 0) {
    return compare_lone_region(regions);
  }
  const auto& left = runs_[0].region(regions[0]);
  if (!left.symbol.empty() &&
      runs_[0].copies_of(left) != runs_[1].copies_of(runs_[1].region(regions[1]))) {
    not_checked.insert(
        fmt::format("the variables named {}, of which the variants show the host different ones",
                    left.source_name));
    return std::nullopt;
  }
  if (!has_comparable_sizes(pair, regions)) {
    return std::nullopt;
  }
  changed_bytes += static_cast<std::int64_t>(
      std::min(pages.size() * trace_page_bytes, runs_[0].region(regions[0]).bytes));
  const Correspondence correspondence(pair);
  std::optional<WordJudge> judge;  // to make one may take a parse of the source
  const auto the_judge = [&]() -> WordJudge& {
    return judge ? *judge : judge.emplace(pair, regions, options_.tolerance, options_.types);
  };
  for (const auto page : pages) {
    for (const auto& word : one_sided_zeros(pair, regions, page)) {
      the_judge().add_one_sided_zeros(word);
    }
    auto words = differing_words(pair, regions, page);
    if (const auto equal = equal_opaque_pointers(pair, regions, page); !equal.empty()) {
      append(words, equal);
      std::ranges::stable_sort(words, {}, &DifferingWord::offset);
    }
    for (const auto& word : words) {
      const auto match = correspondence.match_pointers(word.values);
      if (match != PointerMatch::same && !postpone(pair, regions, word)) {
        the_judge().add(word, match);
      }
    }
    if (is_reordered_) {
      note_writer(pair, regions, page);
    }
  }
  if (!judge) {
    return std::nullopt;
  }
  return take_verdict(*judge, regions);
}

std::optional<LaunchDifference> TraceComparison::compare_postponed(Moment moment) {
  for (auto& [place, postponed] : std::exchange(postponed_, {})) {
    const auto& [regions, offset] = place;
    auto& [pair, word] = postponed;
    for (const std::size_t side : {0, 1}) {
      const auto page = runs_.at(side).page_at(regions.at(side), offset / trace_page_bytes, moment);
      word.values.at(side) = word_at(page.bytes, offset % trace_page_bytes);
    }
    const auto match = Correspondence(pair).match_pointers(word.values);
    if (word.values[0] == word.values[1] || match == PointerMatch::same) {
      continue;
    }
    WordJudge judge(pair, regions, options_.tolerance, options_.types);
    judge.add(word, match);
    if (const auto memory = take_verdict(judge, regions);
        memory && !follows_accepted(pair, regions[0])) {
      differing_pair_ = pair;
      auto difference = difference_in(pair);
      difference.memory = memory;
      return difference;
    }
  }
  return std::nullopt;
}

void TraceComparison::note_approximations(const StepPair& pair) {
  for (const std::size_t side : {0, 1}) {
    const auto& launch = *pair.steps.at(side);
    auto opcodes = only_in(launch.approximations, pair.steps.at(1 - side)->approximations);
    const bool is_known = std::ranges::any_of(approximations, [&](const auto& known) {
      return known.side == side && known.symbol == launch.symbol;
    });
    if (!opcodes.empty() && !is_known) {
      approximations.push_back({side, launch.symbol, launch.site, std::move(opcodes)});
    }
  }
}

void TraceComparison::note_stray_stores(const StepPair& pair) {
  for (const std::size_t side : {0, 1}) {
    for (const auto address : pair.steps.at(side)->stray_stores) {
      const auto* const range = runs_.at(side).opaque_range_of(address);
      if (range == nullptr || range->name.empty()) {
        not_checked.insert("memory that was allocated through dlsym, or otherwise out of sight");
      } else if (runs_.at(1 - side).region_named("variable " + range->name) == 0) {
        not_checked.insert(fmt::format("variable {}, which the host cannot see", range->name));
      }
    }
  }
}

bool TraceComparison::follows_accepted(const StepPair& pair, std::size_t region) const {
  const auto is_accepted = [&](const ArgumentPointer& pointer) {
    return accepted_regions_.contains(pointer.place.region);
  };
  return accepted_kernels_.contains(pair.steps[0]->symbol) || accepted_regions_.contains(region) ||
         std::ranges::any_of(pair.steps[0]->pointers, is_accepted);
}

std::optional<LaunchDifference> TraceComparison::compare_regions(const StepPair& pair) {
  for (const auto& [regions, pages] : written_pages(pair)) {
    const auto memory = compare_region(pair, regions, pages);
    if (!memory) {
      continue;
    }
    if (follows_accepted(pair, regions[0])) {
      if (regions[0] != 0) {
        accepted_regions_.insert(regions[0]);
      }
      not_checked.insert(memory->region_name + ", once an accepted difference has reached it");
      continue;
    }
    differing_pair_ = pair;
    auto difference = difference_in(pair);
    difference.memory = memory;
    difference.differing_input = Correspondence(pair).differing_input();
    return difference;
  }
  return std::nullopt;
}

void TraceComparison::accept_difference() {
  assert(differing_pair_);
  const auto pair = *std::exchange(differing_pair_, std::nullopt);
  accepted_kernels_.insert(pair.steps[0]->symbol);
  compare_regions(pair);
}

std::optional<LaunchDifference> TraceComparison::compare_launches(const StepPair& pair) {
  const auto& [left, right] = pair.steps;
  is_reordered_ = is_reordered_ || left->index != right->index;
  furthest_right_ = std::max(furthest_right_, right->index);
  note_approximations(pair);
  note_stray_stores(pair);
  allocations_.add_launch(pair);
  if (allocations_.has_guessed) {
    not_checked.insert(
        "which is which of the allocations that the variants use in different orders");
  }
  if (auto difference = compare_regions(pair)) {
    return difference;
  }
  const bool made_same_launches = left->index == launches - 1 && furthest_right_ == left->index;
  if (made_same_launches) {
    writers_.clear();
    return compare_postponed(left->end());
  }
  return std::nullopt;
}

bool TraceComparison::are_comparable(const TracedLaunch& left, const TracedLaunch& right) {
  const std::array symbols{left.symbol, right.symbol};
  if (left.symbol == right.symbol || comparable_kernels_.contains(symbols)) {
    return true;
  }
  const auto match = match_kernels(symbols, options_.programs);
  if (match == KernelMatch::different) {
    return false;
  }
  if (match == KernelMatch::namesakes) {
    not_checked.insert(fmt::format("a second build of {} and of {}: each stood in for the other",
                                   short_name(canonical_name(left.symbol).name),
                                   short_name(canonical_name(right.symbol).name)));
  }
  comparable_kernels_.insert(symbols);
  return true;
}

std::optional<LaunchDifference> TraceComparison::next_difference() {
  while (!ended_) {
    const auto pair = next_pair();
    if (!pair) {
      break;
    }
    const auto& [left, right] = pair->steps;
    const bool has_fault = has_faulted(left) || has_faulted(right);
    const bool was_cut_off = (left == nullptr && options_.is_cut_short[0]) ||
                             (right == nullptr && options_.is_cut_short[1]);
    if (was_cut_off && !has_fault) {
      ended_ = !has_threads();
      continue;
    }
    ++launches;
    if (left == nullptr || right == nullptr || has_fault || !are_comparable(*left, *right)) {
      ended_ = true;
      auto difference = difference_in(*pair);
      difference.both_faulted = has_fault && ends_in_fault(steps_[0]) && ends_in_fault(steps_[1]);
      return difference;
    }
    if (auto difference = compare_launches(*pair)) {
      return difference;
    }
  }
  return std::nullopt;
}

}  // namespace twinptx
