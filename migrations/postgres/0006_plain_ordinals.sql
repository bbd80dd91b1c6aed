-- Compressing a long list takes milliseconds, in which a read that shares the core waits.
ALTER TABLE search_terms ALTER COLUMN ordinals SET STORAGE EXTERNAL;
