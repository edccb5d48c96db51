// The library behind <twinptx/case.cuh>. It is built once and linked with the runtime of each
// variant's own toolkit, so it calls only functions that CUDA 12 and 13 define alike.

#include <twinptx/case.cuh>

#include <cmath>
#include <limits>

#include "results/array_compare.h"
#include "results/emulator_hooks.h"
#include "results/scalars.h"
#include "support/text.h"
#include "testkit/random_values.h"
#include "testkit/recorder.h"
#include "testkit/stopwatch.h"

namespace twinptx {
namespace {

// GoogleTest takes this exception to mean that the outcome has been reported already.
[[noreturn]] void leave_test() {
  throw testing::AssertionException({testing::TestPartResult::kFatalFailure, nullptr, -1, ""});
}

[[noreturn]] void fail_test(Site site, const std::string& message) {
  GTEST_FAIL_AT(site.file, site.line) << message;
  leave_test();
}

[[noreturn]] void skip_test(std::string_view reason) {
  [&] { GTEST_SKIP() << reason; }();
  leave_test();
}

std::string cuda_error_text(cudaError_t status) {
  return fmt::format("{} ({})", cudaGetErrorString(status), cudaGetErrorName(status));
}

void check_cuda(cudaError_t status, Site site, std::string_view what) {
  if (status != cudaSuccess) {
    fail_test(site, fmt::format("{} failed: {}", what, cuda_error_text(status)));
  }
}

// A fault in a kernel that ran, or else a launch that was refused.
cudaError_t wait_for_device() {
  const auto running = cudaDeviceSynchronize();
  const auto launching = cudaGetLastError();
  if (running != cudaSuccess) {
    return running;
  }
  return launching;
}

void check_device(Site site) {
  check_cuda(wait_for_device(), site, "a kernel or CUDA call before this line");
}

Recorder& recorder_with_device(Site site) {
  auto* recorder = Recorder::of_running_test();
  if (recorder == nullptr) {
    fail_test(site, "a twinptx::Case can only be made inside a test");
  }
  int devices = 0;
  if (const auto status = cudaGetDeviceCount(&devices); status != cudaSuccess || devices == 0) {
    const auto error = status == cudaSuccess ? cudaErrorNoDevice : status;
    const auto reason = fmt::format("{}: {}", no_gpu_opening, cuda_error_text(error));
    recorder->postpone(reason);
    skip_test(reason);
  }
  // A fault in a kernel spoils the context until the process ends.
  if (const auto status = cudaDeviceSynchronize(); status != cudaSuccess) {
    const auto reason = "the GPU was unusable before this case began: " + cuda_error_text(status);
    recorder->postpone(reason);
    fail_test(site, reason);
  }
  return *recorder;
}

std::string_view bytes_of(const detail::Span& host) {
  return {static_cast<const char*>(host.data), host.size * element_bytes(host.type)};
}

std::string fetch(const detail::Span& device, Site site) {
  std::string bytes(device.size * element_bytes(device.type), '\0');
  detail::download(bytes.data(), device.data, bytes.size(), site);
  return bytes;
}

ArrayRecord array_record(const detail::Span& span, Site site) {
  return {span.type, span.size, {site.file, site.line}};
}

void check_tolerance(ElementType type, const Tolerance& tolerance, Site site) {
  if (const auto problem = tolerance_problem(type, tolerance); !problem.empty()) {
    fail_test(site, problem);
  }
}

// A reference asks for a byte to be left alone by holding what new buffers hold.
std::string expected_unwritten(std::string flags, std::string_view reference) {
  for (std::size_t at = 0; at < flags.size(); ++at) {
    if (reference[at] != poison_byte) {
      flags[at] = 0;
    }
  }
  return flags;
}

// Under `twinptx bench`, random inputs repeat after this many elements. It is a prime, so that no
// row length divides it.
constexpr std::size_t bench_period = 1'048'573;

// Fills a buffer of `bytes` with copies of its first `filled`.
void repeat_on_device(void* device, std::size_t filled, std::size_t bytes, Site site) {
  for (; filled < bytes; filled *= 2) {
    check_cuda(cudaMemcpy(static_cast<char*>(device) + filled, device,
                          std::min(filled, bytes - filled), cudaMemcpyDeviceToDevice),
               site, "copying on the device");
    check_device(site);
  }
}

bool has_benchmarks = false;

class CaseTest : public testing::Test {
 public:
  CaseTest(void (*body)(Case&), Site site, bool is_benchmark)
      : body_(body), site_(site), is_benchmark_(is_benchmark) {}

