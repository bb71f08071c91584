# yaml-language-server: $schema=../../millrace.schema.json
#
# Pages are numbered: ?page=1. The total counts pages, not rows.
key_prefix: paging/page_number
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      data_selector: data
      paginator:
        type: page_number
        base_page: 1
        total_path: meta.pages
