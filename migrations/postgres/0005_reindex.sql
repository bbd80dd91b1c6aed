-- The names whose search terms and mentions a server works out again, in the background.
-- A change of the indexer comes with a migration that fills this table.
CREATE TABLE stale_names (name_key TEXT COLLATE "C" PRIMARY KEY);
INSERT INTO stale_names (name_key) SELECT name_key FROM packages;
