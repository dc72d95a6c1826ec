/**
 * Keeps `inFlight` calls of `size` characters going for `millis`, and checks every reply. Gives the calls a
 * second, and with `timed` the milliseconds that each took.
 */
export async function load({ echo }, { inFlight = 1, size = 16, millis, timed }) {
  const padding = 'x'.repeat(size - 8);
  const latencies = [];
  const began = performance.now();
  let calls = 0;
  let isOver = false;
  const timer = setTimeout(() => (isOver = true), millis);
  async function caller() {
    do {
      const message = String(10_000_000 + calls++) + padding;
      const sent = timed && performance.now();
      const { content } = await echo(message);
      if (timed) latencies.push(performance.now() - sent);
      if (content[0].text !== message) throw new Error(`A wrong reply: ${content[0].text.slice(0, 200)}`);
    } while (!isOver);
  }
  await Promise.all(Array.from({ length: inFlight }, caller)).finally(() => clearTimeout(timer));
  return { rate: (1000 * calls) / (performance.now() - began), latencies };
}
