-- prefix is the start of the secret, by which a person can tell tokens apart. An older token gets it when next used.
ALTER TABLE tokens ADD COLUMN prefix TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN used_at BIGINT NOT NULL DEFAULT 0;
-- When a webhook last said that the access of the token's maker may have changed.
ALTER TABLE tokens ADD COLUMN access_changed_at BIGINT NOT NULL DEFAULT 0;
