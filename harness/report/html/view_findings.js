// Findings, each with its source.

const findingsState = {search: '', severity: '', rule: ''};

/** @param {Place} place @param {string} text @param {string} kind @param {string} label */
function snippetLine(place, text, kind, label) {
  return el(
    'div',
    `line ${kind}`,
    el('span', 'number', place.line),
    el('span', 'text', sourceTokens(text)),
    label !== '' && el('span', 'label', prose(label)),
  );
}

/**
 * The lines around a finding, and those related to it, such as a race's other access.
 * @param {Finding} finding
 */
function snippet(finding) {
  const labels = groupBy(finding.related, placeKey);
  const around = finding.line
    ? [-1, 0, 1].map(step => ({file: finding.file, line: (finding.line || 0) + step}))
    : [];
  const places = [...groupBy([...around, ...finding.related.slice(0, 8)], placeKey).values()].map(
    same => same[0],
  );
  const blocks = [...groupBy(places, place => place.file || '')]
    .map(([file, own]) => {
      const lines = own
        .sort((a, b) => (a.line || 0) - (b.line || 0))
        .flatMap(place => {
          const key = placeKey(place);
          const isBlamed = key === placeKey(finding);
          const text = sourceLines.get(key) || (isBlamed ? finding.source_line : '');
          const label = (labels.get(key) || []).map(related => related.label).join('; ');
          if (!text && !label) return [];
          return snippetLine(place, text, isBlamed ? `blamed ${finding.severity}` : '', label);
        });
      return lines.length ? [file !== finding.file && el('div', 'gap', file), ...lines] : [];
    })
    .flat();
  return blocks.length > 0 && el('div', 'code snippet', blocks);
}

/** @param {Group} group */
function findingFields({finding, otherLines, otherKernels, symptoms}) {
  const fields = [
    [
      finding.inferred ? 'Names (inferred)' : 'Names',
      finding.variables.map(name => `\`${name}\``).join(' '),
    ],
    ['Also on lines', otherLines.join(', ')],
    ['Also in', otherKernels.map(name => `\`${shortName(name)}\``).join(' ')],
    ...symptoms.map(symptom => ['Symptom', `${symptom.rule}: ${symptom.message}`]),
    ['Avoided by', finding.avoided_by.join(', ')],
    ['Measured', finding.measured],
    ['Fix', finding.hint],
    ...finding.remedies.map(remedy => ['Tried', remedy]),
    ['Library', finding.library],
    ['Accepted', finding.accepted],
  ];
  return el(
    'dl',
    '',
    fields.flatMap(([label, text]) => {
      if (!text) return [];
      return [el('dt', '', label), el('dd', label === 'Fix' ? 'fix' : '', prose(text))];
    }),
  );
}

/**
 * Drawn when it is first opened.
 * @param {string} rule
 */
function ruleHelp(rule) {
  const help = notes.get(`rule ${rule}`);
  if (!help) return null;
  const details = el('details', 'help', el('summary', '', `About ${rule}`));
  const paragraphs = help.replace(/\[([^\]]+)\]\(\S+\)/g, '$1').split(/\n\n|\n(?=- )/);
  details.addEventListener(
    'toggle',
    () => details.append(...paragraphs.map(text => el('p', '', prose(text)))),
    {once: true},
  );
  return details;
}

/** @param {Group} group */
function findingCard(group, namesKernel = true) {
  const {finding, variants, archs} = group;
  const row = rowsByKey.get(keyOf(finding.kernel, finding.source, finding.arch));
  const place = placeKey(finding) || finding.source || '';
  const fix = report.command !== 'fix' && fixFor(finding);
  const subject = namesKernel && finding.kernel ? `${shortName(finding.kernel)}  ·  ` : '';
  const where = row
    ? el('a', {href: linkTo(row.kernel, place), class: 'stop'}, subject + place)
    : el('span', {class: 'stop', tabindex: '-1'}, subject + place);
  return el(
    'article',
    `card finding ${finding.severity}`,
    el(
      'header',
      '',
      badge(finding.severity),
      el('code', 'rule', finding.rule),
      where,
      el('span', 'variants', variants.map(variantLabel), archs.join(', ')),
    ),
    el('p', 'message', prose(messageOf(finding))),
    snippet(finding),
    finding.details.length > 0 && el('pre', '', finding.details.join('\n')),
    findingFields(group),
    fix ? fixBlock(fix) : null,
    ruleHelp(finding.rule),
  );
}

/**
 * One line that opens into the whole finding.
 * @param {Group} group
 */
function foldedFinding(group) {
  const {finding, variants, otherLines} = group;
  const more = otherLines.length ? ` and ${otherLines.length} more` : '';
  const summary = el(
    'summary',
    'stop',
    badge(finding.severity, finding.rule),
    el(
      'span',
      '',
      prose(messageOf(finding)),
      el('small', '', finding.line ? ` line ${finding.line}${more}` : ''),
      finding.severity === 'error' && el('span', 'fix', prose(finding.hint)),
    ),
    el('span', 'variants', variants.map(variantLabel)),
  );
  return el('details', `folded ${finding.severity}`, summary, findingCard(group, false));
}

function findingsView() {
  const groups = groupFindings(report.findings);
  const list = el('div', 'stack');
  const foot = el('div');
  const count = el('span', {class: 'count', role: 'status'});
  function redraw() {
    const {search, severity, rule} = findingsState;
    const words = search.toLowerCase().split(/\s+/);
    const chosen = groups.filter(({finding: f, variants, otherKernels, symptoms}) => {
      const rules = [f, ...symptoms].map(each => each.rule);
      const text = [rules, f.kernel, otherKernels, f.file, f.message, f.variables, variants]
        .join(' ')
        .toLowerCase();
      return (
        (!severity || f.severity === severity) &&
        (!rule || rules.includes(rule)) &&
        words.every(word => text.includes(word))
      );
    });
    list.replaceChildren();
    foot.replaceChildren(
      chosen.length
        ? inBatches(list, chosen, group => findingCard(group))
        : el('p', 'empty', 'No finding matches.'),
    );
    count.textContent = `${chosen.length.toLocaleString('en')} of ${countOf(groups.length, 'distinct finding')}`;
  }
  const set = (/** @type {keyof findingsState} */ key) => (/** @type {string} */ value) => {
    findingsState[key] = value;
    redraw();
  };
  redraw();
  return [
    el(
      'div',
      'tools',
      searchBox('Search findings', findingsState.search, set('search')),
      menu(
        'Severity',
        choicesAmong(
          'Any severity',
          report.findings.map(f => f.severity),
        ),
        findingsState.severity,
        set('severity'),
      ),
      menu(
        'Rule',
        choicesAmong(
          'Any rule',
          report.findings.map(f => f.rule),
        ),
        findingsState.rule,
        set('rule'),
      ),
      count,
    ),
    list,
    foot,
    report.fixes.length > 0 && el('div', 'stack', otherFixCards()),
  ];
}
