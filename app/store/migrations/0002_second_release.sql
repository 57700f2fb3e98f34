-- prefix is the start of the secret, by which a person can tell tokens apart. An older token gets it when next used.
ALTER TABLE tokens ADD COLUMN prefix TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN used_at BIGINT NOT NULL DEFAULT 0;
-- When a webhook last said that the access of the token's maker may have changed.
ALTER TABLE tokens ADD COLUMN access_changed_at BIGINT NOT NULL DEFAULT 0;

-- Whom a mission waits for. A row gets these when it is next decided; until then it waits for anyone with write access.
ALTER TABLE missions ADD COLUMN author TEXT NOT NULL DEFAULT '';
ALTER TABLE missions ADD COLUMN asked TEXT NOT NULL DEFAULT '';
ALTER TABLE missions ADD COLUMN excluded TEXT NOT NULL DEFAULT '';

-- One person's queue is picked from the index alone.
DROP INDEX missions_by_urgency;
CREATE INDEX missions_by_urgency ON missions (urgency, changed_at, id, repo_id, disposition, attention, outcome, author, asked, excluded) WHERE urgency > 0;

-- Whether a mission's item in the attention queue is about a gate in preview. A row gets it when it is next decided.
ALTER TABLE missions ADD COLUMN preview BIGINT NOT NULL DEFAULT 0;

-- When the GraphQL time that all replicas have spent on an installation's background work will have been earned back.
ALTER TABLE installations ADD COLUMN graphql_paid_at BIGINT NOT NULL DEFAULT 0;

-- What a pull request's change to a policy would do, as last worked out.
CREATE TABLE impacts (
    mission_id TEXT PRIMARY KEY,
    data       TEXT NOT NULL
);

-- Records form one chain for each repository. Opening the database gives a place to those whose sequence is 0.
-- A record that belongs to no mission has a mission_id of its own, which no mission has.
ALTER TABLE merge_records ADD COLUMN sequence BIGINT NOT NULL DEFAULT 0;
ALTER TABLE merge_records ADD COLUMN commit_sha TEXT NOT NULL DEFAULT '';
ALTER TABLE merge_records ADD COLUMN signature TEXT NOT NULL DEFAULT '';
CREATE INDEX merge_records_in_chain ON merge_records (repo_id, sequence);
CREATE INDEX merge_records_by_commit ON merge_records (repo_id, commit_sha);
CREATE INDEX merge_records_unchained ON merge_records (repo_id) WHERE sequence = 0;

-- The two ends of a chain. Retention moves first_sequence on, at most to last_sequence + 1.
CREATE TABLE chains (
    repo_id        BIGINT PRIMARY KEY,
    first_sequence BIGINT NOT NULL,
    last_sequence  BIGINT NOT NULL,
    last_hash      TEXT   NOT NULL,
    last_at        BIGINT NOT NULL
);

-- Each gated branch, and how far its history is on the record. See fact.Branch.
CREATE TABLE branches (
    repo_id      BIGINT NOT NULL,
    name         TEXT   NOT NULL,
    since        BIGINT NOT NULL,
    tip          TEXT   NOT NULL DEFAULT '',
    move_id      BIGINT NOT NULL DEFAULT 0,
    moved_at     BIGINT NOT NULL,
    seen         TEXT   NOT NULL DEFAULT '',
    behind_since BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (repo_id, name)
) {{clustered}};

-- Every commit that has been on the first-parent line of a gated branch, with its parent and the record of its change.
-- The sequence is 0 for the commit that a branch stood at when its record began.
CREATE TABLE branch_commits (
    repo_id  BIGINT NOT NULL,
    sha      TEXT   NOT NULL,
    parent   TEXT   NOT NULL,
    sequence BIGINT NOT NULL,
    PRIMARY KEY (repo_id, sha)
) {{clustered}};
CREATE INDEX branch_commits_by_record ON branch_commits (repo_id, sequence);

-- When GitHub says that the App was installed; 0 until it has.
ALTER TABLE installations ADD COLUMN installed_at BIGINT NOT NULL DEFAULT 0;

-- When the webhook came. A removal from a team now stands until something later ends it, so "until" no longer tells.
ALTER TABLE departures ADD COLUMN heard_at BIGINT NOT NULL DEFAULT 0;

-- The jobs whose start or pass cannot change the commit's verdict, one name on each line.
ALTER TABLE work ADD COLUMN unwatched TEXT NOT NULL DEFAULT '';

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
