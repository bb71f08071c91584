package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
)

// workers is a real Redis and one idle worker.
type workers struct {
	// env names the fleet's servers.
	env           []string
	redis, worker *process
}

func (b *bench) startFleet(ctx context.Context, db *database) (*workers, error) {
	address, err := freeAddress(ctx)
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	f := &workers{env: append(db.env(), "MILLRACE_REDIS_URL=redis://"+address)}
	if f.redis, err = b.start(ctx, nil, "redis-server", "--bind", host, "--port", port, "--save", ""); err != nil {
		return nil, err
	}
	err = await(ctx, "Redis", func() error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	if err == nil {
		f.worker, err = b.start(ctx, f.env, b.binary, "worker", "-c", b.configPath())
	}
	if err == nil {
		err = await(ctx, "the worker", func() error {
			return db.QueryRow(ctx, "select from millrace.workers").Scan()
		})
	}
	if err != nil {
		f.stop()
		return nil, err
	}
	return f, nil
}

func (f *workers) stop() {
	if f.worker != nil {
		f.worker.stop()
	}
	f.redis.stop()
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// fetch makes a request of the site, and reads all of the reply.
func fetch(ctx context.Context, method, url string, body io.Reader) error {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.200s", method, url, response.Status, text)
	}
	return errors.Join(err, response.Body.Close())
}
