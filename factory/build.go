package factory

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/materialize"
	"github.com/millrace-dev/millrace/materialize/columnar"
	"github.com/millrace-dev/millrace/materialize/rest"
	"github.com/millrace-dev/millrace/materialize/secret"
	"github.com/millrace-dev/millrace/materialize/steps"
	"github.com/millrace-dev/millrace/materialize/warehouse"
)

// baseURLPath is the Endpoint.Path that means the base URL itself.
const baseURLPath = "."

// api is one document, or one Config, on its way to being assets.
type api struct {
	origin
	prefix        []string
	schema        string
	maxConcurrent int
	client        rest.Config
	clientOrigin  origin
	host          string
	resources     []*definition
}

// definition is one resource on its way to being an asset.
type definition struct {
	Resource
	origin
	key assets.Key
	// placeholders are those of the endpoint that look like one, declared or not.
	placeholders []rest.Placeholder
	parent       *definition
	// parentFields are the paths that placeholders read in the parent's rows.
	parentFields []string
	// childFields are what the children read in this resource's rows.
	childFields []string
	// needed is whether the resource or a descendant has a table.
	needed bool
}

var prefixSegment = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.-]*$`)

// setPrefix takes the key prefix as written, in which any part may hold slashes.
func (a *api) setPrefix(parts []string) {
	a.prefix = strings.FieldsFunc(strings.Join(parts, "/"), func(r rune) bool { return r == '/' })
	a.schema = columnar.Normalize(strings.Join(a.prefix, "_"))
	bad := slices.IndexFunc(a.prefix, func(segment string) bool { return !prefixSegment.MatchString(segment) })
	switch {
	case len(a.prefix) == 0:
		a.fault(at("key_prefix"), "key_prefix is empty; give it a name for this API, such as shop or shop/eu")
	case bad >= 0:
		a.fault(at("key_prefix"), "key_prefix cannot hold %q: use letters, digits, _, - and ., as in shop/eu", a.prefix[bad])
	case a.schema == "millrace" || a.schema == "information_schema" || strings.HasPrefix(a.schema, "pg_"):
		a.fault(at("key_prefix"), "the tables would go in the schema %s, which is reserved; choose another key_prefix", a.schema)
	}
}

// build validates the resources of an api and adds their assets to the loader's.
func (l *loader) build(a *api) {
	if a.maxConcurrent < 0 {
		a.fault(at("max_concurrent_assets"), "max_concurrent_assets must be at least 1")
	}
	a.resources = slices.DeleteFunc(a.resources, func(def *definition) bool { return !a.prepare(def) })
	if slices.ContainsFunc(a.resources, func(def *definition) bool { return def.Func == nil }) {
		a.clientOrigin.faults(a.client.Validate())
	}
	a.host = hostOf(a.client.BaseURL)
	a.linkParents()
	hasher := a.hasher()
	pool := assets.Pool{Limit: a.maxConcurrent}
	for _, def := range a.resources {
		asset := a.asset(def, hasher(def))
		// As in dlt, nothing fetches an unselected resource that feeds no table.
		if !def.needed {
			continue
		}
		// A key is unique, and the same on every machine, where a file's path is not.
		pool.Name = cmp.Or(pool.Name, string(asset.Key))
		asset.Pool = pool
		l.assets = append(l.assets, asset)
		if len(def.Deps) > 0 {
			l.deps[asset] = def.node.Get("deps")
		}
	}
}

// prepare names a resource, and reports whether it has a name.
func (a *api) prepare(def *definition) bool {
	if strings.TrimSpace(def.Name) == "" {
		def.fault(at("name"), "a resource needs a name")
		return false
	}
	if names := (rest.Endpoint{Path: def.Name}).Placeholders(); len(names) > 0 {
		def.fault(at("name"), "the name holds {%s}, which for_each does not define; to fetch a path, give a name and an endpoint", names[0].Name)
		return false
	}
	if a.client.BaseURL == "" && len(a.decoded.Problems)+len(a.clientOrigin.decoded.Problems) > 0 {
		// The base URL is most likely misplaced, which is reported once and not for each path.
		def.unsettle("endpoint", "path")
	}
	def.resource, def.key = def.Name, assets.NewKey(a.prefix, columnar.Normalize(def.Name))
	if def.Func == nil {
		def.Endpoint.Path = cmp.Or(def.Endpoint.Path, def.Name)
		if def.Endpoint.Path == baseURLPath {
			def.Endpoint.Path = ""
		}
		def.placeholders = def.Endpoint.Placeholders()
	}
	for _, name := range def.Inputs {
		def.placeholders = append(def.placeholders, rest.Placeholder{Name: name, Path: at("inputs")})
	}
	return true
}

func (d *definition) isSelected() bool { return d.Selected == nil || *d.Selected }

// asset validates a resource and makes its asset, which is of use only if no problem was found.
func (a *api) asset(def *definition, hash string) *assets.Asset {
	job := &materialize.Job{Key: def.key, Load: a.spec(def), ChildFields: def.childFields, Hash: hash}
	asset := &assets.Asset{
		Key: def.key, Description: def.Description, Group: def.Group, Tags: def.Tags, Owners: def.Owners,
		Deps: a.depsOf(def), Table: job.Load.Table, Origin: a.describe(def), Checks: describeChecks(def.Checks),
		Schedule: def.Schedule, Freshness: def.Freshness, RunTimeout: def.RunTimeout, Hash: hash, Work: job,
	}
	if def.parent != nil {
		job.Parent = def.link()
		asset.Deps = append(asset.Deps, def.parent.key)
	}
	if def.Partitions != nil {
		job.Partitioned = true
		asset.Partitions, job.PartitionValues = def.partitioning()
	}
	def.checkSettings()
	def.checkPlaceholders()
	def.complete(job, a.client)
	if def.decoded.Late || a.clientOrigin.decoded.Late {
		asset.Work = &lateJob{base: job, resource: def.of(def.Name, def.node), client: a.of("", a.clientOrigin.node), path: def.Endpoint.Path}
	}
	return asset
}

func (a *api) spec(def *definition) warehouse.Spec {
	spec := warehouse.Spec{
		Mode: def.WriteDisposition, PrimaryKey: def.PrimaryKey, MergeKey: def.MergeKey, Columns: def.Columns,
		Contract: def.SchemaContract, MaxNesting: def.MaxTableNesting, MaxTables: def.MaxNestedTables, Checks: def.Checks,
	}
	if def.isSelected() {
		spec.Table = assets.TableName{Schema: a.schema, Name: def.key.Name()}
		if def.TableName != "" {
			spec.Table.Name = columnar.Normalize(def.TableName)
		}
	}
	return spec
}

// complete sets the parts of a job that may depend on variables, and validates it.
func (d *definition) complete(job *materialize.Job, client rest.Config) {
	job.Steps, job.Incremental, job.FanOut, job.Concurrency = d.ProcessingSteps, d.Incremental, d.FanOut, d.Concurrency
	if d.Func != nil {
		job.Source = d.Func
	} else {
		endpoint := d.Endpoint
		endpoint.Keyed = slices.ContainsFunc(job.Steps, func(step steps.Step) bool { return step.SplitsRow() })
		job.Source = materialize.REST{Client: client, Endpoint: endpoint}
		d.faults(d.Endpoint.Validate(client), "endpoint")
	}
	for _, fault := range job.Validate() {
		d.fault(d.asWritten(fault.Path), "%s", fault.Message)
	}
}

// asWritten turns the path of a job's fault into a path in the resource's long form.
func (d *definition) asWritten(path []string) []string {
	switch {
	case len(path) > 1 && path[0] == "endpoint" && path[1] == "incremental":
		return path[1:]
	case len(path) > 1 && path[0] == "columns":
		index := slices.IndexFunc(d.Columns, func(hint columnar.Hint) bool { return hint.Name == path[1] })
		return slices.Concat(at("columns", strconv.Itoa(index)), path[2:])
	default:
		return path
	}
}

// depsOf gives the keys that deps names, with each last segment normalised as a name is.
func (a *api) depsOf(def *definition) []assets.Key {
	var deps []assets.Key
	for _, written := range def.Deps {
		dep := assets.Key(strings.Trim(written, "/"))
		prefix := a.prefix
		if dep.Prefix() != "" {
			prefix = []string{dep.Prefix()}
		}
		deps = append(deps, assets.NewKey(prefix, columnar.Normalize(dep.Name())))
	}
	return deps
}

// checkSettings validates the keys that no other package owns.
func (d *definition) checkSettings() {
	if d.Schedule != nil {
		d.faults(d.Schedule.Validate(), "schedule")
	}
	if d.Freshness < 0 || d.RunTimeout < 0 {
		d.fault(nil, "freshness and run_timeout cannot be negative")
	}
	if d.MaxNestedTables < 0 {
		d.fault(at("max_nested_tables"), "max_nested_tables cannot be negative")
	}
	if d.Func != nil && len(configGrammar.AppendCanonical(nil, d.Endpoint)) > len("{}") {
		d.fault(nil, "it has both a Func and an Endpoint; keep one")
	}
	if d.node == nil && secret.Variable.Match(configGrammar.AppendCanonical(nil, Resource{Incremental: d.Incremental, FanOut: d.FanOut})) {
		d.fault(nil, "in Go, ${NAME} works only in the request and the auth; use os.Getenv for Incremental and FanOut")
	}
	seen := make(map[string]bool, len(d.FanOut))
	for i, visit := range d.FanOut {
		values := string(configGrammar.AppendCanonical(nil, visit))
		if seen[values] {
			d.fault(at("fan_out", strconv.Itoa(i)), "fan_out has the same value twice, which would load its rows twice; remove one")
		}
		seen[values] = true
	}
}
