// Colouring of source and instructions, and the kinds of instruction that the mix is counted in.

const SOURCE_TOKEN = new RegExp(
  [
    /(\/\/.*|^\s*\/?\*[* ].*)/,
    /(^\s*#\s*\w+|\b(?:__\w+__|auto|bool|break|case|char|const|constexpr|continue|do|double|else|float|for|if|inline|int|long|return|short|sizeof|static|struct|switch|template|typename|union|unsigned|using|void|volatile|while)\b)/,
    /("(?:\\.|[^"\\])*"|\b\d[\w.]*)/,
  ]
    .map(pattern => pattern.source)
    .join('|'),
);

/** @param {string} text @returns {Child[]} */
function sourceTokens(text) {
  const kinds = ['', 'comment', 'keyword', 'literal'];
  return text
    .slice(0, 1000)
    .split(SOURCE_TOKEN)
    .map((part, at) => {
      if (!part) return null;
      const kind = kinds[at % kinds.length];
      return kind ? el('span', kind, part) : part;
    });
}

/**
 * The first that matches an opcode counts. PTX is in lower case and SASS in upper.
 * @type {[string, RegExp][]}
 */
const INSTRUCTION_KINDS = [
  ['local memory', /^((ld|st)\b.*\.local|LDL|STL)/],
  ['shared memory', /^((ld|st|atom|red)\b.*\.shared|(ld|st)matrix|LDS|STS|ATOMS)/],
  ['parameters, constants', /^((ld|st)\b.*\.(param|const)|U?LDC)/],
  [
    'global, generic memory',
    /^((ld|ldu|st|atom|red|cp|tex)\b|LDG|STG|(LD|ST|RED|REDG)\b|ATOM|TEX|TLD|UTMA)/,
  ],
  [
    'control',
    /^((bra|brx|call|ret|exit|bar|barrier|membar|fence|trap)\b|BRA|BRX|CALL|RET|EXIT|BAR|BSSY|BSYNC|WARPSYNC|MEMBAR)/,
  ],
  [
    'moves, conversions',
    /^((mov|cvt|cvta|selp|prmt|shfl)\b|U?MOV|IMAD\.MOV|C?S2U?R|R2UR|[FI]2[FI]|F?SEL|PRMT|SHFL|NOP)/,
  ],
  ['tensor', /^(w?g?mma|tcgen|[A-Z]+MMA)/],
  ['fp64', /\.f64|^D(ADD|MUL|FMA|SETP|MNMX)/],
  ['floating point', /\.b?f(32|16)|^(F(?!LO|ENCE)|H|MUFU)/],
  ['integer, other', /./],
];

/**
 * Its guard, its opcode and the rest. The opcode is empty for a label or a declaration.
 * @param {string} text
 */
function splitInstruction(text) {
  const match = /^(\s*(?:@\S+\s+)?)([A-Za-z][\w.:]*\w)(?=[\s;]|$)(.*)/.exec(text);
  return match ? match.slice(1) : [text, '', ''];
}

/** @param {string} opcode */
function instructionKind(opcode) {
  return INSTRUCTION_KINDS.findIndex(([, pattern]) => pattern.test(opcode));
}

/** @param {string} text @returns {Child[]} */
function instructionTokens(text) {
  const [guard, opcode, rest] = splitInstruction(text);
  if (!opcode) return [el('span', 'comment', text)];
  return [guard, el('span', instructionKind(opcode) === 0 ? 'hazard' : 'keyword', opcode), rest];
}
