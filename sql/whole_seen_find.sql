-- Where this read last met a key.
SELECT content, offset, reply FROM seen WHERE key = :key;
