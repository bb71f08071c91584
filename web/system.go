package web

import (
	"net/http"

	"github.com/millrace-dev/millrace/queue"
)

type systemView struct {
	queue.Fleet
	ConfigErrors []ConfigError `json:"config_errors"`
}

// Slots is how many runs the workers can have going at once.
func (v systemView) Slots() (slots int) {
	for _, worker := range v.Workers {
		slots += worker.Concurrency
	}
	return slots
}

// ListedErrors are the config errors that the page has room for.
func (v systemView) ListedErrors() []ConfigError {
	return v.ConfigErrors[:min(len(v.ConfigErrors), pageSize)]
}

func (s *server) system(r *request) (systemView, error) {
	fleet, err := s.Queue.Fleet(r.Context())
	fleet.Workers = orEmpty(fleet.Workers)
	return systemView{fleet, orEmpty(s.ConfigErrors())}, err
}

type healthView struct {
	Status string `json:"status"`
}

// health needs no token, so the cause of a failure goes only to the log.
func (s *server) health(r *request) (healthView, error) {
	if err := s.Queue.Ping(r.Context()); err != nil {
		s.Logger.Error("health check failed", "error", err)
		return healthView{}, refusal(http.StatusServiceUnavailable, "Postgres or Redis does not answer; the server's log says which")
	}
	return healthView{"ok"}, nil
}
