/**
 * Returns the source of the background process, as an ES module. The build replaces this file by one that holds the whole
 * program, so that it needs no file of wakeloop's, which may lie in a bundle or an archive.
 */
export function program(): string {
  return `import ${JSON.stringify(new URL('../background/main.js', import.meta.url).href)};`;
}
