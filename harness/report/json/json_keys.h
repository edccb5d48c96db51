// The keys of the JSON report, once for both its writer and its reader.
//
// Each function first names every member of its struct, so a new member does not compile until it
// is here. Give it a key here and in docs/report.schema.json. Facts take theirs from facts.def.
// A member with no key is stored only as the words that were made of it: see recognise_kinds.
//
//   io.key       a value that older reports may lack
//   io.required  one without which a report is refused
//   io.nullable  null in place of an empty text or a line of 0
//   io.spread    each count of work under its own name, or null for each
//   io.keyed     a list as an object, under the names of its items
#pragma once

#include <concepts>
#include <type_traits>

#include "model/report.h"

namespace twinptx::report {

// Const for the writer, and not for the reader.
template <class Given, class Wanted>
concept Is = std::same_as<std::remove_const_t<Given>, Wanted>;

// An entry of AccessCounts.
struct AccessRow {
  std::string space;
  std::string kind;  // "load" or "store"
  int bits = 0;
  int count = 0;
};

void keys(auto& io, Is<AccessRow> auto& row) {
  auto& [space, kind, bits, count] = row;
  io.required("space", space).required("kind", kind).key("bits", bits).key("count", count);
}

void keys(auto& io, Is<Location> auto& location) {
  auto& [file, line] = location;
  io.nullable("file", file).nullable("line", line);
}

void keys(auto& io, Is<Traits> auto& traits) {
#define TWINPTX_TRAIT(name, member, ...) io.key(#member, traits.member);
#include "model/facts.def"
}

void keys(auto& io, Is<OperationFacts> auto& operations) {
#define TWINPTX_OPERATION(name, ...) io.unless_zero(#name, operations.name);
#include "model/facts.def"
}

void keys(auto& io, Is<VariantFacts> auto& own) {
  auto& facts = own.facts;
#define TWINPTX_FIGURE(name, ...) io.key(#name, facts.name);
#include "model/facts.def"
  io.key("ptx_accesses", facts.ptx_accesses).key("sass_accesses", facts.sass_accesses);
  io.key("traits", facts.traits).key("operations", facts.operations);
  io.nullable("incomplete", facts.incomplete);
}

void keys(auto& io, Is<KernelReport> auto& kernel) {
  auto& [name, source, arch, variants, location] = kernel;
  io.required("name", name).key("source", source).key("arch", arch);
  keys(io, location);
  io.keyed("variants", variants);
}

void keys(auto& io, Is<Related> auto& related) {
  auto& [location, label, declarations] = related;
  keys(io, location);
  io.key("label", label);
}

void keys(auto& io, Is<FrameSlot> auto& slot) {
  auto& [bytes, variables, declared] = slot;
  keys(io, declared);
  io.key("bytes", bytes).key("variables", variables);
}

void keys(auto& io, Is<Finding> auto& finding) {
  auto& [rule, severity, kernel, source, arch, variant, location, source_line, variables, inferred,
         related, slots, cause, values, message, details, hint, avoided_by, remedies, measured,
         library, accepted, accepted_by, loop_depth, bytes, rests_on_guess, is_regression, cost,
         group, is_symptom] = finding;
  io.required("rule", rule).required("severity", severity);
  io.nullable("kernel", kernel).nullable("source", source);
  io.nullable("arch", arch).nullable("variant", variant);
  keys(io, location);
  io.key("source_line", source_line).key("variables", variables).key("inferred", inferred);
  io.key("related", related).key("slots", slots).nullable("cause", cause);
  io.key("message", message).key("details", details).key("hint", hint);
  io.key("avoided_by", avoided_by).key("remedies", remedies).nullable("measured", measured);
  io.nullable("library", library).nullable("accepted", accepted);
  io.key("loop_depth", loop_depth).key("bytes", bytes);
  io.key("cost", cost).nullable("group", group).key("symptom", is_symptom);
}

void keys(auto& io, Is<DiffLine> auto& line) {
  auto& [mark, left, right] = line;
  io.key("mark", mark).key("left", left).key("right", right);
}

void keys(auto& io, Is<Hunk> auto& hunk) {
  auto& [left_start, right_start, lines] = hunk;
  io.key("left_start", left_start).key("right_start", right_start).key("lines", lines);
}

void keys(auto& io, Is<SourceRow> auto& row) {
  auto& [location, text, loop_depth, left, right, left_time, right_time] = row;
  keys(io, location);
  io.key("text", text).key("loop_depth", loop_depth).key("left", left).key("right", right);
  io.key("left_time", left_time).key("right_time", right_time);
}

void keys(auto& io, Is<KernelDiff> auto& diff) {
  auto& [kernel, source, arch, left, right, level, code, verdict, added, removed, causes, hunks,
         rows] = diff;
  io.key("kernel", kernel).key("source", source).key("arch", arch);
  io.key("left", left).key("right", right).key("level", level).required("verdict", verdict);
  io.key("added", added).key("removed", removed).key("causes", causes);
  io.key("hunks", hunks).key("rows", rows).key("code", code);
}

void keys(auto& io, Is<VariantInfo> auto& variant) {
  auto& [name, compiler, version, ptxas_version, flags, base_of] = variant;
  io.required("name", name).nullable("compiler", compiler).nullable("version", version);
  io.nullable("ptxas_version", ptxas_version).key("flags", flags).nullable("base_of", base_of);
}

void keys(auto& io, Is<CaseResult> auto& result) {
  auto& [name, backend, verdict, outputs, elements, approximations] = result;
  io.required("name", name).key("backend", backend).required("verdict", verdict);
  io.key("outputs", outputs).key("elements", elements).key("approximations", approximations);
}

void keys(auto& io, Is<LineRange> auto& range) {
  auto& [first, last] = range;
  keys(io, first);
  io.key("last_line", last);
}

void keys(auto& io, Is<LaunchReport> auto& launch) {
  auto& [kernel, source, arch, origin, grid, block, shared_bytes, arguments, backend, verdict,
         coverage, unreached] = launch;
  io.required("kernel", kernel).key("source", source).nullable("arch", arch).key("origin", origin);
  io.key("grid", grid).key("block", block).key("shared_bytes", shared_bytes);
  io.key("arguments", arguments).key("backend", backend).required("verdict", verdict);
  io.key("coverage", coverage).key("unreached", unreached);
}

// Most counts of a line are 0, and only the four of Nsight Compute stay then.
void keys(auto& io, Is<LineCost> auto& line) {
  auto& [location, text, counts, relative_time] = line;
  keys(io, location);
  io.key("text", text).key("relative_time", relative_time);
  for (const auto& count : count_table) {
    if (&count < std::begin(count_table) + profiler_counts) {
      io.key(count.name.data(), counts.*count.member);
    } else if (count.is_work) {
      io.unless_zero(count.name.data(), counts.*count.member);
    }
  }
}

void keys(auto& io, Is<KernelCost> auto& cost) {
  auto& [kernel, source, arch, variant, workload, counts, obstacle, resident_warps, relative_time,
         golden_ratio, bound, card, is_card_measured, lines] = cost;
  io.required("kernel", kernel)
      .key("source", source)
      .key("arch", arch)
      .required("variant", variant);
  io.nullable("workload", workload).nullable("not_run", obstacle).spread(counts);
  io.key("resident_warps", resident_warps).key("relative_time", relative_time);
  io.key("golden_ratio", golden_ratio).nullable("bound", bound).nullable("card", card);
  io.key("card_measured", is_card_measured).key("lines", lines);
}

void keys(auto& io, Is<VariantTiming> auto& own) {
  auto& [variant, samples, median_us, spread, gb_per_s, memcpy_percent, time_ratio, verdict,
         estimated_ratio] = own;
  io.key("samples", samples).key("median_us", median_us).key("spread_percent", spread);
  io.key("gb_per_s", gb_per_s).key("memcpy_percent", memcpy_percent);
  io.key("time_ratio", time_ratio).key("verdict", verdict).key("estimated_ratio", estimated_ratio);
}

void keys(auto& io, Is<Timing> auto& timing) {
  auto& [case_name, name, kernels, location, device, bytes, variants] = timing;
  io.key("case", case_name).key("name", name).key("kernels", kernels);
  keys(io, location);
  io.key("device", device).key("bytes", bytes).keyed("variants", variants);
}

void keys(auto& io, Is<Failure> auto& failure) {
  auto& [source, variant, message, hint, kind] = failure;
  io.nullable("source", source).nullable("variant", variant);
  io.key("message", message).key("hint", hint);
}

void keys(auto& io, Is<Shard> auto& shard) {
  auto& [index, count, job, commit, kernel_globs, unmatched] = shard;
  io.required("index", index).required("count", count).key("job", job).key("commit", commit);
  io.key("kernel_globs", kernel_globs).key("unmatched", unmatched);
}

void keys(auto& io, Is<Excerpt> auto& excerpt) {
  auto& [start, lines] = excerpt;
  keys(io, start);
  io.key("lines", lines);
}

void keys(auto& io, Is<CodeText> auto& code) {
  auto& [lines, places, locations] = code;
  io.key("lines", lines).key("places", places).key("locations", locations);
}

void keys(auto& io, Is<KernelCode> auto& listing) {
  auto& [kernel, source, arch, variant, ptx, sass] = listing;
  io.key("kernel", kernel).key("source", source).key("arch", arch).key("variant", variant);
  io.key("ptx", ptx).key("sass", sass);
}

void keys(auto& io, Is<PatchHunk> auto& hunk) {
  auto& [old_start, new_start, lines] = hunk;
  io.key("old_start", old_start).key("new_start", new_start).key("lines", lines);
}

void keys(auto& io, Is<FilePatch> auto& patch) {
  auto& [file, hunks] = patch;
  io.required("file", file).key("hunks", hunks);
}

void keys(auto& io, Is<CuredFinding> auto& cured) {
  auto& [rule, kernel, location] = cured;
  io.required("rule", rule).key("kernel", kernel);
  keys(io, location);
}

void keys(auto& io, Is<Fix> auto& fix) {
  auto& [rule, location, kernels, title, rewrites, is_unsafe, evidence, cures, patches, in_vain,
         flags] = fix;
  io.required("rule", rule).key("kernels", kernels);
  keys(io, location);
  io.nullable("title", title).key("rewrites", rewrites).key("unsafe", is_unsafe);
  io.nullable("evidence", evidence).key("cures", cures).key("patches", patches);
  io.key("in_vain", in_vain).key("flags", flags);
}

// The three lists of kernels' names, and the flag behind them, have done their work before a report
// is written.
void keys(auto& io, Is<Report> auto& report) {
  auto& [command, variants, kernels, findings, diffs, cases, launches, costs, timings,
         tried_kernels, launched_kernels, watched_kernels, has_huge_allocation, failures,
         not_checked, remarks, shard, repository_paths, excerpts, listings, fixes, patch] = report;
  io.key("command", command).key("variants", variants);
  io.required("kernels", kernels).required("findings", findings);
  io.key("diffs", diffs)
      .key("cases", cases)
      .key("launches", launches)
      .key("costs", costs)
      .key("timings", timings);
  io.key("failures", failures).key("not_checked", not_checked).key("remarks", remarks);
  io.key("shard", shard).key("repository_paths", repository_paths);
  io.key("excerpts", excerpts).key("listings", listings);
  io.key("fixes", fixes).nullable("patch", patch);
}

}  // namespace twinptx::report
