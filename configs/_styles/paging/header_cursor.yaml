# yaml-language-server: $schema=../../millrace.schema.json
#
# A header holds a cursor to send back: X-Next-Cursor: abc, then ?after=abc
key_prefix: paging/header_cursor
client:
  base_url: https://api.example.com/v1/
resources:
  - name: orders
    write_disposition: replace
    endpoint:
      data_selector: data
      paginator:
        type: header_cursor
        cursor_key: X-Next-Cursor
        cursor_param: after
