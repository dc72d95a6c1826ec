// node examples/log-tail/app.js tail FILE [--until TEXT]
import { App } from 'wakeloop';
import { TailSource } from './tail-source.js';

const app = new App({ root: import.meta.dirname });

app.sketch({
  name: 'tail',
  summary: 'Follows a log, and folds repeated lines into one',
  usage: '<file>',
  options: { until: { type: 'string', value: 'TEXT', summary: 'Stop after a line with this text' } },
  create({ loop, args: [path], options: { until }, stdout, stop }) {
    const source = new TailSource(path, (line) => loop.post(line));
    const handle = loop.add(source);
    return {
      refreshRate: 10,
      boot: () => console.error(`Following ${path}`),
      frame(lines) {
        const last = until === undefined ? -1 : lines.findIndex((line) => line.includes(until));
        stdout.write(fold(last === -1 ? lines : lines.slice(0, last + 1)));
        if (last !== -1) stop();
      },
      shutdown() {
        handle.remove();
        source.close();
      },
    };
  },
});

await app.run(process.argv.slice(2));

function fold(lines) {
  const runs = [];
  for (const line of lines) {
    if (runs.at(-1)?.line === line) runs.at(-1).count++;
    else runs.push({ line, count: 1 });
  }
  return runs.map(({ line, count }) => (count === 1 ? `${line}\n` : `${line} (×${count})\n`)).join('');
}
