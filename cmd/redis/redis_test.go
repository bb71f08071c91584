package redis_test

import (
	"testing"

	goredis "github.com/redis/go-redis/v9"

	"github.com/millrace-dev/millrace/cmd/redis/redistest"
)

func TestRestartLosesEverything(t *testing.T) {
	server := redistest.Start(t)
	options, _ := goredis.ParseURL(server.URL())
	client := goredis.NewClient(options)
	defer client.Close()
	if err := client.Set(t.Context(), "a", 1, 0).Err(); err != nil {
		t.Fatal(err)
	}
	server.Restart()
	if n, err := client.DBSize(t.Context()).Result(); n != 0 || err != nil {
		t.Errorf("%d keys, %v", n, err)
	}
}
