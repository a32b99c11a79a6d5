//! The history's tables. Each text is a released migration, and is never edited.

/// Every `path` is absolute, with forward slashes. `undone` numbers the undo that took a file back.
/// An undo or a redo is journalled as a change with `replay` set, and deleted once it is made.
pub const SCHEMA: &str = "
CREATE TABLE changes (
  id INTEGER PRIMARY KEY, chat TEXT, turn TEXT, tool TEXT NOT NULL, time INTEGER NOT NULL,
  folder TEXT, bytes INTEGER NOT NULL, pending INTEGER NOT NULL, replay TEXT);
CREATE TABLE change_files (
  change INTEGER REFERENCES changes ON DELETE CASCADE, path TEXT, shown TEXT NOT NULL,
  moved_from TEXT, status TEXT NOT NULL, added INTEGER NOT NULL, removed INTEGER NOT NULL,
  kept INTEGER NOT NULL, undone INTEGER, PRIMARY KEY (change, path)) WITHOUT ROWID;
CREATE TABLE change_steps (
  change INTEGER REFERENCES changes ON DELETE CASCADE, path TEXT, native_path TEXT NOT NULL,
  root TEXT NOT NULL, moved_from TEXT, old_kind TEXT NOT NULL, old_mode INTEGER,
  new_kind TEXT NOT NULL, new_mode INTEGER, old_bytes BLOB, new_bytes BLOB,
  PRIMARY KEY (change, path));";

/// A file's bytes are now a row of `contents`. `old_bytes` and `new_bytes` hold a link's target, and
/// what format 1 stored. `home` is the folder to whose history a change belongs. `pending` is 2 while
/// it is not known whether a job made the change. `passed` is set once an undo has gone by it.
/// `watched_calls` names the call that the next start must finish a folder's checkpoint for.
pub const FORMAT_2: &str = "
ALTER TABLE changes ADD COLUMN home TEXT;
ALTER TABLE changes ADD COLUMN home_identity TEXT;
ALTER TABLE changes ADD COLUMN command TEXT;
ALTER TABLE changes ADD COLUMN head_before TEXT;
ALTER TABLE changes ADD COLUMN head_after TEXT;
ALTER TABLE changes ADD COLUMN passed INTEGER NOT NULL DEFAULT 0;
UPDATE changes SET home = coalesce(folder, (SELECT min(root) FROM change_steps WHERE change = id));
CREATE INDEX changes_by_home ON changes (home, home_identity);
ALTER TABLE change_files ADD COLUMN secret INTEGER NOT NULL DEFAULT 0;
ALTER TABLE change_steps ADD COLUMN old_content INTEGER;
ALTER TABLE change_steps ADD COLUMN new_content INTEGER;
CREATE TABLE pruned_changes (
  home TEXT NOT NULL, home_identity TEXT, chat TEXT NOT NULL, count INTEGER NOT NULL,
  PRIMARY KEY (home, chat));
CREATE TABLE watched_calls (folder TEXT PRIMARY KEY, call TEXT NOT NULL);";
