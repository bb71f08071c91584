# yaml-language-server: $schema=../../millrace.schema.json
#
# A header names the next page: Link: <https://...>; rel="next"
key_prefix: paging/header_link
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      data_selector: data
      paginator: header_link
