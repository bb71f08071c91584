# yaml-language-server: $schema=../../millrace.schema.json
#
# A run for each day. Backfill with: millrace materialize --from 2024-01-01 --to 2024-02-01
key_prefix: loading/partitions
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    partitions: {every: day, start: 2024-01-01, lookback: 2}
    schedule: {cron: "30 0 * * *", timezone: UTC}
    freshness: 26h
    endpoint:
      params:
        from: "{partition.start}"
        until: "{partition.end}"
