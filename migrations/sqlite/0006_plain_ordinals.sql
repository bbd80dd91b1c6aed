-- Only Postgres compresses long values.
SELECT 1;
