-- The one table that cave-git adds to a store, and only when a row needs it: the text that
-- followed a row's id in its annotation, kept so that export writes it back as found.

CREATE TABLE IF NOT EXISTS cave_git_payload (
  claim_id TEXT PRIMARY KEY REFERENCES cave_claim (id),
  payload TEXT NOT NULL
);
