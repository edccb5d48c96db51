#include "testkit/stopwatch.h"

#include <dlfcn.h>

#include <bit>
#include <deque>
#include <map>
#include <memory>

#include "support/error.h"
#include "support/process.h"
#include "testkit/launch_hook.h"

namespace twinptx {
namespace {

void check_timing(cudaError_t status) {
  if (status != cudaSuccess) {
    throw Error("timing failed: {} ({})", cudaGetErrorString(status), cudaGetErrorName(status));
  }
}

using Scratch = std::unique_ptr<char, decltype(&cudaFree)>;

// Null if the device has no room.
Scratch scratch_of(std::size_t bytes) {
  void* device = nullptr;
  if (bytes > 0 && cudaMalloc(&device, bytes) != cudaSuccess) {
    cudaGetLastError();
  }
  return {static_cast<char*>(device), cudaFree};
}

// Two buffers for a copy of `bytes`, or nulls. They are kept for later timings: samples taken soon
// after a large cudaFree scatter by several percent (H200).
std::pair<char*, char*> copy_buffers(std::size_t bytes) {
  static char* kept = nullptr;
  static std::size_t kept_bytes = 0;
  if (bytes > kept_bytes) {
    cudaFree(kept);
    kept_bytes = std::bit_ceil(bytes);
    kept = scratch_of(2 * kept_bytes).release();
    if (kept == nullptr) {
      kept_bytes = 0;
    }
  }
  return {kept, kept + kept_bytes};
}

class CacheFlush {
 public:
  CacheFlush() : bytes_(2 * cache_bytes()), scratch_(scratch_of(bytes_)) {
    if (!scratch_) {
      check_timing(cudaErrorMemoryAllocation);
    }
  }

  // This also keeps the GPU busy while the host queues the work, so no sample holds that delay.
  [[nodiscard]] cudaError_t run(cudaStream_t stream) const {
    return cudaMemsetAsync(scratch_.get(), 0, bytes_, stream);
  }

 private:
  static std::size_t cache_bytes() {
    int device = 0;
    int bytes = 0;
    check_timing(cudaGetDevice(&device));
    check_timing(cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, device));
    return static_cast<std::size_t>(bytes);
  }

  std::size_t bytes_;
  Scratch scratch_;
};

// Starts on construction. Errors wait for microseconds(), as it is used inside the runtime's calls.
class Interval {
 public:
  Interval(const CacheFlush& flush, cudaStream_t stream) {
    keep_first_error(cudaEventCreate(&start_));
    keep_first_error(cudaEventCreate(&stop_));
    keep_first_error(flush.run(stream));
    keep_first_error(cudaEventRecord(start_, stream));
  }
  Interval(const Interval&) = delete;
  Interval& operator=(const Interval&) = delete;
  ~Interval() {
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
  }

  void stop(cudaStream_t stream) { keep_first_error(cudaEventRecord(stop_, stream)); }

  [[nodiscard]] double microseconds() const {
    float milliseconds = 0;
    check_timing(status_);
    check_timing(cudaDeviceSynchronize());
    check_timing(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return 1000.0 * milliseconds;
  }

 private:
  void keep_first_error(cudaError_t status) {
    if (status_ == cudaSuccess) {
      status_ = status;
    }
  }

  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  cudaError_t status_ = cudaSuccess;
};

std::string kernel_symbol(const void* kernel) {
  // New in CUDA 12.3.
  static auto* const get_name = reinterpret_cast<cudaError_t (*)(const char**, const void*)>(
      dlsym(RTLD_DEFAULT, "cudaFuncGetName"));
  const char* name = nullptr;
  if (get_name != nullptr && get_name(&name, kernel) == cudaSuccess) {
    return name;
  }
  return "unnamed kernels";
}

// Notes the launches made during its life. With a `flush`, it times each too.
class LaunchLog : public LaunchObserver {
 public:
  explicit LaunchLog(const CacheFlush* flush) : flush_(flush) { observe_launches(this); }
  LaunchLog(const LaunchLog&) = delete;
  LaunchLog& operator=(const LaunchLog&) = delete;
  ~LaunchLog() override { observe_launches(nullptr); }

