package redis

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	goredis "github.com/redis/go-redis/v9"
)

// ErrBadURL leaves out the URL and the parser's words, either of which may hold the password.
var ErrBadURL = errors.New("not a Redis URL: write redis://user:password@host:6379/0, or rediss:// for TLS, " +
	"with any of :/?#@% in the password percent-encoded")

// Connect opens a client and pings the server, because asynq would retry a wrong password without pause.
func Connect(ctx context.Context, url string) (*goredis.Client, error) {
	options, err := goredis.ParseURL(url)
	if err != nil {
		return nil, ErrBadURL
	}
	options.ContextTimeoutEnabled = true
	quieten()
	client := goredis.NewClient(options)
	if err := client.Ping(ctx).Err(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot reach Redis at %s: %w", options.Addr, err), client.Close())
	}
	return client, nil
}

// quieten keeps go-redis from printing failures that it also returns.
var quieten = sync.OnceFunc(func() { goredis.SetLogger(debugLogger{}) })

type debugLogger struct{}

func (debugLogger) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}
