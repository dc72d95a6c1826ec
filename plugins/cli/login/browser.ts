const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/**
 * Opens a page in the program that `BROWSER` names, or else in the system's browser. The URL is always one
 * argument, never part of a command line; on Windows, `open` hands it to PowerShell as a quoted literal.
 * Throws for any URL but `https`, or `http` on loopback, since another scheme could start any program.
 */
export async function openBrowser({ href, protocol, hostname }: URL): Promise<void> {
  if (protocol !== 'https:' && !(protocol === 'http:' && LOOPBACK.test(hostname)))
    throw new Error('only https, or http on loopback, is opened');
  const { default: open } = await import('open');
  const name = process.env.BROWSER;
  // A list of programs, or a command with `%s`, is for xdg-open to read. The colon of a drive makes no list.
  await open(href, name && !/[:%]/.test(name.replace(/^[a-z]:(?=[\\/])/i, '')) ? { app: { name } } : {});
}
