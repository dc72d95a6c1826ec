import type { Edit } from '../edit/edits.ts';

/** What a command does to one entry. Its text may hold a user's words, and is not yet safe to print. */
export interface Plan {
  readonly name: string;
  /** The folder of the project that the entry is kept for, in a file that has several. */
  readonly project?: string;
  readonly outcome: 'wrapped' | 'updated' | 'unwrapped' | 'added' | 'replaced' | 'unchanged' | 'skipped';
  /** The command line that the entry then has, with its secrets masked, or else why it stays as it is. */
  readonly detail: string;
  readonly edits: readonly Edit[];
  /** Lines that tell a person how to make the same edits. They hold no secret. */
  readonly byHand: readonly string[];
}

/** Says why an entry is left alone. The message continues "skipped:", so it starts in lower case. */
export class LeftAlone extends Error {}
