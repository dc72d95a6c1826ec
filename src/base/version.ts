/** The version of wakeloop. A test checks that it equals the one in package.json. */
export const VERSION = '0.2.0';
