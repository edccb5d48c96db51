// Building elements. Text only ever enters the page as a text node.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Record<string, string>} attributes a class, or attributes by name
 * @param {...(Child | Child[])} children
 */
function el(tag, attributes = '', ...children) {
  const element = document.createElement(tag);
  const named = typeof attributes === 'string' ? {class: attributes} : attributes;
  for (const [name, value] of Object.entries(named)) {
    if (value !== '') element.setAttribute(name, value);
  }
  for (const child of children.flat()) {
    if (child !== null && child !== false)
      element.append(child instanceof Node ? child : `${child}`);
  }
  return element;
}

/** @param {string} selector @param {ParentNode} within */
function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * A message, with what it has between backticks as code.
 * @param {string} text
 */
function prose(text) {
  const parts = text.split('`');
  if (parts.length % 2 === 0) return [text]; // a backtick has no partner, so none marks code
  return parts.map((part, at) => (at % 2 ? el('code', '', part) : part));
}

/** @param {number} count @param {string} noun */
function countOf(count, noun) {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** @param {string} title @param {...(Child | Child[])} children */
function card(title, ...children) {
  return el('section', 'card', el('h3', '', title), ...children);
}

/** @param {Child[]} titles @param {Child[][]} rows */
function table(titles, rows) {
  return el(
    'table',
    'plain',
    el(
      'thead',
      '',
      el(
        'tr',
        '',
        titles.map(t => el('th', '', t)),
      ),
    ),
    el(
      'tbody',
      '',
      rows.map(row =>
        el(
          'tr',
          '',
          row.map(cell => el('td', '', cell)),
        ),
      ),
    ),
  );
}

/**
 * @param {string} label
 * @param {string[][]} options each a value and its text
 * @param {string} chosen
 * @param {(value: string) => void} onChange
 */
function menu(label, options, chosen, onChange) {
  const select = el(
    'select',
    {'aria-label': label},
    options.map(([value, text]) => new Option(text, value, false, value === chosen)),
  );
  select.onchange = () => onChange(select.value);
  return select;
}

/**
 * Fills `list` a batch at a time, so that thousands of items cost no more than a screenful.
 * Returns the button that adds the next batch; it presses itself when it scrolls into view.
 * @template Item
 * @param {HTMLElement} list @param {Item[]} items @param {(item: Item) => HTMLElement} draw
 */
function inBatches(list, items, draw) {
  const more = el('button', 'more');
  const observer = new IntersectionObserver(
    entries => {
      if (entries.some(entry => entry.isIntersecting)) more.click();
    },
    {rootMargin: '400px'},
  );
  let shown = 0;
  more.onclick = () => {
    list.append(...items.slice(shown, (shown += 100)).map(draw));
    more.textContent = `Show more of the remaining ${items.length - shown}`;
    more.hidden = shown >= items.length;
  };
  more.click();
  observer.observe(more);
  return more;
}

/**
 * @template Item
 * @param {Iterable<Item>} items @param {(item: Item) => string} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}
