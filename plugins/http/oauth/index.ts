// Logs in to servers and keeps their tokens. It is loaded on use.
export { OAuthError } from './flow/index.ts';
export { logIn, loginOf, logOut } from './tokens/commands.ts';
export { Keeper } from './tokens/keeper.ts';
