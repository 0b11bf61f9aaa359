-- Of equal rows, forgets as many as have been handed out already.
DELETE FROM held WHERE id IN (
    SELECT id
    FROM (SELECT id, content, row_number() OVER (PARTITION BY content) AS nth FROM held)
    JOIN (SELECT content, count(*) AS times FROM seen GROUP BY content) USING (content)
    WHERE nth <= times
);
