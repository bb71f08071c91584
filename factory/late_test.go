package factory_test

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/materialize/rest"
)

const withVariables = `client:
  base_url: ${SHOP_URL}
  rate_limit: ${SHOP_RATE}
resources:
  - name: a
    fan_out: {region: [north, "${SHOP_REGION}"]}
    endpoint:
      params: {region: {region}, key: "${SHOP_KEY}"}
      paginator: {type: offset, limit: "${ENV:SHOP_PAGE}"}
      incremental: {cursor_path: t, initial_value: "${SHOP_YEAR}-01-01", end_value: 2030-01-01}
`

func setVariables(t *testing.T) {
	t.Helper()
	for name, value := range map[string]string{
		"URL": "https://api.test/", "RATE": "3/s", "REGION": `so"uth {x} ${SHOP_KEY}`, "KEY": "hunter22", "PAGE": "50", "YEAR": "2024",
	} {
		t.Setenv("SHOP_"+name, value)
	}
}

func TestVariablesAreReadWhenTheAssetRuns(t *testing.T) {
	asset := parse(t, withVariables)["a"]
	equal(t, "host", asset.Origin.Host, "${SHOP_URL}")
	err := asset.Work.Ready()
	for _, name := range []string{"URL", "RATE", "REGION", "KEY", "PAGE", "YEAR"} {
		if err == nil || !strings.Contains(err.Error(), "SHOP_"+name+" is not set") {
			t.Errorf("SHOP_%s is not reported in: %v", name, err)
		}
	}

	setVariables(t)
	if err := asset.Work.Ready(); err != nil {
		t.Fatal(err)
	}
	job, source := jobOf(t, asset), restOf(t, asset)
	equal(t, "rate", source.Client.RateLimit, assets.Rate{Requests: 3, Per: time.Second})
	equal(t, "limit", source.Endpoint.Paginator.Limit, 50)
	equal(t, "path", source.Endpoint.Path, "a")
	equal(t, "initial value", string(job.Incremental.InitialValue), `"2024-01-01"`)
	equal(t, "fan_out", string(rest.JSON(job.FanOut)), `[{"region":"north"},{"region":"so\"uth {x} ${SHOP_KEY}"}]`)
	equal(t, "params, which are the request's to expand", string(source.Endpoint.Params), `{"region":"{region}","key":"${SHOP_KEY}"}`)
	equal(t, "secrets", len(job.Secrets), 4)
}

func TestABadVariableIsNamedAndNotShown(t *testing.T) {
	asset := parse(t, withVariables)["a"]
	setVariables(t)
	t.Setenv("SHOP_PAGE", "hunter\"22")
	t.Setenv("SHOP_YEAR", "2031")
	err := asset.Work.Ready()
	wantProblems(t, err, "source.yaml:9: limit must be a whole number … SHOP_PAGE", "source.yaml:10: before initial_value")
	if strings.Contains(err.Error(), "hunter") {
		t.Errorf("the value shows in: %v", err)
	}
}