 private:
  void TestBody() override {
    if (has_benchmarks && !is_benchmark_) {
      GTEST_SKIP();
    }
    run_body();
    // A case that times nothing itself has had its warm-up, and is now timed launch by launch.
    auto& recorder = *Recorder::of_running_test();
    if (samples_wanted() > 0 && !recorder.has_timings() && !HasFailure()) {
      for (auto& timing : time_launches([this] { run_body(); })) {
        recorder.add_timing(std::move(timing));
      }
    }
  }

  void run_body() {
    Case c(site_);
    body_(c);
  }

  void (*body_)(Case&);
  Site site_;
  bool is_benchmark_;
};

bool register_test(const char* name, void (*body)(Case&), Site site, bool is_benchmark) {
  return testing::RegisterTest(case_suite, name, nullptr, nullptr, site.file, site.line,
                               [=] { return new CaseTest(body, site, is_benchmark); }) != nullptr;
}

}  // namespace

void* detail::allocate_poisoned(std::size_t size, std::size_t element_bytes, Site site) {
  if (size == 0) {
    return nullptr;
  }
  check_device(site);
  const auto what = fmt::format("allocating {} elements of {}", size,
                                count_of(static_cast<std::int64_t>(element_bytes), "byte"));
  if (size > std::numeric_limits<std::size_t>::max() / element_bytes) {
    check_cuda(cudaErrorMemoryAllocation, site, what);
  }
  void* device = nullptr;
  check_cuda(cudaMalloc(&device, size * element_bytes), site, what);
  check_cuda(cudaMemset(device, static_cast<unsigned char>(poison_byte), size * element_bytes),
             site, what);
  // cudaMemset may return early, and the caller's kernel may be on a non-blocking stream.
  check_device(site);
  if (const auto* const emulator = emulator_hooks()) {
    emulator->forget_writes(reinterpret_cast<std::uint64_t>(device));
  }
  return device;
}

void detail::release(void* device) noexcept {
  if (device != nullptr) {
    cudaFree(device);  // an error stays pending until the case ends
  }
}

void detail::download(void* host, const void* device, std::size_t bytes, Site site) {
  check_device(site);
  if (bytes > 0) {
    check_cuda(cudaMemcpy(host, device, bytes, cudaMemcpyDeviceToHost), site,
               "copying from the device");
  }
}

bool detail::register_case(const char* name, void (*body)(Case&), Site site) {
  return register_test(name, body, site, false);
}

bool detail::register_benchmark(const char* name, void (*body)(Case&), Site site) {
  has_benchmarks = samples_wanted() > 0;
  return has_benchmarks && register_test(name, body, site, true);
}

Case::Case(Site site) : site_(site), recorder_(recorder_with_device(site)) {}

Case::~Case() {
  const auto status = wait_for_device();
  if (status != cudaSuccess && !testing::Test::HasFatalFailure()) {
    ADD_FAILURE_AT(site_.file, site_.line)
        << "a kernel or CUDA call at the end of this case failed: " << cuda_error_text(status);
  }
}

void Case::randomize(void* device, std::size_t size, ElementType type, const void* low,
                     const void* high, Site site) {
  // Making gigabytes takes longer than timing them. Integers in a range may be indices, and to
  // repeat those would change what the caches see.
  const bool repeats = samples_wanted() > 0 && (low == nullptr || is_floating(type));
  const std::size_t made = repeats ? std::min(size, bench_period) : size;
  if (low == nullptr) {
    upload(device, {random_values(recorder_.generator(), type, made).data(), made, type}, site);
  } else {
    const std::string_view from(static_cast<const char*>(low), type.scalar_bytes);
    const std::string_view to(static_cast<const char*>(high), type.scalar_bytes);
    const auto width = scalar_value(type, to) - scalar_value(type, from);
    require(std::isfinite(width) && width > 0, "random(size, low, high) has finite low < high",
            site);
    const auto values = random_values(recorder_.generator(), type, made, from, to);
    upload(device, {values.data(), made, type}, site);
  }
  repeat_on_device(device, made * element_bytes(type), size * element_bytes(type), site);
}

void Case::fill(void* device, std::size_t size, detail::Span value, Site site) {
  std::string values;
  values.reserve(size * element_bytes(value.type));
  for (std::size_t i = 0; i < size; ++i) {
    values += bytes_of(value);
  }
  upload(device, {values.data(), size, value.type}, site);
}

void Case::upload(void* device, detail::Span host, Site site) {
  const auto bytes = bytes_of(host);
  recorder_.add_input(array_record(host, site), bytes);
  if (!bytes.empty()) {
    check_cuda(cudaMemcpy(device, bytes.data(), bytes.size(), cudaMemcpyHostToDevice), site,
               "copying to the device");
    check_device(site);  // from pageable memory, the copy may still be on its way
  }
}

void Case::record_device(std::string_view name, detail::Span device, Tolerance tolerance,
                         Site site) {
  const auto bytes = fetch(device, site);
  check_tolerance(device.type, tolerance, site);
  recorder_.add_output({array_record(device, site), std::string(name), tolerance}, bytes,
                       device.data);
}

void Case::record_host(std::string_view name, detail::Span host, Tolerance tolerance, Site site) {
  check_tolerance(host.type, tolerance, site);
  recorder_.add_output({array_record(host, site), std::string(name), tolerance}, bytes_of(host),
                       nullptr);
}

void Case::time_calls(std::string_view name, std::size_t bytes, void (*call)(void*), void* work,
                      Site site) {
  require(!name.empty(), "a timing has a name", site);
  if (samples_wanted() == 0) {
    call(work);
    return;
  }
  check_device(site);
  auto timing = time_work([&] { call(work); }, bytes);
  timing.name = name;
  recorder_.add_timing(std::move(timing));
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): a case is the handle for all of it
void Case::compare(std::string_view name, detail::Span device, detail::Span reference,
                   Tolerance tolerance, Site site) {
  check_tolerance(device.type, tolerance, site);
  if (recorder_.has_timings()) {
    return;  // the timed work has run many times, and the reference is for once
  }
  if (device.size != reference.size) {
    fail_test(site, fmt::format("\"{}\" has {} elements and its CPU reference has {}", name,
                                device.size, reference.size));
  }
  recorder_.add_reference(name);
  const auto bytes = fetch(device, site);
  const auto unwritten = unwritten_flags_at(device.data, bytes.size());
  const auto left_alone = expected_unwritten(unwritten.value_or(""), bytes_of(reference));
  NamedBytes expected{"expected", bytes_of(reference)};
  if (unwritten) {
    expected.unwritten = left_alone;
  }
  const auto result = compare_arrays(device.type, tolerance, {"got", bytes, unwritten}, expected);
  if (result.outside > 0) {
    ADD_FAILURE_AT(site.file, site.line)
        << fmt::format("\"{}\" does not match its CPU reference: {}\n{}", name, result.summary,
                       join(result.details, "\n"));
  }
}

void Case::check(cudaError_t status, Site site) { check_cuda(status, site, "this call"); }

void Case::require(bool condition, std::string_view what, Site site) {
  if (!condition) {
    fail_test(site, fmt::format("it is not true that {}", what));
  }
}

void Case::skip(std::string_view reason) { skip_test(reason); }
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace twinptx
