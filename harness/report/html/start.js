// The frame of the page: its header, what was not checked, the tabs, the address and the keys.
// The build joins the scripts in the order of their names, and html.cpp calls `start` after them.

/** @type {[string, number, () => Child[]][]} */
const TABS = [
  ['Kernels', report.kernels.length, matrixView],
  ['Cases', report.cases.length, casesView],
  ['Launches', report.launches.length, launchesView],
  ['Timings', report.timings.length, timingsView],
  ['Diffs', report.diffs.length, diffsView],
  ['Findings', report.findings.length || report.fixes.length, findingsView],
];
const tabs = TABS.filter(([, count]) => count > 0);

function uncheckedItems() {
  const failures = report.failures.map(
      ({source, variant, message, hint}) => el(
          'li',
          '',
          el('strong', '', [source, variant].filter(Boolean).join(' under ')),
          el('pre', '', message),
          hint !== '' && el('small', '', prose(hint)),
          ),
  );
  const limits = [...notes].filter(([key]) => key.startsWith('limit '));
  return [...failures, ...limits.map(([, text]) => el('li', '', prose(text)))];
}

function themeButton() {
  const root = document.documentElement;
  root.dataset.theme = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const button = el(
      'button',
      {'data-key': 't', title: 'Light or dark (t)', 'aria-label': 'Light or dark'},
      '◐',
  );
  button.onclick = () => {
    root.dataset.theme = root.dataset.theme === 'dark' ? 'light' : 'dark';
  };
  return button;
}

/** @param {number} unchecked */
function pageHeader(unchecked) {
  const outcome = document.body.dataset.outcome || '';
  const tally = (/** @type {Severity} */ severity) => {
    const count = report.findings.filter(finding => finding.severity === severity).length;
    return count > 0 && badge(severity, countOf(count, severity));
  };
  const variants = report.variants.map(
      ({name, compiler, version, flags}) => el(
          'span',
          {title: flags.join(' ')},
          variantLabel(name),
          el('small', '', ` ${[compiler !== name && compiler, version].filter(Boolean).join(' ')}`),
          ),
  );
  return el(
      'header',
      'top',
      el('h1', '', el('a', {href: '#'}, 'twinptx'), ' ', el('small', '', report.command)),
      el(
          'strong',
          `outcome ${outcome === 'PASSED' && unchecked ? 'PARTLY' : outcome}`,
          outcome === 'PASSED' && unchecked ? 'PASSED, WITH GAPS' : outcome,
          ),
      tally('error'),
      tally('warning'),
      tally('note'),
      unchecked > 0 && badge('unchecked', `${unchecked} not checked`),
      el('span', 'variants', variants, themeButton()),
  );
}

/** The link to the kernel that was shown last, where the reader goes on in a list. */
let lastVisited = '';

/** @param {Row} row @param {string | null} line */
function enterKernel(row, line) {
  lastVisited = linkTo(row.kernel);
  const [grid] = all('.panes');
  if (!grid) return;
  if (line) {
    pickLine(grid, line);
    grid.scrollIntoView({block: 'nearest'});
  } else if (row.findings.length) {
    pickLine(grid, tellingLine(grid, row.findings[0]));
  }
  all('.source .code')[0].focus({preventScroll: true});
}

/** @param {URLSearchParams} query */
function addressedRow(query) {
  const allows = (/** @type {string} */ key,
                  /** @type {string} */ value) => [null, value].includes(query.get(key));
  return rows.find(
      ({kernel: {name, source, arch}}) =>
          [name, shortName(name)].includes(query.get('kernel') || '') &&
          allows('source', source) && allows('arch', arch),
  );
}

/** Draws what the address names: `#kernel=…&source=…&arch=…&line=…`, or `#tab=…`. */
function showAddress() {
  const query = new URLSearchParams(location.hash.slice(1));
  const row = addressedRow(query);
  const named = tabs.find(([name]) => name.toLowerCase() === query.get('tab'));
  const [title, , view] = named || tabs[0] || ['', 0, () => []];
  const lost = query.has('kernel') && `This report has no kernel ${query.get('kernel')}.`;
  const content = row ? kernelView(row) : [lost && el('p', 'empty', lost), ...view()];
  all('main')[0].replaceWith(el('main', 'stack', content));
  for (const tab of all('nav a')) tab.setAttribute('aria-current', `${tab.dataset.tab === title}`);
  scrollTo(0, 0);
  const back = all('.matrix a').find(link => link.getAttribute('href') === lastVisited);
  if (back) back.focus();
  if (row) enterKernel(row, query.get('line'));
}

/** @param {number} step */
function moveFocus(step) {
  const stops = all('main .stop');
  const next = stops[stops.findIndex(stop => stop === document.activeElement) + step];
  if (next) next.focus();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  const isTyping = target.matches('input, select');
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  if (isTyping && !(target.matches('input') && ['ArrowDown', 'Enter'].includes(event.key))) return;
  const arrows = isTyping || target.matches('.stop');
  const [search] = all('input[type=search]');
  const button = all('[data-key]').find(each => each.dataset.key === event.key);
  if (event.key === 'j' || isTyping || (arrows && event.key === 'ArrowDown'))
    moveFocus(1);
  else if (event.key === 'k' || (arrows && event.key === 'ArrowUp'))
    moveFocus(-1);
  else if (event.key === '/' && search)
    search.focus();
  else if (event.key === 'Escape')
    location.hash = '';
  else if (button)
    button.click();
  else
    return;
  event.preventDefault();
}

function keyHelp() {
  const keys = [
    ['/', 'search'],
    ['j k', 'down and up'],
    ['Enter', 'open'],
    ['[ ]', 'previous and next kernel'],
    ['Esc', 'back'],
    ['1…6', 'tabs'],
    ['t', 'light or dark'],
  ];
  return el(
      'p',
      '',
      keys.map(([key, meaning]) => el('span', '', el('kbd', '', key), meaning)),
  );
}

function tabBar() {
  const links = tabs.map(([title, count], at) => {
    const href = `#tab=${title.toLowerCase()}`;
    const tally = el('small', '', count.toLocaleString('en'));
    return el('a', {href, 'data-tab': title, 'data-key': `${at + 1}`}, title, tally);
  });
  return el('nav', '', links);
}

function drawFrame() {
  const unchecked = uncheckedItems();
  const list = el('ul', {tabindex: '0'}, unchecked);
  const limits = el('section', 'card unchecked limits', el('h3', '', 'Not checked'), list);
  const remarks = report.remarks.map(remark => el('p', '', prose(remark)));
  const above = [pageHeader(unchecked.length), unchecked.length > 0 && limits, tabBar()];
  document.body.append(el('div', 'page', above, el('main'), el('footer', '', remarks, keyHelp())));
}

/** Runs before the listings have loaded, so that the first view need not wait for them. */
function start() {
  drawFrame();
  showAddress();
  addEventListener('hashchange', showAddress);
  document.addEventListener('keydown', onKey);
  document.addEventListener('DOMContentLoaded', () => {
    if (location.hash.includes('kernel=')) showAddress();
  });
}
