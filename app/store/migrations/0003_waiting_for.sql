-- Whom a mission waits for. A row gets these when it is next decided; until then it waits for anyone with write access.
ALTER TABLE missions ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE missions ADD COLUMN asked TEXT NOT NULL DEFAULT '';
ALTER TABLE missions ADD COLUMN excluded TEXT NOT NULL DEFAULT '';

-- One person's queue is picked from the index alone.
DROP INDEX missions_by_urgency;
CREATE INDEX missions_by_urgency ON missions (urgency, changed_at, id, repo_id, disposition, attention, outcome, author, asked, excluded) WHERE urgency > 0;
