// Runs inside the HTML page of tests/fixtures/report_schema_1.json, as its reader would.

/** @param {string} selector @param {string[]} wanted */
function expectTexts(selector, ...wanted) {
  const texts = all(selector).map(element => element.textContent);
  if (JSON.stringify(texts) !== JSON.stringify(wanted)) {
    throw new Error(`${selector} shows ${JSON.stringify(texts)}`);
  }
}

/** @param {string} key */
function press(key) {
  (document.activeElement || document.body).dispatchEvent(
    new KeyboardEvent('keydown', {key, bubbles: true, cancelable: true}),
  );
}

/** @param {string} selector @param {string} value */
function enter(selector, value) {
  const [control] = all(selector);
  Object.assign(control, {value});
  for (const type of ['input', 'change']) control.dispatchEvent(new Event(type));
}

/** @param {() => void} action */
function navigate(action) {
  return new Promise(resolve => {
    addEventListener('hashchange', resolve, {once: true});
    action();
  });
}

async function checkPatch() {
  await navigate(() => press(String(tabs.length)));
  expectTexts('.finding .patch dd', 'unroll', 'frame 192 to 0');
  expectTexts('.patch .removed .text', 'old');
  expectTexts('.patch .added .text', '<img src=x>');
}

function checkMatrix() {
  expectTexts('.outcome', 'INCOMPLETE');
  expectTexts('.limits pre', 'it does not compile');
  expectTexts('.matrix a', 'walk', 'linked');
  expectTexts('.cell .badge', 'icall', '✕local-memory', '?not checked', '?not checked');
  all('[data-sort=name]')[0].click();
  expectTexts('.matrix a', 'linked', 'walk');
  enter('[aria-label=Verdict]', 'unchecked');
  expectTexts('.matrix a', 'linked');
  enter('[aria-label=Verdict]', '');
  press('/');
  enter(':focus', 'LOCAL sm_90');
  expectTexts('.matrix a', 'walk');
  press('ArrowDown');
  expectTexts(':focus', 'walk');
}

function checkKernel() {
  expectTexts('h2', 'walk');
  expectTexts('.legend span', 'a 128 B', 'b 48 B', 'other 16 B');
  expectTexts(
    '.lit .text',
    '  int a[32], b[12];',
    'mov.u32 %r1, 0;',
    'mov.u64 %SPL, depot;',
    'MOV R1, RZ',
  );
  expectTexts('.pane .empty', 'There is no SASS to show.');
  expectTexts('.cards .axis', 'local memory', 'moves, conversions', 'integer, other');
  enter('[aria-label=Level]', 'ptx');
  enter('[aria-label="Left variant"]', 'clang');
  enter('[aria-label="Right variant"]', 'nvcc');
  all('.source [data-place="k.cu:4"]')[0].click();
  expectTexts('.lit .text', '  a[i] = 1;', 'st.local.u32 [%rd1], 1;', 'add.s32 %r2, %r1, 1;');
  all('.source .code')[0].focus();
  press('ArrowUp');
  expectTexts('.source .lit .number', '3');
}

async function checkViews() {
  checkMatrix();
  await navigate(() => all(':focus')[0].click());
  checkKernel();
  await navigate(() => press('Escape'));
  expectTexts(':focus', 'walk');
  await navigate(() => press('2'));
  expectTexts('.finding .label', 'the other access');
  expectTexts('.plain .badge', '✕failed', '?not checked: not-compared', '✓equal');
  await navigate(() => press('3'));
  expectTexts('.bar[style="width: 100%;"] + small', '21.0 µs · spread 1.5% · 2.00× slower');
  await navigate(() => location.assign('#kernel=walk&line=k.cu:4'));
  expectTexts('.source .lit .number', '4');
  const light = getComputedStyle(document.body).backgroundColor;
  press('t');
  if (getComputedStyle(document.body).backgroundColor === light) throw new Error('one theme');
}

async function checkText() {
  const markup = '</' + 'script><!' + '--<img src=x>';
  await navigate(() => all('.matrix a')[0].click());
  expectTexts('h2', `walk${markup}`);
  expectTexts('.source [data-place$=":4"] .text', `  a[i] = 1;${markup}`);
  for (const tab of '123456') {
    expectTexts('img');
    await navigate(() => press(tab));
  }
  expectTexts('img');
}

/**
 * Leaves nothing on the page but its verdict.
 * @param {() => Promise<void>} checks
 */
function runChecks(checks) {
  const finish = (/** @type {string} */ verdict) =>
    document.body.replaceChildren(el('output', '', verdict));
  addEventListener('error', event => finish(event.message));
  addEventListener('load', () =>
    checks().then(
      () => finish('passed'),
      error => finish(error.stack),
    ),
  );
}
