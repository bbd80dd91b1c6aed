PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE _sqlx_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
INSERT INTO _sqlx_migrations VALUES(1,'registry','2027-01-02 17:57:37',1,X'5f33889273ac200600c912326dbaa916d5250b76c7486ee3c87414bb50d1e830a9743fd95ce101b694330743beef85e5',1615469);
INSERT INTO _sqlx_migrations VALUES(2,'search','2027-01-02 17:57:37',1,X'ef0594cebcd13de90d4b693df0dd36a5d227b23d1cccf2d2ecfd580095e424e4a39493777aae2f458af752b3a6ec82bd',1092720);
CREATE TABLE state (generation BIGINT NOT NULL);
INSERT INTO state VALUES(12);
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
INSERT INTO audit VALUES(1,'2027-01-02T17:57:37Z','admin','account-add','admin','admin, with the token 97638a55d3ce','');
INSERT INTO audit VALUES(2,'2027-01-02T17:57:37Z','admin','mirror-update','org.outside.units:1.0','the key SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k','');
INSERT INTO audit VALUES(3,'2027-01-02T17:57:37Z','admin','mirror','org.outside.units:1.0','sha256:8ecdd193135b4501fa9d6c3577b24fe3ec978785ae38c0980ab23fa36b5511cd, signed by SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k, published by admin','org.outside.units');
INSERT INTO audit VALUES(4,'2027-01-02T17:57:37Z','admin','account-add','sample','publisher','');
INSERT INTO audit VALUES(5,'2027-01-02T17:57:37Z','admin','grant','sample','prefix org.sample, processor engine','');
INSERT INTO audit VALUES(6,'2027-01-02T17:57:37Z','admin','token-create','d42c6cfdbec9','publish for sample','');
INSERT INTO audit VALUES(7,'2027-01-02T17:57:37Z','sample','key-add','SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA','for sample','');
INSERT INTO audit VALUES(8,'2027-01-02T17:57:37Z','sample','publish','org.sample.shop:1.0','sha256:7c3b4209aeacc8a29ed2ceeb629becb9d24373726b9b1444604d5f68c9c557db, signed by SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA','org.sample.shop');
INSERT INTO audit VALUES(9,'2027-01-02T17:57:37Z','sample','publish','org.sample.shop.engine:1.0','sha256:15c9d207d6021abcde455c2e24aad4235f1536e80d9a0895e0a5463dcf748a18, signed by SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA','org.sample.shop.engine org.sample.shop');
INSERT INTO audit VALUES(10,'2027-01-02T17:57:37Z','sample','publish','org.sample.shop:1.1','sha256:329c1564bae607018d8d51fa29a6b392f98cec5f3da973420174d4960f19d0a1, signed by SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA','org.sample.shop');
INSERT INTO audit VALUES(11,'2027-01-02T17:57:37Z','sample','yank','org.sample.shop:1.1','','org.sample.shop');
INSERT INTO audit VALUES(12,'2027-01-02T17:57:37Z','sample','deprecate','org.sample.shop:1.1','Use 1.0.','org.sample.shop');
CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    admin BIGINT NOT NULL
);
INSERT INTO accounts VALUES('admin',1);
INSERT INTO accounts VALUES('sample',0);
CREATE TABLE grants (
    -- 'prefix' or 'processor'
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts (name),
    PRIMARY KEY (kind, name)
);
INSERT INTO grants VALUES('prefix','org.sample','sample');
INSERT INTO grants VALUES('processor','engine','sample');
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL REFERENCES accounts (name),
    access TEXT NOT NULL,
    prefix TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    revoked BIGINT NOT NULL
);
INSERT INTO tokens VALUES('97638a55d3ce','a0d1150563d9e46696c48f8edfda4f8c28728801270bd1238c81ab38ea56d97f','admin','admin','','',0);
INSERT INTO tokens VALUES('d42c6cfdbec9','82d5d9d69370ae17078e1f96106727abad960597b0d2195453b168c3c298c722','sample','publish','','',0);
CREATE TABLE signing_keys (
    fingerprint TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts (name),
    state TEXT NOT NULL,
    endorsement TEXT NOT NULL
);
INSERT INTO signing_keys VALUES('SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA','ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPg/HjnZEZCFWywYDgKZGhRL6qPf8CoDTu7ZOBQiCyVU','sample','active','');
CREATE TABLE mirrored_keys (
    fingerprint TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    account TEXT NOT NULL,
    state TEXT NOT NULL,
    endorsement TEXT NOT NULL
);
INSERT INTO mirrored_keys VALUES('SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k','ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGngHz31fdDeTKCvlQgGWkN7dzwpfnnVTmhFiIC3+1rZ','admin','active','');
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
INSERT INTO releases VALUES(3,'org.outside.units','org.outside.units','1.0','1.0.0','contract','','admin','SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k',1,'{"name":"org.outside.units","version":"1.0","kind":"contract","digest":"sha256:8ecdd193135b4501fa9d6c3577b24fe3ec978785ae38c0980ab23fa36b5511cd","entry":"profile.yaml","processor":null,"description":"","dependencies":[],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:jVVyOD3Cds2H21CVwkZ7AWGc+WFc3TyuGBVcVhToP6k","published_at":"2027-01-02T17:57:37Z","size":1248,"archive_digest":"sha256:de9071af1797cb4d671c98cd9464589592680bf7e65f148a325442050d0e33cc","standing":{},"allowed_breaking":false,"mirrored":true,"yanked":false,"deprecated":null,"compromised":false}',0,'',0);
INSERT INTO releases VALUES(8,'org.sample.shop','org.sample.shop','1.0','1.0.0','contract','','sample','SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA',0,'{"name":"org.sample.shop","version":"1.0","kind":"contract","digest":"sha256:7c3b4209aeacc8a29ed2ceeb629becb9d24373726b9b1444604d5f68c9c557db","entry":"profile.yaml","processor":null,"description":"","dependencies":[{"name":"org.outside.units","version":"1.0","role":"imports"}],"signatures":[],"bindings":[],"publisher":"sample","signer":"SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA","published_at":"2027-01-02T17:57:37Z","size":1379,"archive_digest":"sha256:618abd1c858df61695ba030571c5ebbbecdcc33972706532832f8c5c0f1b0e59","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}',0,'',0);
INSERT INTO releases VALUES(9,'org.sample.shop.engine','org.sample.shop.engine','1.0','1.0.0','bundle','engine','sample','SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA',0,'{"name":"org.sample.shop.engine","version":"1.0","kind":"bundle","digest":"sha256:15c9d207d6021abcde455c2e24aad4235f1536e80d9a0895e0a5463dcf748a18","entry":"profile.yaml","processor":"engine","description":"The implementations of org.sample.shop:1.0 for engine.","dependencies":[{"name":"org.sample.shop","version":"1.0","role":"implements"}],"signatures":[],"bindings":[{"contract":"org.sample.shop:1.0","site":"node_types/Store/interfaces/Standard/operations/create","runtime":"file","location":"open.sh","digest":"sha256:22bc223a5e62fd0fdc8a509d3af9f5b5f850086db4a08a8906b60a2103b92d10"}],"publisher":"sample","signer":"SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA","published_at":"2027-01-02T17:57:37Z","size":1535,"archive_digest":"sha256:ce7d59595ae1b3bfdf9da5ec7b6cb4df69d63b2420d1e68e48e1b348c60f2157","standing":{"org.sample.shop:1.0":"contract_owner"},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}',0,'',0);
INSERT INTO releases VALUES(10,'org.sample.shop','org.sample.shop','1.1','1.1.0','contract','','sample','SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA',0,'{"name":"org.sample.shop","version":"1.1","kind":"contract","digest":"sha256:329c1564bae607018d8d51fa29a6b392f98cec5f3da973420174d4960f19d0a1","entry":"profile.yaml","processor":null,"description":"","dependencies":[{"name":"org.outside.units","version":"1.0","role":"imports"}],"signatures":[],"bindings":[],"publisher":"sample","signer":"SHA256:siVH6V0nvJSq9r7CT2kpAoD+qadF9n7HZHJqVtGTkCA","published_at":"2027-01-02T17:57:37Z","size":1343,"archive_digest":"sha256:4a50f11bb11607db38ad14213c97dfc2702e172e6a0d401081ed633cb058006a","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}',1,'Use 1.0.',0);
CREATE TABLE dependencies (
    release_id BIGINT NOT NULL REFERENCES releases (id),
    name_key TEXT NOT NULL,
    version_key TEXT NOT NULL,
    -- 'imports', 'implements' or 'requires'
    role TEXT NOT NULL,
    PRIMARY KEY (release_id, name_key, version_key)
);
INSERT INTO dependencies VALUES(8,'org.outside.units','1.0.0','imports');
INSERT INTO dependencies VALUES(9,'org.sample.shop','1.0.0','implements');
INSERT INTO dependencies VALUES(10,'org.outside.units','1.0.0','imports');
CREATE TABLE functions (
    function_hash TEXT NOT NULL,
    name_key TEXT NOT NULL,
    PRIMARY KEY (function_hash, name_key)
);
CREATE TABLE packages (
    name_key TEXT PRIMARY KEY,
    namespace TEXT NOT NULL,
    release_id BIGINT NOT NULL UNIQUE
);
INSERT INTO packages VALUES('org.outside.units','org.outside',3);
INSERT INTO packages VALUES('org.sample.shop','org.sample',8);
INSERT INTO packages VALUES('org.sample.shop.engine','org.sample',9);
CREATE TABLE search_entries (
    release_id BIGINT NOT NULL,
    ordinal BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    name TEXT NOT NULL,
    slug TEXT NOT NULL,
    summary TEXT NOT NULL,
    PRIMARY KEY (release_id, ordinal)
) WITHOUT ROWID;
INSERT INTO search_entries VALUES(3,0,0,'org.outside.units','','');
INSERT INTO search_entries VALUES(3,1,5,'Area','Area','');
INSERT INTO search_entries VALUES(8,0,0,'org.sample.shop','','');
INSERT INTO search_entries VALUES(8,1,1,'Store','Store','');
INSERT INTO search_entries VALUES(8,2,4,'Standard','Standard','');
INSERT INTO search_entries VALUES(9,0,11,'org.sample.shop.engine','','The implementations of org.sample.shop:1.0 for engine.');
CREATE TABLE search_terms (
    release_id BIGINT NOT NULL,
    term TEXT NOT NULL,
    -- 0 the whole name, 1 a part of the name, 2 the description
    field BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    -- Each is followed by a space.
    ordinals TEXT NOT NULL,
    PRIMARY KEY (release_id, term, field, kind)
) WITHOUT ROWID;
INSERT INTO search_terms VALUES(3,'0',1,0,'0 ');
INSERT INTO search_terms VALUES(3,'1',1,0,'0 ');
INSERT INTO search_terms VALUES(3,'area',0,5,'1 ');
INSERT INTO search_terms VALUES(3,'org',1,0,'0 ');
INSERT INTO search_terms VALUES(3,'org.outside.units',0,0,'0 ');
INSERT INTO search_terms VALUES(3,'org.outside.units:1.0',0,0,'0 ');
INSERT INTO search_terms VALUES(3,'outside',1,0,'0 ');
INSERT INTO search_terms VALUES(3,'units',1,0,'0 ');
INSERT INTO search_terms VALUES(8,'0',1,0,'0 ');
INSERT INTO search_terms VALUES(8,'1',1,0,'0 ');
INSERT INTO search_terms VALUES(8,'org',1,0,'0 ');
INSERT INTO search_terms VALUES(8,'org.sample.shop',0,0,'0 ');
INSERT INTO search_terms VALUES(8,'org.sample.shop:1.0',0,0,'0 ');
INSERT INTO search_terms VALUES(8,'sample',1,0,'0 ');
INSERT INTO search_terms VALUES(8,'shop',1,0,'0 ');
INSERT INTO search_terms VALUES(8,'standard',0,4,'2 ');
INSERT INTO search_terms VALUES(8,'store',0,1,'1 ');
INSERT INTO search_terms VALUES(9,'0',1,11,'0 ');
INSERT INTO search_terms VALUES(9,'0',2,11,'0 ');
INSERT INTO search_terms VALUES(9,'1',1,11,'0 ');
INSERT INTO search_terms VALUES(9,'1',2,11,'0 ');
INSERT INTO search_terms VALUES(9,'engine',1,11,'0 ');
INSERT INTO search_terms VALUES(9,'engine',2,11,'0 ');
INSERT INTO search_terms VALUES(9,'implementations',2,11,'0 ');
INSERT INTO search_terms VALUES(9,'org',1,11,'0 ');
INSERT INTO search_terms VALUES(9,'org',2,11,'0 ');
INSERT INTO search_terms VALUES(9,'org.sample.shop.engine',0,11,'0 ');
INSERT INTO search_terms VALUES(9,'org.sample.shop.engine:1.0',0,11,'0 ');
INSERT INTO search_terms VALUES(9,'sample',1,11,'0 ');
INSERT INTO search_terms VALUES(9,'sample',2,11,'0 ');
INSERT INTO search_terms VALUES(9,'shop',1,11,'0 ');
INSERT INTO search_terms VALUES(9,'shop',2,11,'0 ');
CREATE TABLE mentions (
    -- A hash of that other definition's address, and of the relation.
    target TEXT NOT NULL,
    release_id BIGINT NOT NULL,
    section TEXT NOT NULL,
    slug TEXT NOT NULL,
    PRIMARY KEY (target, release_id, section, slug)
) WITHOUT ROWID;
INSERT INTO mentions VALUES('0a257a78abc61f18ece9bf4097621200',8,'node_types','Store');
CREATE INDEX grants_by_account ON grants (account);
CREATE INDEX signing_keys_by_account ON signing_keys (account);
CREATE INDEX releases_by_processor ON releases (processor);
CREATE INDEX releases_by_signer ON releases (signer);
CREATE INDEX dependencies_by_target ON dependencies (name_key, role, version_key);
CREATE INDEX packages_by_namespace ON packages (namespace, name_key);
CREATE INDEX search_terms_by_rank ON search_terms (field, term, kind, release_id);
CREATE INDEX search_terms_by_kind ON search_terms (kind, field, term, release_id);
CREATE INDEX mentions_by_release ON mentions (release_id);
COMMIT;
