export function httpServerScenarios() {
  return {};
}
