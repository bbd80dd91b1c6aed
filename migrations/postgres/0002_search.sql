-- Each name's current release: its latest, or its newest if all are yanked.
CREATE TABLE packages (
    name_key TEXT COLLATE "C" PRIMARY KEY,
    namespace TEXT NOT NULL,
    release_id BIGINT NOT NULL UNIQUE
);
CREATE INDEX packages_by_namespace ON packages (namespace, name_key);

-- The tables below hold only current releases that are not yanked.

-- What a search can find: a release, at ordinal 0, and its definitions.
CREATE TABLE search_entries (
    release_id BIGINT NOT NULL,
    ordinal BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    name TEXT NOT NULL,
    slug TEXT NOT NULL,
    summary TEXT NOT NULL,
    PRIMARY KEY (release_id, ordinal)
);

-- One row for all of a release's entries of one kind that have a term in one field.
CREATE TABLE search_terms (
    release_id BIGINT NOT NULL,
    term TEXT COLLATE "C" NOT NULL,
    -- 0 the whole name, 1 a part of the name, 2 the description
    field BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    -- Each is followed by a space.
    ordinals TEXT NOT NULL,
    PRIMARY KEY (release_id, term, field, kind)
);
-- Both are in the order of rank, so a search reads only the rows that it shows.
CREATE INDEX search_terms_by_rank ON search_terms (field, term, kind, release_id);
CREATE INDEX search_terms_by_kind ON search_terms (kind, field, term, release_id);

-- A definition that derives from, uses or offers one of another release.
CREATE TABLE mentions (
    -- A hash of that other definition's address, and of the relation.
    target TEXT COLLATE "C" NOT NULL,
    release_id BIGINT NOT NULL,
    section TEXT COLLATE "C" NOT NULL,
    slug TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (target, release_id, section, slug)
);
CREATE INDEX mentions_by_release ON mentions (release_id);
