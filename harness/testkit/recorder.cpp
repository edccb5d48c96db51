#include "testkit/recorder.h"

#include <cstdio>
#include <cstdlib>

#include "results/emulator_hooks.h"
#include "support/hash.h"
#include "support/process.h"
#include "support/text.h"
#include "testkit/launch_hook.h"
#include "testkit/stopwatch.h"

// The variant's name, compiler and version. twinptx defines this when it links a test binary.
extern "C" [[gnu::weak]] const char* const twinptx_variant[3];

namespace twinptx {
namespace {

// Ends the process: a case that went on would be blamed for what is no fault of its own.
template <class Write>
void write_or_give_up(const fs::path& results, Write write) {
  try {
    write();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "twinptx: cannot record the results: %s\n", error.what());
    try {
      retract_run(results);
    } catch (const std::exception& second) {
      std::fprintf(stderr, "twinptx: %s\n", second.what());
    }
    _exit(2);
  }
}

// Before the program's own constructors, so that an earlier run does not stand in for one that
// dies in them.
[[gnu::constructor(101)]] void retract_earlier_run() {
  if (const auto folder = environment_value(results_variable); !folder.empty()) {
    write_or_give_up(folder, [&] { retract_run(folder); });
  }
}

// GoogleTest owns its listeners. Adding this one at start-up makes it work under any main().
Recorder* const the_recorder = [] {
  auto* recorder = new Recorder;
  testing::UnitTest::GetInstance()->listeners().Append(recorder);
  return recorder;
}();

FailureRecord failure_from(const testing::TestPartResult& part, const Location& test) {
  std::string_view message = part.message();
  if (constexpr std::string_view heading = "Failed\n"; message.starts_with(heading)) {
    message.remove_prefix(heading.size());
  }
  // An exception has no place of its own.
  FailureRecord failure{test, std::string(trim(message))};
  if (part.file_name() != nullptr) {
    failure.location = {part.file_name(), part.line_number()};
  }
  return failure;
}

// Under --gtest_repeat, a later skip must not hide what a round has recorded.
void take_result(CaseRecord& record, const testing::TestResult& result, bool passed_before) {
  record.status = result.Skipped() && !passed_before ? TestStatus::skipped : TestStatus::passed;
  for (int i = 0; i < result.total_part_count(); ++i) {
    if (const auto& part = result.GetTestPartResult(i); part.failed()) {
      record.failures.push_back(failure_from(part, record.location));
    } else if (part.skipped()) {
      record.reason = trim(part.message());
    }
  }
  // Failures add up under --gtest_repeat, so a later pass cannot hide one.
  if (!record.failures.empty()) {
    record.status = TestStatus::failed;
  }
}

bool is_disabled(const testing::TestInfo& test) {
  const auto marked = [](std::string_view name) {
    return name.starts_with("DISABLED_") || contains(name, "/DISABLED_");
  };
  return test.is_reportable() && (marked(test.name()) || marked(test.test_suite_name()));
}

}  // namespace

std::optional<std::string> unwritten_flags_at(const void* device, std::size_t bytes) {
  const auto* const emulator = emulator_hooks();
  if (emulator == nullptr || device == nullptr) {
    return std::nullopt;
  }
  std::string flags;
  for (const bool is_written : emulator->written(reinterpret_cast<std::uint64_t>(device), bytes)) {
    flags.push_back(is_written ? 0 : 1);
  }
  return flags;
}

// A forked child leaves the results to its parent.
template <class Write>
void Recorder::store(Write write) const {
  if (!results_.empty() && getpid() == process_) {
    write_or_give_up(results_, write);
  }
}

Recorder* Recorder::of_running_test() {
  if (the_recorder->current_ == nullptr) {
    return nullptr;
  }
  the_recorder->current_->uses_recorder = true;
  return the_recorder;
}

void Recorder::add_input(const ArrayRecord& array, std::string_view bytes) {
  if (!results_.empty() && samples_wanted() == 0) {
    current_->inputs.push_back({array, digest(bytes)});
  }
}

// The outputs of all rounds are kept, so that a later one cannot hide a difference.
std::string Recorder::name_in_round(std::string_view name) const {
  return round_ == 1 ? std::string(name) : fmt::format("{}, round {}", name, round_);
}

void Recorder::add_reference(std::string_view name) {
  add_unique(referenced_, std::string(name));
  std::erase(current_->early_outputs, name_in_round(name));
}

