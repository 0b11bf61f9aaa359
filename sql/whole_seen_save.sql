-- Notes where this read has met a key.
INSERT OR REPLACE INTO seen VALUES (:key, :name, :content, :offset, :reply);
