// Times work on the GPU with CUDA events, each time after a flush of the L2 cache.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "results/record.h"

namespace twinptx {

// How many samples `twinptx bench` asked for; 0 in any other run.
int samples_wanted();

// After a warm-up, times `work` and a cudaMemcpy that moves as many bytes, by turns.
TimingRecord time_work(const std::function<void()>& work, std::size_t bytes);

// Times every launch that `body` makes, over several runs of it. Gives one record for each kernel,
// in which a sample is the sum over one run.
std::vector<TimingRecord> time_launches(const std::function<void()>& body);

}  // namespace twinptx
