#include "results/record.h"

#include "results/array_compare.h"
#include "results/json_types.h"
#include "results/scalars.h"
#include "support/error.h"

namespace twinptx {

// The JSON library finds these by argument-dependent lookup, so they stand in this namespace.
// NOLINTBEGIN(misc-use-anonymous-namespace, misc-use-internal-linkage)
static void to_json(Json& json, TestStatus status) { json = name_of(status); }

static void from_json(const Json& json, TestStatus& status) {
  status = known_value<TestStatus>(json, "status");
}

static void to_json(Json& json, const ElementType& type) { json = type_name(type); }

static void from_json(const Json& json, ElementType& type) {
  const auto parsed = parse_type_name(json.get<std::string>());
  if (!parsed) {
    throw Error("{} is not an element type", json.dump());
  }
  type = *parsed;
}
// NOLINTEND(misc-use-anonymous-namespace, misc-use-internal-linkage)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, bitwise, ulps, absolute, relative)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InputRecord, type, elements, location, digest)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputRecord, name, type, elements, location, tolerance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FailureRecord, location, message)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimingRecord, name, kernels, bytes, samples_us, memcpy_bytes,
                                   memcpy_samples_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CaseRecord, name, test, location, status, reason, uses_recorder,
                                   approximations, failures, inputs, outputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunRecord, variant, compiler, version, backend, status)

namespace {

fs::path run_file(const fs::path& results) { return results / "run.json"; }

void write_record(const fs::path& path, Json json) {
  json["schema"] = results_schema;
  write_file(path, json_lines(json, 1));
}

// Returns what `convert` makes of the file.
template <class Convert>
auto read_record(const fs::path& path, Convert convert) {
  constexpr const char* hint = "build the tests with this version of twinptx and run them again";
  return read_json(path, hint, [&](const Json& json) {
    if (const auto& schema = json.at("schema"); schema != results_schema) {
      throw Error("it has format version {}, and this twinptx reads {}", schema.dump(),
                  results_schema);
    }
    return convert(json);
  });
}

CaseRecord case_from(const Json& json) {
  auto record = json.get<CaseRecord>();
  record.timings = json.value("timings", record.timings);
  for (std::size_t index = 0; index < record.outputs.size(); ++index) {
    if (const auto& output = json.at("outputs").at(index); output.contains("unwritten_bytes")) {
      record.outputs[index].unwritten_bytes = output.at("unwritten_bytes").get<std::uint64_t>();
    }
  }
  record.kernel_approximations = json.value("kernel_approximations", record.kernel_approximations);
  record.approximations_are_exact = json.value("approximations_are_exact", false);
  record.early_outputs = json.value("early_outputs", record.early_outputs);
  if (record.reason.starts_with(no_gpu_opening)) {
    record.obstacle = Obstacle::no_gpu;
  }
  for (const auto& output : record.outputs) {
    if (const auto problem = tolerance_problem(output.type, output.tolerance); !problem.empty()) {
      throw Error("{}", problem);
    }
  }
  return record;
}

}  // namespace

bool holds_results(const fs::path& folder) { return is_file(run_file(folder)); }

bool is_results_folder(const fs::path& folder) {
  return holds_results(folder) || is_file(case_folder(folder, 0) / "case.json");
}

fs::path case_folder(const fs::path& results, std::size_t index) {
  return results / "cases" / std::to_string(index);
}

void retract_run(const fs::path& results) {
  if (holds_results(results)) {
    fs::remove(run_file(results));
  }
}

void write_run(const fs::path& results, const RunRecord& run) {
  Json json = run;
  json["cases"] = run.cases.size();
  if (run.left_out > 0) {
    json["left_out"] = run.left_out;
  }
  write_record(run_file(results), std::move(json));
}

void write_case(const CaseRecord& record) {
  Json json = record;
  if (!record.timings.empty()) {
    json["timings"] = record.timings;
  }
  for (std::size_t index = 0; index < record.outputs.size(); ++index) {
    if (const auto count = record.outputs[index].unwritten_bytes) {
      json["outputs"][index]["unwritten_bytes"] = *count;
    }
  }
  if (!record.kernel_approximations.empty()) {
    json["kernel_approximations"] = record.kernel_approximations;
  }
  if (record.approximations_are_exact) {
    json["approximations_are_exact"] = true;
  }
  if (!record.early_outputs.empty()) {
    json["early_outputs"] = record.early_outputs;
  }
  write_record(record.folder / "case.json", std::move(json));
}

RunRecord read_run(const fs::path& results) {
  if (!holds_results(results)) {
    throw Error("{} has no run.json: the last run of its test binary recorded nothing", results)
        .hint("run it again, and see what it prints");
  }
  auto [run, count] = read_record(run_file(results), [](const Json& json) {
    auto stored = json.get<RunRecord>();
    stored.left_out = json.value("left_out", stored.left_out);
    return std::pair(std::move(stored), json.at("cases").get<std::size_t>());
  });
  for (std::size_t index = 0; index < count; ++index) {
    const auto folder = case_folder(results, index);
    run.cases.push_back(read_record(folder / "case.json", case_from));
    run.cases.back().folder = folder;
  }
  return run;
}

}  // namespace twinptx
