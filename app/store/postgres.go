package store

import (
	"context"
	"database/sql"
	"errors"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/lib/pq"

	"github.com/madebook/madebook/app/fact"
)

const (
	postgresConnections = 24
	// postgresReaders keeps the rest of the connections for transactions, so that a webhook never queues behind reads.
	postgresReaders = 4
	// postgresResults is how many runs may store what they found at once. A webhook waits for every statement in its
	// batch, and each is a round trip.
	postgresResults = 2
	// postgresSilence is how long a server may say nothing: less than the ten seconds that GitHub waits for a webhook.
	postgresSilence = 7 * time.Second
)

// openPostgres opens a pool. With a silence of zero it waits for ever, as a migration may need to.
func openPostgres(address string, silence time.Duration) (*sqlx.DB, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		// The parser's own error quotes the URL, password and all.
		return nil, errors.New("it is not a valid URL; percent-encode special characters in the password")
	}
	options := parsed.Query()
	// A replica that freezes inside a transaction must not keep a repository locked.
	for name, value := range map[string]string{"connect_timeout": "5", "idle_in_transaction_session_timeout": "5000"} {
		if !options.Has(name) {
			options.Set(name, value)
		}
	}
	parsed.RawQuery = options.Encode()
	connector, err := pq.NewConnector(parsed.String())
	if err != nil {
		return nil, err
	}
	db := sqlx.NewDb(sql.OpenDB(connector), "postgres")
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	if silence > 0 {
		connector.Dialer(impatientDialer{silence: silence, timedOut: func() {
			// After a fail-over the idle connections are as dead, and each would cost a webhook to find out.
			db.SetMaxIdleConns(0)
			db.SetMaxIdleConns(postgresConnections)
		}})
	}
	return db, nil
}

func (s *Store) transactPostgres(ctx context.Context, repo fact.RepoID, change func(*tx) error) error {
	const deadlock, tries = "40P01", 3
	for try := 1; ; try++ {
		// A commit cut off half-way would leave its outcome, and any lease that it took, unknown.
		err := s.tryPostgres(context.WithoutCancel(ctx), repo, change)
		if failure, ok := errors.AsType[*pq.Error](err); !ok || failure.Code != deadlock || try == tries {
			return s.health.observe(err)
		}
	}
}

func (s *Store) tryPostgres(ctx context.Context, repo fact.RepoID, change func(*tx) error) error {
	began, err := s.db.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	// Preparing on the pool needs a second connection, so it waits until this one is free.
	var unprepared []string
	defer func() {
		if errors.Is(began.Rollback(), sql.ErrTxDone) {
			for _, query := range unprepared {
				_, _ = s.pool.prepare(ctx, query)
			}
		}
	}()
	prepare := func(ctx context.Context, query string) (*sqlx.Stmt, error) {
		if stmt, ok := s.pool.cached(query); ok {
			return began.StmtxContext(ctx, stmt), nil
		}
		unprepared = append(unprepared, query)
		return began.PreparexContext(ctx, began.Rebind(query))
	}
	t := &tx{
		runner: s.runner, key: s.key, notices: s.notices,
		session: session{ctx: ctx, postgres: true, health: &s.health, prepare: prepare},
	}
	if repo != 0 {
		if err := t.do(`SELECT pg_advisory_xact_lock(?)`, repo); err != nil {
			return err
		}
	}
	t.now = s.now()
	if err := t.apply(change); err != nil {
		return err
	}
	if err := began.Commit(); err != nil {
		return err
	}
	t.committed()
	return nil
}

// impatientDialer makes connections that give up on a silent server. lib/pq only asks that server to cancel, and waits on.
type impatientDialer struct {
	silence  time.Duration
	timedOut func()
}

func (d impatientDialer) Dial(network, address string) (net.Conn, error) {
	return d.DialTimeout(network, address, d.silence)
}

func (d impatientDialer) DialTimeout(network, address string, timeout time.Duration) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout}).DialContext(context.Background(), network, address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn, d}, nil
}

type impatientConn struct {
	net.Conn
	dialer impatientDialer
}

// Write starts the clock: the server speaks only in answer.
func (c impatientConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.dialer.silence)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c impatientConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		go c.dialer.timedOut()
	}
	return n, err
}
