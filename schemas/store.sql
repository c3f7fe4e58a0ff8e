-- A CAVE store at schema version 1. Other CAVE tools open it as it is.

CREATE TABLE IF NOT EXISTS cave_claim (
  id TEXT PRIMARY KEY,
  tx TEXT NOT NULL,  -- always equal to id
  subject TEXT NOT NULL,
  verb TEXT NOT NULL,
  negated INTEGER NOT NULL DEFAULT 0,
  object TEXT,
  attribute TEXT,
  value_text TEXT,
  value_num REAL,
  value_unit TEXT,
  value_approx INTEGER NOT NULL DEFAULT 0,
  delta_text TEXT,
  delta_num REAL,
  delta_unit TEXT,
  sigma_level REAL DEFAULT 2.0,
  conf REAL NOT NULL DEFAULT 1.0,
  importance INTEGER NOT NULL DEFAULT 0,
  comment TEXT,
  raw_line TEXT NOT NULL,
  claim_key TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS cave_context (
  claim_id TEXT NOT NULL REFERENCES cave_claim (id),
  context TEXT NOT NULL
);

CREATE TABLE IF NOT EXISTS cave_tag (
  claim_id TEXT NOT NULL REFERENCES cave_claim (id),
  key TEXT NOT NULL,
  value TEXT
);

CREATE TABLE IF NOT EXISTS cave_provenance (
  claim_id TEXT NOT NULL REFERENCES cave_claim (id),
  dimension TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (claim_id, dimension, value)
);

CREATE TABLE IF NOT EXISTS cave_edge (
  parent_id TEXT NOT NULL REFERENCES cave_claim (id),
  role TEXT NOT NULL,
  child_id TEXT NOT NULL REFERENCES cave_claim (id)
);

CREATE INDEX IF NOT EXISTS idx_cave_claim_key_tx ON cave_claim (claim_key, tx);
CREATE INDEX IF NOT EXISTS idx_cave_subject ON cave_claim (subject);
CREATE INDEX IF NOT EXISTS idx_cave_verb ON cave_claim (verb);
CREATE INDEX IF NOT EXISTS idx_cave_object ON cave_claim (object);
CREATE INDEX IF NOT EXISTS idx_cave_attribute ON cave_claim (attribute);
CREATE INDEX IF NOT EXISTS idx_cave_conf ON cave_claim (conf);
CREATE INDEX IF NOT EXISTS idx_cave_context ON cave_context (context);
CREATE INDEX IF NOT EXISTS idx_cave_context_claim ON cave_context (claim_id, context);
CREATE INDEX IF NOT EXISTS idx_cave_tag_key ON cave_tag (key, value);
CREATE INDEX IF NOT EXISTS idx_cave_tag_claim ON cave_tag (claim_id, key, value);
CREATE INDEX IF NOT EXISTS idx_cave_provenance_lookup ON cave_provenance (dimension, value, claim_id);
CREATE INDEX IF NOT EXISTS idx_cave_edge_parent ON cave_edge (parent_id);
CREATE INDEX IF NOT EXISTS idx_cave_edge_child ON cave_edge (child_id);
CREATE INDEX IF NOT EXISTS idx_cave_edge_role ON cave_edge (role);

CREATE VIRTUAL TABLE IF NOT EXISTS cave_fts USING fts5 (
  claim_id, subject, verb, object, attribute, value_text, comment, raw_line
);
