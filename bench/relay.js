export function relayScenarios() {
  return {};
}
