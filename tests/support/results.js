// Files that are too long for one result.

/** So many functions of `length` lines. Each line ends with its own number. */
export function pythonModule(functions, length = 10) {
  const line = (index) =>
    index % length ? `    total = add(total, ${index})` : `def step_${index / length}(total):`;
  const numbered = (_, index) => `${line(index)}  # line ${index + 1}\n`;
  return Array.from({ length: functions * length }, numbered).join('');
}

const picture = { output_type: 'display_data', data: { 'image/png': 'iVBO'.repeat(10_000) } };
const epochs = Array.from({ length: 300 }, (_, index) => `\r50%\repoch ${index}\n`);
const failure = { output_type: 'error', ename: 'ValueError', evalue: 'no fit' };

export const NOTEBOOK = JSON.stringify(
  {
    cells: [
      { cell_type: 'code', outputs: [picture], source: ['import math\n', 'plot(x)'] },
      {
        cell_type: 'code',
        outputs: [{ output_type: 'stream', text: epochs }, failure],
        source: 'fit(x)',
      },
    ],
    nbformat: 4,
  },
  null,
  1,
);
