-- What a pull request's change to a policy would do, as last worked out.
CREATE TABLE impacts (
    mission_id TEXT PRIMARY KEY,
    data       TEXT NOT NULL
);