void Recorder::add_output(const OutputRecord& output, std::string_view bytes, const void* device) {
  if (!results_.empty() && samples_wanted() == 0) {
    current_->outputs.push_back(output);
    current_->outputs.back().name = name_in_round(output.name);
    const bool is_unchecked =
        launch_count() == earlier_launches_ && !bytes.empty() && !is_in(output.name, referenced_);
    if (is_unchecked &&
        std::ranges::count(current_->inputs, digest(bytes), &InputRecord::digest) > 0) {
      add_unique(current_->early_outputs, name_in_round(output.name));
    }
    const auto index = current_->outputs.size() - 1;
    store([&] { write_output(*current_, index, bytes); });
    if (const auto flags = unwritten_flags_at(device, bytes.size())) {
      const auto count = static_cast<std::uint64_t>(std::ranges::count(*flags, 1));
      current_->outputs[index].unwritten_bytes = count;
      if (count > 0) {
        store([&] { write_unwritten(*current_, index, *flags); });
      }
    }
  }
}

void Recorder::postpone(std::string reason) {
  current_->status = TestStatus::pending;
  current_->reason = std::move(reason);
}

void Recorder::OnTestProgramStart(const testing::UnitTest& tests) {
  if (const auto folder = environment_value(results_variable); !folder.empty()) {
    results_ = fs::absolute(folder);  // a test may change the working directory
    process_ = getpid();
    unsetenv(results_variable);  // or a test binary that a test starts would write there too
    store([&] { retract_run(results_); });
  }
  if (const char* const* stamp = twinptx_variant) {
    run_ = {stamp[0], OpenEnum<CompilerFamily>::from_name(stamp[1]), stamp[2]};
  }
  run_.backend = emulator_hooks() ? BackendKind::cpu : BackendKind::gpu;
  for (int i = 0; i < tests.total_test_suite_count(); ++i) {
    const auto& suite = *tests.GetTestSuite(i);
    for (int j = 0; j < suite.total_test_count(); ++j) {
      plan(*suite.GetTestInfo(j));
    }
  }
  store([&] { write_run(results_, run_); });
}

void Recorder::plan(const testing::TestInfo& test) {
  if (!test.should_run() && !is_disabled(test)) {
    ++run_.left_out;
    return;
  }
  const auto full_name = fmt::format("{}.{}", test.test_suite_name(), test.name());
  const bool is_case = std::string_view(test.test_suite_name()) == case_suite;
  case_indices_[&test] = run_.cases.size();
  run_.cases.push_back({.name = is_case ? test.name() : full_name,
                        .test = full_name,
                        .location = {test.file(), test.line()},
                        .status = test.should_run() ? TestStatus::pending : TestStatus::disabled,
                        .uses_recorder = is_case,
                        .folder = case_folder(results_, run_.cases.size())});
  save(run_.cases.back());
}

void Recorder::OnTestIterationStart(const testing::UnitTest& /*tests*/, int iteration) {
  round_ = iteration + 1;
}

void Recorder::OnTestStart(const testing::TestInfo& test) {
  current_ = &run_.cases.at(case_indices_.at(&test));
  passed_before_ = current_->status == TestStatus::passed;
  current_->status = TestStatus::running;
  referenced_.clear();
  current_->timings.clear();
  earlier_launches_ = launch_count();
  generator_.seed(hash64(current_->name));
  save(*current_);
}

void Recorder::OnTestEnd(const testing::TestInfo& test) {
  auto& record = *std::exchange(current_, nullptr);
  if (const auto* const emulator = emulator_hooks()) {
    for (const auto& [kernel, opcodes] : emulator->take_approximations()) {
      for (const auto& opcode : opcodes) {
        add_unique(record.approximations, opcode);
        add_unique(record.kernel_approximations[kernel], opcode);
      }
    }
    record.approximations_are_exact =
        !record.approximations.empty() && emulator->has_exact_approximations();
  }
  if (record.status == TestStatus::running) {
    take_result(record, *test.result(), passed_before_);
  }
  save(record);
}

void Recorder::OnTestProgramEnd(const testing::UnitTest& tests) {
  run_.status = tests.Passed() ? TestStatus::passed : TestStatus::failed;
  store([&] { write_run(results_, run_); });
}

void Recorder::save(const CaseRecord& record) const {
  store([&] { write_case(record); });
}

}  // namespace twinptx
