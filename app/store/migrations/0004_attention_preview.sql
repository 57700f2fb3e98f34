-- Whether a mission's item in the attention queue is about a gate in preview. A row gets it when it is next decided.
ALTER TABLE missions ADD COLUMN preview BIGINT NOT NULL DEFAULT 0;
