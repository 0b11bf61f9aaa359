-- Where this read last met a key.
SELECT handed_out, content, offset, reply FROM seen WHERE key = :key;
