import { defineStdioConfig } from 'wakeloop/stdio';

export default defineStdioConfig({
  ping: { interval: '10s', maxMisses: 3 },
  client: { shutdownGrace: '2s' },
});
