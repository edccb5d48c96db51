// Invented and stated launches, kernel by kernel, with what they reached.

/**
 * A verdict that is not here is shown as not checked. Findings say whether a trouble is an error.
 * @type {Map<string, Verdict>}
 */
const LAUNCH_VERDICTS = new Map([
  ['equal', 'clean'],
  ['within-tolerance', 'clean'],
  ['contraction', 'clean'],
  ['atomic-order', 'clean'],
  ['approximation', 'clean'],
  ['counted', 'clean'],
  ['mismatch', 'warning'],
  ['failed', 'warning'],
]);

/**
 * As a comment would state it.
 * @param {Launch} launch
 */
function launchText(launch) {
  const shape = (/** @type {number[]} */ sizes) => sizes.join(',').replace(/(,1)+$/, '');
  const shared = launch.shared_bytes ? [`shared=${launch.shared_bytes}`] : [];
  const sizes = [`grid=${shape(launch.grid)}`, `block=${shape(launch.block)}`, ...shared];
  return [...sizes, ...launch.arguments].join(' ');
}

/** @param {Launch} launch */
function unreachedText(launch) {
  return launch.unreached
    .map(range => placeKey(range) + (range.last_line === range.line ? '' : `-${range.last_line}`))
    .join(', ');
}

/**
 * Both are those of one kernel.
 * @param {Launch[]} launches @param {Finding[]} findings
 */
function launchesCard(launches, findings) {
  const [first] = launches;
  const hasError = findings.some(finding => finding.severity === 'error');
  const verdictOf = (/** @type {Launch} */ launch) => {
    const verdict = LAUNCH_VERDICTS.get(launch.verdict) || 'unchecked';
    return badge(verdict === 'warning' && hasError ? 'error' : verdict, launch.verdict);
  };
  const share = `${Math.floor(100 * first.coverage)}% of its code was reached`;
  return el(
    'section',
    'card',
    el('h3', '', el('code', '', shortName(first.kernel)), ' ', el('small', '', first.source)),
    el('p', '', share, first.unreached.length > 0 && `; never reached: ${unreachedText(first)}`),
    table(
      ['Launch', 'Origin', 'Verdict'],
      launches.map(each => [el('code', '', launchText(each)), each.origin, verdictOf(each)]),
    ),
  );
}

function launchesView() {
  const keyOfKernel = (/** @type {Launch | Finding} */ item) => keyOf(item.kernel, item.source, '');
  const kernels = groupBy(report.launches, keyOfKernel);
  const findings = report.findings.filter(finding => kernels.has(keyOfKernel(finding)));
  const byKernel = groupBy(findings, keyOfKernel);
  return [
    ...stackOf(groupFindings(findings), group => findingCard(group)),
    ...stackOf([...kernels], ([key, launches]) => launchesCard(launches, byKernel.get(key) || [])),
  ];
}
