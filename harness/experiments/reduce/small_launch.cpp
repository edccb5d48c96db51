#include "experiments/reduce/small_launch.h"

namespace twinptx::experiments::reduce {
namespace {

using launches::FixedBytes;
using launches::FixedLaunch;

bool offer_launch(FixedLaunch launch, Reduction& reduction) {
  auto specimen = reduction.best();
  specimen.launch = std::move(launch);
  return reduction.offer(std::move(specimen));
}

// Each side in turn gets the least size that will do, of 1, 2, 4 and so on.
void shrink_shape(LaunchShape FixedLaunch::* shape, Reduction& reduction,
                  Clock::time_point deadline) {
  for (const std::size_t side : {2, 1, 0}) {
    auto launch = reduction.best().launch;
    auto& size = (launch.*shape).at(side);
    const std::uint64_t whole = size;
    for (std::uint64_t tried = 1; tried < whole && Clock::now() < deadline; tried *= 2) {
      size = static_cast<std::uint32_t>(tried);
      if (offer_launch(launch, reduction)) {
        break;
      }
    }
  }
}

void keep_words(std::size_t count, FixedBytes& contents) {
  contents.words.resize(std::min(contents.words.size(), count));
  std::erase_if(contents.pointers, [&](const auto& pointer) { return pointer.word >= count; });
}

void cut_untouched_ends(Reduction& reduction) {
  auto launch = reduction.best().launch;
  const auto& used_bytes = reduction.sighting().replayed.used_bytes;
  for (std::size_t at = 0; at < launch.buffers.size(); ++at) {
    auto& contents = launch.buffers[at].contents;
    const auto words = (used_bytes.at(at) + 7) / 8;
    keep_words(words, contents);
    contents.size = std::min(contents.size, 8 * words);
  }
  offer_launch(std::move(launch), reduction);
}

void cut_contents(Reduction& reduction, Clock::time_point deadline) {
  const auto count = reduction.best().launch.buffers.size();
  drop_by_halves(count, deadline, [&](std::size_t first, std::size_t end) {
    auto launch = reduction.best().launch;
    bool has_words = false;
    for (auto& buffer : std::span(launch.buffers).subspan(first, end - first)) {
      has_words = has_words || !buffer.contents.words.empty();
      keep_words(0, buffer.contents);
    }
    return !has_words || offer_launch(std::move(launch), reduction);
  });
  // Often only the start of a buffer matters.
  for (std::size_t at = 0; at < count; ++at) {
    auto launch = reduction.best().launch;
    auto& contents = launch.buffers[at].contents;
    for (bool is_shown = true; is_shown && contents.words.size() > 2 && Clock::now() < deadline;) {
      keep_words(contents.words.size() / 4 + 1, contents);
      is_shown = offer_launch(launch, reduction);
    }
  }
}

}  // namespace

void shrink_launch(Reduction& reduction, Clock::time_point deadline) {
  assert(reduction.fault().method == Method::replay);
  shrink_shape(&FixedLaunch::grid, reduction, deadline);
  shrink_shape(&FixedLaunch::block, reduction, deadline);
  cut_untouched_ends(reduction);
  cut_contents(reduction, deadline);
}

}  // namespace twinptx::experiments::reduce
