-- Booleans are 0 or 1, and absent text is '', so that one query serves both databases.

-- Every write starts by raising the generation. That orders all writes, and numbers the audit log.
CREATE TABLE state (generation BIGINT NOT NULL);
INSERT INTO state (generation) VALUES (0);

-- Also the feed by which each server learns what to drop from its caches.
CREATE TABLE audit (
    id BIGINT PRIMARY KEY,
    at TEXT NOT NULL,
    account TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL,
    -- The name keys that the change concerns, with spaces between, or '*' for all.
    touched TEXT NOT NULL
);

CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    admin BIGINT NOT NULL
);

CREATE TABLE grants (
    -- 'prefix' or 'processor'
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts (name),
    PRIMARY KEY (kind, name)
);
CREATE INDEX grants_by_account ON grants (account);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL REFERENCES accounts (name),
    access TEXT NOT NULL,
    prefix TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    revoked BIGINT NOT NULL
);

CREATE TABLE signing_keys (
    fingerprint TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts (name),
    state TEXT NOT NULL,
    endorsement TEXT NOT NULL
);
CREATE INDEX signing_keys_by_account ON signing_keys (account);

-- Other registries' keys. They explain mirrored releases' signers, and sign nothing here.
CREATE TABLE mirrored_keys (
    fingerprint TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    account TEXT NOT NULL,
    state TEXT NOT NULL,
    endorsement TEXT NOT NULL
);

CREATE TABLE releases (
    -- The generation that published it.
    id BIGINT PRIMARY KEY,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    version TEXT NOT NULL,
    version_key TEXT NOT NULL,
    kind TEXT NOT NULL,
    processor TEXT NOT NULL,
    publisher TEXT NOT NULL,
    signer TEXT NOT NULL,
    mirrored BIGINT NOT NULL,
    -- All that never changes, as JSON.
    info TEXT NOT NULL,
    yanked BIGINT NOT NULL,
    deprecated TEXT NOT NULL,
    compromised BIGINT NOT NULL,
    UNIQUE (name_key, version_key)
);
CREATE INDEX releases_by_processor ON releases (processor);
CREATE INDEX releases_by_signer ON releases (signer);

CREATE TABLE dependencies (
    release_id BIGINT NOT NULL REFERENCES releases (id),
    name_key TEXT NOT NULL,
    version_key TEXT NOT NULL,
    -- 'imports', 'implements' or 'requires'
    role TEXT NOT NULL,
    PRIMARY KEY (release_id, name_key, version_key)
);
CREATE INDEX dependencies_by_target ON dependencies (name_key, role, version_key);

-- The profiles that have ever had a function of that name.
CREATE TABLE functions (
    function_hash TEXT NOT NULL,
    name_key TEXT NOT NULL,
    PRIMARY KEY (function_hash, name_key)
);
