// Works round faults of Wine's own. Windows Node loads this file before each program of the check.
const fs = require('node:fs');
const { Socket } = require('node:net');

// Under Wine, `setKeepAlive` breaks a TCP connection, and `fetch` calls it on each.
Socket.prototype.setKeepAlive = function () {
  return this;
};

// Wine 8 lets two background processes listen on one pipe. On a loaded machine a second would start once the first
// client's turn had run out, so here a turn lasts until that client gives it back.
const { statSync } = fs;
fs.statSync = (path, options) => {
  const stats = statSync(path, options);
  if (stats && String(path).endsWith('.starting')) stats.mtimeMs = Date.now();
  return stats;
};
