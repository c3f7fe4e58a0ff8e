-- What a scratch store keeps besides the rows, to follow the text by differences.
-- Private to one release: a store made by another is thrown away.

CREATE TABLE scratch_state (
  release TEXT NOT NULL,
  respelled INTEGER NOT NULL,  -- whether the text may spell a row otherwise than it is stored
  era BLOB NOT NULL  -- renewed when a row is removed, so within one, rowids only grow
);

CREATE TABLE scratch_file (
  path TEXT PRIMARY KEY,
  digest TEXT NOT NULL,
  canonical INTEGER NOT NULL
);

-- The indexed text, in pieces, so that an append rewrites only the last one.
CREATE TABLE scratch_text (
  path TEXT NOT NULL,
  piece INTEGER NOT NULL,
  bytes BLOB NOT NULL,
  PRIMARY KEY (path, piece)
);

-- How often a row or an edge is stated beyond the first time. It goes with its last statement.
CREATE TABLE scratch_repeat (
  item TEXT PRIMARY KEY,
  extra INTEGER NOT NULL
) WITHOUT ROWID;

-- For `?x HAS owner: team-red` and for the claims about team-red, which would otherwise scan.
CREATE INDEX scratch_value ON cave_claim (value_text, attribute) WHERE value_text IS NOT NULL;

-- For telling whether a row is a condition, without reading the edges of all that cite it.
CREATE INDEX scratch_condition ON cave_edge (child_id, parent_id, role) WHERE +role = 'WHEN';
