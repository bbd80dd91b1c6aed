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
    detail text NOT NULL,
    touched text NOT NULL
);
CREATE TABLE public.dependencies (
    release_id bigint NOT NULL,
    name_key text NOT NULL COLLATE pg_catalog."C",
    version_key text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL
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
    release_id bigint NOT NULL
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
    compromised bigint NOT NULL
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
CREATE TABLE public.signing_keys (
    fingerprint text NOT NULL,
    public_key text NOT NULL,
    account text NOT NULL,
    state text NOT NULL,
    endorsement text NOT NULL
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
INSERT INTO public._sqlx_migrations VALUES (1, 'registry', '2027-01-02 17:57:38.216462+00', true, '\xc5a4af37bb7adeae0490c665d328edc9325aa2b46c8f0c146c1de91d6781c5576c9d1def3a8e580ebae90a101dee7f90', 17293814);
INSERT INTO public._sqlx_migrations VALUES (2, 'search', '2027-01-02 17:57:38.234531+00', true, '\xb5a286c46d6fbaeef976845ddf36882cf53d7d5413c446c71475b991dc53f372d4f66414b311d97214a63134dbb7bd15', 8548330);
INSERT INTO public.accounts VALUES ('admin', 1);
INSERT INTO public.accounts VALUES ('sample', 0);
INSERT INTO public.audit VALUES (1, '2027-01-02T17:57:37Z', 'admin', 'account-add', 'admin', 'admin, with the token 97638a55d3ce', '');
INSERT INTO public.audit VALUES (2, '2027-01-02T17:57:37Z', 'admin', 'mirror-update', 'org.outside.units:1.0', 'the key SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k', '');
INSERT INTO public.audit VALUES (3, '2027-01-02T17:57:37Z', 'admin', 'mirror', 'org.outside.units:1.0', 'sha256:8ecdd193135b4501fa9d6c3577b24fe3ec978785ae38c0980ab23fa36b5511cd, signed by SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k, published by admin', 'org.outside.units');
INSERT INTO public.audit VALUES (4, '2027-01-02T17:57:37Z', 'admin', 'account-add', 'sample', 'publisher', '');
INSERT INTO public.audit VALUES (5, '2027-01-02T17:57:37Z', 'admin', 'grant', 'sample', 'prefix org.sample, processor engine', '');
INSERT INTO public.audit VALUES (6, '2027-01-02T17:57:37Z', 'admin', 'token-create', 'd42c6cfdbec9', 'publish for sample', '');
INSERT INTO public.audit VALUES (7, '2027-01-02T17:57:37Z', 'sample', 'key-add', 'SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA', 'for sample', '');
INSERT INTO public.audit VALUES (8, '2027-01-02T17:57:37Z', 'sample', 'publish', 'org.sample.shop:1.0', 'sha256:7c3b4209aeacc8a29ed2ceeb629becb9d24373726b9b1444604d5f68c9c557db, signed by SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA', 'org.sample.shop');
INSERT INTO public.audit VALUES (9, '2027-01-02T17:57:37Z', 'sample', 'publish', 'org.sample.shop.engine:1.0', 'sha256:15c9d207d6021abcde455c2e24aad4235f1536e80d9a0895e0a5463dcf748a18, signed by SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA', 'org.sample.shop.engine org.sample.shop');
INSERT INTO public.audit VALUES (10, '2027-01-02T17:57:37Z', 'sample', 'publish', 'org.sample.shop:1.1', 'sha256:329c1564bae607018d8d51fa29a6b392f98cec5f3da973420174d4960f19d0a1, signed by SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA', 'org.sample.shop');
INSERT INTO public.audit VALUES (11, '2027-01-02T17:57:37Z', 'sample', 'yank', 'org.sample.shop:1.1', '', 'org.sample.shop');
INSERT INTO public.audit VALUES (12, '2027-01-02T17:57:37Z', 'sample', 'deprecate', 'org.sample.shop:1.1', 'Use 1.0.', 'org.sample.shop');
INSERT INTO public.audit VALUES (13, '2027-01-02T17:57:38Z', 'admin', 'import', 'the export of 2027-01-02T17:57:37Z', '4 releases', '*');
INSERT INTO public.dependencies VALUES (8, 'org.outside.units', '1.0.0', 'imports');
INSERT INTO public.dependencies VALUES (9, 'org.sample.shop', '1.0.0', 'implements');
INSERT INTO public.dependencies VALUES (10, 'org.outside.units', '1.0.0', 'imports');
INSERT INTO public.grants VALUES ('prefix', 'org.sample', 'sample');
INSERT INTO public.grants VALUES ('processor', 'engine', 'sample');
INSERT INTO public.mentions VALUES ('0a257a78abc61f18ece9bf4097621200', 8, 'node_types', 'Store');
INSERT INTO public.mirrored_keys VALUES ('SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k', 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGngHz31fdDeTKCvlQgGWkN7dzwpfnnVTmhFiIC3+1rZ', 'admin', 'active', '');
INSERT INTO public.packages VALUES ('org.outside.units', 'org.outside', 3);
INSERT INTO public.packages VALUES ('org.sample.shop', 'org.sample', 8);
INSERT INTO public.packages VALUES ('org.sample.shop.engine', 'org.sample', 9);
INSERT INTO public.releases VALUES (3, 'org.outside.units', 'org.outside.units', '1.0', '1.0.0', 'contract', '', 'admin', 'SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k', 1, '{"name":"org.outside.units","version":"1.0","kind":"contract","digest":"sha256:8ecdd193135b4501fa9d6c3577b24fe3ec978785ae38c0980ab23fa36b5511cd","entry":"profile.yaml","processor":null,"description":"","dependencies":[],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k","published_at":"2027-01-02T17:57:37Z","size":1248,"archive_digest":"sha256:de9071af1797cb4d671c98cd9464589592680bf7e65f148a325442050d0e33cc","standing":{},"allowed_breaking":false,"mirrored":true,"yanked":false,"deprecated":null,"compromised":false}', 0, '', 0);
INSERT INTO public.releases VALUES (8, 'org.sample.shop', 'org.sample.shop', '1.0', '1.0.0', 'contract', '', 'sample', 'SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA', 0, '{"name":"org.sample.shop","version":"1.0","kind":"contract","digest":"sha256:7c3b4209aeacc8a29ed2ceeb629becb9d24373726b9b1444604d5f68c9c557db","entry":"profile.yaml","processor":null,"description":"","dependencies":[{"name":"org.outside.units","version":"1.0","role":"imports"}],"signatures":[],"bindings":[],"publisher":"sample","signer":"SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA","published_at":"2027-01-02T17:57:37Z","size":1379,"archive_digest":"sha256:618abd1c858df61695ba030571c5ebbbecdcc33972706532832f8c5c0f1b0e59","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}', 0, '', 0);
INSERT INTO public.releases VALUES (9, 'org.sample.shop.engine', 'org.sample.shop.engine', '1.0', '1.0.0', 'bundle', 'engine', 'sample', 'SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA', 0, '{"name":"org.sample.shop.engine","version":"1.0","kind":"bundle","digest":"sha256:15c9d207d6021abcde455c2e24aad4235f1536e80d9a0895e0a5463dcf748a18","entry":"profile.yaml","processor":"engine","description":"The implementations of org.sample.shop:1.0 for engine.","dependencies":[{"name":"org.sample.shop","version":"1.0","role":"implements"}],"signatures":[],"bindings":[{"contract":"org.sample.shop:1.0","site":"node_types/Store/interfaces/Standard/operations/create","runtime":"file","location":"open.sh","digest":"sha256:22bc223a5e62fd0fdc8a509d3af9f5b5f850086db4a08a8906b60a2103b92d10"}],"publisher":"sample","signer":"SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA","published_at":"2027-01-02T17:57:37Z","size":1535,"archive_digest":"sha256:ce7d59595ae1b3bfdf9da5ec7b6cb4df69d63b2420d1e68e48e1b348c60f2157","standing":{"org.sample.shop:1.0":"contract_owner"},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}', 0, '', 0);
INSERT INTO public.releases VALUES (10, 'org.sample.shop', 'org.sample.shop', '1.1', '1.1.0', 'contract', '', 'sample', 'SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA', 0, '{"name":"org.sample.shop","version":"1.1","kind":"contract","digest":"sha256:329c1564bae607018d8d51fa29a6b392f98cec5f3da973420174d4960f19d0a1","entry":"profile.yaml","processor":null,"description":"","dependencies":[{"name":"org.outside.units","version":"1.0","role":"imports"}],"signatures":[],"bindings":[],"publisher":"sample","signer":"SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA","published_at":"2027-01-02T17:57:37Z","size":1343,"archive_digest":"sha256:4a50f11bb11607db38ad14213c97dfc2702e172e6a0d401081ed633cb058006a","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":true,"deprecated":"Use 1.0.","compromised":false}', 1, 'Use 1.0.', 0);
INSERT INTO public.search_entries VALUES (3, 0, 0, 'org.outside.units', '', '');
INSERT INTO public.search_entries VALUES (3, 1, 5, 'Area', 'Area', '');
INSERT INTO public.search_entries VALUES (8, 0, 0, 'org.sample.shop', '', '');
INSERT INTO public.search_entries VALUES (8, 1, 1, 'Store', 'Store', '');
INSERT INTO public.search_entries VALUES (8, 2, 4, 'Standard', 'Standard', '');
INSERT INTO public.search_entries VALUES (9, 0, 11, 'org.sample.shop.engine', '', 'The implementations of org.sample.shop:1.0 for engine.');
INSERT INTO public.search_terms VALUES (3, '0', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (3, '1', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (3, 'area', 0, 5, '1 ');
INSERT INTO public.search_terms VALUES (3, 'org', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (3, 'org.outside.units', 0, 0, '0 ');
INSERT INTO public.search_terms VALUES (3, 'org.outside.units:1.0', 0, 0, '0 ');
INSERT INTO public.search_terms VALUES (3, 'outside', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (3, 'units', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (8, '0', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (8, '1', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (8, 'org', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (8, 'org.sample.shop', 0, 0, '0 ');
INSERT INTO public.search_terms VALUES (8, 'org.sample.shop:1.0', 0, 0, '0 ');
INSERT INTO public.search_terms VALUES (8, 'sample', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (8, 'shop', 1, 0, '0 ');
INSERT INTO public.search_terms VALUES (8, 'standard', 0, 4, '2 ');
INSERT INTO public.search_terms VALUES (8, 'store', 0, 1, '1 ');
INSERT INTO public.search_terms VALUES (9, '0', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, '0', 2, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, '1', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, '1', 2, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'engine', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'engine', 2, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'implementations', 2, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'org', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'org', 2, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'org.sample.shop.engine', 0, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'org.sample.shop.engine:1.0', 0, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'sample', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'sample', 2, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'shop', 1, 11, '0 ');
INSERT INTO public.search_terms VALUES (9, 'shop', 2, 11, '0 ');
INSERT INTO public.signing_keys VALUES ('SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA', 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPg/HjnZEZCFWywYDgKZGhRL6qPf8CoDTu7ZOBQiCyVU', 'sample', 'active', '');
INSERT INTO public.state VALUES (13);
INSERT INTO public.tokens VALUES ('97638a55d3ce', 'a0d1150563d9e46696c48f8edfda4f8c28728801270bd1238c81ab38ea56d97f', 'admin', 'admin', '', '', 0);
INSERT INTO public.tokens VALUES ('d42c6cfdbec9', '82d5d9d69370ae17078e1f96106727abad960597b0d2195453b168c3c298c722', 'sample', 'publish', '', '', 0);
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
ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_pkey PRIMARY KEY (release_id, ordinal);
ALTER TABLE ONLY public.search_terms
    ADD CONSTRAINT search_terms_pkey PRIMARY KEY (release_id, term, field, kind);
ALTER TABLE ONLY public.signing_keys
    ADD CONSTRAINT signing_keys_pkey PRIMARY KEY (fingerprint);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
CREATE INDEX dependencies_by_target ON public.dependencies USING btree (name_key, role, version_key);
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
