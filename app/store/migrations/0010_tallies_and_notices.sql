-- What a mission's gate is waiting for, since when, and the milliseconds that it has waited for each thing before.
ALTER TABLE missions ADD COLUMN hold TEXT NOT NULL DEFAULT '';
ALTER TABLE missions ADD COLUMN hold_since BIGINT NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN held_ci BIGINT NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN held_review BIGINT NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN held_failure BIGINT NOT NULL DEFAULT 0;
ALTER TABLE missions ADD COLUMN held_other BIGINT NOT NULL DEFAULT 0;
CREATE INDEX missions_by_hold ON missions (hold, repo_id) WHERE hold <> '';

-- A fact.Tally for each day, week and month. The key is in the order that insights add them up in.
CREATE TABLE tallies (
    span          TEXT   NOT NULL,
    start         BIGINT NOT NULL,
    agent         TEXT   NOT NULL,
    repo_id       BIGINT NOT NULL,
    merges        BIGINT NOT NULL,
    pushes        BIGINT NOT NULL,
    bypasses      BIGINT NOT NULL,
    overrides     BIGINT NOT NULL,
    exemptions    BIGINT NOT NULL,
    weakened      BIGINT NOT NULL,
    flaky         BIGINT NOT NULL,
    claims_held   BIGINT NOT NULL,
    claims_failed BIGINT NOT NULL,
    held_ci       BIGINT NOT NULL,
    held_review   BIGINT NOT NULL,
    held_failure  BIGINT NOT NULL,
    held_other    BIGINT NOT NULL,
    PRIMARY KEY (span, start, agent, repo_id)
) {{clustered}};
CREATE INDEX tallies_by_repo ON tallies (repo_id, start);

-- The merges on which a job failed and then passed.
CREATE TABLE flaky_jobs (
    span    TEXT   NOT NULL,
    start   BIGINT NOT NULL,
    agent   TEXT   NOT NULL,
    repo_id BIGINT NOT NULL,
    job     TEXT   NOT NULL,
    merges  BIGINT NOT NULL,
    PRIMARY KEY (span, start, agent, repo_id, job)
) {{clustered}};
CREATE INDEX flaky_jobs_by_repo ON flaky_jobs (repo_id, start);

-- Each notice stays after it is posted, so that finding its event again does not post it twice.
CREATE TABLE notices (
    repo_id BIGINT NOT NULL,
    id      TEXT   NOT NULL,
    at      BIGINT NOT NULL,
    pending BIGINT NOT NULL,
    data    TEXT   NOT NULL,
    PRIMARY KEY (id)
);
CREATE INDEX notices_pending ON notices (at, id) WHERE pending = 1;
CREATE INDEX notices_by_repo ON notices (repo_id, at);
