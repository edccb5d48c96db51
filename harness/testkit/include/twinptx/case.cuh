// Test cases whose outputs `twinptx crosscheck` compares between compilers. See docs/cases.md.
//
//   TWINPTX_CASE(saxpy, c) {
//     auto x = c.random<float>(4096), y = c.random<float>(4096);
//     saxpy<<<16, 256>>>(2.0f, x.data(), y.data(), 4096);
//     c.output("y", y, twinptx::ulps(1));
//   }
//
// The templates here only pass on types and sizes. The work is in a library that the host compiler
// built once, so every variant gets the same inputs, and no .cu file has to parse GoogleTest.
#pragma once

#include <cuda_runtime_api.h>
#include <twinptx/values.h>

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace twinptx {

// Where a call stands in the caller's source.
struct Site {
  const char* file;
  int line;

  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

class Case;

namespace detail {

struct Span {
  const void* data;
  std::size_t size;  // in elements
  ElementType type;
};

void* allocate_poisoned(std::size_t size, std::size_t element_bytes, Site site);
void release(void* device) noexcept;
void download(void* host, const void* device, std::size_t bytes, Site site);
bool register_case(const char* name, void (*body)(Case&), Site site);
bool register_benchmark(const char* name, void (*body)(Case&), Site site);

}  // namespace detail

// An array in device memory.
template <class T>
class Buffer {
 public:
  Buffer(Buffer&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Buffer() { detail::release(data_); }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  // Waits for the device, and copies the array.
  [[nodiscard]] std::vector<T> to_host(Site site = Site::here()) const {
    std::vector<T> host(size_);
    detail::download(host.data(), data_, size_ * sizeof(T), site);
    return host;
  }

 private:
  friend class Case;
  Buffer(std::size_t size, Site site)
      : data_(static_cast<T*>(detail::allocate_poisoned(size, sizeof(T), site))), size_(size) {}

  T* data_;
  std::size_t size_;
};

// Stands for a kernel's argument of any type of that size, such as a struct that has no constructor
// for these values. `twinptx crosscheck --write-case` uses it.
template <std::size_t size>
class Argument {
 public:
  template <class T>
  Argument& set(std::size_t offset, const T& value) {
    std::memcpy(bytes_ + offset, static_cast<const void*>(&value), sizeof value);
    return *this;
  }

  template <class T>
  operator T() const {  // NOLINT(google-explicit-constructor)
    static_assert(sizeof(T) <= size);
    return *reinterpret_cast<const T*>(bytes_);
  }

 private:
  alignas(std::max_align_t) unsigned char bytes_[size]{};
};

// Makes the inputs and records the outputs of the running test. TWINPTX_CASE passes one in; an
// ordinary GoogleTest TEST declares its own. A CUDA error fails the test and ends it.
class Case {
 public:
  explicit Case(Site site = Site::here());
  Case(const Case&) = delete;
  Case& operator=(const Case&) = delete;
  ~Case();

  // Floating-point lanes are uniform in [0, 1); anything else has random bits.
  template <class T>
  Buffer<T> random(std::size_t size, Site site = Site::here()) {
    Buffer<T> buffer(size, site);
    randomize(buffer.data(), size, element_type<T>(), nullptr, nullptr, site);
    return buffer;
  }

  // Every lane is uniform in [low, high).
  template <class T>
  Buffer<T> random(std::size_t size, Lane<T> low, Lane<T> high, Site site = Site::here()) {
    static_assert(element_type<T>().scalar > Scalar::boolean, "a range needs a type of numbers");
    Buffer<T> buffer(size, site);
    randomize(buffer.data(), size, element_type<T>(), &low, &high, site);
    return buffer;
  }

  template <class T>
  Buffer<T> input(const std::vector<T>& values, Site site = Site::here()) {
    Buffer<T> buffer(values.size(), site);
    upload(buffer.data(), span(values), site);
    return buffer;
  }

  template <class T>
  Buffer<T> input(std::initializer_list<T> values, Site site = Site::here()) {
    return input(std::vector<T>(values), site);
  }

  template <class T>
  Buffer<T> filled(std::size_t size, const T& value, Site site = Site::here()) {
    Buffer<T> buffer(size, site);
    fill(buffer.data(), size, {&value, 1, element_type<T>()}, site);
    return buffer;
  }

  // For a kernel to write. Every byte starts as 0xfb, so a missed element shows.
  template <class T>
  Buffer<T> empty(std::size_t size, Site site = Site::here()) {
    return {size, site};
  }

  // Waits for the device and records the array, for comparison with the other variants.
  template <class T>
  void output(std::string_view name, const T* device, std::size_t size, Tolerance tolerance = {},
              Site site = Site::here()) {
    record_device(name, {device, size, element_type<T>()}, tolerance, site);
  }

  template <class T>
  void output(std::string_view name, const Buffer<T>& buffer, Tolerance tolerance = {},
              Site site = Site::here()) {
    output(name, buffer.data(), buffer.size(), tolerance, site);
  }

  template <class T>
  void output(std::string_view name, const std::vector<T>& values, Tolerance tolerance = {},
              Site site = Site::here()) {
    record_host(name, span(values), tolerance, site);
  }

  // Fails the test unless the buffer agrees with values computed on the CPU. Two compilers can
  // agree on a wrong answer.
  template <class T>
  void expect(std::string_view name, const Buffer<T>& buffer, const std::vector<T>& reference,
              Tolerance tolerance = {}, Site site = Site::here()) {
    compare(name, {buffer.data(), buffer.size(), element_type<T>()}, span(reference), tolerance,
            site);
  }

  // `twinptx bench` calls `work` many times and times what it puts on the GPU; any other run calls
  // it once. `bytes` is what one call reads plus what it writes, or 0.
  template <class Work>
  void time(std::string_view name, std::size_t bytes, Work work, Site site = Site::here()) {
    time_calls(name, bytes, [](void* callable) { (*static_cast<Work*>(callable))(); }, &work, site);
  }

  // These three end the test: the first two as failed, if the call or the condition did.
  void check(cudaError_t status, Site site = Site::here());
  void require(bool condition, std::string_view what, Site site = Site::here());
  [[noreturn]] void skip(std::string_view reason);

 private:
  template <class T>
  static detail::Span span(const std::vector<T>& values) {
    return {values.data(), values.size(), element_type<T>()};
  }

  void randomize(void* device, std::size_t size, ElementType type, const void* low,
                 const void* high, Site site);
  void fill(void* device, std::size_t size, detail::Span value, Site site);
  void upload(void* device, detail::Span host, Site site);
  void record_device(std::string_view name, detail::Span device, Tolerance tolerance, Site site);
  void record_host(std::string_view name, detail::Span host, Tolerance tolerance, Site site);
  void compare(std::string_view name, detail::Span device, detail::Span reference,
               Tolerance tolerance, Site site);
  void time_calls(std::string_view name, std::size_t bytes, void (*call)(void*), void* work,
                  Site site);

  Site site_;
  class Recorder& recorder_;
};

}  // namespace twinptx

// Defines a test case. A name that starts with DISABLED_ runs only on request, as in GoogleTest.
#define TWINPTX_CASE(name, c) TWINPTX_DEFINE(register_case, #name, case_##name, c)
// Defines a case that only `twinptx bench` runs.
#define TWINPTX_BENCHMARK(name, c) TWINPTX_DEFINE(register_benchmark, #name, benchmark_##name, c)

// NOLINTBEGIN(bugprone-macro-parentheses, misc-use-anonymous-namespace)
#define TWINPTX_DEFINE(registrar, label, name, c)                                 \
  static void twinptx_##name(::twinptx::Case&);                                   \
  [[maybe_unused]] static const bool twinptx_registered_##name =                  \
      ::twinptx::detail::registrar(label, &twinptx_##name, {__FILE__, __LINE__}); \
  static void twinptx_##name([[maybe_unused]] ::twinptx::Case& c)
// NOLINTEND(bugprone-macro-parentheses, misc-use-anonymous-namespace)
