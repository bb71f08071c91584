# yaml-language-server: $schema=../../millrace.schema.json
#
# One reply holds all the rows.
key_prefix: paging/single_page
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      data_selector: data
      paginator: single_page
