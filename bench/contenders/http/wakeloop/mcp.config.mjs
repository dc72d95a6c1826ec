export default { serve: { echo: () => import('../../wakeloop/echo.js') } };
