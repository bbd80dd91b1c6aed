SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.accounts (
    name text NOT NULL,
    admin bigint NOT NULL
);
CREATE TABLE public.audit (
    id bigint NOT NULL,
    at text NOT NULL,
    account text NOT NULL,
    action text NOT NULL,
    subject text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE public.dependencies (
    release_id bigint NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    version_key text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    eligible bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.functions (
    function_hash text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.grants (
    kind text NOT NULL,
    name text NOT NULL,
    account text NOT NULL
);
CREATE TABLE public.invalidations (
    generation bigint NOT NULL,
    scope text NOT NULL
);
CREATE TABLE public.mentions (
    target text NOT NULL COLLATE pg_catalog."C",
    release_id bigint NOT NULL,
    section text NOT NULL COLLATE pg_catalog."C",
    slug text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.mirrored_keys (
    fingerprint text NOT NULL,
    public_key text NOT NULL,
    account text NOT NULL,
    state text NOT NULL,
    endorsement text NOT NULL
);
CREATE TABLE public.packages (
    name_key text NOT NULL COLLATE pg_catalog."C",
    namespace text NOT NULL,
    release_id bigint NOT NULL,
    brief text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.releases (
    id bigint NOT NULL,
    name text NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL,
    version_key text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    processor text NOT NULL,
    publisher text NOT NULL,
    signer text NOT NULL,
    mirrored bigint NOT NULL,
    info text NOT NULL,
    yanked bigint NOT NULL,
    deprecated text NOT NULL,
    compromised bigint NOT NULL,
    yanked_by text DEFAULT ''::text NOT NULL,
    deprecated_by text DEFAULT ''::text NOT NULL
);
CREATE TABLE public.removals (
    name_key text NOT NULL COLLATE pg_catalog."C",
    version_key text NOT NULL COLLATE pg_catalog."C",
    version text NOT NULL,
    archive_digest text NOT NULL
);
CREATE TABLE public.search_entries (
    release_id bigint NOT NULL,
    ordinal bigint NOT NULL,
    kind bigint NOT NULL,
    name text NOT NULL,
    slug text NOT NULL,
    summary text NOT NULL
);
CREATE TABLE public.search_terms (
    release_id bigint NOT NULL,
    term text NOT NULL COLLATE pg_catalog."C",
    field bigint NOT NULL,
    kind bigint NOT NULL,
    ordinals text NOT NULL
);
ALTER TABLE ONLY public.search_terms ALTER COLUMN ordinals SET STORAGE EXTERNAL;
CREATE TABLE public.signing_keys (
    fingerprint text NOT NULL,
    public_key text NOT NULL,
    account text NOT NULL,
    state text NOT NULL,
    endorsement text NOT NULL
);
CREATE TABLE public.stale_names (
    name_key text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.state (
    generation bigint NOT NULL
);
CREATE TABLE public.tokens (
    id text NOT NULL,
    hash text NOT NULL,
    account text NOT NULL,
    access text NOT NULL,
    prefix text NOT NULL,
    expires_at text NOT NULL,
    revoked bigint NOT NULL
);
INSERT INTO public._sqlx_migrations VALUES (1, 'registry', '2027-01-05 04:15:35.689799+00', true, '\xc5a4af37bb7adeae0490c665d328edc9325aa2b46c8f0c146c1de91d6781c5576c9d1def3a8e580ebae90a101dee7f90', 89724674);
INSERT INTO public._sqlx_migrations VALUES (2, 'search', '2027-01-05 04:15:35.689799+00', true, '\xb5a286c46d6fbaeef976845ddf36882cf53d7d5413c446c71475b991dc53f372d4f66414b311d97214a63134dbb7bd15', 23289289);
INSERT INTO public._sqlx_migrations VALUES (3, 'events', '2027-01-05 04:15:35.689799+00', true, '\x38113badf1ad03af6e3aecd085631ebb940b2025a59aefdec9d3270278aff2ceaf64b31d0e46c6ab200c916927629783', 4612833);
INSERT INTO public._sqlx_migrations VALUES (4, 'changed by', '2027-01-05 04:15:35.689799+00', true, '\x9870e6b00c9e55fe46442dc5b8a375f04a2ead8604a8eb198f79c3a77fd65100ee4b8778653a31caceca037de2a7bb94', 599403);
INSERT INTO public._sqlx_migrations VALUES (5, 'reindex', '2027-01-05 04:15:35.689799+00', true, '\x21eba4aba9bbdc043e103d7e1ebb918fc433dfd1e6caaccc7cd947846b9f81d336cbafb11ff47347c074920011b29b8b', 1439214);
INSERT INTO public._sqlx_migrations VALUES (6, 'plain ordinals', '2027-01-05 04:15:35.689799+00', true, '\xab481f219da1f6d33a67d305a88038b0b1142cf5dbf5298bdb3cbef9efa62194e0626a2b9997093cdac4b02551e424e3', 334999);
INSERT INTO public.accounts VALUES ('admin', 1);
INSERT INTO public.audit VALUES (1, '2027-01-04T19:45:23Z', 'admin', 'account-add', 'admin', 'admin, with the token 9af44f20437f');
INSERT INTO public.audit VALUES (2, '2027-01-04T19:45:24Z', 'admin', 'publish', 'org.sample.sums:1.0', 'sha256:d36e20db1cfe1c87397c1b452e92df4fa6a123a11427fcbcc401a9edff5c29bf, signed by SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU, which is registered now');
INSERT INTO public.audit VALUES (3, '2027-01-04T19:45:25Z', 'admin', 'publish', 'org.sample.sums.engine:1.0', 'sha256:05dfa3c54df80efce78a838ab0860cfaf95f3ef11a988a39c12dfc1a1b14a202, signed by SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU');
INSERT INTO public.audit VALUES (4, '2027-01-04T19:45:25Z', 'admin', 'test-results', 'org.sample.sums.engine:1.0', '');
INSERT INTO public.audit VALUES (5, '2027-01-04T19:45:25Z', 'admin', 'publish', 'org.sample.counter:1.0', 'sha256:5d8cf08c32159b2f2201fba229891a9ed36ac65d5d459e490692cd89ac755c0d, signed by SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU');
INSERT INTO public.audit VALUES (6, '2027-01-05T04:15:35Z', 'admin', 'import', 'the export of 2027-01-04T19:45:26Z', '3 releases');
INSERT INTO public.dependencies VALUES (3, 'org.sample.sums', '1.0.0', 'implements', 1);
INSERT INTO public.dependencies VALUES (5, 'org.sample.sums', '1.0.0', 'imports', 0);
INSERT INTO public.functions VALUES ('2ce06a9e7f8c3e6bf85a6067d0b220fb', 'org.sample.sums');
INSERT INTO public.invalidations VALUES (0, '"everything"');
INSERT INTO public.invalidations VALUES (6, '"everything"');
INSERT INTO public.packages VALUES ('org.sample.counter', 'org.sample', 5, '{"name":"org.sample.counter","version":"1.0","kind":"service","digest":"sha256:5d8cf08c32159b2f2201fba229891a9ed36ac65d5d459e490692cd89ac755c0d","entry":"main.yaml","processor":null,"description":"","dependencies":[],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:25Z","size":1600,"archive_digest":"sha256:6f057ecb9e2ffebf50932c2f86abacf729cd8a2753ca80404f82952da7282854","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}');
INSERT INTO public.packages VALUES ('org.sample.sums', 'org.sample', 2, '{"name":"org.sample.sums","version":"1.0","kind":"contract","digest":"sha256:d36e20db1cfe1c87397c1b452e92df4fa6a123a11427fcbcc401a9edff5c29bf","entry":"profile.yaml","processor":null,"description":"","dependencies":[],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:24Z","size":1884,"archive_digest":"sha256:e59e2c4560a94e01e144940afe4de29a969ee295ac04ed70bd5cd83d4025f2a1","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}');
INSERT INTO public.packages VALUES ('org.sample.sums.engine', 'org.sample', 3, '{"name":"org.sample.sums.engine","version":"1.0","kind":"bundle","digest":"sha256:05dfa3c54df80efce78a838ab0860cfaf95f3ef11a988a39c12dfc1a1b14a202","entry":"profile.yaml","processor":"engine","description":"","dependencies":[],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:25Z","size":1657,"archive_digest":"sha256:44e4f3658d4f0b0072a9536cafe4eee11852c23b589bcb839690f14a54f231b3","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}');
INSERT INTO public.releases VALUES (2, 'org.sample.sums', 'org.sample.sums', '1.0', '1.0.0', 'contract', '', 'admin', 'SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU', 0, '{"name":"org.sample.sums","version":"1.0","kind":"contract","digest":"sha256:d36e20db1cfe1c87397c1b452e92df4fa6a123a11427fcbcc401a9edff5c29bf","entry":"profile.yaml","processor":null,"description":"","dependencies":[],"signatures":[{"site":"functions/double/signatures/(integer)","name":null,"arguments":"(integer)","result":"integer"}],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:24Z","size":1884,"archive_digest":"sha256:e59e2c4560a94e01e144940afe4de29a969ee295ac04ed70bd5cd83d4025f2a1","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}', 0, '', 0, '', '');
INSERT INTO public.releases VALUES (3, 'org.sample.sums.engine', 'org.sample.sums.engine', '1.0', '1.0.0', 'bundle', 'engine', 'admin', 'SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU', 0, '{"name":"org.sample.sums.engine","version":"1.0","kind":"bundle","digest":"sha256:05dfa3c54df80efce78a838ab0860cfaf95f3ef11a988a39c12dfc1a1b14a202","entry":"profile.yaml","processor":"engine","description":"","dependencies":[{"name":"org.sample.sums","version":"1.0","role":"implements"}],"signatures":[],"bindings":[{"contract":"org.sample.sums:1.0","site":"functions/double/signatures/(integer)","runtime":"file","location":"code.py","digest":"sha256:3aeb8ec1c8405da479e62c655a08b37d7ecfc36e40904ab92d2d8665d6bd3ac1"}],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:25Z","size":1657,"archive_digest":"sha256:44e4f3658d4f0b0072a9536cafe4eee11852c23b589bcb839690f14a54f231b3","standing":{"org.sample.sums:1.0":"contract_owner"},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false,"tested":{"results":"{\"format\":1,\"bundle\":\"sha256:05dfa3c54df80efce78a838ab0860cfaf95f3ef11a988a39c12dfc1a1b14a202\",\"contracts\":[{\"contract\":\"org.sample.sums:1.0\",\"cases\":\"sha256:0733c22b9eabc14496611617b3a7a97de2fea81b2b212c7e3b1f069ce5556948\",\"passed\":[{\"site\":\"functions/double/signatures/(integer)\",\"cases\":2}]}]}","signature":"-----BEGIN SSH SIGNATURE-----\nU1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAgF8oLKmWD6jcjMI3V1KwGEhXzDm\nA4AZB4iZGQKUqkuA4AAAAOdG9zY2Fwa2ctdGVzdHMAAAAAAAAABnNoYTUxMgAAAFMAAAAL\nc3NoLWVkMjU1MTkAAABAKmTcOeflzEdVABtU4wXYQ/PB1fwJrJC1UwHijhUc3UaKDDmevB\ncqMEGWltdO7tHgsWJUe+ARE50Ae8VFLfR5DA==\n-----END SSH SIGNATURE-----\n"}}', 0, '', 0, '', '');
INSERT INTO public.releases VALUES (5, 'org.sample.counter', 'org.sample.counter', '1.0', '1.0.0', 'service', '', 'admin', 'SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU', 0, '{"name":"org.sample.counter","version":"1.0","kind":"service","digest":"sha256:5d8cf08c32159b2f2201fba229891a9ed36ac65d5d459e490692cd89ac755c0d","entry":"main.yaml","processor":null,"description":"","dependencies":[{"name":"org.sample.sums","version":"1.0","role":"imports"}],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:25Z","size":1600,"archive_digest":"sha256:6f057ecb9e2ffebf50932c2f86abacf729cd8a2753ca80404f82952da7282854","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}', 0, '', 0, '', '');
INSERT INTO public.search_entries VALUES (5, 0, 0, 'org.sample.counter', '', '');
INSERT INTO public.search_entries VALUES (2, 0, 0, 'org.sample.sums', '', '');
INSERT INTO public.search_entries VALUES (2, 1, 1, 'Counter', 'Counter', '');
INSERT INTO public.search_entries VALUES (2, 2, 9, 'double', 'double', '');
INSERT INTO public.search_entries VALUES (3, 0, 11, 'org.sample.sums.engine', '', '');
INSERT INTO public.search_terms VALUES (5, '0', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (5, '1', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (5, 'counter', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (5, 'org', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (5, 'org.sample.counter', 0, 0, '0 ');
INSERT INTO public.search_terms VALUES (5, 'org.sample.counter:1.0', 0, 0, '0 ');
INSERT INTO public.search_terms VALUES (5, 'sample', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (2, '0', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (2, '1', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (2, 'counter', 0, 1, '1 ');
INSERT INTO public.search_terms VALUES (2, 'double', 0, 9, '2 ');
INSERT INTO public.search_terms VALUES (2, 'org', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (2, 'org.sample.sums', 0, 0, '0 ');
INSERT INTO public.search_terms VALUES (2, 'org.sample.sums:1.0', 0, 0, '0 ');
INSERT INTO public.search_terms VALUES (2, 'sample', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (2, 'sums', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (3, '0', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (3, '1', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (3, 'engine', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (3, 'org', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (3, 'org.sample.sums.engine', 0, 11, '0 ');
INSERT INTO public.search_terms VALUES (3, 'org.sample.sums.engine:1.0', 0, 11, '0 ');
INSERT INTO public.search_terms VALUES (3, 'sample', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (3, 'sums', 1, 11, '0 ');
INSERT INTO public.signing_keys VALUES ('SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU', 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBfKCyplg+o3IzCN1dSsBhIV8w5gOAGQeImRkClKpLgO', 'admin', 'active', '');
INSERT INTO public.state VALUES (6);
INSERT INTO public.tokens VALUES ('9af44f20437f', 'a7cb33ddbd2151a24e8ec8b8918afa27395212488ea0af9535fd5e813ef8dc71', 'admin', 'admin', '', '', 0);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_pkey PRIMARY KEY (release_id, name_key, version_key);
ALTER TABLE ONLY public.functions
    ADD CONSTRAINT functions_pkey PRIMARY KEY (function_hash, name_key);
ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_pkey PRIMARY KEY (kind, name);
ALTER TABLE ONLY public.invalidations
    ADD CONSTRAINT invalidations_pkey PRIMARY KEY (generation);
ALTER TABLE ONLY public.mentions
    ADD CONSTRAINT mentions_pkey PRIMARY KEY (target, release_id, section, slug);
ALTER TABLE ONLY public.mirrored_keys
    ADD CONSTRAINT mirrored_keys_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_pkey PRIMARY KEY (name_key);
ALTER TABLE ONLY public.packages
    ADD CONSTRAINT packages_release_id_key UNIQUE (release_id);
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_name_key_version_key_key UNIQUE (name_key, version_key);
ALTER TABLE ONLY public.releases
    ADD CONSTRAINT releases_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.removals
    ADD CONSTRAINT removals_pkey PRIMARY KEY (name_key, version_key);
ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_pkey PRIMARY KEY (release_id, ordinal);
ALTER TABLE ONLY public.search_terms
    ADD CONSTRAINT search_terms_pkey PRIMARY KEY (release_id, term, field, kind);
ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY public.stale_names
    ADD CONSTRAINT stale_names_pkey PRIMARY KEY (name_key);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
CREATE INDEX dependencies_by_target ON public.dependencies USING btree (name_key, role, version_key);
CREATE INDEX eligible_bundles ON public.dependencies USING btree (name_key) WHERE (eligible = 1);
CREATE INDEX grants_by_account ON public.grants USING btree (account);
CREATE INDEX mentions_by_release ON public.mentions USING btree (release_id);
CREATE INDEX packages_by_namespace ON public.packages USING btree (namespace, name_key);
CREATE INDEX releases_by_processor ON public.releases USING btree (processor);
CREATE INDEX releases_by_signer ON public.releases USING btree (signer);
CREATE INDEX search_terms_by_kind ON public.search_terms USING btree (kind, field, term, release_id);
CREATE INDEX search_terms_by_rank ON public.search_terms USING btree (field, term, kind, release_id);
CREATE INDEX signing_keys_by_account ON public.signing_keys USING btree (account);
ALTER TABLE ONLY public.dependencies
    ADD CONSTRAINT dependencies_release_id_fkey FOREIGN KEY (release_id) REFERENCES public.releases(id);
ALTER TABLE ONLY public.grants
    ADD CONSTRAINT grants_account_fkey FOREIGN KEY (account) REFERENCES public.accounts(name);
ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_account_fkey FOREIGN KEY (account) REFERENCES public.accounts(name);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_account_fkey FOREIGN KEY (account) REFERENCES public.accounts(name);
