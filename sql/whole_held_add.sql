-- Holds a row until its read is proven. Its id is its place in the pass.
INSERT INTO held (name, content, cells) VALUES (:name, :content, :cells);
