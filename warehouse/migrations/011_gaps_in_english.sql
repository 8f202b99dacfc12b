ALTER TABLE all_runs ADD COLUMN gaps_english TEXT[];
