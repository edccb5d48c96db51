// The kernel-by-variant matrix, with its search, filters and sorting.

/** Kept while the reader visits a kernel. */
const matrixState = {search: '', verdict: '', rule: '', arch: '', sort: 'worst', reversed: false};

/**
 * Lower for a worse figure under any variant. A kernel for which it is unknown comes last.
 * @param {Row} row @param {FigureRow} figure
 */
function figureRank(row, {key, worse}) {
  const values = Object.values(row.kernel.variants).flatMap(facts => {
    const value = figureOf(facts, key);
    return value === null ? [] : [value];
  });
  return worse === 'less' ? Math.min(...values) : -Math.max(...values);
}

/** @type {Record<string, [string, (row: Row) => number | string]>} */
const ORDERS = {
  worst: ['Worst first', row => row.rank],
  name: ['By name', row => row.kernel.name],
  source: ['By source', row => row.kernel.source],
};
for (const figure of FIGURES) {
  ORDERS[figure.key] = [`By ${figure.title.toLowerCase()}`, row => figureRank(row, figure)];
}

/** The rows that the filters let through, in the chosen order. */
function chosenRows() {
  const {search, verdict, rule, arch, sort, reversed} = matrixState;
  const words = search.toLowerCase().split(/\s+/);
  const hasVerdict = (/** @type {Row} */ row) =>
    verdict === 'differs' ? row.differs : row.verdicts.some(own => own === verdict);
  const keyed = rows
    .filter(
      row =>
        words.every(word => row.words.includes(word)) &&
        (!verdict || hasVerdict(row)) &&
        (!arch || row.kernel.arch === arch) &&
        (!rule || row.findings.some(finding => finding.rule === rule)),
    )
    .map(row => ({row, key: ORDERS[sort][1](row)}));
  keyed.sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (reversed ? -1 : 1));
  return keyed.map(entry => entry.row);
}

/**
 * The first figure, each hazard that is not known to be 0, and the one that orders the rows.
 * @param {Facts} facts
 */
function figuresText(facts) {
  const isShown = (/** @type {FigureRow} */ {key, kind}, /** @type {number} */ at) =>
    at === 0 || key === matrixState.sort || (kind === 'hazard' && figureOf(facts, key) !== 0);
  return FIGURES.filter(isShown)
    .map(({key, title, unit}) => {
      const value = figureOf(facts, key);
      return `${value === null ? '?' : value}${unit} ${title.toLowerCase()}`;
    })
    .join(' · ');
}

/** @param {Row} row @param {number} column */
function matrixCell(row, column) {
  const verdict = row.verdicts[column];
  const facts = factsOf(row.kernel, variantNames[column]);
  const own = row.findings.filter(
    f => f.variant === variantNames[column] && f.severity === verdict,
  );
  const rules = [...new Set(own.map(finding => finding.rule))].join(', ');
  const cost = costOf(row.kernel, variantNames[column]);
  const time = (cost && cost.relative_time) || 1;
  return el(
    'td',
    {class: `cell ${verdict}`, title: VERDICTS[verdict][1]},
    badge(verdict, rules || VERDICTS[verdict][1]),
    facts && el('small', '', time >= 1.05 && `${time.toFixed(2)}× est. time · `, figuresText(facts)),
  );
}

/** @param {Row} row */
function matrixRow(row) {
  const {name, source, arch} = row.kernel;
  const link = el('a', {href: linkTo(row.kernel), title: name, class: 'stop'}, shortName(name));
  const line = el(
    'tr',
    '',
    el('th', {scope: 'row'}, link, el('small', '', source)),
    el('td', 'arch', arch),
    variantNames.map((_, column) => matrixCell(row, column)),
  );
  line.onclick = event => event.target === link || link.click();
  return line;
}

/** @param {() => void} redraw */
function matrixHead(redraw) {
  const sorter = (/** @type {string} */ title, /** @type {string} */ sort) => {
    const button = el('button', {'data-sort': sort}, title);
    button.onclick = () => {
      matrixState.reversed = matrixState.sort === sort && !matrixState.reversed;
      matrixState.sort = sort;
      redraw();
    };
    return el('th', {scope: 'col'}, button);
  };
  return el(
    'thead',
    '',
    el(
      'tr',
      '',
      sorter('Kernel', 'name'),
      el('th', 'arch', 'Arch'),
      variantNames.map(variant => el('th', {scope: 'col'}, variantLabel(variant))),
    ),
  );
}

/** @param {string} label @param {string} value @param {(value: string) => void} onInput */
function searchBox(label, value, onInput) {
  const input = el('input', {
    type: 'search',
    placeholder: `${label}  ( / )`,
    'aria-label': label,
    value,
  });
  input.oninput = () => onInput(input.value);
  return input;
}

/** @param {string} everything @param {string[]} values */
function choicesAmong(everything, values) {
  return [['', everything], ...[...new Set(values)].sort().map(value => [value, value])];
}

function matrixView() {
  const body = el('tbody');
  const foot = el('div');
  const count = el('span', {class: 'count', role: 'status'});
  const set = (/** @type {keyof matrixState} */ key) => (/** @type {string} */ value) => {
    Object.assign(matrixState, {[key]: value}, key === 'sort' && {reversed: false});
    redraw();
  };
  const order = menu(
    'Order',
    Object.entries(ORDERS).map(([key, [text]]) => [key, text]),
    '',
    set('sort'),
  );
  function redraw() {
    const chosen = chosenRows();
    body.replaceChildren();
    foot.replaceChildren(
      chosen.length ? inBatches(body, chosen, matrixRow) : el('p', 'empty', 'No kernel matches.'),
    );
    count.textContent = `${chosen.length.toLocaleString('en')} of ${countOf(rows.length, 'kernel')}`;
    order.value = matrixState.sort;
  }
  redraw();
  const verdicts = [
    ['', 'Any verdict'],
    ['differs', 'variants differ'],
    ...WORST_FIRST.map(verdict => [verdict, VERDICTS[verdict][1]]),
  ];
  return [
    el(
      'div',
      'tools',
      searchBox('Search kernels, files and rules', matrixState.search, set('search')),
      menu('Verdict', verdicts, matrixState.verdict, set('verdict')),
      menu(
        'Rule',
        choicesAmong(
          'Any rule',
          report.findings.map(f => f.rule),
        ),
        matrixState.rule,
        set('rule'),
      ),
      menu(
        'Architecture',
        choicesAmong(
          'Any architecture',
          report.kernels.map(k => k.arch),
        ),
        matrixState.arch,
        set('arch'),
      ),
      order,
      count,
    ),
    el('div', 'sheet', el('table', 'matrix', matrixHead(redraw), body)),
    foot,
  ];
}
