-- When the webhook came. A removal from a team now stands until something later ends it, so "until" no longer tells.
ALTER TABLE departures ADD COLUMN heard_at BIGINT NOT NULL DEFAULT 0;
