ALTER TABLE llm_calls ADD COLUMN pruned BOOLEAN DEFAULT false;
DROP TABLE IF EXISTS private_unpublished;
