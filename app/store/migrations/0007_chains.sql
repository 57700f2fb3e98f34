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
