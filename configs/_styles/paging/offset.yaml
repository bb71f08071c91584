# yaml-language-server: $schema=../../millrace.schema.json
#
# Rows are counted off: ?offset=0&limit=100. With a total, pages are fetched in parallel.
key_prefix: paging/offset
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      data_selector: data
      paginator:
        type: offset
        limit: 100
        total_path: meta.total
