-- The jobs whose start or pass cannot change the commit's verdict, one name on each line.
ALTER TABLE work ADD COLUMN unwatched TEXT NOT NULL DEFAULT '';
