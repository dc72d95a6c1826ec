import { defineMcpConfig } from 'wakeloop/mcp';

export default defineMcpConfig({ serve: { echo: () => import('./echo.js') } });
