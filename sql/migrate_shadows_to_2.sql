-- Turns a compressed table of format 1 into format 2. The placeholders take its name.
ALTER TABLE "%w_ranges" ADD COLUMN checksum INTEGER;
UPDATE "%w_ranges"
SET checksum = odp_place_checksum(last_key, rows, NULL, (SELECT data FROM "%w_blocks" WHERE id = block));
