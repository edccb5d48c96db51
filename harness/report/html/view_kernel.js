// The page of one kernel.

/** @param {Access[] | null} accesses */
function accessesText(accesses) {
  if (!accesses) return 'unknown';
  return el(
    'span',
    'accesses',
    [...groupBy(accesses, access => access.space)].map(([space, own]) =>
      el(
        'div',
        '',
        `${space} ${own.map(a => `${a.count}\u00a0${a.kind === 'load' ? 'ld' : 'st'}.${a.bits}`).join(', ')}`,
      ),
    ),
  );
}

/** @param {Figure} value @param {string} unit */
function figureText(value, unit) {
  if (value === null) return 'unknown';
  if (value === 0) return '0';
  return `${value}${unit}`;
}

/**
 * A row for each operation that any variant has, but for those that nearly every kernel has.
 * @param {(Facts | null)[]} columns
 */
function operationRows(columns) {
  const usual = ['has_effects', 'reads_memory', 'writes_memory'];
  const counts = columns.map(facts => facts && facts.operations);
  const names = new Set(counts.flatMap(own => Object.keys(own || {})));
  return [...names].flatMap(name => {
    const figures = counts.map(own => own && (own[name] || 0));
    if (usual.includes(name) && !figures.includes(0)) {
      return [];
    }
    return [[name, ...figures.map((figure, at) => columns[at] && figureText(figure, ''))]];
  });
}

/** @param {Row} row */
function factsCard(row) {
  const columns = variantNames.map(variant => factsOf(row.kernel, variant));
  const inSass = columns.every(facts => !facts || (facts.sass_accesses && !facts.ptx_accesses));
  const figures = FIGURES.map(({key, title, unit}) => {
    const figure = (/** @type {Facts} */ facts) => figureOf(facts, key);
    const differs = new Set(columns.flatMap(facts => (facts ? [figure(facts)] : []))).size > 1;
    const tag = differs ? 'strong' : 'span';
    return [
      title,
      ...columns.map(facts => facts && el(tag, '', figureText(figure(facts), unit))),
    ];
  });
  return card(
    'Facts',
    table(
      ['', ...variantNames.map(variantLabel)],
      [
        ['Verdict', ...row.verdicts.map(verdict => badge(verdict))],
        ...figures,
        ...operationRows(columns),
        [
          inSass ? 'In SASS' : 'In PTX',
          ...columns.map(
            facts => facts && accessesText(inSass ? facts.sass_accesses : facts.ptx_accesses),
          ),
        ],
      ],
    ),
  );
}

/** @param {Row} row */
function costCard({kernel}) {
  const columns = variantNames.map(variant => costOf(kernel, variant));
  if (!columns.some(Boolean)) return null;
  /** @type {[string, (cost: Cost) => string | number | null | undefined][]} */
  const figures = [
    ['Estimated time', cost => cost.relative_time && cost.relative_time.toFixed(2)],
    ['Bound by', cost => cost.bound || `not run: ${cost.not_run}`],
    ['Warp instructions', cost => cost.warp_instructions],
    ['Global sectors', cost => cost.global_sectors],
    ['Local sectors', cost => cost.local_sectors],
    ['Shared wavefronts', cost => cost.shared_wavefronts],
  ];
  /** @param {unknown} value */
  const knownText = value => value === null || value === undefined ? 'unknown' : String(value);
  const dearest = columns.flatMap(cost => cost ? cost.lines : [])
                      .sort((a, b) => b.relative_time - a.relative_time);
  const timeOf = (/** @type {Cost | undefined} */ cost, /** @type {string} */ place) =>
      (cost ? cost.lines : [])
        .filter(line => placeKey(line) === place)
        .map(line => line.relative_time.toFixed(2))
        .join();
  const lines = [...groupBy(dearest, placeKey).keys()].slice(0, 6).map(place => [
    place ? el('a', {href: linkTo(kernel, place), title: place}, place.replace(/.*\//, '')) : 'No line',
    ...columns.map(cost => timeOf(cost, place)),
  ]);
  const totals = figures.map(
      ([title, figure]) => [title, ...columns.map(cost => cost ? knownText(figure(cost)) : '')]);
  return card('Cost', table(['', ...variantNames.map(variantLabel)], [...totals, ...lines]));
}

/** @param {Row} row */
function neighbourLinks(row) {
  const chosen = chosenRows();
  const at = chosen.indexOf(row);
  const link = (
    /** @type {Row | undefined} */ to,
    /** @type {string} */ key,
    /** @type {string} */ text,
  ) =>
    at >= 0 && to
      ? el('a', {href: linkTo(to.kernel), 'data-key': key, class: 'button'}, text)
      : null;
  return el(
    'span',
    'variants',
    link(chosen[at - 1], '[', '← Previous'),
    link(chosen[at + 1], ']', 'Next →'),
  );
}

/** @param {boolean} wasLeftOut */
function noCodeCard(wasLeftOut) {
  let why = 'This report holds no code. `--out html` keeps it, and `--listings` does so in JSON.';
  if (document.readyState === 'loading') {
    why = 'Loading…';
  } else if (wasLeftOut) {
    why = 'This page had no room for all of the code. Run again with `--kernel` to see this one.';
  }
  return card('Code', el('p', 'empty', prose(why)));
}

/** @param {Row} row @returns {Child[]} */
function kernelView(row) {
  const {name, source, arch} = row.kernel;
  const findings = groupFindings(row.findings).map(foldedFinding);
  const held = listingsOf(row);
  const listings = held.flatMap(listing => listing || []);
  return [
    el(
      'div',
      'title',
      el('h2', {title: name, tabindex: '-1'}, shortName(name)),
      el('small', '', `${source} · ${arch}`),
      neighbourLinks(row),
    ),
    shortName(name) !== name &&
      el('details', '', el('summary', '', 'Full name'), el('pre', '', name)),
    findings.length > 0 && el('div', 'sheet', findings),
    el('div', 'cards', factsCard(row), costCard(row), frameChart(row), mixChart(listings)),
    listings.length ? codeView(row, listings) : noCodeCard(held.length > 0),

    ...report.timings.filter(timing => timing.kernels.includes(name)).map(timingChart),
    ...report.diffs
      .filter(diff => diff.kernel === name && diff.source === source && diff.arch === arch)
      .map(diffCard),
  ];
}
