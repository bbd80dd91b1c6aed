-- In format 1, only the audit log says who yanked or deprecated a release.
-- `admin import` also runs this on an export of that format.

UPDATE releases SET yanked_by = COALESCE((
    SELECT CASE action WHEN 'yank' THEN account ELSE '' END FROM audit
    WHERE action IN ('yank', 'unyank') AND subject = releases.name || ':' || releases.version
    ORDER BY id DESC LIMIT 1), '')
WHERE yanked = 1;

-- The subject of a deprecation is `NAME:VERSION,VERSION`.
UPDATE releases SET deprecated_by = COALESCE((
    SELECT CASE action WHEN 'deprecate' THEN account ELSE '' END FROM audit
    WHERE action IN ('deprecate', 'undeprecate')
        AND substr(subject, 1, length(releases.name) + 1) = releases.name || ':'
        AND replace(subject, ':', ',') || ',' <> replace(replace(subject, ':', ',') || ',', ',' || releases.version || ',', '')
    ORDER BY id DESC LIMIT 1), '')
WHERE deprecated <> '';
