-- When the GraphQL time that all replicas have spent on an installation's background work will have been earned back.
ALTER TABLE installations ADD COLUMN graphql_paid_at BIGINT NOT NULL DEFAULT 0;
