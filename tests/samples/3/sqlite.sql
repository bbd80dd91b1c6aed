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
INSERT INTO _sqlx_migrations VALUES(1,'registry','2027-01-04 23:32:36',1,X'5f33889273ac200600c912326dbaa916d5250b76c7486ee3c87414bb50d1e830a9743fd95ce101b694330743beef85e5',15354035);
INSERT INTO _sqlx_migrations VALUES(2,'search','2027-01-04 23:32:36',1,X'ef0594cebcd13de90d4b693df0dd36a5d227b23d1cccf2d2ecfd580095e424e4a39493777aae2f458af752b3a6ec82bd',9221293);
INSERT INTO _sqlx_migrations VALUES(3,'events','2027-01-04 23:32:36',1,X'2bca76bb7105c7fc69300279d6fd174d861db22eceb569dad2ad872781c6d80ae029896b64264111d5c9d627b05d342f',15819655);
INSERT INTO _sqlx_migrations VALUES(4,'changed by','2027-01-04 23:32:36',1,X'9870e6b00c9e55fe46442dc5b8a375f04a2ead8604a8eb198f79c3a77fd65100ee4b8778653a31caceca037de2a7bb94',7721366);
INSERT INTO _sqlx_migrations VALUES(5,'reindex','2027-01-04 23:32:36',1,X'c84c115fd4f1d07474a440f30f999510f62e8f2ba37cb8ca09cde37112ffa41e65e59aa5bfff39d1afc223461d59faff',6260097);
INSERT INTO _sqlx_migrations VALUES(6,'plain ordinals','2027-01-04 23:32:36',1,X'624a1509c56c6809f355eb79568245fcd72d37c58ccfc01b89465d76c32d68e75255d386857c6dd83025447a4ae2da7e',4184831);
CREATE TABLE state (generation BIGINT NOT NULL);
INSERT INTO state VALUES(6);
CREATE TABLE audit (
    id BIGINT PRIMARY KEY,
    at TEXT NOT NULL,
    account TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL);
