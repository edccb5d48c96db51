// Cases with their mismatches and races, timings, and diffs.

/**
 * A verdict that is not here is shown as not checked.
 * @type {Map<string, Verdict>}
 */
const CASE_VERDICTS = new Map([
  ['equal', 'clean'],
  ['within-tolerance', 'clean'],
  ['finished', 'clean'],
  ['mismatch', 'error'],
  ['failed', 'error'],
  ['faulted', 'error'],
]);

/** @template Item @param {Item[]} items @param {(item: Item) => HTMLElement} draw */
function stackOf(items, draw) {
  const list = el('div', 'stack');
  return [list, inBatches(list, items, draw)];
}

function casesView() {
  const byKernel = groupBy(report.findings, finding => finding.kernel || '');
  const ranked = report.cases
    .map(result => {
      const findings = byKernel.get(result.name) || [];
      const own = CASE_VERDICTS.get(result.verdict) || 'unchecked';
      const text = own === 'unchecked' ? `not checked: ${result.verdict}` : result.verdict;
      /** @type {Verdict} */
      const verdict = findings.some(finding => finding.severity === 'error') ? 'error' : own;
      return {result, verdict, text};
    })
    .sort((a, b) => WORST_FIRST.indexOf(a.verdict) - WORST_FIRST.indexOf(b.verdict));
  const ofRuns = report.findings.filter(f => !rowsByKey.has(keyOf(f.kernel, f.source, f.arch)));
  return [
    ...stackOf(groupFindings(ofRuns), group => findingCard(group)),
    card(
      'Cases',
      table(
        ['Case', 'Verdict', 'Ran on', 'Outputs', 'Elements', 'Approximated'],
        ranked.map(({result, verdict, text}) => [
          el('code', '', result.name),
          badge(verdict, text),
          result.backend,
          result.outputs,
          result.elements.toLocaleString('en'),
          result.approximations.join(', '),
        ]),
      ),
    ),
  ];
}

function timingsView() {
  return stackOf(report.timings, timingChart);
}

/** @param {Diff} diff */
function diffLines(diff) {
  if (diff.rows.length) {
    return table(
      ['Line', 'Source', diff.left, diff.right],
      diff.rows.map(row => {
        const side = (/** @type {string} */ text) =>
          el(row.left === row.right ? 'small' : 'strong', '', text);
        return [
          el('span', {title: placeKey(row)}, row.line),
          el('code', '', sourceTokens(row.text.trim())),
          side(row.left),
          side(row.right),
        ];
      }),
    );
  }
  return el(
    'div',
    'code snippet',
    diff.hunks.flatMap(hunk => [
      el('div', 'gap', `@@ -${hunk.left_start} +${hunk.right_start} @@`),
      ...hunk.lines.map(({mark, left, right}) =>
        el(
          'div',
          `line ${{'+': 'added', '-': 'removed'}[mark] || ''}`,
          el('span', 'number', mark),
          el('span', 'text', instructionTokens(mark === '+' ? right : left)),
        ),
      ),
    ]),
  );
}

/**
 * The lines are drawn when it is opened.
 * @param {Diff} diff
 */
function diffCard(diff) {
  const causes = diff.causes.length ? `: ${diff.causes.join(', ')}` : '';
  const head = [
    el('code', '', shortName(diff.kernel)),
    ` ${diff.arch}, ${diff.level} from ${diff.left} to ${diff.right}: `,
    el('strong', '', diff.verdict),
    diff.added + diff.removed ? ` (+${diff.added} −${diff.removed})${causes}` : causes,
  ];
  if (!diff.hunks.length && !diff.rows.length) return el('div', 'card', head);
  const details = el('details', 'card', el('summary', 'stop', head));
  details.addEventListener('toggle', () => details.append(diffLines(diff)), {once: true});
  details.open = report.diffs.length <= 3;
  return details;
}

function diffsView() {
  const isChanged = (/** @type {Diff} */ diff) => Number(diff.verdict === 'changed');
  return stackOf(
    [...report.diffs].sort((a, b) => isChanged(b) - isChanged(a)),
    diffCard,
  );
}
