// Follows GoogleTest through a run, and keeps the results folder up to date if there is one.
#pragma once

#include <gtest/gtest.h>
#include <unistd.h>

#include <map>
#include <random>
#include <string>
#include <string_view>

#include "results/record.h"

namespace twinptx {

// The GoogleTest suite of every TWINPTX_CASE.
inline constexpr const char* case_suite = "twinptx";

// 1 for each of these bytes that nothing has written, and 0 for any other. Only the emulator knows.
std::optional<std::string> unwritten_flags_at(const void* device, std::size_t bytes);

// NOLINTNEXTLINE(bugprone-random-generator-seed): each test seeds the generator
class Recorder : public testing::EmptyTestEventListener {
 public:
  // Null outside a test.
  static Recorder* of_running_test();

  // Seeded from the test's name, so its inputs do not depend on which other tests run.
  std::mt19937_64& generator() { return generator_; }

  void add_input(const ArrayRecord& array, std::string_view bytes);
  void add_reference(std::string_view name);  // the buffer of this name was held to one
  // `device` is where the bytes lie, or null if that is the host.
  void add_output(const OutputRecord& output, std::string_view bytes, const void* device);
  void add_timing(TimingRecord timing) { current_->timings.push_back(std::move(timing)); }
  [[nodiscard]] bool has_timings() const { return !current_->timings.empty(); }
  // The running test could not start, through no fault of its own.
  void postpone(std::string reason);

  void OnTestProgramStart(const testing::UnitTest& tests) override;
  void OnTestIterationStart(const testing::UnitTest& tests, int iteration) override;
  void OnTestStart(const testing::TestInfo& test) override;
  void OnTestEnd(const testing::TestInfo& test) override;
  void OnTestProgramEnd(const testing::UnitTest& tests) override;

 private:
  [[nodiscard]] std::string name_in_round(std::string_view name) const;
  void plan(const testing::TestInfo& test);
  template <class Write>
  void store(Write write) const;
  void save(const CaseRecord& record) const;

  fs::path results_;  // empty if nothing is to be written
  pid_t process_ = 0;
  RunRecord run_;
  std::map<const testing::TestInfo*, std::size_t> case_indices_;
  int round_ = 1;  // of --gtest_repeat
  CaseRecord* current_ = nullptr;
  bool passed_before_ = false;          // the running test did, in an earlier round
  std::uint64_t earlier_launches_ = 0;  // before the running test
  std::vector<std::string> referenced_;
  std::mt19937_64 generator_;
};

}  // namespace twinptx