INSERT INTO audit VALUES(1,'2027-01-04T19:45:23Z','admin','account-add','admin','admin, with the token 9af44f20437f');
INSERT INTO audit VALUES(2,'2027-01-04T19:45:24Z','admin','publish','org.sample.sums:1.0','sha256:d36e20db1cfe1c87397c1b452e92df4fa6a123a11427fcbcc401a9edff5c29bf, signed by SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU, which is registered now');
INSERT INTO audit VALUES(3,'2027-01-04T19:45:25Z','admin','publish','org.sample.sums.engine:1.0','sha256:05dfa3c54df80efce78a838ab0860cfaf95f3ef11a988a39c12dfc1a1b14a202, signed by SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU');
INSERT INTO audit VALUES(4,'2027-01-04T19:45:25Z','admin','test-results','org.sample.sums.engine:1.0','');
INSERT INTO audit VALUES(5,'2027-01-04T19:45:25Z','admin','publish','org.sample.counter:1.0','sha256:5d8cf08c32159b2f2201fba229891a9ed36ac65d5d459e490692cd89ac755c0d, signed by SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU');
INSERT INTO audit VALUES(6,'2027-01-04T23:32:36Z','admin','import','the export of 2027-01-04T19:45:26Z','3 releases');
CREATE TABLE accounts (
    name TEXT PRIMARY KEY,
    admin BIGINT NOT NULL
);
INSERT INTO accounts VALUES('admin',1);
CREATE TABLE grants (
    -- 'prefix' or 'processor'
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts (name),
    PRIMARY KEY (kind, name)
);
CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    account TEXT NOT NULL REFERENCES accounts (name),
    access TEXT NOT NULL,
    prefix TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    revoked BIGINT NOT NULL
);
INSERT INTO tokens VALUES('9af44f20437f','a7cb33ddbd2151a24e8ec8b8918afa27395212488ea0af9535fd5e813ef8dc71','admin','admin','','',0);
CREATE TABLE signing_keys (
    fingerprint TEXT PRIMARY KEY,
    public_key TEXT NOT NULL,
    account TEXT NOT NULL REFERENCES accounts (name),
    state TEXT NOT NULL,
    endorsement TEXT NOT NULL
);
INSERT INTO signing_keys VALUES('SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU','ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBfKCyplg+o3IzCN1dSsBhIV8w5gOAGQeImRkClKpLgO','admin','active','');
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
    compromised BIGINT NOT NULL, yanked_by TEXT NOT NULL DEFAULT '', deprecated_by TEXT NOT NULL DEFAULT '',
    UNIQUE (name_key, version_key)
);
INSERT INTO releases VALUES(2,'org.sample.sums','org.sample.sums','1.0','1.0.0','contract','','admin','SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU',0,'{"name":"org.sample.sums","version":"1.0","kind":"contract","digest":"sha256:d36e20db1cfe1c87397c1b452e92df4fa6a123a11427fcbcc401a9edff5c29bf","entry":"profile.yaml","processor":null,"description":"","dependencies":[],"signatures":[{"site":"functions/double/signatures/(integer)","name":null,"arguments":"(integer)","result":"integer"}],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:24Z","size":1884,"archive_digest":"sha256:e59e2c4560a94e01e144940afe4de29a969ee295ac04ed70bd5cd83d4025f2a1","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}',0,'',0,'','');
INSERT INTO releases VALUES(3,'org.sample.sums.engine','org.sample.sums.engine','1.0','1.0.0','bundle','engine','admin','SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU',0,'{"name":"org.sample.sums.engine","version":"1.0","kind":"bundle","digest":"sha256:05dfa3c54df80efce78a838ab0860cfaf95f3ef11a988a39c12dfc1a1b14a202","entry":"profile.yaml","processor":"engine","description":"","dependencies":[{"name":"org.sample.sums","version":"1.0","role":"implements"}],"signatures":[],"bindings":[{"contract":"org.sample.sums:1.0","site":"functions/double/signatures/(integer)","runtime":"file","location":"code.py","digest":"sha256:3aeb8ec1c8405da479e62c655a08b37d7ecfc36e40904ab92d2d8665d6bd3ac1"}],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:25Z","size":1657,"archive_digest":"sha256:44e4f3658d4f0b0072a9536cafe4eee11852c23b589bcb839690f14a54f231b3","standing":{"org.sample.sums:1.0":"contract_owner"},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false,"tested":{"results":"{\"format\":1,\"bundle\":\"sha256:05dfa3c54df80efce78a838ab0860cfaf95f3ef11a988a39c12dfc1a1b14a202\",\"contracts\":[{\"contract\":\"org.sample.sums:1.0\",\"cases\":\"sha256:0733c22b9eabc14496611617b3a7a97de2fea81b2b212c7e3b1f069ce5556948\",\"passed\":[{\"site\":\"functions/double/signatures/(integer)\",\"cases\":2}]}]}","signature":"-----BEGIN SSH SIGNATURE-----\nU1NIU0lHAAAAAQAAADMAAAALc3NoLWVkMjU1MTkAAAAgF8oLKmWD6jcjMI3V1KwGEhXzDm\nA4AZB4iZGQKUqkuA4AAAAOdG9zY2Fwa2ctdGVzdHMAAAAAAAAABnNoYTUxMgAAAFMAAAAL\nc3NoLWVkMjU1MTkAAABAKmTcOeflzEdVABtU4wXYQ/PB1fwJrJC1UwHijhUc3UaKDDmevB\ncqMEGWltdO7tHgsWJUe+ARE50Ae8VFLfR5DA==\n-----END SSH SIGNATURE-----\n"}}',0,'',0,'','');
INSERT INTO releases VALUES(5,'org.sample.counter','org.sample.counter','1.0','1.0.0','service','','admin','SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU',0,'{"name":"org.sample.counter","version":"1.0","kind":"service","digest":"sha256:5d8cf08c32159b2f2201fba229891a9ed36ac65d5d459e490692cd89ac755c0d","entry":"main.yaml","processor":null,"description":"","dependencies":[{"name":"org.sample.sums","version":"1.0","role":"imports"}],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:25Z","size":1600,"archive_digest":"sha256:6f057ecb9e2ffebf50932c2f86abacf729cd8a2753ca80404f82952da7282854","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}',0,'',0,'','');
CREATE TABLE dependencies (
    release_id BIGINT NOT NULL REFERENCES releases (id),
    name_key TEXT NOT NULL,
    version_key TEXT NOT NULL,
    -- 'imports', 'implements' or 'requires'
    role TEXT NOT NULL, eligible BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (release_id, name_key, version_key)
);
INSERT INTO dependencies VALUES(3,'org.sample.sums','1.0.0','implements',1);
INSERT INTO dependencies VALUES(5,'org.sample.sums','1.0.0','imports',0);
CREATE TABLE functions (
    function_hash TEXT NOT NULL,
    name_key TEXT NOT NULL,
    PRIMARY KEY (function_hash, name_key)
);
INSERT INTO functions VALUES('2ce06a9e7f8c3e6bf85a6067d0b220fb','org.sample.sums');
CREATE TABLE packages (
    name_key TEXT PRIMARY KEY,
    namespace TEXT NOT NULL,
    release_id BIGINT NOT NULL UNIQUE
, brief TEXT NOT NULL DEFAULT '');
INSERT INTO packages VALUES('org.sample.counter','org.sample',5,'{"name":"org.sample.counter","version":"1.0","kind":"service","digest":"sha256:5d8cf08c32159b2f2201fba229891a9ed36ac65d5d459e490692cd89ac755c0d","entry":"main.yaml","processor":null,"description":"","dependencies":[],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:25Z","size":1600,"archive_digest":"sha256:6f057ecb9e2ffebf50932c2f86abacf729cd8a2753ca80404f82952da7282854","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}');
INSERT INTO packages VALUES('org.sample.sums','org.sample',2,'{"name":"org.sample.sums","version":"1.0","kind":"contract","digest":"sha256:d36e20db1cfe1c87397c1b452e92df4fa6a123a11427fcbcc401a9edff5c29bf","entry":"profile.yaml","processor":null,"description":"","dependencies":[],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:24Z","size":1884,"archive_digest":"sha256:e59e2c4560a94e01e144940afe4de29a969ee295ac04ed70bd5cd83d4025f2a1","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}');
INSERT INTO packages VALUES('org.sample.sums.engine','org.sample',3,'{"name":"org.sample.sums.engine","version":"1.0","kind":"bundle","digest":"sha256:05dfa3c54df80efce78a838ab0860cfaf95f3ef11a988a39c12dfc1a1b14a202","entry":"profile.yaml","processor":"engine","description":"","dependencies":[],"signatures":[],"bindings":[],"publisher":"admin","signer":"SHA256:+Jeux9lmoep5k4hk7iUYBLaTCbmJEtlvBYndYiQPMIU","published_at":"2027-01-04T19:45:25Z","size":1657,"archive_digest":"sha256:44e4f3658d4f0b0072a9536cafe4eee11852c23b589bcb839690f14a54f231b3","standing":{},"allowed_breaking":false,"mirrored":false,"yanked":false,"deprecated":null,"compromised":false}');
CREATE TABLE search_entries (
    release_id BIGINT NOT NULL,
    ordinal BIGINT NOT NULL,
    kind BIGINT NOT NULL,
    name TEXT NOT NULL,
    slug TEXT NOT NULL,
    summary TEXT NOT NULL,
    PRIMARY KEY (release_id, ordinal)
) WITHOUT ROWID;
INSERT INTO search_entries VALUES(2,0,0,'org.sample.sums','','');
INSERT INTO search_entries VALUES(2,1,1,'Counter','Counter','');
INSERT INTO search_entries VALUES(2,2,9,'double','double','');
INSERT INTO search_entries VALUES(3,0,11,'org.sample.sums.engine','','');
INSERT INTO search_entries VALUES(5,0,0,'org.sample.counter','','');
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
INSERT INTO search_terms VALUES(2,'0',1,0,'0 ');
INSERT INTO search_terms VALUES(2,'1',1,0,'0 ');
INSERT INTO search_terms VALUES(2,'counter',0,1,'1 ');
INSERT INTO search_terms VALUES(2,'double',0,9,'2 ');
INSERT INTO search_terms VALUES(2,'org',1,0,'0 ');
INSERT INTO search_terms VALUES(2,'org.sample.sums',0,0,'0 ');
INSERT INTO search_terms VALUES(2,'org.sample.sums:1.0',0,0,'0 ');
INSERT INTO search_terms VALUES(2,'sample',1,0,'0 ');
INSERT INTO search_terms VALUES(2,'sums',1,0,'0 ');
INSERT INTO search_terms VALUES(3,'0',1,11,'0 ');
INSERT INTO search_terms VALUES(3,'1',1,11,'0 ');
INSERT INTO search_terms VALUES(3,'engine',1,11,'0 ');
INSERT INTO search_terms VALUES(3,'org',1,11,'0 ');
INSERT INTO search_terms VALUES(3,'org.sample.sums.engine',0,11,'0 ');
INSERT INTO search_terms VALUES(3,'org.sample.sums.engine:1.0',0,11,'0 ');
INSERT INTO search_terms VALUES(3,'sample',1,11,'0 ');
INSERT INTO search_terms VALUES(3,'sums',1,11,'0 ');
INSERT INTO search_terms VALUES(5,'0',1,0,'0 ');
INSERT INTO search_terms VALUES(5,'1',1,0,'0 ');
INSERT INTO search_terms VALUES(5,'counter',1,0,'0 ');
INSERT INTO search_terms VALUES(5,'org',1,0,'0 ');
INSERT INTO search_terms VALUES(5,'org.sample.counter',0,0,'0 ');
INSERT INTO search_terms VALUES(5,'org.sample.counter:1.0',0,0,'0 ');
INSERT INTO search_terms VALUES(5,'sample',1,0,'0 ');
CREATE TABLE mentions (
    -- A hash of that other definition's address, and of the relation.
    target TEXT NOT NULL,
    release_id BIGINT NOT NULL,
    section TEXT NOT NULL,
    slug TEXT NOT NULL,
    PRIMARY KEY (target, release_id, section, slug)
) WITHOUT ROWID;
CREATE TABLE invalidations (
    generation BIGINT PRIMARY KEY,
    scope TEXT NOT NULL
);
INSERT INTO invalidations VALUES(0,'"everything"');
INSERT INTO invalidations VALUES(6,'"everything"');
CREATE TABLE removals (
    name_key TEXT NOT NULL,
    version_key TEXT NOT NULL,
    version TEXT NOT NULL,
    archive_digest TEXT NOT NULL,
    PRIMARY KEY (name_key, version_key)
);
CREATE TABLE stale_names (name_key TEXT PRIMARY KEY);
CREATE INDEX grants_by_account ON grants (account);
CREATE INDEX signing_keys_by_account ON signing_keys (account);
CREATE INDEX releases_by_processor ON releases (processor);
CREATE INDEX releases_by_signer ON releases (signer);
CREATE INDEX dependencies_by_target ON dependencies (name_key, role, version_key);
CREATE INDEX packages_by_namespace ON packages (namespace, name_key);
CREATE INDEX search_terms_by_rank ON search_terms (field, term, kind, release_id);
CREATE INDEX search_terms_by_kind ON search_terms (kind, field, term, release_id);
CREATE INDEX mentions_by_release ON mentions (release_id);
CREATE INDEX eligible_bundles ON dependencies (name_key) WHERE eligible = 1;
COMMIT;
