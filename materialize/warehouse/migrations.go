package warehouse

import (
	"embed"
	"io/fs"
)

//go:embed migrations/*.sql
var migrationFiles embed.FS

// Migrations makes and upgrades the warehouse's tables in schema millrace.
var Migrations, _ = fs.Sub(migrationFiles, "migrations")
