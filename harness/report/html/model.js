// The report, and the verdict on each kernel under each variant.

/** @type {Report} */
const report = JSON.parse(all('#report')[0].textContent || '');
/**
 * Short names, the rules' help, which kernels differ, and what was not checked.
 * @type {Map<string, string>}
 */
const notes = new Map(Object.entries(JSON.parse(all('#notes')[0].textContent || '')));
/** @type {FigureRow[]} */
const FIGURES = JSON.parse(all('#figures')[0].textContent || '');

/**
 * Worst first, each with its mark and its name.
 * @type {Record<Verdict, string[]>}
 */
const VERDICTS = {
  error: ['✕', 'error'],
  unchecked: ['?', 'not checked'],
  warning: ['!', 'warning'],
  note: ['i', 'note'],
  clean: ['✓', 'clean'],
  absent: ['–', 'not built'],
};
const WORST_FIRST = /** @type {Verdict[]} */ (Object.keys(VERDICTS));

const variantNames = [
  ...new Set([
    ...report.variants.map(variant => variant.name),
    ...report.kernels.flatMap(kernel => Object.keys(kernel.variants)),
  ]),
];

/** @param {...unknown} parts */
function keyOf(...parts) { return JSON.stringify(parts); }

/** @param {string} name */
function shortName(name) { return notes.get(`short ${name}`) || name; }

/** @param {Kernel} kernel @param {string} variant */
function factsOf(kernel, variant) {
  return Object.keys(kernel.variants).includes(variant) ? kernel.variants[variant] : null;
}

const costs = groupBy(report.costs, c => keyOf(c.kernel, c.source, c.arch, c.variant));

/** @param {Kernel} kernel @param {string} variant @returns {Cost | undefined} */
function costOf(kernel, variant) {
  return (costs.get(keyOf(kernel.name, kernel.source, kernel.arch, variant)) || [])[0];
}

/**
 * The message, after its cost unless it gives that itself.
 * @param {Finding} finding
 */
function messageOf(finding) {
  const {cost, rule, message} = finding;
  if (cost === null || rule === 'slowdown' || rule === 'golden') return message;
  const ratio = cost < 1.05 ? 'no' : `${cost.toFixed(cost < 9.95 ? 1 : 0)} times`;
  return `${ratio} slower by estimate: ${message}`;
}

/** @param {Facts} facts @param {string} key */
function figureOf(facts, key) { return /** @type {Figure} */ (facts[key]); }

/** @param {number} index @param {string} variant @param {Finding[]} findings @returns {Verdict} */
function verdictOf(index, variant, findings) {
  const facts = factsOf(report.kernels[index], variant);
  // A finding with no variant is about all that were built.
  const own = findings.filter(f => f.variant === variant || (f.variant === null && facts));
  const earned = [
    ...own.map(f => f.severity),
    notes.has(`gap ${index} ${variant}`) && 'unchecked',
    facts && 'clean',
  ];
  return WORST_FIRST.find(verdict => earned.includes(verdict)) || 'absent';
}

function makeRows() {
  const position = new Map(report.findings.map((finding, at) => [finding, at + 1]));
  const byKernel = groupBy(report.findings, f => keyOf(f.kernel, f.source, f.arch));
  return report.kernels.map(
      /** @returns {Row} */
      (kernel, index) => {
        const findings = byKernel.get(keyOf(kernel.name, kernel.source, kernel.arch)) || [];
        const verdicts = variantNames.map(variant => verdictOf(index, variant, findings));
        const differs = notes.has(`differs ${index}`);
        const worst = Math.min(...verdicts.map(verdict => WORST_FIRST.indexOf(verdict)));
        const words = [
          kernel.name,
          shortName(kernel.name),
          kernel.source,
          kernel.arch,
          ...findings.flatMap(f => [f.rule, ...f.variables]),
        ].join(' ').toLowerCase();
        // Within a verdict, the report's own order of findings decides.
        const within = position.get(findings[0]) || (differs ? 0 : 1);
        const rank = worst * (position.size + 2) + within;
        return {kernel, index, findings, verdicts, differs, words, rank};
      },
  );
}

const rows = makeRows();
const rowsByKey = new Map(rows.map(r => [keyOf(r.kernel.name, r.kernel.source, r.kernel.arch), r]));

/** @param {Finding} f */
function causeKey(f) { return keyOf(f.group, f.kernel, f.source, f.arch, f.variant); }

/**
 * Unrolled code has the same finding on line after line, which is one group too. So are those with
 * one cause, whose symptoms stand under it.
 * @param {Finding[]} findings
 * @returns {Group[]}
 */
function groupFindings(findings) {
  const ownLine = (/** @type {Finding} */ f) => f.related.length + f.slots.length > 0 && f.line;
  const identity = (/** @type {Finding} */ f) =>
      f.group || [f.kernel, f.source, f.file, ownLine(f), f.message, f.variables, f.details];
  const symptoms = groupBy(findings.filter(f => f.symptom), causeKey);
  const groups =
      groupBy(findings.filter(f => !f.symptom), f => keyOf(f.rule, f.severity, identity(f)));
  return [...groups.values()]
      .map(same => {
        const [finding] = same;
        const signs = same.flatMap(f => symptoms.get(causeKey(f)) || []);
        const alike = [...same, ...signs].filter(f => f.rule === finding.rule);
        return {
          finding,
          otherLines: [...new Set(alike.flatMap(f => (f.line !== finding.line && f.line) || []))],
          otherKernels:
              [...new Set(same.flatMap(f => (f.kernel !== finding.kernel && f.kernel) || []))],
          symptoms: [...groupBy(signs.filter(f => f.rule !== finding.rule), f => f.rule).values()]
                        .map(own => own[0]),
          variants: [...new Set(same.flatMap(f => f.variant || []))],
          archs: [...new Set(same.flatMap(f => f.arch || []))],
        };
      })
      .sort(
          (a, b) =>
              WORST_FIRST.indexOf(a.finding.severity) - WORST_FIRST.indexOf(b.finding.severity),
      );
}

/** The text of each line that the report has, by `placeKey`. */
const sourceLines = new Map(
    report.excerpts.flatMap(
        ({file, line, lines}) =>
            lines.map((text, at) => [placeKey({file, line: (line || 0) + at}), text]),
        ),
);

/** @param {Place} place */
function placeKey(place) { return place.line ? `${place.file}:${place.line}` : place.file || ''; }

/**
 * A link that holds as long as the kernel keeps its name.
 * @param {Kernel} kernel
 */
function linkTo(kernel, line = '') {
  const query = new URLSearchParams({
    kernel: kernel.name,
    source: kernel.source,
    arch: kernel.arch,
  });
  if (line) query.set('line', line);
  return `#${query}`;
}

/** @param {Verdict} verdict */
function badge(verdict, text = VERDICTS[verdict][1]) {
  return el(
      'span',
      `badge ${verdict}`,
      el('b', {'aria-hidden': 'true'}, VERDICTS[verdict][0]),
      text,
  );
}
