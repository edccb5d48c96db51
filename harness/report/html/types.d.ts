// The parts of the JSON report that the page reads. docs/report.schema.json has the whole.

type Figure = number | null;
type Severity = 'error' | 'warning' | 'note';
type Level = 'ptx' | 'sass';

interface Place {
  file: string | null;
  line: number | null;
}
/** It has every figure of facts.def. Those named here have a place of their own on the page. */
interface Facts {
  [key: string]: unknown;
  frame_bytes: Figure;
  spill_store_bytes: Figure;
  incomplete: string | null;
  ptx_accesses: Access[] | null;
  sass_accesses: Access[] | null;
  operations: Record<string, number> | null;
}
interface Access {
  space: string;
  kind: string;
  bits: number;
  count: number;
}
interface Kernel {
  name: string;
  source: string;
  arch: string;
  variants: Record<string, Facts>;
}
interface Slot extends Place {
  bytes: number;
  variables: string[];
}
interface Finding extends Place {
  rule: string;
  severity: Severity;
  kernel: string | null;
  source: string | null;
  arch: string | null;
  variant: string | null;
  source_line: string;
  variables: string[];
  inferred: boolean;
  related: (Place & {label: string})[];
  slots: Slot[];
  message: string;
  details: string[];
  hint: string;
  avoided_by: string[];
  remedies: string[];
  measured: string | null;
  library: string | null;
  accepted: string | null;
  cost: number | null;
  group: string | null;
  symptom: boolean;
}
interface LineCost extends Place {
  text: string;
  relative_time: number;
  warp_instructions: number;
}
interface Cost {
  kernel: string;
  source: string;
  arch: string;
  variant: string;
  not_run: string | null;
  relative_time: number | null;
  bound: string | null;
  warp_instructions: Figure;
  global_sectors: Figure;
  local_sectors: Figure;
  shared_wavefronts: Figure;
  lines: LineCost[];
}
interface Hunk {
  left_start: number;
  right_start: number;
  lines: {mark: string; left: string; right: string}[];
}
interface Diff {
  kernel: string;
  source: string;
  arch: string;
  left: string;
  right: string;
  level: string;
  verdict: string;
  added: number;
  removed: number;
  causes: string[];
  hunks: Hunk[];
  rows: (Place & {text: string; left: string; right: string})[];
}
interface Case {
  name: string;
  backend: string;
  verdict: string;
  outputs: number;
  elements: number;
  approximations: string[];
}
interface Launch {
  kernel: string;
  source: string;
  origin: string;
  grid: number[];
  block: number[];
  shared_bytes: number;
  arguments: string[];
  verdict: string;
  coverage: number;
  unreached: (Place & {last_line: number})[];
}
interface Timing {
  case: string;
  name: string;
  kernels: string[];
  device: string;
  variants: Record<
    string,
    {
      median_us: number;
      spread_percent: number;
      gb_per_s: Figure;
      time_ratio: number;
      estimated_ratio: number | null;
      verdict: string;
    }
  >;
}
interface Failure {
  source: string | null;
  variant: string | null;
  message: string;
  hint: string;
}
interface Code {
  lines: string[];
  places: number[];
  locations: Place[];
}
interface Listing {
  variant: string;
  ptx: Code | null;
  sass: Code | null;
}
interface Fix extends Place {
  rule: string;
  title: string | null;
  evidence: string | null;
  cures: (Place & {rule: string; kernel: string})[];
  patches: {file: string; hunks: {old_start: number; lines: string[]}[]}[];
  in_vain: string[];
  flags: string[];
}
interface Report {
  command: string;
  variants: {name: string; compiler: string | null; version: string | null; flags: string[]}[];
  kernels: Kernel[];
  findings: Finding[];
  diffs: Diff[];
  cases: Case[];
  launches: Launch[];
  costs: Cost[];
  timings: Timing[];
  failures: Failure[];
  not_checked: string[];
  remarks: string[];
  fixes: Fix[];
  excerpts: (Place & {lines: string[]})[];
}

/** A fact of facts.def that views show. */
interface FigureRow {
  key: string;
  title: string;
  unit: string;
  worse: 'more' | 'less';
  kind: 'hazard' | 'figure';
}

// What the page works out.

type Verdict = Severity | 'unchecked' | 'absent' | 'clean';
type Child = Node | string | number | null | false;

/** A kernel, with all that the report says of it. */
interface Row {
  kernel: Kernel;
  index: number;
  findings: Finding[];
  verdicts: Verdict[];
  differs: boolean;
  rank: number;
  words: string;
}
/** Findings that differ only in variant, architecture and line. */
interface Group {
  finding: Finding;
  otherLines: number[];
  otherKernels: string[];
  symptoms: Finding[];
  variants: string[];
  archs: string[];
}
/** One bar of a chart, or one part of a bar. */
interface Bar {
  label: string;
  value: number;
  text: string;
  colour: string;
}
