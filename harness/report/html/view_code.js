// Source, PTX and SASS of two variants side by side. Picking a line lights up all that share it.

/** Kept from one kernel to the next. */
const codeState = {sides: ['', ''], levels: 'ptx sass'};

/**
 * Null stands for a listing that the page had no room for.
 * @param {Row} row
 * @returns {(Listing | null)[]}
 */
function listingsOf(row) {
  return all(`script[data-kernel="${row.index}"]`).map(data => JSON.parse(data.textContent || ''));
}

/** @param {string} title @param {Child} label @param {Child[]} lines */
function pane(title, label, lines) {
  return el(
    'section',
    'pane',
    el('h4', '', title, label),
    el('div', {class: 'code', tabindex: '0', role: 'group', 'aria-label': title}, lines),
  );
}

/** @param {Listing} listing @param {Level} level */
function codePane(listing, level) {
  const code = listing[level];
  const title = level.toUpperCase();
  if (!code)
    return pane(title, variantLabel(listing.variant), [
      el('p', 'empty', `There is no ${title} to show.`),
    ]);
  return pane(
    title,
    variantLabel(listing.variant),
    code.lines.map((text, at) => {
      const place = code.locations[code.places[at]];
      return el(
        'div',
        {class: 'line', 'data-place': place && place.line ? placeKey(place) : ''},
        el('span', 'number', place ? place.line : null),
        el('span', 'text', instructionTokens(text)),
      );
    }),
  );
}

/**
 * How many instructions each source line became.
 * @param {Listing} listing
 */
function instructionsByLine(listing) {
  const hasLines = listing.sass && listing.sass.locations.length > 0 && codeState.levels !== 'ptx';
  const code = hasLines ? listing.sass : listing.ptx;
  return groupBy(code ? code.places.flatMap(at => code.locations[at] || []) : [], placeKey);
}

/**
 * The lines that made code or have a finding, with their neighbours.
 * @param {Place[]} places
 * @returns {Place[]}
 */
function linesToShow(places) {
  return [
    ...groupBy(
      places.filter(place => place.line),
      place => place.file || '',
    ),
  ].flatMap(([file, own]) => {
    const wanted = new Set(own.map(place => place.line || 0));
    const near = new Set(
      [...wanted].flatMap(line => [-3, -2, -1, 0, 1, 2].map(step => line + step)),
    );
    return [...near]
      .sort((a, b) => a - b)
      .map(line => ({file, line}))
      .filter(place => wanted.has(place.line) || sourceLines.has(placeKey(place)));
  });
}

/** @param {Row} row @param {Listing[]} sides */
function sourcePane(row, sides) {
  const named = sides.flatMap(side =>
    [side.ptx, side.sass].flatMap(code => (code ? code.locations : [])),
  );
  const pickable = new Set([...named, ...row.findings].map(placeKey));
  const counts = sides.map(instructionsByLine);
  const blamed = groupBy(row.findings, placeKey);
  const lines = linesToShow([...named, ...row.findings]).flatMap((place, at, shown) => {
    const key = placeKey(place);
    const [finding] = blamed.get(key) || [];
    const follows = at > 0 && shown[at - 1].file === place.file;
    const line = el(
      'div',
      {
        class: `line ${finding ? `blamed ${finding.severity}` : ''}`,
        'data-place': pickable.has(key) ? key : '',
      },
      counts.map((byLine, side) =>
        el(
          'span',
          `tally ${variantColour(sides[side].variant)}`,
          (byLine.get(key) || []).length || null,
        ),
      ),
      el('span', 'number', place.line),
      el('span', 'text', sourceTokens(sourceLines.get(key) || '')),
    );
    return follows && shown[at - 1].line === (place.line || 0) - 1
      ? [line]
      : [el('div', 'gap', follows ? '⋯' : place.file), line];
  });
  const source = pane(
    'Source',
    el('small', '', 'pick a line; the figures count its instructions'),
    lines.length ? lines : [el('p', 'empty', 'This code has no line information.')],
  );
  source.classList.add('source');
  return source;
}

/**
 * The first of `lines` from the nearest source line below `place`, for code that has none of it.
 * @param {HTMLElement[]} lines
 * @param {string} place
 */
