const COLOURS = { wakeloop: '#0b6bcb', tmcp: '#d9822b', sdk1: '#9aa5b1', sdk2: '#52606d' };
const [LEFT, SCALE, BAR, GAP, TOP] = [230, 440, 11, 14, 64];

/** An SVG of rows whose figures are shares of the floor's speed. `labels` names the contenders. */
export function chart(rows, labels) {
  const text = (x, y, content, more = '') => `<text x="${x}" y="${y}" ${more}>${content}</text>`;
  const shapes = [];
  let y = TOP;
  for (const { title, figures } of rows) {
    const names = Object.keys(COLOURS).filter((name) => name in figures);
    shapes.push(text(LEFT - 10, y + (names.length * BAR) / 2 + 4, title, 'text-anchor="end"'));
    for (const name of names) {
      const width = Math.round(SCALE * figures[name]);
      shapes.push(
        `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR - 1}" fill="${COLOURS[name]}"/>`,
      );
      shapes.push(text(LEFT + width + 4, y + BAR - 2, figures[name].toFixed(2), 'font-size="10"'));
      y += BAR;
    }
    y += GAP;
  }
  const legend = Object.entries(COLOURS).flatMap(([name, colour], index) => [
    `<rect x="${LEFT + 110 * index}" y="34" width="10" height="10" fill="${colour}"/>`,
    text(LEFT + 110 * index + 14, 43, labels[name]),
  ]);
  const widest = Math.max(1, ...rows.flatMap(({ figures }) => Object.values(figures)));
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${Math.round(LEFT + SCALE * widest) + 50} ${y}" font-family="sans-serif" font-size="12" fill="#1f2933">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(LEFT, 20, 'Speed as a share of plain Node with no library (the dashed line)', 'font-weight="bold"'),
    `<path d="M${LEFT + SCALE} ${TOP - 6}V${y - 6}" stroke="#9aa5b1" stroke-dasharray="4 3"/>`,
    ...legend,
    ...shapes,
    '</svg>\n',
  ].join('\n');
}
