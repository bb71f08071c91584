# yaml-language-server: $schema=../../millrace.schema.json
#
# A request for each row of a parent. The parent is fetched once, and here has no table.
key_prefix: loading/children
client:
  base_url: https://api.example.com/v1/
resources:
  - name: shops
    selected: false
  - name: orders
    write_disposition: replace
    include_from_parent: [id]
    concurrency: 4
    endpoint:
      path: shops/{resources.shops.id}/orders
      response_actions:
        - {status_code: 404, action: ignore}