function nextBest(lines, place) {
  const file = place.replace(/\d+$/, '');
  const distance = (/** @type {HTMLElement} */ line) =>
    Number((line.dataset.place || '').replace(file, '')) - Number(place.slice(file.length));
  const below = lines.filter(line => distance(line) > 0);
  return below.sort((a, b) => distance(a) - distance(b)).slice(0, 1);
}

/**
 * Scrolls only the panes in which nothing of the line is in view.
 * @param {HTMLElement} grid
 * @param {string} place
 */
function pickLine(grid, place) {
  grid.dataset.picked = place;
  for (const code of all('.code', grid)) {
    const lines = all('[data-place]', code);
    const lit = lines.filter(line => line.classList.toggle('lit', line.dataset.place === place));
    const wanted = lit.length ? lit : nextBest(lines, place);
    const isInView = (/** @type {HTMLElement} */ line) =>
      line.offsetTop >= code.scrollTop &&
      line.offsetTop + 2 * line.offsetHeight <= code.scrollTop + code.clientHeight;
    if (wanted.length && !wanted.some(isInView)) {
      code.scrollTop = wanted[0].offsetTop - 2 * wanted[0].offsetHeight;
    }
  }
}

/**
 * Of a finding's lines, the first that the most panes have: a declaration often makes no code.
 * @param {HTMLElement} grid
 * @param {Finding} finding
 */
function tellingLine(grid, finding) {
  const held = all('.code', grid).map(
    code => new Set(all('[data-place]', code).map(line => line.dataset.place)),
  );
  const panesWith = (/** @type {string} */ place) =>
    held.filter(places => places.has(place)).length;
  return [finding, ...finding.related].map(placeKey).sort((a, b) => panesWith(b) - panesWith(a))[0];
}

/** @param {Row} row */
function codeGrid(row) {
  const grid = el('div', 'panes');
  const pick = (/** @type {HTMLElement | null | undefined} */ line) => {
    if (!line) return;
    pickLine(grid, line.dataset.place || '');
    history.replaceState(null, '', linkTo(row.kernel, line.dataset.place));
  };
  grid.onclick = event =>
    pick(
      /** @type {HTMLElement} */ (/** @type {Element} */ (event.target).closest('[data-place]')),
    );
  grid.onkeydown = event => {
    const step = {ArrowDown: 1, j: 1, ArrowUp: -1, k: -1}[event.key];
    if (!step || !(/** @type {Element} */ (event.target).closest('.source'))) return;
    const lines = all('.source [data-place]', grid);
    pick(lines[lines.findIndex(line => line.classList.contains('lit')) + step]);
    event.preventDefault();
  };
  return grid;
}

/** @param {Row} row @param {Listing[]} listings */
function codeView(row, listings) {
  const grid = codeGrid(row);
  const names = listings.map(listing => listing.variant);
  const chosen = codeState.sides.slice(0, Math.min(2, names.length));
  chosen.forEach((name, side) => {
    if (!names.includes(name))
      chosen[side] = names.find(other => !chosen.includes(other)) || names[0];
  });
  function redraw() {
    const sides = chosen.map(name => listings[names.indexOf(name)]);
    const levels = /** @type {Level[]} */ (codeState.levels.split(' '));
    grid.style.setProperty('--sides', `${sides.length}`);
    grid.style.setProperty('--levels', `${levels.length}`);
    grid.replaceChildren(
      sourcePane(row, sides),
      ...levels.flatMap(level => sides.map(side => codePane(side, level))),
    );
    if (grid.dataset.picked) pickLine(grid, grid.dataset.picked);
  }
  redraw();
  const sideMenus = chosen.map((name, side) =>
    menu(
      side ? 'Right variant' : 'Left variant',
      names.map(n => [n, n]),
      name,
      value => {
        codeState.sides[side] = chosen[side] = value;
        redraw();
      },
    ),
  );
  const levelMenu = menu(
    'Level',
    [
      ['ptx sass', 'PTX and SASS'],
      ['ptx', 'PTX'],
      ['sass', 'SASS'],
    ],
    codeState.levels,
    value => {
      codeState.levels = value;
      redraw();
    },
  );
  return el(
    'section',
    'card',
    el(
      'div',
      'tools',
      el('h3', '', 'Code'),
      sideMenus[0],
      sideMenus.length > 1 && 'against',
      sideMenus.slice(1),
      levelMenu,
    ),
    grid,
  );
}
