-- The tables that Millrace made, each with its name map. A regclass follows its table
-- through dump and restore, and tells it from a stranger of the same name.
create table millrace.tables (
    schema_name text not null,
    root_name   text not null,
    table_name  text not null,
    relation    regclass not null,
    asset       text not null,
    layout      jsonb not null,
    primary key (schema_name, root_name, table_name)
);

-- What an asset remembers between runs, apart from its cursors.
create table millrace.catalogs (
    asset     text not null,
    partition text not null,
    memory    jsonb not null,
    primary key (asset, partition)
);

create table millrace.cursors (
    asset       text not null,
    partition   text not null,
    scope       text not null,
    value       text not null,
    boundary    text not null,
    -- Of the request that the cursor was read with. Empty when a user set it.
    fingerprint text not null,
    primary key (asset, partition, scope)
);

-- What children need of each parent row. passed and changed are the generations
-- in which the row last passed the parent's cursor, and last differed.
create table millrace.feed_rows (
    asset     text collate "C" not null,
    partition text collate "C" not null,
    identity  text collate "C" not null,
    version   text not null,
    position  bigint not null,
    passed    bigint not null,
    changed   bigint not null,
    fields    text not null,
    primary key (asset, partition, identity)
);

-- Loads that have committed rows to millrace.stage_* tables and not yet published them.
create table millrace.stages (
    asset      text not null,
    partition  text not null,
    name       text not null,
    state      text not null,
    chunks     bigint not null,
    updated_at timestamptz not null default now(),
    primary key (asset, partition)
);
