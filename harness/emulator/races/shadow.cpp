#include "emulator/races/shadow.h"

#include <sys/mman.h>

#include <algorithm>

#include "emulator/memory.h"
#include "emulator/races/history.h"
#include "support/error.h"

namespace twinptx::emulator {

Plane::Plane(std::uint64_t cells, std::uint64_t& used_bytes)
    : count_(cells), used_bytes_(used_bytes) {
  void* memory = is_mapped() ? mmap(nullptr, bytes(), PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                             : allocate_zeros(bytes());
  if (memory == MAP_FAILED) {
    throw Error("this machine has no room for the race check's memory").hint("run with --no-races");
  }
  cells_ = static_cast<Cell*>(memory);
  touched_ = reinterpret_cast<std::uint8_t*>(cells_ + count_);
}

Plane::~Plane() {
  for (const auto index : pages_) {
    used_bytes_ -= page(index).size_bytes();
  }
  if (is_mapped()) {
    munmap(cells_, bytes());
  } else {
    std::free(cells_);
  }
}

bool Plane::is_mapped() const { return count_ >= 32 * page_cells; }

std::uint64_t Plane::bytes() const { return count_ * sizeof(Cell) + count_ / page_cells + 1; }

std::span<Cell> Plane::page(std::uint64_t index) const {
  return {cells_ + index * page_cells, std::min(page_cells, count_ - index * page_cells)};
}

void Plane::add_page(std::uint64_t index) {
  // A kernel that goes through a buffer in order gets its pages in batches, for fewer page faults.
  constexpr std::uint64_t batch = 32;
  if (is_mapped() && index % batch == 0 && index >= batch &&
      (index + batch) * page_cells <= count_ &&
      std::memchr(touched_ + index - batch, 0, batch) == nullptr) {
    madvise(page(index).data(), batch * page_cells * sizeof(Cell), MADV_POPULATE_WRITE);
  }
  touched_[index] = 1;
  pages_.push_back(index);
  used_bytes_ += page(index).size_bytes();
}

void Plane::free_empty_pages() {
  static const std::array<Cell, page_cells> empty{};
  std::erase_if(pages_, [&](std::uint64_t index) {
    const auto cells = page(index);
    if (!is_mapped() || cells.size() < page_cells ||
        std::memcmp(cells.data(), empty.data(), sizeof empty) != 0 ||
        madvise(cells.data(), cells.size_bytes(), MADV_DONTNEED) != 0) {
      return false;
    }
    touched_[index] = 0;
    used_bytes_ -= cells.size_bytes();
    return true;
  });
}

Shadow::Shadow(History& history, const Buffer& buffer)
    : skew(buffer.address % 32), history_(history), bytes_(buffer.bytes + skew) {}

Shadow::~Shadow() { history_.remove(*this); }

Plane& Shadow::add_plane(unsigned index) {
  planes[index] = std::make_unique<Plane>((bytes_ >> cell_shift) + 1, history_.plane_bytes());
  return *planes[index];
}

void Shadow::narrow_to(unsigned shift) {
  if (shift < 2) {
    history_.note_narrow_cells();
  }
  const auto split = std::exchange(cell_shift, shift) - shift;
  for (unsigned index = 0; index < plane_count; ++index) {
    const auto wide = std::move(planes[index]);
    for (const auto page : wide ? wide->pages() : std::vector<std::uint64_t>()) {
      auto first = page * Plane::page_cells << split;
      for (const auto cell : wide->page(page)) {
        if (cell != 0) {
          plane(index).touch(first);
          std::fill_n(plane(index).cells() + first, 1 << split, cell);
        }
        first += std::uint64_t{1} << split;
      }
    }
    used_planes &= planes[index] ? ~0U : ~(1U << index);
  }
}

void Shadow::add_work(const Work& work) {
  std::erase_if(works, [&](const Work& earlier) { return earlier.queue == work.queue; });
  works.push_back(work);
}

}  // namespace twinptx::emulator
