-- What each write makes stale in the servers' caches, as JSON. Only the recent rows are kept.
CREATE TABLE invalidations (
    generation BIGINT PRIMARY KEY,
    scope TEXT NOT NULL
);
INSERT INTO invalidations (generation, scope) SELECT generation, '"everything"' FROM state;
ALTER TABLE audit DROP COLUMN touched;

-- The account that yanked or deprecated the release here. It is empty if that came with a mirror.
ALTER TABLE releases ADD COLUMN yanked_by TEXT NOT NULL DEFAULT '';
ALTER TABLE releases ADD COLUMN deprecated_by TEXT NOT NULL DEFAULT '';

-- The release is a bundle that may be chosen for this contract without being named.
ALTER TABLE dependencies ADD COLUMN eligible BIGINT NOT NULL DEFAULT 0;
UPDATE dependencies SET eligible = 1 WHERE role = 'implements' AND EXISTS (
    SELECT 1 FROM releases bundle, releases contract
    WHERE bundle.id = dependencies.release_id
        AND contract.name_key = dependencies.name_key AND contract.version_key = dependencies.version_key
        AND bundle.info = replace(bundle.info, '"' || contract.name || ':' || contract.version || '":"third_party"', ''));
CREATE INDEX eligible_bundles ON dependencies (name_key) WHERE eligible = 1;

-- The releases that an admin removed. Their versions are never used again.
CREATE TABLE removals (
    name_key TEXT NOT NULL,
    version_key TEXT NOT NULL,
    version TEXT NOT NULL,
    archive_digest TEXT NOT NULL,
    PRIMARY KEY (name_key, version_key)
);

-- The current release's `info` without its signatures and bindings, which lists do not show.
ALTER TABLE packages ADD COLUMN brief TEXT NOT NULL DEFAULT '';
UPDATE packages SET brief = (
    SELECT substr(info, 1, instr(info, ',"signatures":')) || '"signatures":[],"bindings":[]'
        || substr(info, instr(info, ',"publisher":'))
    FROM releases WHERE id = packages.release_id);
