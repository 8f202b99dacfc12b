ALTER TABLE failures ADD COLUMN error_korean TEXT;
