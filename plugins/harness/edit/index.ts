// Editing a user's config file, so that every byte outside the edited values stays.
export { type Edit, type KeyPath, type Moved, moved, valueAt } from './edits.ts';
export { type Draft, type EditableFile, openFile } from './open-file.ts';
