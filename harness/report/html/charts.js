// Bar charts: the stack frame, the instruction mix and timings.

/** @param {string} variant */
function variantColour(variant) {
  return `v${Math.max(variantNames.indexOf(variant), 0) % 6}`;
}

/** @param {string} variant */
function variantLabel(variant) {
  return el('span', `variant ${variantColour(variant)}`, variant);
}

/** @param {Bar} bar @param {number} full the value that takes the whole width */
function barOf(bar, full, text = '') {
  const element = el(
    'span',
    {class: `bar ${bar.colour}`, title: `${bar.label}: ${bar.text}`},
    text,
  );
  element.style.width = `${full > 0 ? (100 * bar.value) / full : 0}%`;
  return element;
}

/**
 * A row of bars for each label, all to one scale.
 * @param {[Child, Bar[]][]} groups
 */
function barChart(groups) {
  const full = Math.max(...groups.flatMap(([, bars]) => bars.map(bar => bar.value)));
  return el(
    'div',
    'chart',
    groups.flatMap(([label, bars]) => [
      el('span', 'axis', label),
      el(
        'div',
        '',
        bars.map(bar => el('div', 'track', barOf(bar, full), el('small', '', bar.text))),
      ),
    ]),
  );
}

/**
 * What the findings account for in one variant's frame, and the rest.
 * @param {Row} row
 * @param {string} variant
 * @returns {Bar[]}
 */
function frameParts(row, variant) {
  const facts = row.kernel.variants[variant];
  const slots = row.findings
    .filter(f => f.variant === variant)
    .flatMap(f =>
      f.slots.map(slot => ({
        bytes: slot.bytes,
        name: slot.variables.join(' or ') || f.library || '',
      })),
    );
  const rest = (facts.frame_bytes || 0) - slots.reduce((sum, slot) => sum + slot.bytes, 0);
  const parts = slots.map((slot, at) => ({
    label: slot.name || 'unexplained',
    value: slot.bytes,
    colour: slot.name ? `slot${at % 6}` : 'rest',
  }));
  if (rest > 0)
    parts.push({label: facts.spill_store_bytes ? 'spills' : 'other', value: rest, colour: 'rest'});
  return facts.frame_bytes ? parts.map(part => ({...part, text: `${part.value} B`})) : [];
}

/** @param {Row} row */
function frameChart(row) {
  const frames = Object.keys(row.kernel.variants).map(variant => ({
    variant,
    parts: frameParts(row, variant),
  }));
  const full = Math.max(
    ...frames.map(({parts}) => parts.reduce((sum, part) => sum + part.value, 0)),
  );
  if (full <= 0) return null;
  return card(
    'Stack frame by variable',
    el(
      'div',
      'chart frames',
      frames.flatMap(({variant, parts}) => {
        const none = row.kernel.variants[variant].frame_bytes === null ? 'unknown' : 'no frame';
        const bars = parts.map(part => {
          const labelFits = part.value / full > part.label.length / 40;
          return barOf(part, full, labelFits ? part.label : '');
        });
        return [
          variantLabel(variant),
          el(
            'div',
            '',
            el('div', 'frame', parts.length ? bars : el('small', '', none)),
            el(
              'div',
              'legend',
              parts
                .slice(0, 24)
                .map(part => el('span', part.colour, el('code', '', part.label), ` ${part.text}`)),
              parts.length > 24 && `and ${parts.length - 24} more`,
            ),
          ),
        ];
      }),
    ),
  );
}

/**
 * Static counts by kind: from the SASS if every variant has it.
 * @param {Listing[]} listings
 */
function mixChart(listings) {
  const level = /** @type {Level[]} */ (['sass', 'ptx']).find(each =>
    listings.every(listing => listing[each]),
  );
  if (!level || !listings.length) return null;
  const kinds = listings.map(listing =>
    /** @type {Code} */ (listing[level]).lines.map(text =>
      instructionKind(splitInstruction(text)[1]),
    ),
  );
  const groups = INSTRUCTION_KINDS.map(
    /** @returns {[Child, Bar[]]} */ ([name], kind) => [
      name,
      listings.map(({variant}, side) => {
        const value = kinds[side].filter(own => own === kind).length;
        return {label: variant, value, text: `${value}`, colour: variantColour(variant)};
      }),
    ],
  );
  return card(
    `Instruction mix in ${level.toUpperCase()}`,
    barChart(groups.filter(([, bars]) => bars.some(bar => bar.value))),
  );
}

/** @param {Timing} timing */
function timingChart(timing) {
  const groups = Object.entries(timing.variants).map(
    /** @returns {[Child, Bar[]]} */ ([variant, own]) => {
      const verdict = new Map([
        ['slower', `${own.time_ratio.toFixed(2)}× slower`],
        ['faster', `${(1 / own.time_ratio).toFixed(2)}× faster`],
        ['too-noisy', 'too noisy to tell'],
        ['baseline', ''],
      ]).get(own.verdict);
      const text = [
        `${own.median_us.toFixed(1)} µs`,
        `spread ${own.spread_percent.toFixed(1)}%`,
        own.gb_per_s && `${own.gb_per_s.toFixed(0)} GB/s`,
        verdict === undefined ? own.verdict : verdict,
        own.estimated_ratio && `estimate ${own.estimated_ratio.toFixed(2)}×`,
      ]
        .filter(Boolean)
        .join(' · ');
      return [
        variantLabel(variant),
        [{label: variant, value: own.median_us, text, colour: variantColour(variant)}],
      ];
    },
  );
  const chart = card(
    `${timing.case}: ${timing.name}`,
    barChart(groups),
    el('small', '', `Median time on ${timing.device}`),
  );
  chart.classList.add('timing');
  return chart;
}
