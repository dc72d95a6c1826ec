export function httpClientScenarios() {
  return {};
}
