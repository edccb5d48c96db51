// Patches that have passed their trial, and what was tried in vain.

/** @param {Finding} finding */
function fixFor(finding) {
  const isOfRule = (/** @type {string} */ rule) =>
    rule === finding.rule || finding.rule === 'slowdown';
  return report.fixes.find(fix =>
    fix.cures.some(
      cured =>
        isOfRule(cured.rule) &&
        cured.kernel === finding.kernel &&
        placeKey(cured) === placeKey(finding),
    ),
  );
}

/** @param {Fix['patches'][0]} patch */
function patchLines({file, hunks}) {
  const kinds = new Map([
    ['+', 'added'],
    ['-', 'removed'],
  ]);
  return hunks.flatMap(hunk => [
    el('div', 'gap', `${file}:${hunk.old_start}`),
    ...hunk.lines.map(line =>
      el(
        'div',
        `line ${kinds.get(line[0]) || ''}`,
        el('span', 'number', line[0]),
        el('span', 'text', sourceTokens(line.slice(1).trimEnd())),
      ),
    ),
  ]);
}

/** @param {Fix} fix */
function fixBlock(fix) {
  const fields = [
    ['Patch', fix.title || 'none'],
    ['Trial', fix.evidence],
    ...fix.in_vain.map(attempt => ['In vain', attempt]),
    ...fix.flags.map(flag => ['Flag', flag]),
  ];
  return el(
    'div',
    'patch',
    el(
      'dl',
      '',
      fields.flatMap(([label, text]) =>
        text ? [el('dt', '', label), el('dd', '', prose(text))] : [],
      ),
    ),
    fix.patches.length > 0 && el('div', 'code snippet', fix.patches.flatMap(patchLines)),
  );
}

/** Those that no finding's card shows: of `fix`, and where nothing worked. */
function otherFixCards() {
  return report.fixes
    .filter(fix => report.command === 'fix' || !fix.patches.length)
    .map(fix =>
      el(
        'article',
        'card finding',
        el('header', '', el('code', 'rule', fix.rule), el('span', '', placeKey(fix))),
        fixBlock(fix),
      ),
    );
}