  void before_launch(const void* kernel, cudaStream_t stream) override {
    const auto symbol = kernel_symbol(kernel);
    add_unique(symbols, symbol);
    add_unique(streams, stream);
    // A launch into a graph does not run now.
    auto capture = cudaStreamCaptureStatusNone;
    if (flush_ != nullptr && cudaStreamIsCapturing(stream, &capture) == cudaSuccess &&
        capture == cudaStreamCaptureStatusNone) {
      running_ = &intervals[symbol].emplace_back(*flush_, stream);
    }
  }

  void after_launch(cudaStream_t stream) override {
    if (auto* const interval = std::exchange(running_, nullptr)) {
      interval->stop(stream);
    }
  }

  Strings symbols;
  std::vector<cudaStream_t> streams;
  std::map<std::string, std::deque<Interval>> intervals;  // by symbol

 private:
  const CacheFlush* flush_;
  Interval* running_ = nullptr;
};

// Runs `work` for the first time, notes its kernels, and returns the stream on which events enclose
// them.
cudaStream_t first_call(const std::function<void()>& work, TimingRecord& timing) {
  LaunchLog log(nullptr);
  work();
  timing.kernels = log.symbols;
  if (log.streams.size() == 1) {
    return log.streams[0];
  }
  for (auto* const stream : log.streams) {
    unsigned flags = 0;
    check_timing(cudaStreamGetFlags(stream, &flags));
    if ((flags & cudaStreamNonBlocking) != 0) {
      throw Error("timed work that uses several streams cannot use a non-blocking one");
    }
  }
  return nullptr;  // the default stream waits for all blocking ones
}

double sample_us(const CacheFlush& flush, cudaStream_t stream, const std::function<void()>& work) {
  Interval interval(flush, stream);
  work();
  interval.stop(stream);
  return interval.microseconds();
}

}  // namespace

int samples_wanted() {
  static const int samples = parse_integer<int>(environment_value(samples_variable)).value_or(0);
  return std::max(samples, 0);
}

TimingRecord time_work(const std::function<void()>& work, std::size_t bytes) {
  TimingRecord timing{.bytes = bytes};
  auto* const stream = first_call(work, timing);
  check_timing(cudaDeviceSynchronize());
  check_timing(cudaGetLastError());

  const CacheFlush flush;
  // By 1 GiB a copy has reached its full rate.
  const std::size_t copied = std::min(bytes / 2, std::size_t{1} << 30);
  const auto [from, to] = copy_buffers(copied);
  if (from != nullptr) {
    timing.memcpy_bytes = 2 * copied;
  }
  const auto copy = [&] {
    check_timing(cudaMemcpyAsync(to, from, copied, cudaMemcpyDeviceToDevice, stream));
  };
  double warm_us = 0;
  for (int calls = 0; calls < 20 && warm_us < 10'000; ++calls) {
    warm_us += sample_us(flush, stream, work);
  }
  for (int i = 0; i < samples_wanted(); ++i) {
    timing.samples_us.push_back(sample_us(flush, stream, work));
    if (timing.memcpy_bytes > 0) {
      timing.memcpy_samples_us.push_back(sample_us(flush, stream, copy));
    }
  }
  return timing;
}

std::vector<TimingRecord> time_launches(const std::function<void()>& body) {
  const CacheFlush flush;
  std::map<std::string, std::vector<double>> samples;
  for (int i = 0; i < samples_wanted(); ++i) {
    LaunchLog log(&flush);
    body();
    for (const auto& [symbol, intervals] : log.intervals) {
      double& sum = samples[symbol].emplace_back();
      for (const auto& interval : intervals) {
        sum += interval.microseconds();
      }
    }
  }
  std::vector<TimingRecord> timings;
  timings.reserve(samples.size());
  for (auto& [symbol, sums] : samples) {
    timings.push_back({.kernels = {symbol}, .samples_us = std::move(sums)});
  }
  return timings;
}

}  // namespace twinptx
