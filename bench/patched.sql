-- Fills a table of 10 MB, which stays in SQLite's page cache, and looks up random rows.
PRAGMA page_size = 1024;
PRAGMA cache_size = -200000;
CREATE TABLE t(id INTEGER PRIMARY KEY, v TEXT);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 20000)
INSERT INTO t SELECT i, printf('%.400c', 'v') FROM n;
WITH RECURSIVE n(i, k) AS (
	SELECT 1, 1 UNION ALL SELECT i + 1, k * 16807 % 2147483647 FROM n WHERE i < 60000)
SELECT sum(length(v)) FROM n CROSS JOIN t ON id = 1 + k % 20000;
